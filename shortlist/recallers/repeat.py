"""Buying again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist.data.times import DAY
from shortlist.kernels.arrays import Codes, Doubles, Offsets
from shortlist.stages import Batch, Data, Events, Gate, IdList, Problems, Ragged, Recaller


@dataclass(frozen=True)
class Habits:
    chance: Doubles
    """For each item, the share of its users who had it on more than one day."""
    interval: Doubles
    """For each item, the usual seconds between two such days."""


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

    So it peaks when j is due, and fades if the user has given it up. `repeats` counts the later days on which the user
    had j. The interval is the mean of the user's own and, as one more, the item's. Use it without the `seen` filter.
    """

    events: IdList | None = None
    """Count only these kinds of event, and those that have no kind."""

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
        due = (batch.data.newest - had.last).clip(0) * (had.repeats + 1) / (had.span + state.interval[had.items])
        scores = ((had.repeats + state.chance[had.items]) * due * np.exp(1 - due)).astype(np.float32)
        scores[scores <= 0] = np.nan
        return gate.best(Ragged(had.rows.searchsorted(np.arange(len(batch) + 1)), had.items, scores), limit)

    def _purchases(self, events: Events, data: Data) -> _Purchases:
        keep = events.filled("weights") > 0
        if self.events:
            keep &= np.isin(events.filled("kinds"), [*data.interest.kinds.codes(self.events), -1])
        keys, times = (events.row_of.astype(np.int64) << 32 | events.items)[keep], events.filled("times")[keep]
        order = np.lexsort((times, keys))
        keys, times = keys[order], times[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        lasts = np.flatnonzero(np.diff(keys, append=-1))
        days = np.cumsum(np.diff(times // DAY, prepend=0) != 0)
        repeats = days[lasts] - days[firsts]
        span = np.where(repeats > 0, times[lasts] - times[firsts], 0)
        return _Purchases(keys[firsts] >> 32, keys[firsts].astype(np.int32), repeats, span, times[lasts])
