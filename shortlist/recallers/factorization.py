"""Matrix factorisation of who had what, fitted by implicit."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from shortlist import workers
from shortlist.data.events import Values
from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import Doubles, Scores
from shortlist.kernels.factors import solve_rows, weighted_sums
from shortlist.recallers.vectors import ItemVectors, VectorModel, padded
from shortlist.stages import Batch, Data, Events, Problems, Ragged


@dataclass(frozen=True)
class Factors:
    items: ItemVectors
    users: Scores
    """NaN for those who liked nothing, and in a last row for visitors."""
    gram: Doubles
    """YᵀY + regularization · I, for the items' vectors Y."""


class _Factorization(VectorModel):
    """A history that was not fitted gets the vector that one step of ALS would give it."""

    factors: int = Field(64, ge=1, le=4096)
    regularization: float = Field(0.01, gt=0)

    @abstractmethod
    def _model(self, seed: int) -> Any: ...

    def _confidences(self, seeds: Events) -> Ragged:
        return seeds.scored(seeds.scored().values)

    def fit(self, data: Data) -> Factors:
        from implicit.recommender_base import ModelFitError
        from threadpoolctl import threadpool_limits

        table, progress = self._confidences(data.seeds).to_scipy(len(data.items)), workers.current().progress
        with threadpool_limits(1, "blas"):
            model = self._model(data.seed)

            def report(done: int, *_: Any) -> None:
                if progress:
                    progress(f"Fitting {self.name}", done + 1, model.iterations)

            try:
                model.fit(table, show_progress=False, callback=report)
            except ModelFitError:
                raise ShortlistError("the factors diverged; raise `regularization`, or lower `learning_rate`") from None
            liked = np.bincount(data.seeds.items, minlength=len(data.items)) > 0
            items = ItemVectors.of(model.item_factors * liked[:, None], np.where(liked, 0, np.nan))
            wide = items.table.astype(np.float64)
            gram = wide.T @ wide + self.regularization * np.eye(wide.shape[1])
        users = padded(np.vstack((model.user_factors[: len(data.users)], model.item_factors[:1])))
        users[np.append(data.seeds.lengths[: len(data.users)] == 0, True)] = np.nan
        return Factors(items, users, gram)

    def vectors(self, state: Factors, batch: Batch) -> Scores:
        vectors = state.users.take(batch.fitted_user, axis=0)
        if len(batch.seeds.items) and batch.fitted_user.min() < 0:
            new = (batch.fitted_user < 0) & (batch.seeds.lengths > 0)
            seeds = self._confidences(batch.seeds.where(np.repeat(new, batch.seeds.lengths)))
            seeds = Ragged(np.append(seeds.offsets[:-1][new], len(seeds.items)), seeds.items, seeds.scores)
            solved = self._solve(state, seeds, weighted_sums(seeds.matrix, state.items.table))
            vectors[new] = np.where(solved.any(axis=1, keepdims=True), solved, np.nan)
        return vectors

    def because(self, state: Factors, batch: Batch, item: int) -> Ragged:
        """Each seed's term in the score of the folded-in history (Hu, Koren and Volinsky, 2008)."""
        seeds, table = self._confidences(batch.seeds), state.items.table
        direction = self._solve(state, seeds, table[[item]].astype(np.float64))[0]
        return seeds.scored((seeds.scores * (table[seeds.items] * direction).sum(axis=1)).astype(np.float32))

    def _solve(self, state: Factors, seeds: Ragged, targets: Doubles) -> Doubles:
        return solve_rows(state.gram, seeds.scored(seeds.scores - 1).matrix, state.items.table, targets)


class ALS(_Factorization):
    """Least squares of 1 for what a user liked and 0 for the rest, the former weighted by `alpha` × its value."""

    regularization: float = Field(1, gt=0)
    alpha: float = Field(2, gt=0, le=1e6)
    values: Values = "binary"
    iterations: int = Field(15, ge=1, le=100_000)

    def check(self, data: Data) -> Problems:
        return data.requires("rating", values=self.values == "rating")

    def _confidences(self, seeds: Events) -> Ragged:
        return seeds.scored(np.float32(self.alpha) * seeds.scored(seeds.values(self.values)).values.clip(1e-6))

    def _model(self, seed: int) -> Any:
        from implicit.cpu.als import AlternatingLeastSquares

        options = {"iterations": self.iterations, "num_threads": workers.current().count, "random_state": seed}
        return AlternatingLeastSquares(self.factors, self.regularization, **options)


class BPR(_Factorization):
    """Bayesian personalised ranking: a liked item should score above a random one. It is fitted on one thread."""

    learning_rate: float = Field(0.01, gt=0)
    iterations: int = Field(100, ge=1, le=100_000)

    def _model(self, seed: int) -> Any:
        from implicit.cpu.bpr import BayesianPersonalizedRanking

        options = {
            "iterations": self.iterations,
            "num_threads": 1,
            "random_state": seed,
        }  # more would not be repeatable
        return BayesianPersonalizedRanking(self.factors, self.learning_rate, self.regularization, **options)
