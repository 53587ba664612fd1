"""Filters as data, and the ways to take the best items that pass them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shortlist.data.programs import Circuit, Match
from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import Flags, GateArrays, frozen, scratch
from shortlist.kernels.product import top_products
from shortlist.kernels.rows import Ragged, Rows
from shortlist.kernels.select import best_admitted, first_admitted


@dataclass(frozen=True, eq=False)
class Mask:
    """The same items for every request. Return one from the state, unchanged, and it is combined only once."""

    flags: Flags
    """For each item, whether it is selected."""

    def __invert__(self) -> "Mask":
        return self._opposite

    @cached_property
    def _opposite(self) -> "Mask":
        return Mask(frozen(~self.flags))


Selection = Mask | Rows | Match
"""Items for every request alike, a row of them for each in any order, or those for which a condition holds."""


def selected(selection: Selection, rows: Rows, width: int) -> Flags:
    """For each of the distinct items of each request, whether the selection has it."""
    if isinstance(selection, Match):
        return selection.flags(rows)
    return selection.flags[rows.items] if isinstance(selection, Mask) else rows.within(selection, width)


_NOTHING = Match(
    Circuit(np.empty((0, 4), np.int64), np.empty(0, np.int64), np.empty(0)),
    np.empty((0, 0, 2), np.int64),
    np.empty((0, 2)),
).check
_FROM_THE_TOP = np.zeros((1, 3), np.int64)


class Gate:
    """What each request may be shown: the catalogue and `only`, without `exclude` and what the filters remove.

    Each method returns a row for each request, of at most `limit` admitted items. Ties go to the lower id.
    """

    __slots__ = ("arrays", "barred", "closed", "mask")

    def __init__(self, mask: Flags, closed: Rows, barred: Match | None = None) -> None:
        self.mask = mask
        """For each item, whether it is open to the requests at all. Read-only."""
        self.closed = closed
        """For each request, further items that are closed to it."""
        self.barred = barred
        """The same as a condition, which is asked only about items that would be chosen."""
        self.arrays: GateArrays = mask, closed.offsets, closed.items, _NOTHING if barred is None else barred.check

    def within(self, match: Match) -> "Gate":
        return Gate(self.mask, self.closed, ~match if self.barred is None else self.barred | ~match)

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

    def first(self, rankings: Ragged, limit: int, choices: Any = None, skip: int = 0, turns: Any = None) -> Ragged:
        """The first in a list that is sorted already: each request's choice of the rows, or row 0.

        The list begins after `skip` items. A request passes over its number of `turns` more, and has those last.
        """
        table = np.array([(0, skip, 0)]) if skip else _FROM_THE_TOP
        if choices is not None or turns is not None:
            table = table.repeat(len(self.closed), axis=0)
            if choices is not None:
                table[:, 0] = choices
            if turns is not None:
                table[:, 2] = turns
        return Ragged(*first_admitted(rankings.matrix, table, self.arrays, limit, scratch(len(self.mask))))

    def product(self, left: Ragged, right: Ragged, limit: int, largest: bool = False) -> Ragged:
        """The best by positive totals of `left` × `right`, or by each item's `largest` term."""
        return Ragged(*top_products(left.matrix, right.matrix, largest, self.arrays, limit, scratch(len(self.mask))))
