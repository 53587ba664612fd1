"""What a stage is told about the requests that it serves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from shortlist.data.events import Events
from shortlist.kernels.arrays import Bytes, Codes, Scores
from shortlist.kernels.rows import Rows


@dataclass(slots=True, eq=False)
class Batch:
    """Requests, a row each. A single request is a batch of one. Stages must not change its arrays."""

    user: Codes
    """-1 for a visitor."""
    fitted_user: Codes
    """The user if the seeds are exactly those that were fitted, and else -1."""
    events: Events
    """All that was seen."""
    seeds: Events
    """Where recall starts: the liked items of the history, or those of an item page or a cart. Each comes once."""
    context: Sequence[Mapping[str, Any]]
    now: float
    """Unix seconds."""

    def __len__(self) -> int:
        return len(self.user)


@dataclass(slots=True, eq=False)
class Candidates(Rows):
    """For each request, every item that some source found, once. The gate admits them all."""

    tiers: Bytes
    """0 for a main find, 1 for a fallback's and 2 for a rule's nominee. They ascend within a row."""
    sources: Sequence[str]
    """The recallers, then `only`, then the rules that nominated."""
    source_tiers: Sequence[int]
    found: Scores
    """Sources × candidates: the score from that source, or NaN if it did not find the item."""
    scores: Scores
    """The ranker's, for the rules. Empty before that."""


@dataclass(slots=True, eq=False)
class Signals:
    names: Sequence[str]
    values: Scores
    """Signals × candidates, NaN where a signal has nothing for a candidate."""

    def __getitem__(self, name: str) -> Scores:
        return self.values[self.names.index(name), :]
