"""Kernels check no bounds, so a stage that cannot `update` must never meet an item that came after its fit."""

from dataclasses import replace
from typing import Any

import numpy as np

from shortlist.kernels.arrays import Scores
from shortlist.stages import Batch, Candidates, Data, Gate, Ragged, Rows, Signals


class Narrowed:
    """Stands in for such a stage. It is asked about some other item in place of a new one, and not listened to."""

    def __init__(self, stage: Any, fitted: Data) -> None:
        self._stage, self._fitted, self._width = stage, fitted, len(fitted.items)

    def recall(self, state: Any, batch: Batch, gate: Gate, limit: int) -> Ragged:
        narrow = Gate(gate.mask[: self._width], self._known(gate.closed), gate.barred)
        found: Ragged = self._stage.recall(state, self._batch(batch), narrow, limit)
        return found

    def score(self, state: Any, batch: Batch, candidates: Candidates) -> Scores:
        return self._heeded(self._stage.score(state, self._batch(batch), self._masked(candidates)), candidates)

    def likeness(self, state: Any, profiles: Ragged, candidates: Candidates) -> Scores:
        is_known = profiles.items < self._width
        known = profiles.keeping(is_known).scored(profiles.scores[is_known] if len(profiles.scores) else None)
        return self._heeded(self._stage.likeness(state, known, self._masked(candidates)), candidates)

    def rank(self, state: Any, batch: Batch, candidates: Candidates, signals: Signals) -> Scores:
        """The signals are the new item's own."""
        scores: Scores = self._stage.rank(state, self._batch(batch), self._masked(candidates), signals)
        return scores

    def shares(self, state: Any, batch: Batch, candidates: Candidates, signals: Signals) -> Any:
        return self._stage.shares(state, self._batch(batch), self._masked(candidates), signals)

    def because(self, state: Any, batch: Batch, item: int) -> Any:
        return self._stage.because(state, self._batch(batch), item)

    def predict(self, state: Any, batch: Batch, targets: Rows) -> Any:
        return self._stage.predict(
            state, self._batch(batch), replace(targets, items=targets.items.clip(max=self._width))
        )

    def _batch(self, batch: Batch) -> Batch:
        if batch.narrowed is None:
            events, seeds = (
                rows if (is_known := rows.items < self._width).all() else rows.where(is_known)
                for rows in (batch.events, batch.seeds)
            )
            pages = None if batch.pages is None else self._known(batch.pages)
            batch.narrowed = replace(batch, events=events, seeds=seeds, pages=pages, data=self._fitted)
        return batch.narrowed

    def _known(self, rows: Rows) -> Rows:
        return rows if (is_known := rows.items < self._width).all() else rows.keeping(is_known)

    def _masked(self, candidates: Candidates) -> Candidates:
        return replace(candidates, items=np.where(candidates.items < self._width, candidates.items, np.int32(0)))

    def _heeded(self, scores: Scores, candidates: Candidates) -> Scores:
        return np.where(candidates.items < self._width, scores, np.float32(np.nan))
