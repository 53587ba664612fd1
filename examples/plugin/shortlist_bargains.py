"""A stage of each kind, for a catalogue that has a `price`."""

import numpy as np

from shortlist.stages import (
    Batch,
    Candidates,
    Cap,
    Constraint,
    Data,
    Filter,
    Gate,
    Mask,
    Problems,
    Ragged,
    Ranker,
    Recaller,
    Rows,
    Rule,
    Signal,
    Signals,
    Stage,
)


class Priced(Stage):
    """The state of these stages is each item's price."""

    def check(self, data: Data) -> Problems:
        return data.item_attributes.requires(type="price")

    def fit(self, data: Data) -> np.ndarray:
        return data.item_attributes.numbers("price")


class Cheapest(Priced, Recaller):
    """The cheapest items."""

    def recall(self, state: np.ndarray, batch: Batch, gate: Gate, limit: int) -> Ragged:
        return gate.top(-state, limit)


class Affordable(Priced, Filter):
    """Removes the items that cost more than `most`."""

    most: float

    def remove(self, state: np.ndarray, batch: Batch) -> Mask:
        return Mask(state > self.most)


class UsualPrice(Priced, Signal):
    """How near an item's price is to the mean of the request's seeds."""

    def score(self, state: np.ndarray, batch: Batch, candidates: Candidates) -> np.ndarray:
        seeds = batch.seeds
        totals = np.bincount(seeds.row_of, state[seeds.items], len(batch))
        usual = totals / np.where(seeds.lengths > 0, seeds.lengths, np.nan)
        return -abs(state[candidates.items] - usual[candidates.row_of])


class BestSignal(Ranker):
    """Each candidate's highest signal, as it is."""

    def rank(self, state: None, batch: Batch, candidates: Candidates, signals: Signals) -> np.ndarray:
        return np.nan_to_num(np.fmax.reduce(signals.values))


class OneLuxury(Priced, Rule):
    """At most one item that costs more than `above` in any `window` slots."""

    above: float
    window: int = 5

    def constrain(self, state: np.ndarray, batch: Batch, candidates: Candidates) -> list[Constraint]:
        return [Cap(Rows.flagged(state[candidates.items] > self.above), count=1, most=1, window=self.window)]
