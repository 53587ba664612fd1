"""Buying again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist.data.times import DAY
from shortlist.kernels.arrays import Codes, Doubles, Offsets
from shortlist.stages import Batch, Data, Events, Gate, IdList, Problems, Ragged, Recaller

_PAUSE = DAY / 4
"""Events on an item that follow each other more closely are one occasion."""


@dataclass(frozen=True)
class Habits:
    chance: Doubles
    """For each item, the share of its users who had it more than once."""
    interval: Doubles
    """For each item, the usual seconds between two occasions."""


@dataclass(frozen=True)
class _Purchases:
    """An entry for each item of each row."""

    rows: Offsets
    items: Codes
    repeats: Offsets
    span: Doubles
    last: Doubles


class Repeat(Recaller):
    """score(j) = (repeats + chance) · x · e ^ (1 - x), where x = the time since the user last had j / its interval.

    So it peaks when j is due, and fades if the user has given it up. `repeats` counts the user's later occasions
    with j. The interval is the mean of the user's own and, as one more, the item's. Use it without the `seen` filter.
    """

    events: IdList | None = None
    """Count only these kinds of event, and those that have no kind. The default is the kinds that weigh most."""

    def check(self, data: Data) -> Problems:
        yield from data.requires("time", type=True)
        yield from data.requires_kinds(self.events)

    def fit(self, data: Data) -> Habits:
        width, had = len(data.items), self._purchases(data.events, data)

        def shrunk(totals: Any, counts: Any, fallback: float) -> Doubles:
            """Each item's ratio, with the overall one as a further observation."""
            overall = totals.sum() / counts.sum() if totals.sum() else fallback
            return (np.bincount(had.items, totals, width) + overall) / (np.bincount(had.items, counts, width) + 1)

        return Habits(shrunk(had.repeats > 0, np.ones(len(had.items)), 0), shrunk(had.span, had.repeats, DAY))

    def recall(self, state: Habits, batch: Batch, gate: Gate, limit: int) -> Ragged:
        had = self._purchases(batch.events, batch.data)
        present = np.where(had.last > batch.data.newest, batch.now, batch.data.newest)  # a session may outrun the log
        due = (present - had.last).clip(0) * (had.repeats + 1) / (had.span + state.interval[had.items])
        scores = ((had.repeats + state.chance[had.items]) * due * np.exp(1 - due)).astype(np.float32)
        scores[scores <= 0] = np.nan
        return gate.best(Ragged(had.rows.searchsorted(np.arange(len(batch) + 1)), had.items, scores), limit)

    def _purchases(self, events: Events, data: Data) -> _Purchases:
        strengths = data.interest.strengths[:-1]
        kinds = data.interest.kinds.codes(self.events) if self.events else np.flatnonzero(strengths == strengths.max())
        weights, pairs = events.filled("weights"), events.row_of.astype(np.int64) << 32 | events.items
        keep = (weights > 0) & np.isin(events.filled("kinds"), [*kinds, -1])
        if (weights < 0).any():
            kept = events.liked(len(data.items))
            keep &= np.isin(pairs, kept.row_of.astype(np.int64) << 32 | kept.items)
        keys, times = pairs[keep], events.filled("times")[keep]
        order = np.lexsort((times, keys))
        keys, times = keys[order], times[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        lasts = np.flatnonzero(np.diff(keys, append=-1))
        occasions: Offsets = np.cumsum(np.diff(times, prepend=0) >= _PAUSE)
        repeats = occasions[lasts] - occasions[firsts]
        span = np.where(repeats > 0, times[lasts] - times[firsts], 0)
        return _Purchases(keys[firsts] >> 32, keys[firsts].astype(np.int32), repeats, span, times[lasts])
