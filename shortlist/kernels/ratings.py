"""Ratings predicted from those of the most similar neighbours that have one."""

import numpy as np

from shortlist.kernels.arrays import Doubles, Lists, Matrix, Scores
from shortlist.kernels.jit import code, kernel, unsigned


@kernel
def from_users(nearest: Matrix, ratings: Matrix, targets: Lists, width: int, most: int, least: int) -> Scores:
    """For each target, the mean rating of the first `most` of its row's `nearest` users who rated it.

    Similarities weigh the mean. It is NaN if fewer than `least` did.
    """
    (bounds, users, similarities), (starts, items, values), (offsets, wanted) = nearest, ratings, targets
    means, tallies = np.empty(len(wanted), np.float32), np.zeros((width, 3))
    for row in range(len(offsets) - 1):
        for place in range(bounds[row], bounds[row + 1]):
            user, similarity = code(users[place]), np.float64(similarities[place])
            for entry in range(unsigned(starts[user]), unsigned(starts[user + 1])):
                item = code(items[entry])
                weight = similarity * (tallies[item, 2] < most)
                tallies[item, 0] += weight * values[entry]
                tallies[item, 1] += weight
                tallies[item, 2] += 1
        for position in range(offsets[row], offsets[row + 1]):
            total, weight, count = tallies[code(wanted[position])]
            means[position] = total / weight if min(count, most) >= least else np.nan
        tallies.fill(0)
    return means


@kernel
def from_items(nearest: Matrix, ratings: Matrix, targets: Lists, width: int, most: int, least: int) -> Scores:
    """The same from the first `most` of the target's `nearest` items that its row of `ratings` has."""
    (bounds, others, similarities), (starts, items, values), (offsets, wanted) = nearest, ratings, targets
    means = np.empty(len(wanted), np.float32)
    own: Doubles = np.full(width, np.nan)
    for row in range(len(offsets) - 1):
        for entry in range(starts[row], starts[row + 1]):
            own[items[entry]] = values[entry]
        for position in range(offsets[row], offsets[row + 1]):
            item, total, weight, count = code(wanted[position]), 0.0, 0.0, 0
            for place in range(unsigned(bounds[item]), unsigned(bounds[item + 1])):
                rating = own[code(others[place])]
                if not np.isnan(rating):
                    total, weight, count = total + similarities[place] * rating, weight + similarities[place], count + 1
                    if count == most:
                        break
            means[position] = total / weight if count >= least else np.nan
        for entry in range(starts[row], starts[row + 1]):
            own[items[entry]] = np.nan
    return means
