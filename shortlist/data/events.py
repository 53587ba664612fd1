"""Events, held as a row for each user."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from shortlist.kernels.arrays import Codes, Doubles, Flags, Offsets, Scores, frozen, scratch
from shortlist.kernels.grouping import append_rows, distinct, take_rows
from shortlist.kernels.rows import Rows

Values = Literal["binary", "weight", "rating"]
ColumnName = Literal["times", "ratings", "weights", "kinds"]
_ABSENT: dict[ColumnName, Any] = {
    "times": np.float64(np.nan),
    "ratings": np.float32(np.nan),
    "weights": np.float32(1),
    "kinds": np.int32(-1),
}


@dataclass(slots=True, eq=False)
class Events(Rows):
    """Each row's events, oldest first. A log without times has no order, and is sorted by item."""

    times: Doubles | None = None
    """Unix seconds."""
    ratings: Scores | None = None
    """NaN where an event has none."""
    weights: Scores | None = None
    """None if each is 1."""
    kinds: Codes | None = None
    """Codes among `data.interest.kinds`, or -1."""

    @staticmethod
    def stacked(parts: Sequence["Events"]) -> "Events":
        """The rows of all the parts, one part after another."""
        columns: dict[str, Any] = {
            name: np.concatenate([part.filled(name) for part in parts])
            for name in _ABSENT
            if any(getattr(part, name) is not None for part in parts)
        }
        offsets = np.concatenate([[0], *(part.lengths for part in parts)]).cumsum()
        return Events(offsets, np.concatenate([part.items for part in parts]), **columns)

    def filled(self, column: ColumnName) -> NDArray[Any]:
        """A column, or what stands for it in a log that has none."""
        values: NDArray[Any] | None = getattr(self, column)
        return np.full(len(self.items), _ABSENT[column]) if values is None else values

    def take(self, rows: Codes) -> "Events":
        """These rows, in this order. A row of -1 is empty."""
        bounds = self.offsets
        offsets, items = take_rows(bounds, self.items, rows)
        return Events(
            offsets,
            items,
            None if self.times is None else take_rows(bounds, self.times, rows)[1],
            None if self.ratings is None else take_rows(bounds, self.ratings, rows)[1],
            None if self.weights is None else take_rows(bounds, self.weights, rows)[1],
            None if self.kinds is None else take_rows(bounds, self.kinds, rows)[1],
        )

    def where(self, keep: Flags) -> "Events":
        return self.at(self.offsets_of(keep), np.flatnonzero(keep))

    def then(self, sessions: "Events") -> "Events":
        """Each row, followed by the same row of `sessions`."""
        offsets, order = append_rows(self.offsets, sessions.offsets)
        columns = [np.concatenate((self.filled(name), sessions.filled(name))) for name in _ABSENT]
        both = Events(offsets, np.concatenate((self.items, sessions.items)), *columns)
        return both if len(offsets) == 2 else both.at(offsets, order)

    def liked(self, width: int) -> "Events":
        """Like `merged`, without the items whose weights add up to 0 or less, as after a return.

        An event with neither weight nor rating, such as an impression, does not make its item more recent.
        """
        telling = self
        if self.weights is not None and not self.weights.all():
            telling = self.where((self.weights != 0) | ~np.isnan(self.filled("ratings")))
        merged = telling.merged(width)
        if merged.weights is None or (liked := merged.weights > 0).all():
            return merged
        return merged.where(liked)

    def merged(self, width: int) -> "Events":
        """Each row's items once, with their last time, their latest rating and the sum of their weights."""
        offsets, numbers = distinct(self.offsets, self.items, scratch(width))
        count, merged = int(offsets[-1]), self
        if count < len(self.items):
            last = np.empty(count, np.int64)
            last[numbers] = np.arange(len(numbers))  # of repeated indices, numpy keeps the last value
            merged = self.at(offsets, last)
            merged.weights = np.bincount(numbers, self.weights, count).astype(np.float32)
            if self.weights is not None:  # 0.3 - 0.1 - 0.2 is a full return, whatever rounding leaves
                merged.weights[merged.weights <= 1e-6 * np.bincount(numbers, abs(self.weights), count)] = 0
            if self.ratings is not None and merged.ratings is not None:
                rated = ~np.isnan(self.ratings)
                merged.ratings[numbers[rated]] = self.ratings[rated]
        return merged

    def values(self, kind: Values) -> Scores | None:
        """What each event counts for; None if each counts 1. A missing rating is the row's mean rating, or 1."""
        if kind != "rating" or self.ratings is None:
            return self.weights if kind == "weight" else None
        unrated = np.isnan(self.ratings)
        if not unrated.any():
            return self.ratings
        rows = self.row_of
        sums = np.bincount(rows[~unrated], self.ratings[~unrated], len(self))
        counts = np.bincount(rows[~unrated], minlength=len(self))
        means = np.divide(sums, counts, out=np.ones(len(self)), where=counts > 0)
        return np.where(unrated, means[rows], self.ratings).astype(np.float32)

    def ages(self, newest: float) -> Doubles:
        """Seconds before `newest`; 0 for anything later."""
        return np.asarray(np.maximum(newest - self.filled("times"), 0))

    def frozen(self) -> "Events":
        for array in (self.offsets, self.items, self.times, self.ratings, self.weights, self.kinds):
            if array is not None:
                frozen(array)
        return self

    def at(self, offsets: Offsets, positions: Offsets) -> "Events":
        """The events at these positions, cut into rows at these offsets."""
        return Events(
            offsets,
            self.items.take(positions),
            None if self.times is None else self.times.take(positions),
            None if self.ratings is None else self.ratings.take(positions),
            None if self.weights is None else self.weights.take(positions),
            None if self.kinds is None else self.kinds.take(positions),
        )
