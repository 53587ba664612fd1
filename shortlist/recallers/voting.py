"""Recallers that start from weighted seeds, and those in which each seed votes for items."""

from dataclasses import dataclass

import numpy as np

from shortlist.data.events import Values
from shortlist.kernels.arrays import Codes, Flags, Scores, frozen, scratch
from shortlist.kernels.product import listed_products
from shortlist.stages import (
    Batch,
    Candidates,
    Count,
    Data,
    Duration,
    Events,
    Gate,
    Problems,
    Ragged,
    Recaller,
    Relating,
    Rows,
)

_FAINTEST = 40
"""In half-lives. A history that is older still is aged only this far, or float32 would round all of it to 0."""


class Profiling(Recaller):
    values: Values | None = None
    """What a liked item counts for. The default is binary."""
    history: Count | None = None
    """Start from only this many of the latest items."""
    half_life: Duration | None = None
    """Halve an item's weight in the history each time it ages by this much."""

    @property
    def counted(self) -> Values:
        return self.values or "binary"

    def check(self, data: Data) -> Problems:
        yield from data.requires("time", history=self.history, half_life=self.half_life)
        yield from data.requires("rating", **{"values" if self.values else "similarity": self.counted == "rating"})

    def profiles(self, seeds: Events, newest: float) -> Ragged:
        """Histories as vectors over the items, after `history`, `values` and `half_life`."""
        if self.history:
            seeds = seeds.latest(self.history)
        values = seeds.values(self.counted)
        if self.half_life and seeds.times is not None:
            ages, rows = seeds.ages(newest) / self.half_life, seeds.row_of
            freshest = np.full(len(seeds), np.inf)
            np.minimum.at(freshest, rows, ages)
            decay = np.exp2(np.maximum(freshest - _FAINTEST, 0)[rows] - ages).astype(np.float32)
            values = decay if values is None else values * decay
        return seeds.scored(values)


@dataclass(frozen=True)
class Votes:
    votes: Ragged
    """For each item, the items that it speaks for when it is in a history, and how strongly."""


class Voting(Profiling, Relating):
    """score(j) = Σ value(i) · vote(i, j), over the items i of the history."""

    serving_options = Profiling.serving_options | {"history", "half_life"}

    def recall(self, state: Votes, batch: Batch, gate: Gate, limit: int) -> Ragged:
        return gate.product(self.profiles(batch.seeds, batch.data.newest), state.votes, limit)

    def likeness(self, state: Votes, profiles: Ragged, candidates: Candidates) -> Scores:
        return listed_products(profiles.matrix, candidates.lists, state.votes.matrix, scratch(len(state.votes)))

    def because(self, state: Votes, batch: Batch, item: int) -> Ragged:
        seeds = self.profiles(batch.seeds, batch.data.newest)
        return seeds.scored(state.votes.column(seeds.items, item) * seeds.values)


def but_oneself(codes: Codes) -> Rows:
    """What to close, so that nobody is their own neighbour. A code of -1 closes nothing."""
    return Rows(np.concatenate(([0], (codes >= 0).cumsum())), codes[codes >= 0])


def everything(count: int) -> Flags:
    """A gate's mask that closes nothing."""
    return frozen(np.ones(count, np.bool_))
