"""One column of a user's table, and the ways to read its values."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shortlist.data.cells import BadCell, first, fits, is_list, is_text, trimmed
from shortlist.data.dates import as_seconds, looks_like_dates
from shortlist.data.ids import Ids, canonical, each
from shortlist.data.numbers import MISSING, Marks, as_floats, as_plain_ids, as_plain_numbers
from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import Codes, Doubles, Flags, Offsets, Scores

_NO_NUMBER = {"NULL", "null", "\\N", "NaN", "nan", "None", "N/A", "#N/A"}
"""What exports write for a missing id. Among ids that are not all numbers, these are ids like any other."""

_MOSTLY = 0.8

Run = tuple[str, Sequence[int] | Offsets]
"""Some rows as their owner knows them: what to call each, as in "orders.csv, line", and their numbers."""


@dataclass(frozen=True)
class Column:
    """A log repeats its values. So a reader may give them once, as cells, and each is interpreted once."""

    cells: pa.ChunkedArray
    table: str = ""
    header: str = ""
    runs: Sequence[Run] = ()
    picks: NDArray[np.integer[Any]] | None = None
    """Each row's cell, unless each has its own. Every cell is picked."""
    rows: Offsets | None = None
    """Each row's position in the table, if some were left out."""
    marks: Marks = field(default_factory=Marks)
    is_settled: bool = False
    """Whether its ids are canonical already, and no guess may change them."""

    def __len__(self) -> int:
        return len(self.cells if self.picks is None else self.picks)

    @property
    def values(self) -> pa.ChunkedArray:
        return self.by_row(self.cells)

    @property
    def is_text(self) -> bool:
        return is_text(self.cells.type)

    def by_row(self, by_cell: Any) -> Any:
        """Spread what was found for each cell over the rows."""
        if self.picks is None:
            return by_cell
        return by_cell[self.picks] if isinstance(by_cell, np.ndarray) else by_cell.take(self.picks)

    def value(self, row: int) -> Any:
        return self.cells[row if self.picks is None else int(self.picks[row])].as_py()

    def holding(self, values: pa.ChunkedArray) -> "Column":
        """The same column with other values, one for each row."""
        return replace(self, cells=values, picks=None)

    def where(self, keep: Flags, rows: Offsets) -> "Column":
        """The flagged rows, which have these positions in the table."""
        if self.picks is None:
            return replace(self, cells=self.cells.filter(keep), rows=rows)
        picks, picked = self.picks[keep], np.zeros(len(self.cells), np.bool_)
        picked[picks] = True
        renumbered = (picked.cumsum() - 1).astype(picks.dtype)
        return replace(self, cells=self.cells.filter(picked), picks=renumbered[picks], rows=rows)

    def place(self, row: int) -> str:
        position = row if self.rows is None else int(self.rows[row])
        for name, numbers in self.runs:
            if position < len(numbers):
                return f"{name} {numbers[position]}"
            position -= len(numbers)
        return self.table

    def error(self, problem: str, row: int | None = None) -> ShortlistError:
        if row is None:
            return ShortlistError(f"{self.table}, column {self.header}: {problem}")
        return ShortlistError(f"{self.place(row)}, column {self.header}: {self.value(row)!r:.100} {problem}")

    def text(self) -> pa.ChunkedArray:
        """The values as trimmed text, null where they are blank."""
        with self._blaming():
            return self.by_row(trimmed(self.cells))

    def numbers(self) -> Doubles:
        """NaN where a value is missing."""
        return np.asarray(self.by_row(self._numbers()))

    def scores(self) -> Scores:
        """Ratings or weights."""
        with np.errstate(over="ignore"), self._blaming():
            scores = self._numbers().astype(np.float32)
            if (infinite := first(np.isinf(scores))) >= 0:
                raise BadCell(infinite, "is too large")
        return np.asarray(self.by_row(scores))

    def times(self, time_format: str | None, years: bool = False) -> Doubles:
        """Unix seconds, NaN where a value is missing. Small numbers count steps, or may be `years`."""
        with self._blaming():
            return np.asarray(self.by_row(as_seconds(self.cells, time_format, self.marks, years)))

    def timestamps(self, time_format: str | None, years: bool = False) -> pa.ChunkedArray:
        return _timestamps(self.times(time_format, years))

    def attribute(
        self, separator: str | None = None, time_format: str | None = None, warnings: list[str] | None = None
    ) -> pa.ChunkedArray:
        """The values as text, numbers, flags, dates or lists, whichever they all are."""
        kind = self.cells.type
        if separator is not None and not is_list(kind):
            return _without_blanks(pc.split_pattern(self.text(), separator).combine_chunks())
        if kind == pa.float32() or pa.types.is_decimal(kind):  # by way of text, so that 4.99 stays 4.99
            return self.by_row(trimmed(self.cells, MISSING).cast(pa.float64()))
        if pa.types.is_floating(kind):
            return self.by_row(pc.if_else(pc.is_nan(self.cells), None, self.cells))
        if not self.is_text:
            return self.values
        try:
            return self.by_row(self._typed(time_format))
        except BadCell as bad:
            if warnings is not None:
                warnings.append(f"{self._error_in(bad)}. The column is taken as text.")
            return self.text()

    @cached_property
    def spellings(self) -> tuple[Any, Codes]:
        """The distinct ids, canonical, and for each cell its position among them, or -1."""
        with self._blaming():
            cells = self.cells.cast(pa.int64()) if self.cells.type == pa.null() else self.cells
            encoded = pc.dictionary_encode(cells).combine_chunks()
            distinct, places = pa.chunked_array([encoded.dictionary]), encoded.indices.fill_null(-1).to_numpy()
            try:
                ids = _canonical(distinct, None if self.is_settled else self.marks)
            except BadCell as bad:
                raise BadCell(first(places == bad.position), bad.problem) from None
            except ShortlistError as error:
                raise self.error(str(error)) from None
        return ids, places

    def blanks(self) -> Flags | np.bool_:
        """The rows that have no id, or just False."""
        ids, places = self.spellings
        blank = np.zeros(len(ids), np.bool_) if isinstance(ids, np.ndarray) else [one is None for one in ids]
        if not np.any(blank) and not self.cells.null_count:
            return np.False_
        return np.asarray(self.by_row(np.append(blank, True).astype(np.bool_)[places]))

    def _typed(self, time_format: str | None) -> pa.ChunkedArray:
        cells, marks, text = self.cells, self.marks, trimmed(self.cells, MISSING)
        if text.null_count == len(text):
            return trimmed(cells)
        is_code = first(pc.match_substring_regex(text, r"^0[0-9x]|^[0-9]{19}|^\+[0-9 ]{8}")) >= 0
        is_numeric = pc.match_substring_regex(text, r"^[^\pL]*\pN[^\pL]*([eE][+-]?\d+)?$")
        if not is_code and pc.all(is_numeric).as_py():
            with suppress(pa.ArrowInvalid):
                numbers = as_plain_numbers(text, marks)
                return numbers.cast(pa.int64() if fits(numbers, r"^-?\d+$") else pa.float64())
        elif not is_code and pc.mean(self.by_row(is_numeric)).as_py() >= _MOSTLY:
            raise BadCell(first(pc.invert(is_numeric)), "is unlike the other values")
        if fits(text, r"(?i)^(true|false|1|0)$") or fits(text, r"(?i)^(y|yes|n|no)$"):
            flags = pc.match_substring_regex(text, r"(?i)^[t1y]")
            if first(flags) >= 0 or not fits(text, r"(?i)^n"):  # a column of NO alone is Norway
                return flags
        if time_format:
            with suppress(BadCell):
                return _timestamps(as_seconds(text, time_format, marks))
        return _timestamps(as_seconds(text, None, marks)) if looks_like_dates(text) else trimmed(cells)

    def _numbers(self) -> Doubles:
        with self._blaming():
            floats = as_floats(self.cells, self.marks) if self.is_text else self.cells.cast(pa.float64(), safe=False)
        return np.asarray(floats.to_numpy())

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except BadCell as bad:
            raise self._error_in(bad) from None
        except pa.ArrowException:
            raise self.error(f"values of type {self.cells.type} cannot be used here") from None

    def _error_in(self, bad: BadCell) -> ShortlistError:
        return self.error(bad.problem, bad.position if self.picks is None else first(self.picks == bad.position))


def _canonical(distinct: pa.ChunkedArray, marks: Marks | None) -> Any:
    """An array if all are plainly whole numbers, and else a list."""
    if is_text(distinct.type) and marks:
        plain = fits(distinct, r"^(0|[1-9]\d{0,17})$")
        distinct = distinct.cast(pa.int64()) if plain else as_plain_ids(trimmed(distinct), marks)
    if pa.types.is_integer(distinct.type):
        return distinct.to_numpy()
    ids = [canonical(value) for value in distinct.to_numpy()]
    if marks and all(type(value) is not str or value in _NO_NUMBER for value in ids) and int in map(type, ids):
        return [None if value in _NO_NUMBER else value for value in ids]
    return ids


def _timestamps(seconds: Doubles) -> pa.ChunkedArray:
    micros = pa.array(np.round(seconds * 1e6), from_pandas=True)
    return pa.chunked_array([micros.cast(pa.int64(), safe=False).cast(pa.timestamp("us", "UTC"))])


def _without_blanks(lists: pa.Array) -> pa.ChunkedArray:
    values = pc.utf8_trim_whitespace(lists.flatten())
    keep = pc.not_equal(values, "")
    lengths = np.bincount(pc.list_parent_indices(lists).filter(keep), minlength=len(lists))
    offsets = np.concatenate(([0], lengths.cumsum()))
    return pa.chunked_array([pa.LargeListArray.from_arrays(offsets, values.filter(keep), mask=pa.array(lengths == 0))])


def encode(*columns: Column | None) -> tuple[Ids, list[Codes]]:
    """Give the ids of some columns one set of codes. A blank id is -1, and an absent column is empty."""
    given = [Column(pa.chunked_array([], pa.int64())) if column is None else column for column in columns]
    spellings = [column.spellings[0] for column in given]
    if all(isinstance(ids, np.ndarray) and np.can_cast(ids.dtype, np.int64) for ids in spellings):
        known, codes = Ids.of(np.concatenate(spellings, dtype=np.int64))
    else:
        known, codes = Ids.of([value for ids in spellings for value in each(ids)])
    shares = np.split(codes, np.cumsum([len(ids) for ids in spellings])[:-1])
    return known, [
        column.by_row(np.append(share, np.int32(-1))[column.spellings[1]])
        for share, column in zip(shares, given, strict=True)
    ]
