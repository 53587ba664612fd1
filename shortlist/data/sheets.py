"""A file or a DataFrame as headers and columns, with those of other tables joined on."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shortlist.data.column import Column, encode, is_list
from shortlist.data.config import Join, Source, Table
from shortlist.data.files import is_parquet, read_file
from shortlist.data.roles import named, usual
from shortlist.errors import ShortlistError, counted, nearest
from shortlist.kernels.arrays import Codes


@dataclass(frozen=True)
class Sheet:
    name: str
    headers: list[str]
    columns: list[Callable[[], Column]]
    """Only those that are used get converted."""


def open_sheet(source: Source, name: str, base: Path, has_header: bool = True) -> Sheet:
    """`name` is what errors call a DataFrame."""
    name = source.path or name
    table = source.frame if source.path is None else read_file(source, base, has_header)
    headers = [str(header) for header in (table.column_names if isinstance(table, pa.Table) else table.columns)]
    first_row = 0 if source.path is None else 1 + (has_header and not is_parquet(name))

    def column(position: int) -> Column:
        values = table.column(position) if isinstance(table, pa.Table) else _from_pandas(table.iloc[:, position])
        return Column(_plain(values), name, headers[position], first_row)

    return Sheet(name, headers, [partial(column, position) for position in range(len(headers))])


def joined(sheet: Sheet, table: Table, join: Join, address: str, base: Path, warnings: list[str]) -> Sheet:
    """Add another table's columns. One whose header is taken is called after its file, as in `tags.time`."""
    other = open_sheet(join, "joined", base)
    ((here, there),) = ({join.key: join.key} if isinstance(join.key, str) else join.key).items()
    own_key, other_key = _key(sheet, table.columns.get(here) or here, address), _key(other, there, address)
    left = sheet.columns[own_key]()
    keys, (wanted, offered) = encode(left, other.columns[other_key]())
    unmatched = int(np.isin(wanted, offered[offered >= 0], invert=True).sum())
    if unmatched == len(wanted) > 0:
        raise ShortlistError(f"{address}: no {left.header} of {sheet.name} is in {other.name}")
    if unmatched:
        warnings.append(f"{other.name} has nothing for {counted(unmatched, 'row')} of {sheet.name}.")

    def column(position: int, header: str) -> Column:
        values = _by_key(other.columns[position](), offered, len(keys)).take(pa.array(wanted, mask=wanted < 0))
        return replace(left, values=pa.chunked_array([values]), header=header)

    stem = Path(other.name).name.partition(".")[0]
    added = {
        at: f"{stem}.{header}" if named(sheet.headers, header) else header
        for at, header in enumerate(other.headers)
        if at != other_key
    }
    columns = [partial(column, at, header) for at, header in added.items()]
    return Sheet(sheet.name, [*sheet.headers, *added.values()], [*sheet.columns, *columns])


def _key(sheet: Sheet, key: str | int, address: str) -> int:
    matches = named(sheet.headers, str(key)) or usual(sheet.headers, str(key))
    if len(matches) != 1:
        raise ShortlistError(f"{address}.key: {sheet.name} has no one column {key!r}; {nearest(key, sheet.headers)}")
    return matches[0]


def _by_key(column: Column, keys: Codes, count: int) -> pa.Array:
    """For each key its value or, if any key has several that differ, a list of all."""
    values = (column.text() if column.is_text else column.values).combine_chunks()
    if had_lists := is_list(values.type):
        keys, values = keys[pc.list_parent_indices(values).to_numpy()], values.flatten()
    encoded = values.dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy()
    pairs = np.sort((keys.astype(np.int64) << 32 | codes)[(keys >= 0) & (codes >= 0)])
    differ = (np.diff(pairs) > 0) & (np.diff(pairs >> 32) == 0)
    values, lengths = encoded.dictionary.take(pairs & 0xFFFFFFFF), np.bincount(pairs >> 32, minlength=count)
    offsets = np.concatenate(([0], lengths.cumsum()))
    if had_lists or differ.any():
        return pa.LargeListArray.from_arrays(offsets, values, mask=pa.array(lengths == 0))
    return values.take(pa.array(offsets[:-1], mask=lengths == 0))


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
