"""Opening a table: its columns bound to roles, and its rows selected."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shortlist.data.attributes import Attributes
from shortlist.data.column import Column
from shortlist.data.comparing import Kind
from shortlist.data.conditions import Reference, Tree
from shortlist.data.config import AttributeTable, Table
from shortlist.data.files import fingerprint, is_parquet, locate
from shortlist.data.programs import Program
from shortlist.data.roles import bind, usual
from shortlist.data.sheets import joined, open_sheet
from shortlist.errors import ShortlistError, counted, nearest
from shortlist.kernels.arrays import Flags


@dataclass(frozen=True)
class Bound:
    """A table's columns by role, its attributes by name, and what was odd about it."""

    name: str
    address: str
    options: Table
    roles: dict[str, Column]
    attributes: dict[str, Column]
    warnings: list[str]
    base: Path
    """Where the paths of its options start."""

    def __len__(self) -> int:
        return len(next(iter(self.roles.values())).values)

    def where(self, keep: Flags) -> "Bound":
        rows = np.flatnonzero(keep)
        roles, attributes = (
            {name: column.take(rows) for name, column in columns.items()} for columns in (self.roles, self.attributes)
        )
        return replace(self, roles=roles, attributes=attributes)

    @property
    def files(self) -> list[str]:
        """The fingerprints of those that it was read from."""
        sources = self.options, *self.options.join
        return [fingerprint(locate(source.path, self.base)) for source in sources if source.path]

    def key(self, name: str) -> str:
        """The role of the column that has this header, if it has one."""
        return next((role for role, column in self.roles.items() if column.header == name), name)

    def typed(self, name: str) -> Any:
        """The values of a role or an attribute, as conditions and stages see them."""
        if (role := self.key(name)) not in self.roles:
            lists = self.options.lists if isinstance(self.options, AttributeTable) else {}
            return self.attributes[name].attribute(lists.get(name), self.options.time_format)
        if role in ("time", "added"):
            return self.roles[role].timestamps(self.options.time_format, years=role == "added")
        if role not in ("rating", "weight"):
            return self.roles[role].text()
        values, unrated = self.roles[role].attribute(), getattr(self.options, "unrated", None)
        blank = role == "rating" and unrated is not None and pa.types.is_primitive(values.type)
        return pc.if_else(pc.equal(values, unrated), None, values) if blank else values

    def satisfying(self, option: str, tree: Tree) -> tuple[Flags, dict[str, Kind]]:
        """For each row whether a condition holds, and the types of the columns that it reads."""
        table = Attributes(self.name, {name: self.typed(name).combine_chunks() for name in tree.subjects})
        for place, problem in table.problems(option, tree, _kind_without_request):
            raise ShortlistError(f"{self.address}.{place}: {problem}")
        flags = Program.of(tree, table).sweep(len(self), lambda row, now: [time.time() + now.shift])
        return flags, {name: table.kind(name) for name in tree.subjects}


def open_table(address: str, table: Table, base: Path) -> Bound:
    """Of the events, only the columns that have a role or that a condition reads are kept."""
    by_position = any(isinstance(column, int) for column in table.columns.values())
    sheet = open_sheet(table, address.rpartition(".")[2], base, has_header=not by_position)
    own, warnings = len(sheet.headers), list[str]()
    for index, join in enumerate(table.join):
        sheet = joined(sheet, table, join, f"{address}.join.{index}", base, warnings)
    positions = bind(f"{address}.columns".lstrip("."), sheet.name, table, sheet.headers, own, warnings)
    all_roles, taken = table.required_roles + table.optional_roles, set(positions.values())
    roles = {role: sheet.columns[positions.pop(role)]() for role in all_roles if role in positions}
    for at, header in enumerate(sheet.headers):
        if header and at not in taken and header not in all_roles and not (by_position and table.path and at < own):
            positions[header] = at

    known, read = [*roles, *(column.header for column in roles.values()), *positions], set()
    for option, tree in table:
        for name in tree.subjects if isinstance(tree, Tree) else ():
            read.add(name)
            if name not in known:
                raise ShortlistError(f"{address}.{option}: {sheet.name} has no column {name!r}; {nearest(name, known)}")
    attributes = {
        name: sheet.columns[at]() for name, at in positions.items() if name in read or isinstance(table, AttributeTable)
    }
    bound = Bound(sheet.name, address, table, roles, attributes, warnings, base)
    if table.path and not is_parquet(table.path):
        bound = _without_headers(bound, by_position)
    if table.where:
        keep, _ = bound.satisfying("where", table.where)
        if len(keep) and not keep.any():
            raise ShortlistError(f"{address}.where holds for no row of {sheet.name}")
        warnings.append(f"{sheet.name}: `where` left out {int((~keep).sum()):,} of {counted(len(keep), 'row')}.")
        bound = bound.where(keep)
    return bound


def _kind_without_request(reference: Reference) -> Kind:
    if reference.scope != "now":
        raise ShortlistError(f"there is no request when the data is read, and so no ${reference}")
    return "date"


def _without_headers(table: Bound, by_position: bool) -> Bound:
    """Drop the header of a file that is read by position, and those that joining files end to end leaves inside."""
    is_header: Any = True
    for role, column in table.roles.items():
        header = str(column.values[0]) if by_position else column.header
        if not column.is_text or (by_position and role in table.options.required_roles and not usual([header], role)):
            return table
        if not (is_header := is_header & pc.equal(column.values, header).fill_null(False).to_numpy()).any():
            return table
    if repeats := int(is_header.sum()) - by_position:
        table.warnings.append(f"{table.name}: skipped {counted(repeats, 'row')} of headers.")
    return table.where(~is_header)
