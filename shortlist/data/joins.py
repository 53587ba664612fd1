"""Adding the columns of another table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shortlist.data.cells import is_list
from shortlist.data.column import Column, encode
from shortlist.data.config import Join, Table
from shortlist.data.readers import open_sheet
from shortlist.data.roles import named, usual
from shortlist.data.sheets import Sheet
from shortlist.errors import ShortlistError, counted, nearest
from shortlist.kernels.arrays import Codes


def joined(sheet: Sheet, table: Table, join: Join, address: str, base: Path) -> Sheet:
    """A column whose header is taken is called after its file, as in `tags.time`."""
    other = open_sheet(join, "joined", base)
    ((here, there),) = ({join.key: join.key} if isinstance(join.key, str) else join.key).items()
    own_key, other_key = _key(sheet, table.columns.get(here) or here, address), _key(other, there, address)
    stem, width = Path(other.name).name.partition(".")[0] if join.path else "joined", len(sheet.headers)
    added = [at for at in range(len(other.headers)) if at != other_key]
    headers = [
        *sheet.headers,
        *(f"{stem}." * bool(named(sheet.headers, other.headers[at])) + other.headers[at] for at in added),
    ]

    def read(positions: Sequence[int]) -> list[Column]:
        own, others = [at for at in positions if at < width], [at for at in positions if at >= width]
        left, *own_columns = sheet.read([own_key, *own])
        right, *other_columns = other.read([other_key, *(added[at - width] for at in others)])
        keys, (wanted, offered) = encode(left, right)
        unmatched = int(np.isin(wanted, offered[offered >= 0], invert=True).sum())
        if unmatched == len(wanted) > 0:
            raise ShortlistError(f"{address}: no {left.header} of {sheet.name} is in {other.name}")
        sheet.warnings.extend(other.warnings)
        if unmatched:
            sheet.warnings.append(f"{other.name} has nothing for {counted(unmatched, 'row')} of {sheet.name}.")
        columns = dict(zip(own, own_columns, strict=True))
        for at, column in zip(others, other_columns, strict=True):
            values = _by_key(column, offered, len(keys)).take(pa.array(wanted, mask=wanted < 0))
            columns[at] = replace(left.holding(pa.chunked_array([values])), header=headers[at], marks=column.marks)
        return [columns[at] for at in positions]

    return replace(sheet, headers=headers, read=read)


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
