"""Scoring one variant of a pipeline after another on a fold, without doing again what they have in common."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from shortlist.engine.grouping import Group
from shortlist.engine.model import Model
from shortlist.engine.steps import Step
from shortlist.errors import ShortlistError
from shortlist.evaluation.entrants import Entrant, digest
from shortlist.evaluation.folds import Fold
from shortlist.evaluation.measuring import ERRORS, accuracy, errors, showing
from shortlist.evaluation.replay import Piece, Replay
from shortlist.evaluation.truth import Truth
from shortlist.metrics.ranking import ACCURACY
from shortlist.metrics.uncertainty import Tally

Answers = dict[str, dict[Any, Any]]
"""By all that a stage's answer depends on, and then by the requests."""


class Rehearsal:
    """Keeps the last variant's model, and what its recallers and signals answered."""

    def __init__(self, fold: Fold, truth: Truth) -> None:
        self.fold, self.truth = fold, truth
        self._model: Model | None = None
        self._answers: Answers = {}

    def tally(self, entrant: Entrant, metric: str) -> Tally:
        self._model = entrant.fit(self.fold.data(entrant), self._model)
        replay = Replay(self._model, self.truth)
        if metric in ERRORS:
            if not (found := errors(replay)):
                raise ShortlistError(f"{metric} needs a `rating` stage, and held-out events with ratings")
            return found[metric]
        causes = self._causes(entrant)
        self._answers = {cause: self._answers.get(cause, {}) for cause in causes.values()}
        lists, k = replay.joined(list(replay.map(partial(self._serve, replay, causes)))), int(metric.partition("@")[2])
        return (accuracy if metric.startswith(ACCURACY) else showing)(lists, self.truth, k)[metric]

    def _causes(self, entrant: Entrant) -> dict[tuple[Step[Any], str], str]:
        """What is recalled depends on the filters, and what is scored also on all that finds candidates."""
        config, scene = entrant.config, entrant.config.scenes[self.truth.protocol.scene]
        options = {step: step.stage.model_dump(mode="json") for step in scene.steps}
        gate = [entrant.opened.identity, config.seed, config.depth, config.content["defaults"]]
        gate += [options[step] for step in scene.filter]
        pool = [gate, [options[step] for step in (*scene.recall, *scene.mix)]]
        causes = {(step, "recall"): digest([options[step], gate]) for step in scene.recall}
        return causes | {(step, "score"): digest([options[step], pool]) for step in (*scene.recall, *scene.signals)}

    def _serve(self, replay: Replay, causes: dict[tuple[Step[Any], str], str], group: Group) -> Piece:
        def observer(step: Step[Any], stage: Any) -> Any:
            answers = {method: self._answers[cause] for (own, method), cause in causes.items() if own is step}
            return _Remembering(stage, answers, group.rows.tobytes()) if answers else stage

        lists = group.board.assemble(group.off, observer).run(group.batch, group.requests)
        return group.rows, replay.shown(lists)


@dataclass
class _Remembering:
    stage: Any
    answers: Answers
    rows: bytes

    def __getattr__(self, method: str) -> Any:
        def call(*arguments: Any) -> Any:
            if self.rows not in (known := self.answers[method]):
                known[self.rows] = getattr(self.stage, method)(*arguments)
            return known[self.rows]

        return call
