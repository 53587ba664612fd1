"""Market basket analysis."""

from shortlist.baskets.associations import plot, rules
from shortlist.baskets.frequent import itemsets

__all__ = ["itemsets", "plot", "rules"]
