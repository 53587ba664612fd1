"""Pooling what the recallers found, and blending its signals."""

import numpy as np

from shortlist.kernels.arrays import Bytes, Codes, Matrix, Offsets, Scores, Scratch
from shortlist.kernels.jit import allocating, code, inner, kernel, unsigned
from shortlist.kernels.select import item_of, sort_key

MAIN, FALLBACK, NOMINATED = range(3)
"""A candidate's tier. Fallbacks fill what is left, and a nominee is shown only where a pin or a floor needs it."""


@kernel
def pool_lists(lists: Matrix, tiers: Bytes, scratch: Scratch) -> tuple[Offsets, Codes, Bytes, Scores]:
    """Merge the lists of several sources, row by row.

    `lists` is the sources' arrays laid end to end, offsets too, in the order of their `tiers`. Returns the
    offsets, items and tiers of the candidates, and sources × candidates scores with NaN for "not found".
    """
    bounds, entries, scores = lists
    sources = len(tiers)
    stride = len(bounds) // sources
    slots = scratch[0].view(np.int32)
    offsets = np.zeros(stride, np.int64)
    items, item_tiers = np.empty(len(entries) + 1, np.int32), np.empty(len(entries) + 1, np.uint8)
    places = np.empty(len(entries), np.int32)
    count = 0
    for row in range(stride - 1):
        base = 0
        for source in range(sources):
            first, tier = source * stride + row, tiers[source]
            for entry in range(unsigned(base + bounds[first]), unsigned(base + bounds[first + 1])):
                item = code(entries[entry])
                items[unsigned(count)], item_tiers[unsigned(count)] = item, tier
                new = slots[item] == 0
                count += new
                slots[item] += count * new
                places[entry] = slots[item] - 1
            base += bounds[(source + 1) * stride - 1]
        offsets[row + 1] = count
        for place in range(unsigned(offsets[row]), unsigned(count)):
            slots[code(items[place])] = 0
    found = np.full((sources, count), np.nan, np.float32)
    base = 0
    for source in range(sources):
        size = bounds[(source + 1) * stride - 1]
        for entry in range(unsigned(base), unsigned(base + size)):
            found[source, code(places[entry])] = scores[entry]
        base += size
    return offsets, items[:count], item_tiers[:count], found


@inner
def _tier_end(tiers: Bytes, start: int, stop: int) -> int:
    """Where the run of one tier that begins at `start` ends."""
    while tiers[stop - 1] != tiers[start]:
        stop -= 1
    return stop


@kernel
def blend(offsets: Offsets, tiers: Bytes, signals: Scores, weights: Scores, minmax: bool) -> Scores:
    """Sum weights[tier, signal] × signals[signal, candidate], where NaN counts as 0.

    With `minmax`, a signal is first scaled to run from 0 to 1 over a row's candidates. Each tier is scaled
    with the tiers above it and without those below, so a fallback or a promotion never reorders the rest.
    """
    scores = np.zeros(offsets[-1], np.float32)
    for row in range(len(offsets) - 1):
        for signal in range(len(signals)):
            low, high, start = np.float32(np.inf), np.float32(-np.inf), offsets[row]
            while start < offsets[row + 1]:
                stop = _tier_end(tiers, start, offsets[row + 1])
                shift, span, base = np.float32(0), np.float32(1), np.float32(0)
                if minmax:
                    for place in range(unsigned(start), unsigned(stop)):
                        value = signals[signal, place]
                        low, high = value if value < low else low, value if value > high else high
                    shift, span, base = (low, high - low, base) if high > low else (low, span, np.float32(1))
                weight = weights[tiers[start], signal]
                for place in range(unsigned(start), unsigned(stop)):
                    term = weight * (base + (signals[signal, place] - shift) / span)
                    scores[place] += np.float32(0) if np.isnan(term) else term
                start = stop
    return scores


@allocating
def _merge_sorted(keys: Offsets, spare: Offsets, count: int) -> Offsets:
    """One of the two arrays, with the first `count` keys in order. Unlike numba's sort, it does not branch on them."""
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            left, right, stop = start, min(start + width, count), min(start + 2 * width, count)
            middle = right
            for place in range(unsigned(start), unsigned(stop)):
                one, other = keys[unsigned(left)], keys[unsigned(right)]
                from_left = (left < middle) & ((right == stop) | (one < other))
                spare[place] = one if from_left else other
                left, right = left + from_left, right + (not from_left)
        keys, spare, width = spare, keys, 2 * width
    return keys


@kernel
def rank_shares(offsets: Offsets, tiers: Bytes, signals: Scores) -> Scores:
    """Replace each value by the share of the row's other values that it equals or beats, tier by tier."""
    shares, (keys, spare) = signals.copy(), np.empty((2, signals.shape[1] + 1), np.int64)
    for row in range(len(offsets) - 1):
        start = offsets[row]
        while start < offsets[row + 1]:
            stop = _tier_end(tiers, start, offsets[row + 1])
            for signal in range(len(signals)):
                count, beaten = 0, 0
                for place in range(offsets[row], stop):
                    keys[count] = sort_key(signals[signal, place], np.int32(place))
                    count += not np.isnan(signals[signal, place])
                rivals = _merge_sorted(keys, spare, count)
                for at in range(count - 1, -1, -1):
                    beaten = beaten if at < count - 1 and rivals[at] >> 31 == rivals[at + 1] >> 31 else at
                    if item_of(rivals[at]) >= start:
                        shares[signal, item_of(rivals[at])] = beaten / (count - 1) if count > 1 else 1
            start = stop
    return shares


@kernel
def of_the_best(offsets: Offsets, tiers: Bytes, signals: Scores) -> Scores:
    """Divide each value by the largest size among the row's, tier by tier."""
    shares = np.empty_like(signals)
    for row in range(len(offsets) - 1):
        for signal in range(len(signals)):
            best, start = np.float32(1e-30), offsets[row]
            while start < offsets[row + 1]:
                stop = _tier_end(tiers, start, offsets[row + 1])
                for place in range(unsigned(start), unsigned(stop)):
                    size = abs(signals[signal, place])
                    best = size if size > best else best
                for place in range(unsigned(start), unsigned(stop)):
                    shares[signal, place] = signals[signal, place] / best
                start = stop
    return shares
