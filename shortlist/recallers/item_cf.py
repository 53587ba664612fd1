"""Item-based collaborative filtering."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from shortlist.kernels.arrays import Codes, frozen
from shortlist.recallers.measure import by_blocks
from shortlist.recallers.neighborhood import Neighborhood, but_oneself
from shortlist.stages import Batch, Count, Data, Gate, Ragged


@dataclass(frozen=True)
class ItemNeighbors:
    votes: Ragged
    """For each item, the items that it speaks for when it is in a history, and their similarity."""
    newest: float


class ItemCF(Neighborhood):
    """Items like those in the history, where two items are alike if the same users had them.

    score(j) = Σ value(i) · similarity(i, j), over the items i of the history that are neighbours of j.
    """

    neighbors: Count = 100
    neighbors_of: Literal["history", "candidate"] = "history"
    """Whether each item of the history votes for its nearest items, or each candidate listens to its own."""

    serving_options = Neighborhood.serving_options | {"history", "half_life"}

    def fit(self, data: Data) -> ItemNeighbors:
        width, seeds = len(data.items), self.comparable(data.seeds)
        by_user = seeds.scored(seeds.values(self.counted))
        by_item = by_user.transposed(width)
        space = self.space(by_item, by_user)
        # A place among the neighbours would be wasted on an item that is never recommended.
        eligible = data.catalogue if self.neighbors_of == "history" else frozen(np.ones(width, np.bool_))

        def find(items: Codes) -> Ragged:
            return self.nearest(space, by_item.take(items), Gate(eligible, but_oneself(items)))

        nearest = by_blocks(width, find, f"Fitting {self.name}")
        return ItemNeighbors(nearest if self.neighbors_of == "history" else nearest.transposed(width), data.newest)

    def recall(self, state: ItemNeighbors, batch: Batch, gate: Gate, limit: int) -> Ragged:
        return gate.product(self.profiles(batch.seeds, state.newest), state.votes, limit)

    def because(self, state: ItemNeighbors, batch: Batch, item: int) -> Ragged:
        seeds = self.profiles(batch.seeds, state.newest)
        return seeds.scored(state.votes.column(seeds.items, item) * (seeds.scores if len(seeds.scores) else 1))
