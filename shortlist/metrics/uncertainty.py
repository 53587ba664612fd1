"""Means over users, their bootstrap intervals, and a paired test."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from shortlist.kernels.arrays import Codes, Doubles, frozen

BUCKETS = 1000
"""Users are resampled in this many groups, so that the cost stays the same however many there are."""
ROUNDS = 2000

Tally = Doubles
"""Sums and counts, 2 × buckets or 2 × 1. Those of several folds add up, and their ratio is the mean."""


def tally(values: Any, buckets: Codes | None = None) -> Tally:
    """NaN does not count. Only with the bucket of each value's user can there be an interval."""
    values = np.atleast_1d(np.asarray(values, np.float64))
    known = ~np.isnan(values)
    if buckets is None:
        return ratio(values[known].sum(), known.sum())
    return np.array([np.bincount(buckets[known], part, BUCKETS) for part in (values[known], None)], np.float64)


def ratio(part: float, whole: float) -> Tally:
    return np.array([[part], [whole]], np.float64)


def mean(tally: Tally) -> float:
    total, count = tally.sum(axis=1)
    return float(total / count) if count else np.nan


def resampled(tally: Tally, seed: int) -> Doubles:
    """The mean in each round of a bootstrap. Tallies of the same users get the same draws."""
    used = tally[:, tally[1] > 0]
    sums, counts = used @ _draws(used.shape[1], seed)
    return np.asarray(sums / counts)


def interval(means: Doubles) -> tuple[float, float]:
    low, high = np.quantile(means, (0.025, 0.975))
    return float(low), float(high)


@dataclass(frozen=True)
class Comparison:
    difference: float
    low: float
    """With `high`, its 95% interval."""
    high: float
    p: float
    """How often chance alone makes a difference as large, in either direction."""


def swap_test(one: Tally, other: Tally, seed: int) -> float:
    """The p-value of a paired randomisation test: were the two alike, each user's results could change places."""
    gaps = one[0] - other[0]
    signs = np.random.default_rng(seed).integers(2, size=(ROUNDS, len(gaps)), dtype=np.int8) * 2 - 1
    as_large = abs(signs @ gaps) >= abs(gaps.sum()) - 1e-12 * abs(gaps).sum()
    return float((1 + as_large.sum()) / (1 + ROUNDS))


@lru_cache(maxsize=1)
def _draws(count: int, seed: int) -> Doubles:
    """How often each bucket is drawn in each round."""
    drawn = np.random.default_rng(seed).integers(count, size=(count, ROUNDS)) * ROUNDS + np.arange(ROUNDS)
    return frozen(np.bincount(drawn.ravel(), minlength=count * ROUNDS).reshape(count, ROUNDS).astype(np.float64))
