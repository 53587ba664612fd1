"""How good lists are, and how sure one can be of that."""

from shortlist.metrics.given import score

__all__ = ["score"]
