"""Keeping like items apart."""

from typing import Literal

from pydantic import Field

from shortlist.data.attributes import Groups
from shortlist.stages import Batch, Candidates, Constraint, Count, Data, Problems, Repel, Rule, Update


class Diversify(Rule):
    """While a slot is filled, a candidate that is like the items before it counts for less.

    - penalty: its score × `penalty`, if it shares a value with any of them
    - mmr: `penalty` × score - (1 - `penalty`) × its highest Jaccard similarity to one of them
    """

    by: str
    """An attribute of the items. Two lists share a value if they have any in common."""
    method: Literal["penalty", "mmr"] = "penalty"
    penalty: float = Field(0.9, ge=0, le=1)
    """1 changes nothing."""
    window: Count | None = None
    """How many items before the slot to look at. The default is 1, and for MMR all."""

    def check(self, data: Data) -> Problems:
        return data.item_attributes.requires(by=self.by)

    def fit(self, data: Data) -> Groups:
        return data.item_attributes.groups(self.by)

    def update(self, state: Groups, data: Data, update: Update) -> Groups:
        return self.fit(data) if update.touches(self.by) else state

    def is_fixed(self, state: Groups) -> bool:
        return True

    def constrain(self, state: Groups, batch: Batch, candidates: Candidates) -> list[Constraint]:
        groups, mmr = state.members.pick(candidates.items), self.method == "mmr"
        return [Repel(groups, len(state.labels), self.penalty, self.window or (None if mmr else 1), mmr)]
