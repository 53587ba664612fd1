"""Keeping what each stage was asked in one run, what it answered and how long it took."""

import time
from dataclasses import dataclass
from typing import Any

from shortlist.engine.model import Off, Switchboard
from shortlist.engine.pipeline import Pipeline
from shortlist.engine.steps import Step
from shortlist.stages import Batch


class Recorder:
    """Stands between the pipeline and its stages. A pipeline that nobody watches has no such thing in it."""

    def __init__(self) -> None:
        self.calls: dict[str, dict[str, tuple[tuple[Any, ...], Any]]] = {}
        """By address and method: the arguments and the outcome."""
        self.seconds: dict[str, float] = {}
        self.stages: dict[str, tuple[Step[Any], Any]] = {}
        self.last_ended = 0.0

    def watch(self, board: Switchboard, off: Off, batch: Batch) -> Pipeline:
        self.scene, self.batch = board.scene, batch
        return board.assemble(off, self._observe)

    def finish(self) -> None:
        """Whatever followed the last stage was the filling of the slots."""
        self.seconds["mix"] = time.perf_counter() - self.last_ended

    def _observe(self, step: Step[Any], stage: Any) -> Any:
        self.stages[step.address] = step, stage
        return _Watched(self, step.address, stage)


@dataclass
class _Watched:
    recorder: Recorder
    address: str
    stage: Any

    def __getattr__(self, method: str) -> Any:
        def call(*arguments: Any) -> Any:
            began, recorder = time.perf_counter(), self.recorder
            outcome = getattr(self.stage, method)(*arguments)
            recorder.last_ended = time.perf_counter()
            recorder.seconds[self.address] = recorder.seconds.get(self.address, 0) + recorder.last_ended - began
            recorder.calls.setdefault(self.address, {})[method] = arguments, outcome
            return outcome

        return call
