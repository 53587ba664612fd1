"""The kinds of stage, and the one thing that each may do."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import Field

from shortlist.data.conditions import Condition
from shortlist.data.data import Data
from shortlist.data.options import Count, Options
from shortlist.kernels.arrays import Scores
from shortlist.kernels.rows import Ragged
from shortlist.stages.batch import Batch, Candidates, Signals
from shortlist.stages.constraints import Constraint
from shortlist.stages.gate import Gate, Selection
from shortlist.stages.update import Update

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
    when: Condition | None = None
    """Run only for the requests for which this holds."""

    serving_options: ClassVar[frozenset[str]] = frozenset({"name", "when"})
    """Those that `fit` does not read. A change to them needs no new fit."""

    def check_names(self, signals: Sequence[str]) -> Problems:
        """The options that name a recaller, or for a ranker a signal, which is not among these."""
        return ()

    def check(self, data: Data) -> Problems:
        """What stops this stage from working on this data. All stages are asked before any is fitted."""
        return ()

    def review(self, state: Any, data: Data) -> Problems:
        """What works, but is unlikely to be meant. A fit reports it, and so does `shortlist check`."""
        return ()

    def update(self, state: Any, data: Data, update: Update) -> Any:
        """The state for data that has changed since the fit. Requests are still reading the old one.

        A stage that overrides this is given items that came after its fit, and any other is not.
        """
        return state


class _FittedOnData(Stage):
    def fit(self, data: Data) -> Any:
        return None


class _Binding(_FittedOnData):
    def update(self, state: Any, data: Data, update: Update) -> Any:
        """A rule holds for every item, so by default it is fitted again when one changes."""
        return self.fit(data) if len(update.items) else state


class Recaller(_FittedOnData):
    limit: Count | None = None
    """How many items to find. The default is the pipeline's `depth`."""
    fallback: bool = False
    """Whether its own finds rank below everyone else's, and only fill what is left."""

    serving_options = Stage.serving_options | {"limit", "fallback"}

    @abstractmethod
    def recall(self, state: Any, batch: Batch, gate: Gate, limit: int) -> Ragged:
        """For each request, in any order, the best `limit` items that the gate admits."""

    def because(self, state: Any, batch: Batch, item: int) -> Ragged | None:
        """For `explain`, given one request: the seeds that led to an item, each with its part in the score."""
        return None


class Signal(_FittedOnData):
    """Scores candidates for the ranker. A recaller that is also a signal is asked about every candidate."""

    @abstractmethod
    def score(self, state: Any, batch: Batch, candidates: Candidates) -> Scores:
        """A score for each of `candidates.items`, NaN where there is none."""


class Relating(Stage):
    """A recaller or a signal that knows how well any items go together. A learned ranker asks it."""

    @abstractmethod
    def likeness(self, state: Any, profiles: Ragged, candidates: Candidates) -> Scores:
        """Views × candidates, given for each request in turn a row of weighted items for each view."""


class Filter(_Binding):
    is_lasting: ClassVar[bool] = False
    """Whether it says what kind of list is wanted, and reads nothing but the history. A ranker learns behind it."""

    @abstractmethod
    def remove(self, state: Any, batch: Batch) -> Selection:
        """The items that no later stage may show."""


@dataclass(frozen=True)
class Upstream:
    """What comes before a ranker."""

    signals: Sequence[str]
    """The names of the recallers and of `rank.signals`, in the order in which the ranker will get them."""
    fallbacks: Sequence[str]
    replay: Any = field(default=None, repr=False)
    """replay(data, users, sessions, study, times) fits those stages on other data, and runs each user's request.

    It returns a list of what `study(rows, batch, candidates, signals)` gave for each batch, on any thread.
    """

    @property
    def main(self) -> list[str]:
        return [name for name in self.signals if name not in self.fallbacks]


class Ranker(Stage):
    learns: ClassVar[bool] = False
    """Whether `fit` calls `upstream.replay`, and so has to run again when a stage before it changes."""

    def inherited(self) -> "Ranker":
        """What stands in for it in a scene that has other recallers, or another `seen`."""
        return self

    def describe(self, state: Any) -> str | None:
        """What a fit should tell of it."""
        return None

    def review_names(self, upstream: Upstream) -> Problems:
        """Like `review`, from the names of the signals alone."""
        return ()

    def fit(self, data: Data, upstream: Upstream) -> Any:
        return None

    @abstractmethod
    def rank(self, state: Any, batch: Batch, candidates: Candidates, signals: Signals) -> Scores:
        """A finite score for each of `candidates.items`."""

    def shares(self, state: Any, batch: Batch, candidates: Candidates, signals: Signals) -> Signals | None:
        """For `explain`: the parts that each candidate's score is the sum of."""
        return None


class Rule(_Binding):
    def nominate(self, state: Any, batch: Batch, gate: Gate) -> Ragged | None:
        """Admitted items that join the candidates so that this rule can pin them, or meet a floor.

        Their scores are for the rule itself, through `candidates.scores_from(self)`.
        """
        return None

    def is_fixed(self, state: Any) -> bool:
        """Whether `constrain` reads nothing of a request but `candidates.items`.

        It is then called only once, with no batch and with every item as a candidate.
        """
        return False

    @abstractmethod
    def constrain(self, state: Any, batch: Batch, candidates: Candidates) -> list[Constraint]:
        """What the mixer must honour while it fills the slots."""
