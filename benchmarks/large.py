"""Generated logs that are too large to ship, written once into the user's cache."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs
import pyarrow as pa
from pyarrow import csv

_TASTES = 50
_GENRES = 40


@dataclass(frozen=True)
class Shape:
    users: int
    items: int
    events: int
    head: int
    """An item's popularity is (its rank + head) ^ -skew."""
    skew: float
    has_times: bool = False
    bot: int = 0
    """The number of events of one more user, who takes items at random."""

    def scaled(self, share: float) -> "Shape":
        return Shape(**vars(self) | {"users": int(self.users * share), "events": int(self.events * share)})


ANIME = Shape(310_000, 17_000, 57_000_000, head=150, skew=1.4)
"""Like MyAnimeList in 2020: the top item has over half of the users, and a thousand items two thirds of the events."""
MARKET = Shape(5_000_000, 1_000_000, 30_000_000, head=20, skew=0.9, has_times=True, bot=100_000)


def files(shape: Shape) -> tuple[Path, Path]:
    """The events and the items, as CSV."""
    folder = platformdirs.user_cache_path("shortlist") / "generated" / "-".join(map(str, vars(shape).values()))
    events, items = folder / "events.csv", folder / "items.csv"
    if not items.exists():
        folder.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng(0)
        tastes = random.integers(_TASTES, size=shape.items)
        with events.open("wb") as file:
            for index, table in enumerate(_events(shape, tastes, random)):
                csv.write_csv(table, file, csv.WriteOptions(include_header=index == 0))
        genres = [
            f"g{one}|g{other}" for one, other in zip(tastes, random.integers(_GENRES, size=shape.items), strict=True)
        ]
        added = random.integers(1990, 2020, shape.items)
        csv.write_csv(pa.table({"item": np.arange(shape.items), "genres": genres, "added": added}), items)
    return events, items


def _events(shape: Shape, tastes: np.ndarray, random: np.random.Generator):
    """Users come in groups, each of which takes the items of two tastes ten times as readily as others."""
    popularity = (random.permutation(shape.items) + shape.head) ** -shape.skew
    lengths = random.lognormal(0, 1, shape.users)
    lengths = np.clip(np.round(lengths * shape.events / lengths.sum()), 1, shape.items // 2).astype(np.int64)
    for users in np.array_split(random.permutation(shape.users), 4 * _TASTES):
        weights = popularity * np.where(np.isin(tastes, random.choice(_TASTES, 2)), 10, 1)
        owners = np.sort(users).repeat(3 * lengths[np.sort(users)])
        drawn = random.choice(shape.items, len(owners), p=weights / weights.sum())
        firsts = np.sort(np.unique(owners * shape.items + drawn, return_index=True)[1])
        owners, drawn = owners[firsts], drawn[firsts]
        keep = np.arange(len(owners)) - owners.searchsorted(owners) < lengths[owners]
        yield _table(shape, owners[keep], drawn[keep], random)
    if shape.bot:
        yield _table(
            shape, np.full(shape.bot, shape.users), random.choice(shape.items, shape.bot, replace=False), random
        )


def _table(shape: Shape, users: np.ndarray, items: np.ndarray, random: np.random.Generator) -> pa.Table:
    times = {"time": random.integers(1.5e9, 1.6e9, len(users))} if shape.has_times else {}
    return pa.table({"user": users, "item": items, "rating": random.binomial(9, 0.72, len(users)) + 1} | times)
