"""Scoring with boosted trees, many candidates at a time (after QuickScorer: Lucchese et al., 2015).

A tree's leaves are the bits of a word, from left to right. Each split that sends a candidate to the right strikes the
leaves on its left, and the first leaf that remains is the candidate's. No step branches, so all are vectorised.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from shortlist.kernels.arrays import Codes, Flags, Offsets, Scores
from shortlist.kernels.jit import code, kernel, unsigned

MAX_LEAVES = 32
_STRETCH = 512
"""Candidates at a time: few enough that their features stay in the cache."""
_LANES = 32
"""A loop over a multiple of this leaves no remainder to be done one by one."""

Splits = tuple[Offsets, Codes, Scores, Flags, NDArray[np.uint32]]
"""Each tree's splits: a feature, the largest value that goes left, whether NaN does, and the leaves not on the left."""


@kernel
def forest_scores(table: Scores, splits: Splits, leaves: Scores) -> Scores:
    """For each column of features × candidates, the sum over trees × `leaves` of the leaf that it reaches."""
    offsets, features, thresholds, missing_left, spared = splits
    scores, words, every = np.zeros(table.shape[1]), np.empty(_STRETCH, np.uint32), np.uint32(2**MAX_LEAVES - 1)
    block = np.zeros((len(table), min(_STRETCH, -(-len(scores) // _LANES) * _LANES)), np.float32)
    for start in range(0, len(scores), _STRETCH):
        count = unsigned(min(_STRETCH, len(scores) - start))
        padded = (count + unsigned(_LANES - 1)) // unsigned(_LANES) * unsigned(_LANES)
        for feature in range(len(table)):
            for place in range(count):
                block[feature, place] = table[feature, unsigned(start) + place]
        for tree in range(len(offsets) - 1):
            for place in range(padded):
                words[place] = every
            for split in range(unsigned(offsets[tree]), unsigned(offsets[tree + 1])):
                feature, threshold, kept = code(features[split]), thresholds[split], spared[split]
                if missing_left[split]:
                    for place in range(padded):
                        words[place] &= kept if block[feature, place] > threshold else every
                else:
                    for place in range(padded):
                        words[place] &= every if block[feature, place] <= threshold else kept
            for place in range(count):
                scores[unsigned(start) + place] += leaves[tree, unsigned(trailing_zeros(words[place]))]
    return scores.astype(np.float32)
