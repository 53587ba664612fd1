"""Market basket analysis."""

from shortlist.baskets.frequent import itemsets

__all__ = ["itemsets"]
