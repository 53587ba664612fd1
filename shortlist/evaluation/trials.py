"""The results of a search."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from shortlist.engine.writing import as_yaml, moved, without_frames
from shortlist.errors import ShortlistError
from shortlist.evaluation.entrants import Entrant
from shortlist.evaluation.layout import Section
from shortlist.evaluation.report import Report
from shortlist.evaluation.results import Results
from shortlist.evaluation.sections import number
from shortlist.evaluation.space import Changes

PIPELINE_SUFFIXES = ".yaml", ".yml"
_SHOWN = 5


@dataclass(frozen=True)
class Trial:
    number: int
    changes: Changes
    value: float
    """On the validation events."""
    error: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Results):
    metric: str
    trials: list[Trial]
    """Trial 0 is the pipeline as it was."""
    ranked: list[Trial]
    """Those that ran, the best first."""
    original: Changes
    """What the pipeline had at the searched addresses."""
    protocol: list[str]
    report: Report
    """Of `tuned` and `original`, on the test events."""
    _tuned: Entrant

    suffixes = *Results.suffixes, *PIPELINE_SUFFIXES

    @property
    def best(self) -> Changes:
        return self.ranked[0].changes

    @property
    def config(self) -> dict[str, Any]:
        """The best pipeline, as `fit` takes it."""
        return moved(self._tuned.document, self._tuned.config, Path())

    def to_yaml(self, folder: Path = Path()) -> str:
        """The best pipeline, for a file in this folder."""
        best, original = (number(trial.value) for trial in (self.ranked[0], self.trials[0]))
        heading = f"# Tuned for {self.metric}: {best} on validation events, from {original}.\n# {self.verdict}\n"
        return heading + as_yaml(without_frames(moved(self._tuned.document, self._tuned.config, folder)))

    @property
    def verdict(self) -> str:
        tuned, original = self.report.pipelines[:2]
        if not self.best:
            return "No trial beat the original, so the tuned pipeline is the same."
        text = f"On the test events it has {number(tuned.metrics[self.metric])}, and the original "
        text += number(original.metrics[self.metric])
        with suppress(ShortlistError):  # not every metric has a paired test
            text += ", a gap that may be chance" * (tuned.against(original, self.metric).p > 0.05)
        return f"{text}."

    def was_made_from(self, file: Path) -> bool:
        return self.report.was_made_from(file)

    def sections(self) -> Iterator[Section]:
        shown = self.ranked[:_SHOWN]
        shown += [self.trials[0]] * (self.trials[0] not in shown)
        table = [["trial", *(str(trial.number or "original") for trial in shown)]]
        table.append([self.metric, *(number(trial.value) for trial in shown)])
        table += [[at, *(_cell((one.changes or self.original)[at]) for one in shown)] for at in self.original]
        failed = [trial for trial in self.trials if trial.error]
        lines = [*self.protocol, *(f"{len(failed):,} failed. Trial {one.number}: {one.error}" for one in failed[:1])]
        yield Section("The best trials", [*lines, self.verdict], table)
        yield from (replace(section, title=f"Test: {section.title}") for section in self.report.brief())

    def to_frame(self) -> pd.DataFrame:
        """A row for each trial."""
        frame = pd.DataFrame({"trial": trial.number, self.metric: trial.value} for trial in self.trials)
        for address in self.original:
            values = [(trial.changes or self.original)[address] for trial in self.trials]
            is_numeric = all(isinstance(value, int | float | None) for value in values)
            frame[address] = values if is_numeric else list(map(_cell, values))
        return frame.assign(error=[trial.error or "" for trial in self.trials])

    def to_dict(self) -> dict[str, Any]:
        own = {"metric": self.metric, "best": self.best, "protocol": self.protocol}
        return own | {"trials": [asdict(trial) for trial in self.trials], "test": self.report.to_dict()}

    def _written(self, target: Path) -> str:
        if target.suffix.lower() not in PIPELINE_SUFFIXES:
            return super()._written(target)
        return self.to_yaml(target.parent)


def _cell(value: Any) -> str:
    return as_yaml(value, one_line=True).strip()
