"""What a log is like."""

from typing import Any

import numpy as np

from shortlist.data.splits import Log

_POINTS = 200
_PERIODS = 60
_BARS = 20


def profile(log: Log) -> dict[str, Any]:
    """Its size, and the series `long_tail`, `ratings` and `activity` where it has them, each as [x, count] lists."""
    log = log.where(log.whole)
    counts, events = np.bincount(log.events.items), log.events
    counts = np.sort(counts[counts > 0])[::-1]
    ranks = np.unique(np.geomspace(1, len(counts), _POINTS).round().astype(int))
    series: dict[str, Any] = {"long_tail": (ranks, counts[ranks - 1])}
    if len(ratings := events.filled("ratings")[~np.isnan(events.filled("ratings"))]):
        series["ratings"] = np.unique(ratings, return_counts=True)
        if len(series["ratings"][0]) > _BARS:
            series["ratings"] = _histogram(ratings, _BARS)
    if events.times is not None:
        series["activity"] = _histogram(events.times.clip(max=log.newest), _PERIODS)
    size = {"events": len(log.owners), "users": int(np.count_nonzero(np.bincount(log.owners))), "items": len(counts)}
    return size | {name: [part.tolist() for part in parts] for name, parts in series.items()}


def _histogram(values: Any, bins: int) -> tuple[Any, Any]:
    counts, edges = np.histogram(values, bins)
    return (edges[:-1] + edges[1:]) / 2, counts
