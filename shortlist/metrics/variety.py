"""What lists show, beside whether it was right."""

import numpy as np

from shortlist.kernels.arrays import Doubles, Offsets, scratch
from shortlist.kernels.product import squared_lengths
from shortlist.kernels.rows import Ragged, Rows


def coverage(exposure: Offsets) -> float:
    """The share of the catalogue that is in some list, given how many lists have each of its items."""
    return float(np.mean(exposure > 0))


def gini(exposure: Offsets) -> float:
    """0 if all items are shown equally often, and nearly 1 if one alone is."""
    count, total = len(exposure), exposure.sum()
    return float((np.sort(exposure) * np.arange(1.0 - count, count, 2)).sum() / (count * total)) if total else np.nan


def novelty(lists: Rows, shares: Doubles) -> Doubles:
    """For each list, the mean of -log2(the share of the users who had the item). NaN if it is empty."""
    sums = np.bincount(lists.row_of, -np.log2(shares[lists.items]), len(lists))
    return sums / np.where(lists.lengths > 0, lists.lengths, np.nan)


def diversity(lists: Rows, traits: Ragged, width: int) -> Doubles:
    """For each list, the mean of 1 - cosine over its pairs of items. NaN if it has no pair.

    An item's row of `traits` is empty or of length 1, so the square of their sum holds the cosines of all pairs.
    """
    squares = squared_lengths(lists.scored().matrix, traits.matrix, scratch(width)[0][:width])
    own = np.bincount(lists.row_of, traits.lengths[lists.items] > 0, len(lists))
    pairs = np.where(lists.lengths > 1, lists.lengths * (lists.lengths - 1), np.nan)
    return (1 - (squares - own) / pairs).clip(0, 1)


def unit_rows(members: Rows) -> Ragged:
    return members.scored((members.lengths[members.row_of] ** -0.5).astype(np.float32)).frozen()
