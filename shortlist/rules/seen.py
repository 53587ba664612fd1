"""Keeping out what a user has had."""

import numpy as np

from shortlist.data.interest import IMPRESSION
from shortlist.kernels.arrays import Flags
from shortlist.stages import Batch, Data, Duration, Filter, IdList, Problems, Selection


class Seen(Filter):
    """Removes the items of the user's history and of the session, liked or not. An impression does not count."""

    within: Duration | None = None
    """Count only the events of this last stretch before the request."""
    events: IdList | None = None
    """Count only these kinds of event, and those that have no kind."""

    is_lasting = True

    def check(self, data: Data) -> Problems:
        yield from data.requires("time", within=self.within)
        yield from data.requires_kinds(self.events)

    def fit(self, data: Data) -> Flags:
        """For each kind of event, and last for none, whether it counts."""
        known = data.interest.kinds
        counts = np.full(len(known) + 1, self.events is None)
        counts[known.code(IMPRESSION)] = False
        counts[[*known.codes(self.events or ()), -1]] = True
        return counts

    def remove(self, state: Flags, batch: Batch) -> Selection:
        events = batch.events
        keep = None if events.kinds is None else state.take(events.kinds)
        if self.within:
            recent = events.filled("times") >= batch.now - self.within
            keep = recent if keep is None else keep & recent
        return events if keep is None else events.keeping(keep)
