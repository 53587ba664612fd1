"""The plots of a report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shortlist.data.times import is_date
from shortlist.errors import printable
from shortlist.evaluation.funnel import DISPLACED, OUTRANKED, SHOWN, UNLISTED, UNRECALLED
from shortlist.evaluation.scores import Scores

_BLUE, _GREY = "#2b6cb0", "#8a93a0"
_FATES = {UNLISTED: "#c8cdd4", UNRECALLED: "#e8a33d", OUTRANKED: "#7fb2e5", DISPLACED: "#9467bd", SHOWN: "#2f9e62"}
_FILTERS = ("#c9484a", "#e58f90", "#8c564b", "#e377c2", "#5c1f20")


def accuracy(pipelines: Sequence[Scores], k: int) -> Any:
    figure, panels = _figure(0.9 + 0.3 * len(pipelines), 3, sharey=True)
    for axes, name in zip(panels, (f"ndcg@{k}", f"recall@{k}", f"hit_rate@{k}"), strict=True):
        for row, scores in enumerate(pipelines):
            colour = _GREY if scores is pipelines[-1] else _BLUE
            axes.plot(scores.metrics[name], row, "o", color=colour)
            if name in scores.intervals:
                axes.hlines(row, *scores.intervals[name], color=colour)
        axes.set(xlabel=f"{name}, with 95% interval", xlim=(0, None))
    _label_rows(panels[0], pipelines)
    return figure


def trade_off(pipelines: Sequence[Scores], k: int) -> Any:
    """Each pipeline, and where the first would be without each rule that changes its lists."""
    figure, (axes,) = _figure(3.8)
    names = f"diversity@{k}", f"ndcg@{k}"
    points = [[scores.metrics[name] for name in names] for scores in pipelines]
    for at, (scores, point) in enumerate(zip(pipelines, points, strict=True)):
        colour = _GREY if scores is pipelines[-1] else f"C{at % 10}"
        axes.plot(*point, "osD^"[at // 10 % 4], color=colour, markersize=8, label=f" {printable(scores.name)}")
    for at, (address, changes) in enumerate(pipelines[0].funnel["rules"].items()):
        if any(changes[name] for name in names):
            without = [value - changes[name] for value, name in zip(points[0], names, strict=True)]
            axes.plot(*zip(points[0], without, strict=True), ":", color="C0", linewidth=1)
            axes.plot(*without, "x+1234"[at % 6], color="C0", markersize=8, label=f"  without {address}")
    axes.set(xlabel=names[0], ylabel=names[1], ylim=(0, axes.get_ylim()[1] * 1.05))
    figure.legend(loc="outside right upper", frameon=False, ncols=1 + len(pipelines) // 15)
    return figure


def funnel(pipelines: Sequence[Scores]) -> Any:
    figure, (axes,) = _figure(1.3 + 0.3 * len(pipelines))
    left = np.zeros(len(pipelines))
    for at, fate in enumerate(fates(pipelines)):
        shares = np.array([100 * scores.funnel["fates"].get(fate, 0) for scores in pipelines])
        axes.barh(range(len(left)), shares, left=left, label=fate, color=_FATES.get(fate, _FILTERS[at % len(_FILTERS)]))
        left += shares
    axes.set(xlabel="% of the relevant items", xlim=(0, 100))
    _label_rows(axes, pipelines)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    return figure


def fates(pipelines: Sequence[Scores]) -> list[str]:
    """Those that some item meets, in the order of the stages."""
    met = dict.fromkeys(fate for scores in pipelines for fate, share in scores.funnel["fates"].items() if share)
    return sorted(met, key=lambda fate: list(_FATES).index(fate) if fate in _FATES else 0.5)


def profile(series: Mapping[str, Any]) -> Any:
    from matplotlib import dates, ticker

    names = [name for name in ("ratings", "long_tail", "activity") if name in series]
    figure, panels = _figure(2.7, len(names))
    for axes, name in zip(panels, names, strict=True):
        places, counts = np.array(series[name])
        if name == "long_tail":
            axes.loglog(places, counts, color=_BLUE)
            axes.set(xlabel="item, by rank")
            for axis in axes.xaxis, axes.yaxis:
                axis.set(major_formatter=ticker.EngFormatter(sep=""), minor_formatter=ticker.NullFormatter())
        elif name == "ratings":
            axes.bar(places, counts, 0.8 * np.diff(places).min(initial=np.ptp(places) or 1), color=_BLUE)
            axes.set(xlabel="rating")
        else:
            dated = is_date(places.min()) and is_date(places.max())
            axes.fill_between(places.astype("datetime64[s]") if dated else places, counts, step="mid", color=_BLUE)
            axes.set(xlabel="time", ylim=(0, None))
            if dated:
                axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=2, maxticks=6))  # type: ignore[no-untyped-call]
                axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        axes.set(ylabel="events")
    return figure


def _figure(height: float, columns: int = 1, **options: Any) -> tuple[Any, Any]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9.5, height), layout="constrained")
    return figure, figure.subplots(1, columns, squeeze=False, **options)[0]


def _label_rows(axes: Any, pipelines: Sequence[Scores]) -> None:
    axes.set_yticks(range(len(pipelines)), [printable(scores.name) for scores in pipelines])
    axes.set_ylim(len(pipelines) - 0.4, -0.6)
