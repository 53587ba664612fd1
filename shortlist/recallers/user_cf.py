"""User-based collaborative filtering."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import model_validator

from shortlist.kernels.arrays import Codes, Flags
from shortlist.kernels.product import DOT
from shortlist.recallers.measure import Measure, by_blocks
from shortlist.recallers.neighborhood import Neighborhood, Space
from shortlist.recallers.voting import but_oneself, everything
from shortlist.stages import Batch, Count, Data, Events, Gate, Ragged


@dataclass(frozen=True)
class Crowd:
    space: Space
    everyone: Flags
    newest: float


@dataclass(frozen=True)
class UserNeighbors:
    crowd: Crowd
    liked: Ragged
    """For each user, their items and values."""
    nearest: Ragged
    """For each user, the result of the search that a new history goes through."""


class UserCF(Neighborhood):
    """What the users with the most similar histories had.

    score(j) = Σ similarity(history, v) · value(v, j), over those of the nearest users v who had j.
    """

    neighbors: Count = 50
    min_similar_users: Count = 1
    """The fewest of the nearest users who must have had an item."""

    serving_options = Neighborhood.serving_options | {"min_similar_users"}

    @model_validator(mode="after")
    def _pearson_takes_no_decay(self) -> Self:
        if self.similarity == "pearson" and self.half_life:
            raise ValueError("decayed ratings have no meaningful correlation; use `history` in place of `half_life`")
        return self

    def fit(self, data: Data) -> UserNeighbors:
        seeds = self.comparable(data.seeds)
        by_user = seeds.scored(seeds.values(self.counted))
        space = self.space(by_user, by_user.transposed(len(data.items)))
        crowd = Crowd(space, everything(len(seeds)), data.newest)
        nearest = by_blocks(
            len(data.users), lambda users: self._search(crowd, data.seeds.take(users), users), f"Fitting {self.name}"
        )
        return UserNeighbors(crowd, data.seeds.scored(data.seeds.values(self.counted)), nearest)

    def recall(self, state: UserNeighbors, batch: Batch, gate: Gate, limit: int) -> Ragged:
        nearest = self._neighbors(state, batch)
        if self.min_similar_users == 1:
            return gate.product(nearest, state.liked, limit)
        return Measure(DOT, min_common=self.min_similar_users).top(nearest, state.liked, gate, limit)

    def because(self, state: UserNeighbors, batch: Batch, item: int) -> Ragged:
        """Each neighbour's vote is shared out among the seeds that they had too."""
        nearest, seeds = self._neighbors(state, batch), self.profiles(batch.seeds, state.crowd.newest)
        votes, had = nearest.scores * state.liked.column(nearest.items, item), state.liked.pick(nearest.items)
        shared = np.isin(had.items, seeds.items)
        voters = had.row_of[shared]
        parts = np.bincount(had.items[shared], votes[voters] / np.bincount(voters)[voters], len(batch.data.items))
        return seeds.scored(parts[seeds.items].astype(np.float32))

    def _neighbors(self, state: UserNeighbors, batch: Batch) -> Ragged:
        if np.count_nonzero(batch.seeds.lengths[batch.fitted_user < 0]):
            return self._search(state.crowd, batch.seeds, batch.user)
        return state.nearest.take(batch.fitted_user)

    def _search(self, crowd: Crowd, seeds: Events, users: Codes) -> Ragged:
        queries = self.profiles(self.comparable(seeds), crowd.newest)
        return self.nearest(crowd.space, queries, Gate(crowd.everyone, but_oneself(users)))
