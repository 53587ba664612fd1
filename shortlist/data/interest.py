"""How much interest an event shows: by its kind, its quantity and the `liked` condition."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from shortlist.data.comparing import Kind, Predicate, predicate
from shortlist.data.conditions import Reference, Tree
from shortlist.data.ids import Ids, each, is_blank
from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import Codes, Flags, Scores

IMPRESSION = "impression"
"""The kind of event that says only that an item was shown. It is neither interest nor seen."""


@dataclass(frozen=True)
class Interest:
    """The same rules weigh the events of the log and those of a session."""

    kinds: Ids
    strengths: Scores
    """For each kind, and last for an event that has none."""
    liked: dict[str, Any] | None
    """The condition, as it was written."""
    subjects: dict[str, tuple[str, Kind]]
    """For each of its subjects, the key that it has in a session's event, and its type."""
    unrated: float | None
    """The rating that stands for none."""

    def weights(self, quantities: Scores, kinds: Codes, liked: Flags | None) -> Scores:
        """Strength × quantity. A return stays one if both are negative, and what is not liked adds nothing."""
        strengths = self.strengths[kinds]
        weights = np.where((strengths < 0) & (quantities < 0), -strengths, strengths) * quantities
        return weights if liked is None else np.where(liked, weights, np.minimum(weights, 0))

    def rated(self, event: dict[str, Any]) -> dict[str, Any]:
        """The event without a rating that stands for none."""
        is_unrated = self.unrated is not None and np.float32(event.get("rating", np.nan)) == np.float32(self.unrated)
        return event | {"rating": np.nan} if is_unrated else event

    def likes(self, event: Mapping[str, Any], now: float, strict: bool = True) -> bool:
        """Whether a session's event is liked. What it does not say counts in its favour.

        A value of the wrong type is an error if `strict`. A stored event may have one for a later model.
        """

        def lookup(row: int, reference: Reference) -> list[Any] | None:
            value = now + reference.shift if reference.scope == "now" else event.get(reference.name)
            return None if is_blank(value) else each(value)

        try:
            return self._predicate(0, lookup)
        except ShortlistError:
            if strict:
                raise
            return False

    @cached_property
    def _predicate(self) -> Predicate:
        tree, subjects = Tree(self.liked), {}
        for comparison in tree.comparisons:
            key, kind = self.subjects[comparison.subject]
            subjects[id(comparison)] = Reference("event", key), kind
        return predicate(tree, subjects, lenient=True)
