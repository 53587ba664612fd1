"""What a learned ranker knows of each candidate. Each kernel returns features × candidates."""

import numpy as np

from shortlist.kernels.arrays import Codes, Doubles, Lists, Matrix, Offsets, Scores, Scratch
from shortlist.kernels.jit import code, inner, kernel, unsigned

History = tuple[Offsets, Codes, Doubles, Scores, Scores]
"""Offsets, items, times, ratings and weights."""

HABITS = ("events", "visits", "age", "idle", "last_gap", "last_burst", "recent_visits")
PAIRS = (
    *("events", "weight", "last_weight", "rating", "visits", "idle", "age", "visits_since", "visit_share"),
    *("interval", "due", "recent", "lately", "steps_since"),
)


@kernel
def departures(profiles: Matrix, lists: Lists, facts: Scores, count: int) -> Scores:
    """For the first `count` of items × `facts`, and each of a row's profiles: a candidate's less the mean."""
    (bounds, seeds, weights), (offsets, items) = profiles, lists
    views = (len(bounds) - 1) // (len(offsets) - 1)
    table = np.empty((count * views, len(items)), np.float32)
    for profile in range(len(bounds) - 1):
        row, view = profile // views, profile % views
        for fact in range(count):
            total, weight = 0.0, 0.0
            for entry in range(bounds[profile], bounds[profile + 1]):
                value = facts[seeds[entry], fact]
                if not np.isnan(value):
                    total, weight = total + weights[entry] * value, weight + weights[entry]
            mean = np.float32(total / weight)
            for place in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
                table[fact * views + view, place] = facts[code(items[place]), fact] - mean
    return table


@inner
def _first_from(values: Codes, start: int, stop: int, bound: int) -> int:
    """The first position in a sorted stretch whose value is at least `bound`. No step branches."""
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half if values[unsigned(start + half - 1)] < bound else 0
        size -= half
    return start + (size > 0 and values[unsigned(start)] < bound)


@kernel
def demand_around(lists: Lists, moments: Lists, centres: Offsets, widths: Offsets, last: int) -> Scores:
    """A candidate's `moments` in each window: per million of all, and as a share of its own.

    The windows narrow around each row's centre, and are moved to lie between 0 and `last`.
    """
    (offsets, items), (bounds, when) = lists, moments
    table = np.empty((2 * len(widths), len(items)), np.float32)
    for row in range(len(offsets) - 1):
        for place in range(offsets[row], offsets[row + 1]):
            start, stop = bounds[items[place]], bounds[items[place] + 1]
            own = stop - start + 1
            for window, width in enumerate(widths):
                low = min(max(centres[row] - width // 2, 0), last + 1 - width)
                start, stop = _first_from(when, start, stop, low), _first_from(when, start, stop, low + width)
                table[2 * window, place], table[2 * window + 1, place] = (
                    (stop - start) * 1e6 / len(when),
                    (stop - start) / own,
                )
    return table


@kernel
def from_history(history: History, lists: Lists, newest: float, pause: float, pace: float, scratch: Scratch) -> Scores:
    """`HABITS`, and then `PAIRS`, which are NaN for an item that the user has not had.

    A visit ends with a `pause`. Times are counted in `pace`s, up to `newest` or the row's last event.
    """
    (bounds, had, times, ratings, weights), (offsets, items) = history, lists
    slots, table = scratch[0].view(np.int32), np.full((len(HABITS) + len(PAIRS), len(items)), np.nan, np.float32)
    events, weight, last_weight, rating = table[7], table[8], table[9], table[10]
    visits, idle, age, since, share = table[11], table[12], table[13], table[14], table[15]
    interval, due, recent, lately, steps = table[16], table[17], table[18], table[19], table[20]
    for row in range(len(offsets) - 1):
        start, stop = bounds[row], bounds[row + 1]
        if start == stop:
            continue
        for place in range(offsets[row], offsets[row + 1]):
            slots[items[place]] = place + 1
        present, visit, burst, pulse = max(newest, times[stop - 1]), -1, 0, 0.0
        for event in range(stop - 1, start - 1, -1):
            ago = (present - times[event]) / pace
            if event == stop - 1 or times[event + 1] - times[event] >= pause:
                visit, pulse = visit + 1, pulse + 0.5 ** (ago / 4)
            burst += visit == 0
            place = slots[had[event]] - 1
            if place < 0:
                continue
            is_new = np.isnan(events[place])
            if is_new:
                events[place] = weight[place] = visits[place] = recent[place] = lately[place] = 0
                idle[place], since[place], steps[place], last_weight[place] = ago, visit, stop - event, weights[event]
            if is_new or share[place] != visit:
                visits[place] += 1
                recent[place] += 0.5 ** (ago / 2)
                lately[place] += 0.5 ** (ago / 8)
            events[place] += 1
            weight[place] += weights[event]
            age[place], share[place] = ago, visit
            if np.isnan(rating[place]):
                rating[place] = ratings[event]
        gap = times[stop - 1] - times[stop - 2] if stop - start > 1 else np.nan
        ages = (present - times[start]) / pace, (present - times[stop - 1]) / pace
        habits = float(stop - start), float(visit + 1), ages[0], ages[1], gap / pace, float(burst), pulse
        for place in range(offsets[row], offsets[row + 1]):
            slots[items[place]] = 0
            for feature, value in enumerate(habits):
                table[feature, place] = value
            share[place] = visits[place] / (share[place] + 1)  # it held the number of the item's first visit
            if visits[place] > 1:
                interval[place] = (age[place] - idle[place]) / (visits[place] - 1)
                due[place] = idle[place] / interval[place]
    return table
