"""One column of a user's table, and the ways to read its values."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shortlist.data.ids import Ids, canonical, each
from shortlist.data.times import is_packed_date, unix_seconds
from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import Codes, Doubles, Offsets, Scores

_MISSING = ["", "na", "n/a", "nan", "null", "none", "nat", "\\n", "#n/a", "unknown", "?", "-"]
_NO_NUMBER = {"NULL", "null", "\\N", "NaN", "nan", "None", "N/A", "#N/A"}
"""What exports write for a missing id. Among ids that are not all numbers, these are ids like any other."""


@dataclass(frozen=True)
class Column:
    values: pa.ChunkedArray
    table: str
    header: str
    first_row: int
    """The number that the user knows the table's first row by."""
    rows: Offsets | None = None
    """Each value's row in the table, if some were left out."""

    def take(self, rows: Offsets) -> "Column":
        return replace(self, values=self.values.take(rows), rows=rows if self.rows is None else self.rows[rows])

    def error(self, problem: str, row: int | None = None) -> ShortlistError:
        if row is None:
            return ShortlistError(f"{self.table}, column {self.header}: {problem}")
        value, number = self.values[row].as_py(), self.first_row + (row if self.rows is None else self.rows[row])
        return ShortlistError(f"{self.table}, row {number}, column {self.header}: {value!r} {problem}")

    @property
    def is_text(self) -> bool:
        return self.values.type in (pa.string(), pa.large_string())

    def text(self, missing: Sequence[str] = ("",)) -> pa.ChunkedArray:
        """The values as trimmed text, null where they spell one of `missing`."""
        try:
            text = pc.utf8_trim_whitespace(self.values.cast(pa.large_string()))
        except pa.ArrowException:
            raise self.error(f"values of type {self.values.type} cannot be used here") from None
        return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(missing, pa.large_string())), None, text)

    def numbers(self) -> Doubles:
        """NaN where a value is missing."""
        values = self.text(_MISSING) if self.is_text else self.values
        try:
            numbers: Doubles = values.cast(pa.float64(), safe=False).to_numpy()
        except pa.ArrowException:
            import pandas as pd

            text = self.text(_MISSING).to_pandas()
            bad = pd.to_numeric(text, errors="coerce").isna() & text.notna()
            raise self.error("is not a number", int(bad.argmax())) from None
        return numbers

    def scores(self) -> Scores:
        """Ratings or weights."""
        with np.errstate(over="ignore"):
            scores = self.numbers().astype(np.float32)
        if (infinite := np.isinf(scores)).any():
            raise self.error("is too large", int(infinite.argmax()))
        return scores

    def times(self, time_format: str | None, years: bool = False) -> Doubles:
        """Unix seconds, NaN where a value is missing. Small numbers count steps, or may be `years`."""
        kind = self.values.type
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            micros = self.values.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False).cast(pa.int64())
            return np.asarray(micros.to_numpy(), np.float64) / 1e6
        if time_format is None and (seconds := self._unix_seconds(years)) is not None:
            return seconds
        import pandas as pd

        text = self.text(_MISSING).to_pandas()
        try:
            parsed = pd.to_datetime(text, format=time_format or "ISO8601", utc=True, errors="coerce")
        except ValueError as error:
            raise self.error(f"time_format: {error}") from None
        if (bad := parsed.isna() & text.notna()).any():
            unix_or_iso = "is not a Unix or ISO 8601 time; give its `time_format`, such as %d/%m/%Y"
            raise self.error(f"does not fit {time_format}" if time_format else unix_or_iso, int(bad.argmax()))
        return replace(self, values=pa.chunked_array([pa.array(parsed)])).times(None)

    def _unix_seconds(self, years: bool) -> Doubles | None:
        """None unless the values are numbers, and mostly neither years nor dates like 20240131."""
        if (
            self.is_text
            and pc.any(pc.match_substring_regex(self.text(_MISSING).drop_null()[:1000], r"\d[-/:]")).as_py()
        ):
            return None
        numbers = self.numbers()
        if np.isinf(numbers).any():
            raise self.error("is not a time", int(np.isinf(numbers).argmax()))
        known = numbers[~np.isnan(numbers)]
        sample = known[:: len(known) // 1000 + 1]
        dates = is_packed_date(sample) | (years & (sample > 1000) & (sample < 2200))
        return None if 2 * dates.sum() > len(sample) else unix_seconds(numbers)

    def timestamps(self, time_format: str | None, years: bool = False) -> pa.ChunkedArray:
        micros = pa.array(np.round(self.times(time_format, years) * 1e6), from_pandas=True)
        return pa.chunked_array([micros.cast(pa.int64(), safe=False).cast(pa.timestamp("us", "UTC"))])

    def attribute(self, separator: str | None = None, time_format: str | None = None) -> pa.ChunkedArray:
        """The values as text, numbers, flags, dates or lists, whichever they all are."""
        kind = self.values.type
        if separator is not None and not is_list(kind):
            return _without_blanks(pc.split_pattern(self.text(), separator).combine_chunks())
        if kind == pa.float32() or pa.types.is_decimal(kind):  # by way of text, so that 4.99 stays 4.99
            return self.text(_MISSING).cast(pa.float64())
        if pa.types.is_floating(kind):
            return pc.if_else(pc.is_nan(self.values), None, self.values)
        if not self.is_text:
            return self.values
        text = self.text(_MISSING)
        if text.null_count == len(text):
            return self.text()
        is_code = pc.any(pc.match_substring_regex(text, r"^0[0-9x]|^[0-9]{19}|(?i:^inf)")).as_py()
        for kind in () if is_code else (pa.int64(), pa.float64(), pa.bool_()):
            with suppress(pa.ArrowInvalid):
                return text.cast(kind)
        words = (
            pc.ascii_lower(text.drop_null().unique()).to_pylist() if pc.max(pc.utf8_length(text)).as_py() < 4 else []
        )
        if {*words} & {"yes", "y"} and {*words} <= {"yes", "y", "no", "n"}:
            return pc.starts_with(text, "y", ignore_case=True)
        if time_format or pc.all(pc.match_substring_regex(text, r"^\d{4}-\d\d-\d\d")).as_py():
            with suppress(ShortlistError):
                return self.timestamps(time_format)
        return self.text()

    def spellings(self) -> tuple[Any, Codes]:
        """The distinct ids, canonical, and for each row its position among them, or -1."""
        try:
            encoded = pc.dictionary_encode(self.values).combine_chunks()
            ids = encoded.dictionary.to_numpy(zero_copy_only=False)
            if not pa.types.is_integer(self.values.type):
                ids = [canonical(value) for value in ids]
                if all(type(value) is not str or value in _NO_NUMBER for value in ids) and int in map(type, ids):
                    ids = [None if value in _NO_NUMBER else value for value in ids]
        except (ShortlistError, pa.ArrowException) as error:
            raise self.error(str(error)) from None
        return ids, encoded.indices.fill_null(-1).to_numpy()


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _without_blanks(lists: pa.Array) -> pa.ChunkedArray:
    values = pc.utf8_trim_whitespace(lists.flatten())
    keep = pc.not_equal(values, "")
    lengths = np.bincount(pc.list_parent_indices(lists).filter(keep), minlength=len(lists))
    offsets = np.concatenate(([0], lengths.cumsum()))
    return pa.chunked_array([pa.LargeListArray.from_arrays(offsets, values.filter(keep), mask=pa.array(lengths == 0))])


def encode(*columns: Column | None) -> tuple[Ids, list[Codes]]:
    """Give the ids of some columns one set of codes. A blank id is -1, and an absent column is empty."""
    empty = np.empty(0, np.int64), np.empty(0, np.int32)
    spellings, positions = zip(*(column.spellings() if column else empty for column in columns), strict=True)
    if all(isinstance(ids, np.ndarray) and np.can_cast(ids.dtype, np.int64) for ids in spellings):
        known, codes = Ids.of(np.concatenate(spellings, dtype=np.int64))
    else:
        known, codes = Ids.of([value for ids in spellings for value in each(ids)])
    shares = np.split(codes, np.cumsum([len(ids) for ids in spellings])[:-1])
    return known, [np.append(share, np.int32(-1)).take(at) for share, at in zip(shares, positions, strict=True)]
