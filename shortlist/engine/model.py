"""A fitted config: its data, the states of its stages, and the pipeline for each request."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from shortlist.data.data import Data
from shortlist.data.ids import Id, canonical
from shortlist.data.recent import LiveData
from shortlist.engine.guards import guarded
from shortlist.engine.narrowing import Narrowed
from shortlist.engine.packing import pack_by_item
from shortlist.engine.pipeline import Pipeline
from shortlist.engine.sources import Origin
from shortlist.engine.state import freeze
from shortlist.engine.steps import Config, Scene, Step
from shortlist.engine.switches import switch
from shortlist.errors import ShortlistError
from shortlist.rankers.weighted import Weighted
from shortlist.stages import Batch, Candidates, Filter, Stage
from shortlist.stages.selecting import on_shared_columns

Off = tuple[Step[Any], ...]
"""The steps whose `when` does not hold."""


@dataclass(frozen=True, eq=False)
class Model:
    config: Config
    data: Data
    states: Mapping[str, Any]
    """By address."""
    origin: Origin
    review: list[str]
    """What the stages found odd."""

    @property
    def verdicts(self) -> list[str]:
        """What the rankers tell of their fits."""
        steps = dict.fromkeys(scene.rank for scene in self.config.scenes.values())
        return [f"{step.address}: {text}" for step in steps if (text := step.stage.describe(self.states[step.address]))]

    def user_ids(self) -> list[Id]:
        """Those of the fit, sorted, and then those met since. None who was forgotten."""
        known, data = self.data.users, self.data
        if not isinstance(data, LiveData):
            return list(known.array.tolist())
        gone, recorded = set(known.codes(list(data.recent.forgotten)).tolist()), list(data.recent.events)
        later = [user for user in recorded if known.code(user) in gone or known.code(user) < 0]
        return [user for code, user in enumerate(known.array.tolist()) if code not in gone] + later

    def knows(self, user: Id | None, code: int) -> bool:
        if not isinstance(self.data, LiveData):
            return code >= 0
        return (key := canonical(user)) in self.data.recent.events or (
            code >= 0 and key not in self.data.recent.forgotten
        )

    @cached_property
    def scenes(self) -> dict[str | None, "Switchboard"]:
        states = on_shared_columns(self.states)
        return {name: Switchboard(scene, self.data, states) for name, scene in self.config.scenes.items()}


class Switchboard:
    """One scene, which has a pipeline for each combination of its switches."""

    def __init__(self, scene: Scene, data: Data, states: Mapping[str, Any]) -> None:
        self.scene = scene
        self._switches = [
            (step, switch(step.stage.when, data, isinstance(step.stage, Filter)))
            for step in scene.steps
            if step.stage.when
        ]
        self.assemble = partial(_assemble, scene, data, states, _runners(scene, data, states))
        self.pipeline = lru_cache(maxsize=64)(self.assemble)

    def off(self, batch: Batch, row: int) -> Off:
        off = []
        for step, holds in self._switches:
            try:
                if not holds(row, batch.values):
                    off.append(step)
            except ShortlistError as error:
                raise error.at(f"{step.address}.when") from None
        return tuple(off)

    def groups(self, batch: Batch) -> dict[Off, list[int]]:
        """The rows for which the same steps are off."""
        if not self._switches:
            return {(): list(range(len(batch)))}
        groups: dict[Off, list[int]] = {}
        for row in range(len(batch)):
            groups.setdefault(self.off(batch, row), []).append(row)
        return groups


def runner_of(step: Step[Any], data: Data) -> Any:
    """The stage, guarded if it is a plugin, and kept from the items that it cannot know."""
    fitted = data.fitted if isinstance(data, LiveData) else data
    if len(fitted.items) < len(data.items) and type(step.stage).update is Stage.update:
        return Narrowed(guarded(step.stage, step.address, len(fitted.items)), fitted)
    return guarded(step.stage, step.address, len(data.items))


def _runners(scene: Scene, data: Data, states: Mapping[str, Any]) -> dict[Step[Any], Any]:
    """What to call for each step: fixed rules answer with what they said once."""
    runners = {step: runner_of(step, data) for step in scene.steps}
    everything = Candidates.of(np.arange(len(data.items), dtype=np.int32))
    fixed = {
        step: runners[step].constrain(states[step.address], None, everything)
        for step in scene.mix
        if step.stage.is_fixed(states[step.address])
    }
    packed = iter(pack_by_item([constraint for constraints in fixed.values() for constraint in constraints]))
    for step, constraints in fixed.items():
        answer = [next(packed) for _ in constraints]
        runners[step] = SimpleNamespace(nominate=runners[step].nominate, constrain=lambda *_, answer=answer: answer)
    return runners


def _assemble(
    scene: Scene,
    data: Data,
    states: Mapping[str, Any],
    runners: Mapping[Step[Any], Any],
    off: Off,
    observer: Any = None,
) -> Pipeline:
    """An `observer` is given each step and what would be called for it, and returns what to call instead."""
    if scene.rank in off:  # as if the config had no `rank`
        scene = replace(scene, rank=replace(scene.rank, stage=Weighted(type="weighted", name="weighted")), signals=[])
        states = {**states, scene.rank.address: freeze(scene.rank.stage.fit(data, scene.upstream))}

    def runner(step: Step[Any]) -> tuple[Any, Any]:
        stage = runners.get(step, step.stage)
        return observer(step, stage) if observer else stage, states[step.address]

    return Pipeline(scene, off, data.catalogue, runner, runners)
