"""An attribute as a signal."""

import numpy as np

from shortlist.data.times import DAY
from shortlist.kernels.arrays import Scores
from shortlist.stages import Batch, Candidates, Data, Problems, Signal, Update


class Attribute(Signal):
    """score(j) = its value of a number, flag or date attribute. A negative weight favours low values."""

    by: str
    """The attribute, or `stats.users` or `stats.mean_rating`. A date counts in days from the newest event."""

    def check(self, data: Data) -> Problems:
        yield from data.item_facts.requires(by=self.by)
        if self.by in data.item_facts.columns and data.item_facts.kind(self.by) in ("text", "list"):
            yield "by", f"{self.by} is not a number, a flag or a date; to favour one of its values, use `boost`"

    def fit(self, data: Data) -> Scores:
        values = data.item_facts.numbers(self.by)
        values = (values - data.newest) / DAY if data.item_facts.kind(self.by) == "date" else values
        return np.asarray(values.clip(-1e30, 1e30), np.float32)

    def update(self, state: Scores, data: Data, update: Update) -> Scores:
        return self.fit(data) if update.touches(self.by) else state

    def score(self, state: Scores, batch: Batch, candidates: Candidates) -> Scores:
        return state.take(candidates.items)
