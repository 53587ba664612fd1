"""The kinds of stage, and the one thing that each may do."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from shortlist.data.data import Data
from shortlist.data.options import Count, Options
from shortlist.kernels.arrays import Scores
from shortlist.kernels.rows import Ragged, Rows
from shortlist.stages.batch import Batch, Candidates, Signals
from shortlist.stages.constraints import Constraint
from shortlist.stages.gate import Gate, Selection

Problems = Iterable[tuple[str, str]]
"""Options, each with what is wrong with it."""


class Stage(Options):
    """A stage is its options. What it learns is its state, which the engine holds, saves and hands back.

    State is what `fit` returns: arrays, plain values, dicts and lists of them, or a dataclass or named tuple
    that `fit` is annotated to return. The engine makes its arrays read-only. Many threads call a stage at once.
    """

    type: str = ""
    name: str = Field("", pattern=r"^[\w-]*$")
    """Unique in its section. The default is the type."""

    def check(self, data: Data) -> Problems:
        """What stops this stage from working on this data. All stages are asked before any is fitted."""
        return ()


class _FittedOnData(Stage):
    def fit(self, data: Data) -> Any:
        return None


class Recaller(_FittedOnData):
    limit: Count | None = None
    """How many items to find. The default is the pipeline's `depth`."""
    fallback: bool = False
    """Whether its own finds rank below everyone else's, and only fill what is left."""

    @abstractmethod
    def recall(self, state: Any, batch: Batch, gate: Gate, limit: int) -> Ragged:
        """For each request, in any order, the best `limit` items that the gate admits."""


class Signal(_FittedOnData):
    """Scores candidates for the ranker. A recaller that is also a signal is asked about every candidate."""

    @abstractmethod
    def score(self, state: Any, batch: Batch, candidates: Candidates) -> Scores:
        """A score for each of `candidates.items`, NaN where there is none."""


class Filter(_FittedOnData):
    @abstractmethod
    def remove(self, state: Any, batch: Batch) -> Selection:
        """The items that no later stage may show."""


@dataclass(frozen=True)
class Upstream:
    """What comes before a ranker."""

    signals: Sequence[str]
    """The names of the recallers and of `rank.signals`, in the order in which the ranker will get them."""
    fallbacks: Sequence[str]


class Ranker(Stage):
    def check_names(self, signals: Sequence[str]) -> Problems:
        """The options that name a signal which is not among these."""
        return ()

    def fit(self, data: Data, upstream: Upstream) -> Any:
        return None

    @abstractmethod
    def rank(self, state: Any, batch: Batch, candidates: Candidates, signals: Signals) -> Scores:
        """A finite score for each of `candidates.items`."""


class Rule(_FittedOnData):
    def nominate(self, state: Any, batch: Batch, gate: Gate) -> Rows | None:
        """Admitted items that join the candidates so that this rule can pin them."""
        return None

    @abstractmethod
    def constrain(self, state: Any, batch: Batch, candidates: Candidates) -> list[Constraint]:
        """What the mixer must honour while it fills the slots."""
