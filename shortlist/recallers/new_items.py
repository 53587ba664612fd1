"""New arrivals."""

import time
from dataclasses import dataclass

import numpy as np

from shortlist.kernels.arrays import Doubles
from shortlist.stages import Batch, Data, Duration, Gate, Problems, Ragged, Recaller

_DAY = 86_400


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
        if data.events.times is None and "added" not in data.item_attributes.columns:
            yield "", "nothing says how new an item is; name `data.items.columns.added` or `data.events.columns.time`"

    def fit(self, data: Data) -> Arrivals:
        arrived = np.full(len(data.items), np.inf)
        if data.events.times is not None:
            np.minimum.at(arrived, data.events.items, data.events.times)
        if "added" in data.item_attributes.columns:
            added = data.item_attributes.seconds("added")
            arrived = np.where(np.isnan(added), arrived, added)
        newest = data.newest
        if data.events.times is None:
            newest = arrived.max(where=arrived <= time.time(), initial=min(arrived.min(), time.time()))
        items = np.flatnonzero(np.isfinite(arrived) & (newest - arrived <= (self.within or np.inf)))
        items = items[np.argsort(-arrived[items], kind="stable")]
        scores = ((arrived[items] - newest) / _DAY).astype(np.float32)
        return Arrivals(Ragged.single(items.astype(np.int32), scores), -arrived[items])

    def recall(self, state: Arrivals, batch: Batch, gate: Gate, limit: int) -> Ragged:
        return gate.first(state.ranking, limit, skip=int(state.negated_times.searchsorted(-batch.now)))
