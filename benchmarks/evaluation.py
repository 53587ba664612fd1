"""Scoring lists, and tuning."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import shortlist
from benchmarks.outsiders import ROOT, timed_outside
from benchmarks.timing import Row, race


def scoring(name: str, threads: int) -> Iterator[Row]:
    """Six metrics at 10, for users who have 10 items listed and 1 to 9 relevant."""
    random, count = np.random.default_rng(0), int(name.removeprefix("users-"))

    def table(lengths: np.ndarray) -> pd.DataFrame:
        users = np.arange(count).repeat(lengths)
        ranks = np.arange(len(users)) - (lengths.cumsum() - lengths)[users]
        items = (users * 37 + ranks * 5 + random.integers(5, size=len(users))) % 50_000
        return pd.DataFrame({"user": users, "item": items, "rank": ranks + 1})

    lists, test = table(np.full(count, 10)), table(random.integers(1, 10, count)).drop(columns="rank")
    ours = race({"ours": partial(shortlist.metrics.score, lists, test)})["ours"]
    for peer, seconds in timed_outside("scoring", lists=lists, test=test).items():
        yield Row("score given lists", name, ours, peer, seconds, 2)


def tuning(name: str, threads: int) -> Iterator[Row]:
    """All of `tune`: reading, the trials, and the test of the tuned and the original pipeline."""
    tune = partial(shortlist.tune, ROOT / "configs/movielens.yaml", overrides={"data.dataset": name}, threads=threads)
    yield Row("100 trials over five weights", name, race({"ours": tune})["ours"], "the budget", 20, 1)
