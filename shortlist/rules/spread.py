"""Limiting how many items are alike."""

from pydantic import Field

from shortlist.data.attributes import Groups
from shortlist.stages import Batch, Candidates, Cap, Constraint, Count, Data, Problems, Rule, Update


class Spread(Rule):
    """At most `max` items share a value in any `window` consecutive slots."""

    by: str
    """An attribute of the items. An item counts toward each value of a list."""
    max: int = Field(ge=1, le=1_000_000_000)
    window: Count | None = None
    """The default is the whole list."""
    relax: bool = False
    """Whether to exceed `max` rather than shorten the list."""

    def check(self, data: Data) -> Problems:
        return data.item_attributes.requires(by=self.by)

    def fit(self, data: Data) -> Groups:
        return data.item_attributes.groups(self.by)

    def update(self, state: Groups, data: Data, update: Update) -> Groups:
        return self.fit(data) if update.touches(self.by) else state

    def is_fixed(self, state: Groups) -> bool:
        return True

    def constrain(self, state: Groups, batch: Batch, candidates: Candidates) -> list[Constraint]:
        return [Cap(state.members.pick(candidates.items), len(state.labels), self.max, self.window, relax=self.relax)]
