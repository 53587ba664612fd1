"""Compiled conditions: a chain of steps, each of which asks whether an item has a value in one of some ranges."""

import numpy as np

from shortlist.kernels.arrays import Check, Doubles, Flags, Lists
from shortlist.kernels.jit import inner, kernel, unsigned, whole

VALUES_AT, STARTS_AT, IF_MET, IF_NOT = range(4)
"""The columns of the steps. STARTS_AT is -1 where an item has one value. The last two name the next step, or an end."""
HOLDS, FAILS = -1, -2


@inner
def _within(ranges: Doubles, first: int, last: int, value: float) -> bool:
    """Whether a value lies in one of `ranges[first:last]`, which are closed, sorted and apart. NaN lies in none."""
    while last - first > 1:
        middle = (first + last) // 2
        first, last = (middle, last) if ranges[unsigned(middle), 0] <= value else (first, middle)
    return first < last and ranges[unsigned(first), 0] <= value <= ranges[unsigned(first), 1]


@inner
def holds(check: Check, row: int, item: int) -> bool:
    """A check with no steps holds for nothing. A span that ends before it begins is met by anything."""
    steps, starts, values, spans, ranges = check
    step = 0 if len(steps) else FAILS
    while step >= 0:
        at = unsigned(step)
        base, first, last = steps[at, VALUES_AT], spans[unsigned(row), at, 0], spans[unsigned(row), at, 1]
        start, stop = base + item, base + item + 1
        if steps[at, STARTS_AT] >= 0:
            entry = steps[at, STARTS_AT] + item
            start, stop = base + starts[unsigned(entry)], base + starts[unsigned(entry + 1)]
        step = steps[at, IF_MET] if last < first else steps[at, IF_NOT]
        for position in range(unsigned(start), unsigned(stop)):
            if _within(ranges, first, last, values[position]):
                step = steps[at, IF_MET]
    return step == HOLDS


@kernel
def holds_for(check: Check, lists: Lists) -> Flags:
    offsets, items = lists
    flags = np.empty(len(items), np.bool_)
    for row in range(len(offsets) - 1):
        for position in range(offsets[row], offsets[row + 1]):
            flags[position] = holds(check, row, whole(items[position]))
    return flags
