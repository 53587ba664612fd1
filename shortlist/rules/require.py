"""Keeping out all but chosen items."""

from shortlist.stages import Batch, Filter, Selected, Selecting, Selection


class Require(Selecting, Filter):
    """Removes every item that is not selected."""

    def remove(self, state: Selected, batch: Batch) -> Selection:
        return ~state.for_requests(batch, strict=True)
