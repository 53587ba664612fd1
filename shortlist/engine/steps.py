"""A config once it is validated: scenes, each a set of stages at their addresses."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from shortlist.engine.document import Location
from shortlist.stages import Filter, Ranker, Recaller, Rule, Signal, Stage, Upstream

Kind = TypeVar("Kind", bound=Stage, covariant=True)


@dataclass(frozen=True, eq=False)
class Step(Generic[Kind]):
    stage: Kind
    address: str
    location: Location
    """Where it stands in the document."""

    @property
    def name(self) -> str:
        return self.stage.name


@dataclass(frozen=True)
class Scene:
    recall: list[Step[Recaller]]
    """Fallbacks come last, as they do among the candidates."""
    filter: list[Step[Filter]]
    signals: list[Step[Signal]]
    rank: Step[Ranker]
    mix: list[Step[Rule]]

    @property
    def steps(self) -> list[Step[Any]]:
        return [*self.filter, *self.recall, *self.signals, self.rank, *self.mix]

    @property
    def lasting_filters(self) -> list[Step[Filter]]:
        return [step for step in self.filter if step.stage.is_lasting]

    @property
    def before_ranking(self) -> list[Step[Any]]:
        """The steps that a ranker learns behind."""
        return [*self.lasting_filters, *self.recall, *self.signals]

    @property
    def upstream(self) -> Upstream:
        names = [step.name for step in (*self.recall, *self.signals)]
        return Upstream(names, [step.name for step in self.recall if step.stage.fallback])


@dataclass(frozen=True)
class Config:
    scenes: Mapping[str | None, Scene]
    """None is the top level."""
    depth: int
    seed: int
    defaults: Mapping[str, Any]
    content: dict[str, Any]
    """All but `data`, with every option spelt out, so that a saved model does not change when a default does."""

    def steps(self) -> Iterator[tuple[Step[Any], Scene]]:
        """Each step once, with the first scene that has it."""
        first: dict[Step[Any], Scene] = {}
        for scene in self.scenes.values():
            for step in scene.steps:
                first.setdefault(step, scene)
        return iter(first.items())
