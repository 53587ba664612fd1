"""Scoring the trials of a search."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from shortlist.data.splits import Split
from shortlist.engine.document import Document
from shortlist.errors import ShortlistError
from shortlist.evaluation.entrants import Entrant, one_by_one
from shortlist.evaluation.folds import Splitter
from shortlist.evaluation.journal import Journal
from shortlist.evaluation.measuring import ERRORS
from shortlist.evaluation.rehearsal import Rehearsal
from shortlist.evaluation.scores import finished
from shortlist.evaluation.space import Changes, Scorer
from shortlist.evaluation.trials import Trial
from shortlist.evaluation.truth import Truth
from shortlist.metrics.uncertainty import mean
from shortlist.workers import Mapper

_VALIDATION_USERS = 20_000
"""At most, since each one's candidates are kept between trials."""
_LOWER_IS_BETTER = "gini", *ERRORS


class Judge:
    """Scores changes to `start` on validation events, taken from the training rows. Trial 0 is the original."""

    def __init__(
        self,
        original: Entrant,
        start: Document,
        given: Mapping[str, Any],
        metric: str,
        splitter: Splitter,
        split: Split,
        journal: Journal,
    ) -> None:
        self._original, self._latest, self._start, self._given = original, original, start, given
        self._metric, self._sign = metric, -1 if metric.startswith(_LOWER_IS_BETTER) else 1
        self._journal, self._terms = journal, [splitter.identity, split.model_dump(mode="json"), metric]
        sample = min(splitter.protocol.sample or math.inf, _VALIDATION_USERS)
        terms, outer = splitter.protocol.model_copy(update={"sample": sample}), next(splitter.folds())
        try:
            folds = list(splitter.within(outer, split))
            truths = [Truth(fold, fold.data(original), terms, splitter.seed) for fold in folds]
        except ShortlistError as error:
            raise error.at("validation") from None
        self._measure = partial(_measured, list(map(Rehearsal, folds, truths)), metric)
        self.description = f"{folds[0].description} {truths[0].describe([truth.size for truth in truths])}"
        self.trials: list[Trial] = []

    def entrant(self, changes: Changes) -> Entrant:
        if not changes:
            return self._original
        self._latest = Entrant.of("a trial", self._start.changed(changes), self._given, self._latest)
        return self._latest

    @contextmanager
    def sitting(self) -> Iterator[Scorer]:
        """Scores the original, gives what scores trials, and then lets go of the models."""
        with one_by_one(self._measure, self._original.opened) as run:
            next(self._scores(run, [{}]))
            yield partial(self._scores, run)
        del self._measure

    def ranked(self) -> list[Trial]:
        """The trials that ran, the best first. Of equals, the earlier comes first."""
        if all(trial.error for trial in self.trials[1:]):
            raise ShortlistError(f"every trial failed; the first: {self.trials[1].error}")
        return sorted((trial for trial in self.trials if not trial.error), key=lambda trial: -self._sign * trial.value)

    def _scores(self, run: Mapper[Entrant, Any], variants: Sequence[Changes]) -> Iterator[float]:
        """The higher the better. A variant that cannot run is the worst of all."""
        entrants = [self._attempt(changes) for changes in variants]
        tasks = [([one.identity, self._terms], one) for one in entrants if isinstance(one, Entrant)]
        outcomes = self._journal.outcomes(tasks, run)
        for changes, entrant in zip(variants, entrants, strict=True):
            number, outcome = len(self.trials), next(outcomes) if isinstance(entrant, Entrant) else entrant
            if not isinstance(outcome, ShortlistError):
                self.trials.append(Trial(number, changes, outcome))
                yield self._sign * outcome
            elif number == 0:
                raise outcome
            else:
                logging.getLogger("shortlist").warning("Trial %d failed: %s", number, outcome)
                self.trials.append(Trial(number, changes, math.nan, str(outcome)))
                yield -math.inf

    def _attempt(self, changes: Changes) -> Entrant | ShortlistError:
        try:
            return self.entrant(changes)
        except ShortlistError as error:
            return error


def _measured(rehearsals: list[Rehearsal], metric: str, entrant: Entrant) -> float:
    total: Any = sum(rehearsal.tally(entrant, metric) for rehearsal in rehearsals)
    if math.isnan(value := float(finished(metric, mean(total)))):
        raise ShortlistError(f"the lists are too short to have a {metric}")
    return value
