"""Opening a table, and binding its columns to roles."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from shortlist.data.column import Column
from shortlist.data.config import AttributeTable, Table
from shortlist.data.files import read_file
from shortlist.data.ids import canonical
from shortlist.errors import ShortlistError, nearest

_SPELLINGS = {
    "user": "userid customer customerid clientid memberid householdid visitorid reviewerid uid",
    "item": "itemid product productid movieid animeid articleid bookid trackid sku stockcode asin isbn iid",
    "time": "timestamp ts datetime date createdat eventtime orderdate invoicedate transactiontimestamp",
    "rating": "ratings stars",
    "weight": "quantity qty",
    "basket": "basketid orderid cartid transactionid invoice invoiceno invoiceid",
    "title": "name itemname productname",
    "added": "addedat dateadded createdat",
}


@dataclass(frozen=True)
class Bound:
    """A table's columns by role, its attributes by name, and what was odd about it."""

    name: str
    options: Table
    roles: dict[str, Column]
    attributes: dict[str, Column]
    warnings: list[str]


def open_table(section: str, table: Table, base: Path) -> Bound:
    """Read the table of `data.<section>`. Of the events, only the columns that have a role are kept."""
    by_position = any(isinstance(column, int) for column in table.columns.values())
    name = table.path or section
    source = table.frame if table.path is None else read_file(table, base, has_header=not by_position)
    headers = [str(header) for header in (source.column_names if isinstance(source, pa.Table) else source.columns)]
    has_header_row = table.path is not None and not by_position and not name.lower().endswith((".parquet", ".pq"))
    first_row = 0 if table.path is None else 1 + has_header_row

    def column(position: int) -> Column:
        values = source.column(position) if isinstance(source, pa.Table) else _from_pandas(source.iloc[:, position])
        plain = values.cast(values.type.value_type) if pa.types.is_dictionary(values.type) else values
        return Column(plain, name, headers[position], first_row)

    warnings: list[str] = []
    positions = _bind(f"data.{section}.columns", name, table, headers, warnings)
    roles = {
        role: column(positions.pop(role)) for role in table.required_roles + table.optional_roles if role in positions
    }
    if isinstance(table, AttributeTable) and not (by_position and table.path):
        taken = {column.header for column in roles.values()} | set(roles) | {headers[at] for at in positions.values()}
        positions |= {header: at for at, header in enumerate(headers) if header and header not in taken}
    return Bound(name, table, roles, {key: column(at) for key, at in positions.items()}, warnings)


def _bind(address: str, name: str, table: Table, headers: list[str], warnings: list[str]) -> dict[str, int]:
    """The position of each role that is mapped, or that has one column of a usual spelling."""
    positions = {}
    for role, wanted in table.columns.items():
        if isinstance(wanted, int):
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
        if role in table.columns:
            continue
        is_key = isinstance(table, AttributeTable) and role in table.required_roles
        for spellings in ([role], _SPELLINGS[role].split(), ["id"] if is_key else []):
            if matches := [at for at in _spelt(headers, *spellings) if at not in positions.values()]:
                break
        if len(matches) == 1:
            positions[role] = matches[0]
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


def _from_pandas(series: Any) -> pa.ChunkedArray:
    try:
        values = pa.array(series, from_pandas=True)
        if series.dtype != object or not isinstance(values.type, pa.BaseExtensionType):
            return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    except (pa.ArrowException, OverflowError):
        pass
    # Arrow has no plain type for a mixture, for UUIDs or for huge integers: these become text, as in a file.
    spelt = [canonical(value) if isinstance(value, float) else value for value in series]
    text = [None if missing else str(value) for value, missing in zip(spelt, series.isna(), strict=True)]
    return pa.chunked_array([text], pa.large_string())
