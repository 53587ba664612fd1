"""What a stage is told about the requests that it serves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from shortlist.data.conditions import Reference
from shortlist.data.data import Data
from shortlist.data.events import Events
from shortlist.data.ids import Id, each, is_blank
from shortlist.kernels.arrays import Bytes, Codes, Flags, Scores
from shortlist.kernels.rows import Ragged, Rows

_SINGLE = str, int, float


@dataclass(slots=True, eq=False)
class Batch:
    """Requests, a row each. A single request is a batch of one. Stages must not change its arrays."""

    user: Codes
    """-1 for a visitor."""
    user_ids: Sequence[Id | None]
    """As the caller gave them, so also those that the model does not know."""
    fitted_user: Codes
    """The user if the seeds are exactly those that were fitted, and else -1."""
    events: Events
    """The whole history: the fitted events, then those recorded since, then the session."""
    seeds: Events
    """Where recall starts: the liked items of the history, or those of an item page or a cart. Each comes once."""
    has_sessions: bool
    pages: Rows | None
    """The items of each page or cart."""
    context: Sequence[Mapping[str, Any]]
    now: float
    """Unix seconds."""
    depth: int
    """No list is longer."""
    data: Data
    defaults: Mapping[str, Any]
    impressions: Events | None = None
    """Those that were recorded since the fit. They are not among `events`."""
    narrowed: "Batch | None" = None
    """For the engine: the same without the items that came after the fit."""

    def __len__(self) -> int:
        return len(self.user)

    def values(self, row: int, reference: Reference) -> list[Any] | None:
        """What one request has for `$user.age` or the like, or else the config's default, or else None."""
        scope, name = reference.scope, reference.name
        if scope == "now":
            return [self.now + reference.shift]
        if scope == "context":
            given: list[Any] = [self.context[row].get(name)]
        elif scope == "user" and not name:
            given = [self.user_ids[row]]
        elif scope == "user":
            given = self.data.user_attributes.values(name, self.user[row : row + 1]) if self.user[row] >= 0 else []
        elif self.pages is None:
            given = []
        else:
            page = self.pages.items[self.pages.offsets[row] : self.pages.offsets[row + 1]]
            given = self.data.table_of(reference).values(name, page) if name else self.data.items.ids(page)
        found = _filled(given)
        return _filled([self.defaults.get(str(reference))]) if found is None and self.defaults else found


def _filled(given: list[Any]) -> list[Any] | None:
    """All that is not blank, out of values and lists of them. An empty list is an answer, and a blank is not."""
    found, answered = [], False
    for value in given:
        parts = (value,) if isinstance(value, _SINGLE) else each(value)
        answered = answered or not parts
        for part in parts:
            if not is_blank(part):
                found.append(part)
    return found if found or answered else None


@dataclass(slots=True, eq=False)
class Candidates(Rows):
    """For each request, every item that some source found, once. The gate admits them all."""

    tiers: Bytes
    """0 for a main find, 1 for a fallback's and 2 for a rule's nominee. They ascend within a row."""
    sources: Sequence[str]
    """The recallers, then `only`, then the rules that nominated."""
    source_tiers: Sequence[int]
    finders: Sequence[object]
    """The same sources: a recaller as its name, and a rule as itself."""
    found: Scores
    """Sources × candidates: the score from that source, or NaN if it did not find the item."""
    scores: Scores
    """The ranker's, for the rules. Empty before that."""

    @staticmethod
    def of(items: Codes) -> "Candidates":
        """One row, with no sources and no scores."""
        nothing = np.empty((0, len(items)), np.float32)
        return Candidates(
            np.array([0, len(items)]), items, np.zeros(len(items), np.uint8), [], [], [], nothing, nothing.ravel()
        )

    def scores_from(self, finder: object) -> Scores:
        """The scores that a recaller of this name gave, or this rule as it nominated. NaN for other candidates."""
        for row, known in enumerate(self.finders):
            if known is finder or (type(known) is type(finder) is str and known == finder):
                return self.found[row, :]
        return np.full(len(self.items), np.nan, np.float32)

    def found_by(self, finder: object) -> Flags:
        return ~np.isnan(self.scores_from(finder))


@dataclass(slots=True, eq=False)
class Signals:
    names: Sequence[str]
    values: Scores
    """Signals × candidates, NaN where a signal has nothing for a candidate."""
    likenesses: Mapping[str, Callable[[Ragged, Candidates], Scores]] = field(default_factory=dict)
    """The `likeness` of each stage that has one."""
    off: Sequence[str] = ()
    """The addresses of the recallers, signals and lasting filters whose `when` does not hold."""

    def __getitem__(self, name: str) -> Scores:
        return self.values[self.names.index(name), :]
