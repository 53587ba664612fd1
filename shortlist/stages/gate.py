"""Filters as data, and the ways to take the best items that pass them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import Codes, Flags, GateArrays, scratch
from shortlist.kernels.product import top_products
from shortlist.kernels.rows import Ragged, Rows
from shortlist.kernels.select import best_admitted, first_admitted


@dataclass(frozen=True, eq=False)
class Mask:
    """The same items for every request. Return one from the state, unchanged, and it is combined only once."""

    flags: Flags
    """For each item, whether it is selected."""


Selection = Mask | Rows
"""Items for every request alike, or a row of them for each, in any order."""


@dataclass(slots=True, eq=False)
class Gate:
    """What each request may be shown: the catalogue and `only`, without `exclude` and what the filters remove.

    Each method returns a row for each request, of at most `limit` admitted items. Ties go to the lower id.
    """

    mask: Flags
    """For each item, whether it is open to the requests at all. Read-only."""
    closed: Rows
    """For each request, the further items that are closed to it."""

    @property
    def arrays(self) -> GateArrays:
        return self.mask, self.closed.offsets, self.closed.items

    def top(self, scores: ArrayLike, limit: int) -> Ragged:
        """The best by a score for each item, or by requests × items scores. NaN and -inf are never chosen."""
        table, rows, width = np.array(scores, np.float32, order="C"), len(self.closed), len(self.mask)
        if table.shape not in {(width,), (rows, width)}:
            raise ShortlistError(f"gate.top takes scores of shape ({width},) or ({rows}, {width}), not {table.shape}")
        starts = np.arange(rows) * (width if table.ndim == 2 else 0)
        no_items = np.empty(0, np.int32)
        return Ragged(
            *best_admitted(starts, starts + width, no_items, table.ravel(), self.arrays, limit, scratch(width))
        )

    def best(self, found: Ragged, limit: int) -> Ragged:
        """The best of some scored items for each request."""
        starts, stops = found.offsets[:-1], found.offsets[1:]
        return Ragged(
            *best_admitted(starts, stops, found.items, found.scores, self.arrays, limit, scratch(len(self.mask)))
        )

    def first(self, rankings: Ragged, limit: int, choices: Codes | None = None, skip: int = 0) -> Ragged:
        """The first after `skip` in a list that is sorted already: each request's choice of the rows, or row 0."""
        if choices is None:
            choices = np.zeros(len(self.closed), np.int32)
        return Ragged(*first_admitted(rankings.matrix, choices, skip, self.arrays, limit, scratch(len(self.mask))))

    def product(self, left: Ragged, right: Ragged, limit: int, largest: bool = False) -> Ragged:
        """The best by positive totals of `left` × `right`, or by each item's `largest` term."""
        return Ragged(*top_products(left.matrix, right.matrix, largest, self.arrays, limit, scratch(len(self.mask))))
