"""Keeping out chosen items."""

from shortlist.stages import Batch, Filter, Selected, Selecting, Selection


class Blacklist(Selecting, Filter):
    """Removes the selected items."""

    def remove(self, state: Selected, batch: Batch) -> Selection:
        return state.for_requests(batch, strict=True)
