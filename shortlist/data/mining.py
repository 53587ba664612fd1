"""Frequent itemsets, for the `apriori` recaller and for basket analysis."""

import math
from dataclasses import dataclass

import numpy as np

from shortlist import workers
from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import Codes, frozen
from shortlist.kernels.itemsets import mine
from shortlist.kernels.rows import Ragged, Rows

MAX_ITEMSETS = 2_000_000


@dataclass(frozen=True)
class Itemsets:
    """A tree, in which each itemset is its parent's items and one more. Parents come first."""

    parents: Codes
    """-1 for a single item."""
    last_items: Codes
    counts: Codes

    def members(self, nodes: Codes) -> Rows:
        """The items of these itemsets."""
        rows, owners, items = len(nodes), [np.arange(len(nodes), dtype=np.int32)], [self.last_items[nodes]]
        while (deeper := self.parents[nodes] >= 0).any():
            nodes = self.parents[nodes[deeper]]
            owners.append(owners[-1][deeper])
            items.append(self.last_items[nodes])
        return Rows.grouped(np.concatenate(owners), np.concatenate(items), rows)


def least_count(min_support: float, baskets: int) -> int:
    """How many baskets a support asks for: below 1 it is a share, as is 1.0, and else a count."""
    if min_support > 1 or isinstance(min_support, int):
        return min(math.ceil(min_support), baskets + 1)
    baskets = max(baskets, 1)
    count = math.ceil(min_support * baskets)  # rounding can put this one off: 0.07 * 100 is above 7
    return next(near for near in (count - 1, count, count + 1) if near / baskets >= min_support)


def frequent_itemsets(baskets: Rows, least: int, max_size: int | None, most: int = MAX_ITEMSETS) -> Itemsets:
    """The itemsets of up to `max_size` items that lie in `least` baskets or more. Refuses to find over `most`."""
    counts = np.bincount(baskets.items)
    # Starting each itemset from its rarest item keeps the bitsets short.
    frequent = np.argsort(counts, kind="stable")[(counts < least).sum() :].astype(np.int32)
    places = np.full(len(counts), -1, np.int32)
    places[frequent] = np.arange(len(frequent))
    placed = places.take(baskets.items)
    narrowed = Ragged(frozen(baskets.offsets_of(placed >= 0)), frozen(placed[placed >= 0]), np.empty(0, np.float32))
    holders = narrowed.transposed(len(frequent))

    def grow(block: range) -> Codes:
        return mine(narrowed.lists, holders.lists, np.array(block, np.int32), least, max_size or len(frequent), most)

    trees, total = [], 0
    for tree in workers.current().map(grow, workers.blocks(len(frequent), least=4), "Mining itemsets"):
        tree[tree[:, 0] >= 0, 0] += total
        trees.append(tree)
        total += len(tree)
        if total > most:
            raise ShortlistError(
                f"more than {most:,} itemsets lie in at least {least:,} of the {len(baskets):,} baskets; "
                "raise `min_support`, or lower `max_size`"
            )
    parents, last_places, supports = np.concatenate(trees).T
    return Itemsets(parents, frequent[last_places], supports)
