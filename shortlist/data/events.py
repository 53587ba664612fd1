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
_ABSENT = {"times": np.float64(np.nan), "ratings": np.float32(np.nan), "weights": np.float32(1)}


@dataclass(slots=True, eq=False)
class Events(Rows):
    """Each row's events, oldest first. A log without times has no order, and is sorted by item."""

    times: Doubles | None = None
    """Unix seconds."""
    ratings: Scores | None = None
    """NaN where an event has none."""
    weights: Scores | None = None
    """None if each is 1."""

    @staticmethod
    def stacked(parts: Sequence["Events"]) -> "Events":
        """The rows of all the parts, one part after another."""
        first, weights = parts[0], None
        if any(part.weights is not None for part in parts):
            weights = np.concatenate([part.filled("weights") for part in parts])
        return Events(
            np.concatenate([[0], *(part.lengths for part in parts)]).cumsum(),
            np.concatenate([part.items for part in parts]),
            None if first.times is None else np.concatenate([part.filled("times") for part in parts]),
            None if first.ratings is None else np.concatenate([part.filled("ratings") for part in parts]),
            weights,
        )

    def filled(self, column: Literal["times", "ratings", "weights"]) -> NDArray[Any]:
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
        )

    def where(self, keep: Flags) -> "Events":
        return self.at(self.offsets_of(keep), np.flatnonzero(keep))

    def latest(self, count: int) -> "Events":
        """The last `count` events of each row."""
        return self.where(np.arange(len(self.items)) >= np.repeat(self.offsets[1:] - count, self.lengths))

    def then(self, session: "Events") -> "Events":
        """Each row, followed by the one row of a session. The session has every column."""
        offsets, order = append_rows(self.offsets, np.arange(len(self) + 1) * len(session.items))

        def joined(own: NDArray[Any], added: Any) -> NDArray[Any]:
            return np.concatenate((own, *[added] * len(self))).take(order)

        return Events(
            offsets,
            joined(self.items, session.items),
            joined(self.filled("times"), session.times),
            joined(self.filled("ratings"), session.ratings),
            joined(self.filled("weights"), session.weights),
        )

    def liked(self, width: int) -> "Events":
        """Each row's items once, with their last time, their latest rating and the sum of their weights.

        An item whose weights add up to 0 or less, as after a return, is left out.
        """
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
        if merged.weights is None or (liked := merged.weights > 0).all():
            return merged
        return merged.where(liked)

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
        assert self.times is not None, "a stage that needs times says so in its `check`"
        return np.maximum(newest - self.times, 0)

    def frozen(self) -> "Events":
        for array in (self.offsets, self.items, self.times, self.ratings, self.weights):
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
        )
