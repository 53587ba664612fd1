"""The results of an evaluation."""

import platform
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

import shortlist
from shortlist.data.files import fingerprint
from shortlist.errors import ShortlistError, nearest
from shortlist.evaluation.entrants import BASELINE
from shortlist.evaluation.layout import Section
from shortlist.evaluation.results import Results
from shortlist.evaluation.scores import Scores
from shortlist.metrics.uncertainty import Comparison

_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "pyarrow", "scikit-learn", "scikit-surprise", "implicit", "optuna")


@dataclass(frozen=True, eq=False, repr=False)
class Report(Results):
    pipelines: list[Scores]
    """In the order given, and last the baseline."""
    failures: dict[str, str]
    """The pipelines of a benchmark that could not run, each with the reason."""
    protocol: list[str]
    """How the figures were made, in words."""
    terms: dict[str, Any]
    """The same as options."""
    notes: list[str]
    profile: dict[str, Any]
    provenance: dict[str, Any]
    """The seed, the tables' checksums and the libraries' versions."""
    _files: list[str]

    @property
    def metrics(self) -> dict[str, float]:
        """The first pipeline's."""
        return self.pipelines[0].metrics

    @property
    def headline(self) -> str:
        return f"ndcg@{self.terms['k'][0]}"

    def __getitem__(self, name: str) -> Scores:
        for scores in self.pipelines:
            if scores.name == name:
                return scores
        raise ShortlistError(f"there is no pipeline {name!r}; {nearest(name, (one.name for one in self.pipelines))}")

    def compare(self, name: str, other: str = BASELINE, metric: str | None = None) -> Comparison:
        """How far one pipeline is ahead of another on the same users. The default metric is NDCG at the first k."""
        return self[name].against(self[other], metric or self.headline)

    def was_made_from(self, file: Path) -> bool:
        return fingerprint(file) in self._files

    def sections(self) -> Iterator[Section]:
        from shortlist.evaluation.sections import report_sections

        return report_sections(self)

    def brief(self) -> Iterator[Section]:
        """The same sections, of which a terminal gets only the protocol and the scores."""
        for section in self.sections():
            yield replace(section, in_text=section.title.startswith(("Protocol", "Accuracy", "Predicted", "Variety")))

    def to_frame(self) -> pd.DataFrame:
        """A row for each pipeline, and a column for each metric."""
        return pd.DataFrame([{"pipeline": scores.name, **scores.metrics} for scores in self.pipelines])

    def to_dict(self) -> dict[str, Any]:
        first, *others = (scores.name for scores in self.pipelines)
        pairs = dict.fromkeys([*((first, name) for name in others), *((name, BASELINE) for name in others[:-1])])
        return {
            "pipelines": {scores.name: scores.to_dict() for scores in self.pipelines},
            "comparisons": [
                {"pipeline": name, "other": other, "metric": self.headline, **asdict(self.compare(name, other))}
                for name, other in pairs
                if self.headline in self[name].intervals
            ],
            **{
                name: getattr(self, name)
                for name in ("failures", "protocol", "terms", "notes", "profile", "provenance")
            },
        }


def versions() -> dict[str, str]:
    own = {"shortlist": shortlist.__version__, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}
