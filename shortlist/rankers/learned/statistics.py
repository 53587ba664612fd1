"""What the log says of each item. All are shares or ages, which mean the same in a part of the log as in all."""

import numpy as np

from shortlist.kernels.arrays import Doubles
from shortlist.stages import Data, Events

_TRENDS = {"short": 0.25, "medium": 1, "long": 4}
"""Half-lives, in paces."""


def liked_events(data: Data) -> Events:
    return data.events if data.events.weights is None else data.events.where(data.events.weights > 0)


def traits(data: Data, pace: float) -> dict[str, Doubles]:
    """Those in which people tend to stay with what they had."""
    width, events = len(data.items), liked_events(data)
    users = np.bincount(data.seeds.items, minlength=width)
    found = {"stats.popularity": np.log((users + 0.5) / max(len(data.seeds.items), 1) * width)}
    if "stats.mean_rating" in data.item_facts.columns:
        found["stats.mean_rating"] = data.item_facts.numbers("stats.mean_rating")
    if events.times is not None:
        ages, found["stats.age"] = events.ages(data.newest) / pace, np.full(width, np.nan)
        np.fmax.at(found["stats.age"], events.items, ages)
        found["stats.mean_age"] = _means(events, ages, width)
    return found


def demand(data: Data, pace: float) -> dict[str, Doubles]:
    width, events, seeds = len(data.items), liked_events(data), data.seeds
    counts = np.bincount(events.items, minlength=width)
    found = {
        "stats.events_per_user": counts / np.bincount(seeds.items, minlength=width).clip(1),
        "stats.users_activity": _means(seeds, np.log(seeds.lengths.clip(1)).repeat(seeds.lengths), width),
    }
    if events.times is None:
        return found
    ages, found["stats.idle"] = events.ages(data.newest) / pace, np.full(width, np.nan)
    np.fmin.at(found["stats.idle"], events.items, ages)
    for name, half_life in _TRENDS.items():
        totals = np.bincount(events.items, np.exp2((ages.min() - ages) / half_life), width)
        found[f"demand.{name}"] = totals / totals.sum() * width
        found[f"trend.{name}"] = totals / totals.sum() * len(ages) / (counts + 1)
    return found | {
        f"momentum.{name}": found[f"demand.{name}"] / (found["demand.long"] + 0.01) for name in ("short", "medium")
    }


def _means(events: Events, values: Doubles, width: int) -> Doubles:
    counts = np.bincount(events.items, minlength=width)
    return np.bincount(events.items, values, width) / np.where(counts > 0, counts, np.nan)
