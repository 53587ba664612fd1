"""Item vectors that were trained elsewhere."""

from dataclasses import dataclass

import numpy as np

from shortlist.data.options import FilePath
from shortlist.errors import ShortlistError, counted
from shortlist.kernels.arrays import Scores
from shortlist.kernels.factors import weighted_sums
from shortlist.recallers.vectors import ItemVectors, VectorModel
from shortlist.recallers.voting import Profiling
from shortlist.stages import Batch, Data, Problems, Ragged


@dataclass(frozen=True)
class Embedded:
    items: ItemVectors


class Embedding(Profiling, VectorModel):
    """score(j) = the cosine of j's vector and the sum of the seeds'."""

    path: FilePath
    """A file with an `item` column, and either one column of lists of numbers or a column for each dimension."""
    columns: dict[str, int | str] = {}
    """The `item` column, if its header is not a usual one."""
    normalize: bool = True
    """If not, vectors keep their lengths, and the score is the product with the sum."""

    serving_options = Profiling.serving_options | {"values", "history", "half_life"}

    def fit(self, data: Data) -> Embedded:
        from shortlist.data.lists import read_vectors

        ids, vectors = read_vectors(self.path, self.columns)
        codes, table = data.items.codes(ids), np.zeros((len(data.items), vectors.shape[1]), np.float32)
        if not (codes >= 0).any():
            raise ShortlistError(f"no item of {self.path} is in the catalogue; do both hold the same kind of id?")
        table[codes[codes >= 0]] = self._scaled(vectors[codes >= 0])
        return Embedded(ItemVectors.of(table, np.where(table.any(axis=1), 0, np.nan)))

    def review(self, state: Embedded, data: Data) -> Problems:
        if lacking := int(np.isnan(state.items.biases[data.catalogue]).sum()):
            yield "path", f"there is no vector for {counted(lacking, 'item')} of the catalogue"

    def vectors(self, state: Embedded, batch: Batch) -> Scores:
        sums = weighted_sums(self.profiles(batch.seeds, batch.data.newest).matrix, state.items.table)
        return np.where(sums.any(axis=1, keepdims=True), self._scaled(sums), np.nan).astype(np.float32)

    def because(self, state: Embedded, batch: Batch, item: int) -> Ragged:
        seeds = self.profiles(batch.seeds, batch.data.newest)
        return seeds.scored(seeds.values * state.items.scores(state.items.table[[item]], seeds))

    def _scaled(self, vectors: np.ndarray) -> np.ndarray:
        lengths = np.sqrt(np.square(vectors).sum(axis=1, keepdims=True)).clip(1e-300)
        return np.asarray(vectors / lengths) if self.normalize else vectors
