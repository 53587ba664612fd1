"""Frequent itemsets as a table."""

import gc
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from shortlist.data.ids import Id, Ids
from shortlist.data.loading import load_data
from shortlist.data.mining import MAX_ITEMSETS, Itemsets, frequent_itemsets, least_count
from shortlist.data.options import Count, Options
from shortlist.engine.document import Document
from shortlist.engine.sources import parse_data
from shortlist.engine.validation import validated
from shortlist.workers import Workers


class _Limits(Options):
    min_support: int | float = Field(gt=0)
    max_size: Count | None
    max_itemsets: Count


def itemsets(
    events: Any,
    min_support: float = 0.1,
    *,
    max_size: int | None = None,
    max_itemsets: int = MAX_ITEMSETS,
    threads: int | None = None,
) -> pd.DataFrame:
    """The sets of items that many baskets hold, in mlxtend's columns `support` and `itemsets`, commonest first.

    Args:
        events: A row for each item of each basket: a DataFrame, a path or a table's options.
            Without a `basket` column, each user is a basket.
        min_support: The baskets that must hold a set: a share of all up to 1.0, and else a count.
        max_size: The most items in a set.
        max_itemsets: Give up past this many sets. Their number can explode as the support falls.
        threads: The default is every core that the process may use.
    """
    document = Document({})
    limits = validated(
        document, (), _Limits, {"min_support": min_support, "max_size": max_size, "max_itemsets": max_itemsets}
    )
    sources = parse_data(document, {"events": events})
    document.raise_problems()
    assert limits is not None and sources is not None
    with Workers(threads).active():
        data = load_data(sources)
        baskets = data.baskets_or_users()
        tree = frequent_itemsets(
            baskets, least_count(limits.min_support, len(baskets)), limits.max_size, limits.max_itemsets
        )
    order = np.argsort(-tree.counts, kind="stable")
    return pd.DataFrame({"support": tree.counts[order] / len(baskets), "itemsets": _sets(tree, data.items)[order]})


def _sets(tree: Itemsets, items: Ids) -> NDArray[np.object_]:
    """Each itemset as a frozenset of ids. Left on, the garbage collector would triple the time of the whole call."""
    roots = tree.last_items[tree.parents < 0]
    singles = {code: frozenset([item]) for code, item in zip(roots.tolist(), items.ids(roots), strict=True)}
    sets: list[frozenset[Id]] = []
    collecting = gc.isenabled()
    gc.disable()
    try:
        for parent, item in zip(tree.parents.tolist(), tree.last_items.tolist(), strict=True):
            sets.append(singles[item] if parent < 0 else sets[parent] | singles[item])
    finally:
        if collecting:
            gc.enable()
    return np.fromiter(sets, object, len(sets))
