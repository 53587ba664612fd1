"""Histories as weighted items."""

import numpy as np

from shortlist.kernels.arrays import Doubles, Lists, Matrix
from shortlist.kernels.jit import kernel

_OLDEST = 40
"""In half-lives. A history that is older still is aged only this far, or float32 would round all of it to 0."""
_FAINTEST = 0.02


@kernel
def aged(seeds: Matrix, times: Doubles, newest: float, half_life: float, decay: float, most: int) -> Matrix:
    """The last `most` of each row, halved for each `half_life` of age and multiplied by `decay` for each step back."""
    bounds, items, values = seeds
    offsets, room = np.zeros_like(bounds), min(len(items), most * (len(bounds) - 1))
    kept, weights = np.empty(room, np.int32), np.empty(room, np.float32)
    for row in range(len(bounds) - 1):
        start, stop = max(bounds[row], bounds[row + 1] - most), bounds[row + 1]
        offsets[row + 1], freshest, factor = offsets[row] + stop - start, np.inf, 1.0
        for position in range(start, stop if half_life else start):
            freshest = min(freshest, max(newest - times[position], 0) / half_life)
        for position in range(stop - 1, start - 1, -1):
            weight = factor * (values[position] if len(values) else 1)
            if half_life:
                weight *= np.exp2(max(freshest - _OLDEST, 0) - max(newest - times[position], 0) / half_life)
            place = offsets[row] + position - start
            kept[place], weights[place], factor = items[position], weight, factor * decay
    return offsets, kept[: offsets[-1]], weights[: offsets[-1]]


@kernel
def fading(seeds: Lists, times: Doubles, decays: Doubles, most: int) -> Matrix:
    """For each row and each decay in turn, up to `most` of its items, the last first, with weights that add up to 1.

    An item weighs the decay to the power of the number of later ones.
    """
    bounds, items = seeds
    offsets = np.zeros((len(bounds) - 1) * len(decays) + 1, np.int64)
    room = len(decays) * min(len(items), most * (len(bounds) - 1))
    kept, weights, count = np.empty(room, np.int32), np.empty(room, np.float32), 0
    for row in range(len(bounds) - 1):
        for view, decay in enumerate(decays):
            start, weight, total = count, 1.0, 0.0
            for position in range(bounds[row + 1] - 1, max(bounds[row], bounds[row + 1] - most) - 1, -1):
                if count > start and times[position] < times[position + 1]:
                    weight = decay ** (count - start)
                if weight < _FAINTEST:
                    break
                kept[count], weights[count] = items[position], weight
                count, total = count + 1, total + weight
            for entry in range(start, count):
                weights[entry] /= total
            offsets[row * len(decays) + view + 1] = count
    return offsets, kept[:count], weights[:count]
