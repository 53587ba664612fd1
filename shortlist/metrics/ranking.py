"""Accuracy of ranked lists, with binary relevance, as trec_eval defines it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist.kernels.arrays import Doubles, Flags, Offsets
from shortlist.kernels.rows import Rows

ACCURACY = ("ndcg", "precision", "recall", "hit_rate", "map", "mrr")


@dataclass(frozen=True)
class Hits:
    """The relevant items that lists hold, by row and then by rank."""

    rows: Offsets
    ranks: Offsets
    """From 0."""
    wanted: Offsets
    """For each row, how many items are relevant."""

    @staticmethod
    def of(lists: Rows, relevant: Flags, wanted: Offsets) -> "Hits":
        at = np.flatnonzero(relevant)
        rows = lists.offsets.searchsorted(at, side="right") - 1
        return Hits(rows, at - lists.offsets[rows], wanted)

    @staticmethod
    def at_the_top(found: Offsets, wanted: Offsets) -> "Hits":
        """Those of lists that begin with as many relevant items as were found."""
        rows = np.arange(len(found)).repeat(found)
        return Hits(rows, _place_in_row(rows), wanted)

    def accuracy(self, cutoffs: Iterable[int]) -> dict[str, Doubles]:
        """Each metric for each row, NaN where nothing is relevant. With h hits in the top k, and R relevant items:

        precision = h / k, also for a shorter list; recall = h / R; hit_rate = 1 if h > 0; mrr = 1 / the first hit's
        rank; map = Σ precision at each hit / R; ndcg = Σ 1 / log2(1 + rank), over that of min(R, k) hits at the top.
        """
        wanted, metrics = np.where(self.wanted > 0, self.wanted, np.nan), dict[str, Doubles]()
        earlier, ranks, defined = _place_in_row(self.rows), self.ranks + 1, wanted / wanted
        for k in cutoffs:
            hits, gain, precisions, first = (
                np.bincount(self.rows, terms * (ranks <= k), len(wanted))
                for terms in (1.0, 1 / np.log2(ranks + 1), (earlier + 1) / ranks, (earlier == 0) / ranks)
            )
            ideal = np.cumsum(1 / np.log2(np.arange(min(k, self.wanted.max(initial=1))) + 2))
            best = ideal[self.wanted.clip(1, k) - 1]
            values: Any = gain / best, hits / k, hits / wanted, hits > 0, precisions / wanted, first
            metrics |= {f"{name}@{k}": value * defined for name, value in zip(ACCURACY, values, strict=True)}
        return metrics


def _place_in_row(rows: Offsets) -> Offsets:
    counts = np.bincount(rows)
    return np.asarray(np.arange(len(rows)) - (counts.cumsum() - counts)[rows])
