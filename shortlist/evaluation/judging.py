"""Scoring the trials of a search."""

import logging
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from shortlist.data.splits import Split
from shortlist.engine.document import Document
from shortlist.errors import ShortlistError
from shortlist.evaluation.entrants import Entrant
from shortlist.evaluation.folds import Splitter
from shortlist.evaluation.journal import Journal
from shortlist.evaluation.measuring import ERRORS
from shortlist.evaluation.rehearsal import Rehearsal
from shortlist.evaluation.scores import finished
from shortlist.evaluation.space import Changes
from shortlist.evaluation.trials import Trial
from shortlist.evaluation.truth import Truth
from shortlist.metrics.uncertainty import mean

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
        self._rehearsals = list(map(Rehearsal, folds, truths))
        self.description = f"{folds[0].description} {truths[0].describe([truth.size for truth in truths])}"
        self.trials = [Trial(0, {}, self._value(original))]

    def entrant(self, changes: Changes) -> Entrant:
        if not changes:
            return self._original
        self._latest = Entrant.of("a trial", self._start.changed(changes), self._given, self._latest)
        return self._latest

    def score(self, changes: Changes) -> float:
        """The higher the better. A variant that cannot run is the worst of all."""
        number = len(self.trials)
        try:
            self.trials.append(Trial(number, changes, self._value(self.entrant(changes))))
        except ShortlistError as error:
            logging.getLogger("shortlist").warning("Trial %d failed: %s", number, error)
            self.trials.append(Trial(number, changes, math.nan, str(error)))
            return -math.inf
        return self._sign * self.trials[-1].value

    def finish(self) -> list[Trial]:
        """Let go of the models, and rank the trials that ran. Of equals, the earlier comes first."""
        self._rehearsals.clear()
        if all(trial.error for trial in self.trials[1:]):
            raise ShortlistError(f"every trial failed; the first: {self.trials[1].error}")
        return sorted((trial for trial in self.trials if not trial.error), key=lambda trial: -self._sign * trial.value)

    def _value(self, entrant: Entrant) -> float:
        return float(self._journal.outcome([entrant.identity, self._terms], partial(self._measured, entrant)))

    def _measured(self, entrant: Entrant) -> float:
        total: Any = sum(rehearsal.tally(entrant, self._metric) for rehearsal in self._rehearsals)
        if math.isnan(value := float(finished(self._metric, mean(total)))):
            raise ShortlistError(f"the lists are too short to have a {self._metric}")
        return value
