"""Keeping out what a user has had."""

from shortlist.stages import Batch, Filter, Selection


class Seen(Filter):
    """Removes every item of the user's history and of the session, liked or not."""

    def remove(self, state: None, batch: Batch) -> Selection:
        return batch.events
