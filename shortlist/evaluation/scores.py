"""The results of one pipeline."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from shortlist.errors import ShortlistError, nearest
from shortlist.evaluation.measuring import Tallies
from shortlist.metrics.uncertainty import Comparison, interval, mean, resampled, swap_test

_UNPAIRED = ("novelty", "diversity")
"""An empty list has neither, so two pipelines may have them for different users."""


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    name: str
    tallies: Tallies
    k: list[int]
    seed: int
    config: dict[str, Any]
    """All but `data`, with every option spelt out."""

    @cached_property
    def metrics(self) -> dict[str, float]:
        return {name: float(finished(name, value)) for name, value in self._section("metrics").items()}

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% bootstrap intervals, for the metrics that are means over users."""
        return {name: interval(self._resampled(name)) for name in self._sampled}

    @cached_property
    def segments(self) -> dict[str, dict[str, float]]:
        """Accuracy for new, light and heavy users, and for head and tail items. NaN where there are none."""
        return self._section("segments")

    @cached_property
    def funnel(self) -> dict[str, Any]:
        """Shares of all relevant items by their `fates`, and by the `recallers` that found them, or found them alone.

        `ceiling` is the accuracy of the candidates in the best order, and `rules` what each adds to each metric.
        """
        rules = {
            address: {name: self.metrics[name] - value for name, value in metrics.items()}
            for address, metrics in self._section("without").items()
        }
        return {part: self._section(part) for part in ("fates", "recallers", "ceiling")} | {"rules": rules}

    def against(self, other: "Scores", metric: str) -> Comparison:
        paired = [name for name in self._sampled if name in other._sampled and not name.startswith(_UNPAIRED)]
        if metric not in paired:
            raise ShortlistError(f"there is no paired test of {metric!r}; {nearest(metric, paired)}")
        p = swap_test(self.tallies["metrics", metric], other.tallies["metrics", metric], self.seed)
        low, high = interval(self._resampled(metric) - other._resampled(metric))
        return Comparison(self.metrics[metric] - other.metrics[metric], low, high, p)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("metrics", "intervals", "segments", "funnel", "config")}

    def __repr__(self) -> str:
        return f"<Scores of {self.name}: ndcg@{self.k[0]} {self.metrics[f'ndcg@{self.k[0]}']:.4f}>"

    @cached_property
    def _sampled(self) -> list[str]:
        return [name for name in self.metrics if np.count_nonzero(self.tallies["metrics", name][1]) > 1]

    def _resampled(self, name: str) -> Any:
        return finished(name, resampled(self.tallies["metrics", name], self.seed))

    def _section(self, section: str) -> dict[str, Any]:
        tree: dict[str, Any] = {}
        for (own, *path, name), tally in self.tallies.items():
            if own == section:
                (tree.setdefault(path[0], {}) if path else tree)[name] = mean(tally)
        return tree


def finished(metric: str, means: Any) -> Any:
    return np.sqrt(means) if metric == "rmse" else means
