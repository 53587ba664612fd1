"""Items as dense vectors: what factor models and embeddings share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist.kernels.arrays import Flags, Scores, scratch
from shortlist.kernels.factors import LANES, TILE, cosines, dots, top_dots, weighted_sums
from shortlist.stages import Batch, Candidates, Gate, Ragged, Recaller, Relating, Rows, Signal


@dataclass(frozen=True)
class ItemVectors:
    table: Scores
    """Items × factors."""
    biases: Scores
    """NaN for an item that has no score."""
    tiles: Scores
    """The table again, as the search for the best items reads it."""
    recall_biases: Scores
    """NaN also for the items that are not to be recalled."""

    @staticmethod
    def of(table: Any, biases: Any, recalled: Flags | bool = True) -> "ItemVectors":
        table, biases, spare = padded(table), np.asarray(biases, np.float32), -len(table) % TILE
        tiles = np.pad(table, ((0, spare), (0, 0))).reshape(-1, TILE, table.shape[1]).swapaxes(1, 2)
        starts = np.pad(np.where(recalled, biases, np.float32(np.nan)), (0, spare))
        return ItemVectors(table, biases, np.ascontiguousarray(tiles).reshape(len(tiles), -1), starts)

    def top(self, vectors: Scores, gate: Gate, limit: int) -> Ragged:
        return Ragged(*top_dots(vectors, self.tiles, self.recall_biases, gate.arrays, limit, scratch(len(gate.mask))))

    def scores(self, vectors: Scores, rows: Rows) -> Scores:
        return self.biases.take(rows.items) + dots(vectors, rows.lists, self.table)


def padded(vectors: Any) -> Scores:
    return np.ascontiguousarray(np.pad(np.asarray(vectors, np.float32), ((0, 0), (0, -vectors.shape[1] % LANES))))


class VectorModel(Recaller, Signal, Relating):
    """score(j) = the product of the request's vector with j's. The state has the items' as `items`."""

    @abstractmethod
    def vectors(self, state: Any, batch: Batch) -> Scores:
        """Requests × factors. A row of NaN finds nothing."""

    def recall(self, state: Any, batch: Batch, gate: Gate, limit: int) -> Ragged:
        items: ItemVectors = state.items
        return items.top(self.vectors(state, batch), gate, limit)

    def score(self, state: Any, batch: Batch, candidates: Candidates) -> Scores:
        items: ItemVectors = state.items
        return items.scores(self.vectors(state, batch), candidates)

    def likeness(self, state: Any, profiles: Ragged, candidates: Candidates) -> Scores:
        """The cosine of a candidate's vector and the mean of a profile's."""
        table: Scores = state.items.table
        return cosines(weighted_sums(profiles.matrix, table).astype(np.float32), candidates.lists, table)
