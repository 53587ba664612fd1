"""Opening a table, and binding its columns to roles."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shortlist.data.column import Column, is_list
from shortlist.data.config import AttributeTable, Table
from shortlist.data.files import is_parquet, read_file
from shortlist.errors import ShortlistError, counted, nearest
from shortlist.kernels.arrays import Flags

_USUAL = {
    "user": "userid customer customerid clientid memberid householdid visitorid reviewerid uid",
    "item": "itemid product productid movieid animeid articleid bookid trackid sku stockcode asin isbn iid",
    "time": "timestamp ts datetime date createdat eventtime orderdate invoicedate transactiontimestamp",
    "rating": "ratings stars",
    "weight": "quantity qty",
    "basket": "basketid orderid cartid transactionid invoice invoiceno invoiceid",
    "title": "name itemname productname",
    "added": "addedat dateadded createdat",
}
_SPELLINGS = {role: spellings.split() for role, spellings in _USUAL.items()}


@dataclass(frozen=True)
class Bound:
    """A table's columns by role, its attributes by name, and what was odd about it."""

    name: str
    options: Table
    roles: dict[str, Column]
    attributes: dict[str, Column]
    warnings: list[str]

    def where(self, keep: Flags) -> "Bound":
        rows = np.flatnonzero(keep)
        roles, attributes = (
            {name: column.take(rows) for name, column in columns.items()} for columns in (self.roles, self.attributes)
        )
        return replace(self, roles=roles, attributes=attributes)


def open_table(section: str, table: Table, base: Path) -> Bound:
    """Read the table of `data.<section>`. Of the events, only the columns that have a role are kept."""
    by_position = any(isinstance(column, int) for column in table.columns.values())
    name = table.path or section
    source = table.frame if table.path is None else read_file(table, base, has_header=not by_position)
    headers = [str(header) for header in (source.column_names if isinstance(source, pa.Table) else source.columns)]
    is_text_file = table.path is not None and not is_parquet(name)
    first_row = 0 if table.path is None else 1 + (is_text_file and not by_position)

    def column(position: int) -> Column:
        values = source.column(position) if isinstance(source, pa.Table) else _from_pandas(source.iloc[:, position])
        return Column(_plain(values), name, headers[position], first_row)

    warnings: list[str] = []
    positions = _bind(f"data.{section}.columns", name, table, headers, warnings)
    roles = {
        role: column(positions.pop(role)) for role in table.required_roles + table.optional_roles if role in positions
    }
    if isinstance(table, AttributeTable) and not (by_position and table.path):
        taken = {column.header for column in roles.values()} | {headers[at] for at in positions.values()}
        taken |= {*table.required_roles, *table.optional_roles}
        positions |= {header: at for at, header in enumerate(headers) if header and header not in taken}
    bound = Bound(name, table, roles, {key: column(at) for key, at in positions.items()}, warnings)
    return _without_headers(bound, by_position) if is_text_file else bound


def _without_headers(table: Bound, by_position: bool) -> Bound:
    """Drop the header of a file that is read by position, and those that joining files end to end leaves inside."""
    is_header: Any = True
    for role, column in table.roles.items():
        header = column.values[0].as_py() if by_position else column.header
        if by_position and role in table.options.required_roles and not _spelt([header], role, *_SPELLINGS[role]):
            return table
        if not (is_header := is_header & pc.equal(column.values, header).to_numpy()).any():
            return table
    table.warnings.append(f"{table.name}: skipped {counted(int(is_header.sum()), 'row')} of headers.")
    return table.where(~is_header)


def _bind(address: str, name: str, table: Table, headers: list[str], warnings: list[str]) -> dict[str, int]:
    """The position of each role that is mapped, or that has one column of a usual spelling."""
    positions, mapped = {}, dict(table.columns)
    for role, wanted in table.columns.items():
        if isinstance(wanted, str) and table.inherited and not _spelt(headers, wanted):
            del mapped[role]
        elif isinstance(wanted, int):
            if wanted >= len(headers):
                problem = f"{name} has no column {wanted}: there are {len(headers)}, counted from 0"
                raise ShortlistError(f"{address}.{role}: {problem}; is its `separator` right?")
            positions[role] = wanted
        elif wanted is not None:
            matches = [at for at, header in enumerate(headers) if header == wanted] or _spelt(headers, wanted)
            if len(matches) != 1:
                problem = "several columns" if matches else "no column"
                raise ShortlistError(f"{address}.{role}: {name} has {problem} {wanted!r}; {nearest(wanted, headers)}")
            positions[role] = matches[0]
    for role in table.required_roles + table.optional_roles:
        if role in mapped:
            continue
        is_key = isinstance(table, AttributeTable) and role in table.required_roles
        for spellings in ([role], _SPELLINGS[role], ["id"] if is_key else []):
            if matches := [at for at in _spelt(headers, *spellings) if at not in positions.values()]:
                break
        if len(matches) == 1:
            positions[role] = matches[0]
            for rival in set(_spelt(headers, *_SPELLINGS[role])) - set(positions.values()):
                warnings.append(f"{address}.{role}: took {headers[matches[0]]} of {name}, not {headers[rival]}.")
        elif matches:
            doubt = (
                f"{address}.{role}: {' and '.join(headers[at] for at in matches)} of {name} could each be the {role}"
            )
            if role in ("user", "item"):
                raise ShortlistError(f"{doubt}; name one")
            warnings.append(f"{doubt}, so none is used; name one")
    needed = table.required_roles + (("user",) if "user" in table.optional_roles and "basket" not in positions else ())
    if missing := [role for role in needed if role not in positions]:
        raise ShortlistError(
            f"{address}: name the {' and the '.join(missing)} column of {name}, as in {{{missing[0]}: HEADER}}, or by "
            f"position from 0 if it has no headers; its columns are {', '.join(headers) or 'none'}"
        )
    return positions


def _spelt(headers: list[str], *spellings: str) -> list[int]:
    """The headers that match a spelling, whatever their case, spaces and punctuation."""
    bare = [re.sub(r"[\W_]", "", text.lower()) for text in (*headers, *spellings)]
    return [at for at, header in enumerate(bare[: len(headers)]) if header in bare[len(headers) :]]


def _plain(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Of Arrow's many types, keep the simple ones and lists of them. The others become text."""
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if values.type == pa.string_view():
        return values.cast(pa.large_string())
    element = values.type.value_type if is_list(values.type) else values.type
    if pa.types.is_nested(element) or isinstance(element, pa.BaseExtensionType):
        return pa.chunked_array(
            [[None if value is None else str(value) for value in values.to_pylist()]], pa.large_string()
        )
    return values


def _from_pandas(series: Any) -> pa.ChunkedArray:
    with suppress(pa.ArrowException, OverflowError):
        values = pa.array(series, from_pandas=True)
        if not isinstance(getattr(values.type, "value_type", values.type), pa.BaseExtensionType):
            return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    # Arrow has no plain type for a mixture, periods, UUIDs or huge integers: these become text, as in a file.
    text = [None if missing else str(value) for value, missing in zip(series, series.isna(), strict=True)]
    return pa.chunked_array([text], pa.large_string())
