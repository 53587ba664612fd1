"""New arrivals."""

import time
from dataclasses import dataclass

import numpy as np

from shortlist.data.times import DAY
from shortlist.kernels.arrays import Doubles
from shortlist.stages import Batch, Data, Duration, Gate, Problems, Ragged, Recaller, Update


@dataclass(frozen=True)
class Arrivals:
    ranking: Ragged
    """One row: the items from the newest down."""
    negated_times: Doubles
    """Their arrival times, negated so that they ascend."""


class NewItems(Recaller):
    """The newest items by `added`, or by their first event where they have no such date.

    score(j) = minus its age in days. An item that is added after the request's `now` is not yet there.
    """

    within: Duration | None = None
    """Recall only the items that are at most this old."""

    def check(self, data: Data) -> Problems:
        return data.requires_arrivals()

    def fit(self, data: Data) -> Arrivals:
        arrived = data.arrivals()
        newest = data.newest
        if data.events.times is None:
            newest = arrived.max(where=arrived <= time.time(), initial=min(arrived.min(), time.time()))
        items = np.flatnonzero(np.isfinite(arrived) & (newest - arrived <= (self.within or np.inf)))
        items = items[np.argsort(-arrived[items], kind="stable")]
        scores = ((arrived[items] - newest) / DAY).astype(np.float32)
        return Arrivals(Ragged.single(items.astype(np.int32), scores), -arrived[items])

    def update(self, state: Arrivals, data: Data, update: Update) -> Arrivals:
        return self.fit(data) if update.touches("added") else state

    def recall(self, state: Arrivals, batch: Batch, gate: Gate, limit: int) -> Ragged:
        return gate.first(state.ranking, limit, skip=int(state.negated_times.searchsorted(-batch.now)))
