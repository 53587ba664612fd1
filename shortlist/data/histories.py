"""From a log in any order to a history for each user."""

import numpy as np

from shortlist import workers
from shortlist.data.events import Events
from shortlist.kernels.arrays import Codes, Doubles
from shortlist.kernels.grouping import group_by, order_in_time


def histories(log: Events, owners: Codes, rows: int, width: int, seed: int) -> tuple[Events, Events]:
    """Sort a flat log into a row for each owner. Returns all the events, and each row's liked items.

    If those are the same, so are the two objects. Both are read-only.
    """
    offsets, order = group_by(owners, rows)

    def arrange(block: range) -> tuple[Events, Events]:
        bounds = offsets[block.start : block.stop + 1]
        events = _sorted(log.at(bounds - bounds[0], order[bounds[0] : bounds[-1]]), block.start, width, seed)
        return events, events.liked(width)

    # Each block costs a pass over the catalogue, so it must have work enough to pay for that.
    size = rows * max(2 * width, 100_000) // len(owners) + 1
    parts = list(workers.current().map(arrange, workers.blocks(rows, least=size, most=size), "Ordering events"))
    events = Events.stacked([seen for seen, _ in parts]).frozen()
    if all(seen is liked for seen, liked in parts):
        return events, events
    return events, Events.stacked([liked for _, liked in parts]).frozen()


def _sorted(events: Events, first_row: int, width: int, seed: int) -> Events:
    """By time, or else by item. Where that leaves a choice, a hash makes it and not the order of the file."""

    def by(keys: Doubles) -> Events:
        details = np.column_stack(
            [events.items, *(events.filled(name).view(np.int32) for name in ("ratings", "weights", "kinds"))]
        )
        return events.at(events.offsets, order_in_time(events.offsets, keys, details, first_row, seed))

    if events.times is not None:
        return by(events.times)
    by_item = group_by(events.items, width)[1]
    events = events.at(events.offsets, by_item[group_by(events.row_of[by_item], len(events))[1]])
    has_values = events.ratings is not None or events.weights is not None
    repeats = has_values and ((np.diff(events.items) == 0) & (np.diff(events.row_of) == 0)).any()
    return by(events.items.astype(np.float64)) if repeats else events
