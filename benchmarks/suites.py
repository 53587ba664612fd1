"""What is timed. Every contender starts from the same DataFrame, and goes through its public interface."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import shortlist
from benchmarks import inputs
from benchmarks.evaluation import scoring, tuning
from benchmarks.models import als, neighbour_ratings, svd
from benchmarks.peers import Implicit, Similaripy, mlxtend_itemsets
from benchmarks.quality import learned
from benchmarks.rules import conditions, rules
from benchmarks.timing import Row, latencies, race

ITEM_CF = {"recall": [{"type": "item_cf", "neighbors": 100, "limit": 10}], "filter": [{"type": "seen"}]}
WHOLE_PIPELINE = Path(__file__).parents[1] / "configs/movielens.yaml"
MIN_SUPPORTS = {"groceries": 0.001, "retail": 0.001, "mushroom": 0.2}


def item_cf(name: str, threads: int) -> Iterator[Row]:
    events = inputs.events(name)
    fits = {
        "ours": partial(shortlist.fit, ITEM_CF, events=events, threads=threads),
        "similaripy": partial(Similaripy, events, threads),
        "implicit": partial(Implicit, events, threads),
    }
    yield from _rows("fit `item_cf`", name, race(fits), similaripy=2, implicit=3)
    engine, similaripy, implicit = (fit() for fit in fits.values())
    times = race({"ours": engine.recommend_batch, "similaripy": similaripy.all_lists, "implicit": implicit.all_lists})
    yield from _rows("all lists, `item_cf`", name, times, similaripy=2, implicit=4)
    yield from _rows("one request, `item_cf`", name, _one_request(engine, implicit), implicit=1)


def pipeline(name: str, threads: int) -> Iterator[Row]:
    engine = shortlist.fit(WHOLE_PIPELINE, overrides={"data.dataset": name}, threads=threads)
    implicit = Implicit(inputs.events(name), threads)
    times = race({"ours": engine.recommend_batch, "implicit": implicit.all_lists})
    yield from _rows("all lists, whole pipeline", name, times, implicit=2)
    yield from _rows("one request, whole pipeline", name, _one_request(engine, implicit), implicit=0.4)


def itemsets(name: str, threads: int) -> Iterator[Row]:
    baskets, support = inputs.baskets(name), MIN_SUPPORTS[name]
    rivals = {
        "ours": partial(shortlist.baskets.itemsets, baskets, support, threads=threads),
        "mlxtend fpgrowth": partial(mlxtend_itemsets, "fpgrowth", baskets, support),
        # Without low_memory, apriori asks for 395 GB on retail.
        "mlxtend apriori": partial(mlxtend_itemsets, "apriori", baskets, support, low_memory=True),
    }
    times = race(rivals)
    yield from _rows(f"itemsets at {support}", name, times, **dict.fromkeys(list(rivals)[1:], 10))


def start(name: str, threads: int) -> Iterator[Row]:
    """A new process that imports, loads the whole pipeline and answers once."""
    with tempfile.TemporaryDirectory() as model:
        shortlist.fit(WHOLE_PIPELINE, overrides={"data.dataset": name}, threads=threads).save(model)
        programs = {
            "Python": ["-c", "import shortlist, sys; shortlist.load(sys.argv[1]).recommend(user=1)", model],
            "command line": ["-m", "shortlist", "recommend", model, "--user", "1"],
        }
        run = partial(subprocess.run, check=True, capture_output=True)
        times = race({door: partial(run, [sys.executable, *words]) for door, words in programs.items()})
    for door, seconds in times.items():
        yield Row(f"new process, {door}", name, seconds, "the budget", 1.5, 1)


SUITES = {
    item_cf: ["ml-1m", "complete-journey", "generated-20m"],
    pipeline: ["ml-1m"],
    itemsets: list(MIN_SUPPORTS),
    als: ["ml-1m", "generated-2m"],
    svd: ["ml-100k"],
    neighbour_ratings: ["ml-100k"],
    rules: ["demo-3000"],
    conditions: ["items-1m"],
    learned: ["ml100k", "movielens", "beauty"],
    scoring: ["users-100000", "users-1000000"],
    tuning: ["ml-1m"],
    start: ["ml-1m"],
}


def _one_request(engine: shortlist.Engine, implicit: Implicit) -> dict[str, float]:
    rows = np.random.default_rng(0).choice(len(implicit.users), 2000).tolist()
    return latencies({"ours": (engine.recommend, implicit.users[rows].tolist()), "implicit": (implicit.one_list, rows)})


def _rows(work: str, data: str, times: dict[str, float], **targets: float) -> Iterator[Row]:
    return (Row(work, data, times["ours"], peer, times[peer], target) for peer, target in targets.items())
