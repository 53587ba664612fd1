"""How the people in a log behave."""

import numpy as np

from shortlist.data.data import Data
from shortlist.data.times import PAUSE, is_date
from shortlist.kernels.arrays import Codes, Flags


def is_dated(data: Data) -> bool:
    """Whether the events have times, and those are no mere steps."""
    return data.events.times is not None and is_date(data.newest)


def span(data: Data) -> float:
    """The seconds from the first event to the newest."""
    return 0.0 if data.events.times is None else float(data.newest - data.events.times.min())


def strongest_kinds(data: Data) -> Codes:
    strengths = data.interest.strengths[:-1]
    return np.flatnonzero(strengths == strengths.max()).astype(np.int32)


def repeat_share(data: Data) -> float:
    """Of the occasions with the strongest kind of event, those on which the user had had the item before."""
    events = data.events
    keep: Flags = (events.filled("weights") > 0) & np.isin(events.filled("kinds"), [*strongest_kinds(data), -1])
    pairs = (events.row_of.astype(np.int64) << 32 | events.items)[keep]
    order = np.argsort(pairs, kind="stable")
    again = np.diff(pairs[order]) == 0
    apart = again & (np.diff(events.filled("times")[keep][order]) >= PAUSE) if is_dated(data) else again
    return float(apart.sum() / max(len(pairs) - again.sum() + apart.sum(), 1))
