"""Keeping like items apart."""

from pydantic import Field

from shortlist.data.attributes import Groups
from shortlist.stages import Batch, Candidates, Constraint, Count, Data, Problems, Repel, Rule


class Diversify(Rule):
    """While a slot is filled, a candidate counts × `penalty` if it shares a value with an item just before it."""

    by: str
    """An attribute of the items. Two lists share a value if they have any in common."""
    penalty: float = Field(0.9, ge=0, le=1)
    window: Count = 1
    """How many items before the slot to look at."""

    def check(self, data: Data) -> Problems:
        return data.item_attributes.requires(by=self.by)

    def fit(self, data: Data) -> Groups:
        return data.item_attributes.groups(self.by)

    def constrain(self, state: Groups, batch: Batch, candidates: Candidates) -> list[Constraint]:
        return [Repel(state.members.pick(candidates.items), len(state.labels), self.penalty, self.window)]
