"""Editors' picks."""

from shortlist.stages import Batch, Gate, Ragged, Recaller, Selected, Selecting


class Picks(Selecting, Recaller):
    """The selected items, as they are listed or else from the most popular down. score(j) = minus its place."""

    serving_options = Recaller.serving_options

    def recall(self, state: Selected, batch: Batch, gate: Gate, limit: int) -> Ragged:
        return state.first(batch, gate, limit)
