"""Randomness that depends on nothing but its inputs."""

import numpy as np

from shortlist.kernels.arrays import Lists, Offsets, Scores
from shortlist.kernels.jit import inner, kernel, whole


@inner
def mixed(state: np.uint64, value: int) -> np.uint64:
    """Fold a value into a hash, with the finaliser of SplitMix64."""
    state += np.uint64(value) + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def draws(lists: Lists, salts: Offsets) -> Scores:
    """For each entry a number that its item and its row's salt fix."""
    offsets, items = lists
    numbers = np.empty(len(items), np.float32)
    for row in range(len(offsets) - 1):
        for position in range(offsets[row], offsets[row + 1]):
            numbers[position] = mixed(np.uint64(salts[row]), whole(items[position])) >> np.uint64(40)
    return numbers
