"""The pipeline that `suggest` writes, unedited, on five tasks: python -m benchmarks.quality

The tasks and their scorer are in quality_tasks.py, beside the folder of data sets.
"""

import logging
import resource
import runpy
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import shortlist
from benchmarks.inputs import ROOT
from benchmarks.outsiders import timed_outside
from benchmarks.timing import Row, latencies

BEST_PEERS = {"ml100k": 0.0765, "movielens": 0.0440, "beauty": 0.0445, "retail": 0.3071, "journey": 0.3024}
"""The reference figures of the tasks: the best classic model, at its best grid point on the test events."""


def learned(name: str, threads: int) -> Iterator[Row]:
    train, _, items, repeats = _tasks()["TASKS"][name]()
    ours = _latency(shortlist.fit(shortlist.suggest(train, items, repeats), threads=threads))
    theirs = timed_outside("two_stages", events=train[["user", "item", "timestamp"]])["RecTools"]
    yield Row("one request, learned", name, ours, "RecTools' two stages", theirs, 50)


def measure(name: str) -> tuple[float, str]:
    """The ratio to the peer, and a row of the table."""
    logging.getLogger("shortlist").setLevel(logging.ERROR)
    tasks = _tasks()
    train, test, items, repeats = tasks["TASKS"][name]()

    def ndcg(engine: shortlist.Engine) -> float:
        return tasks["ndcg"](engine.recommend_batch().groupby("user")["item"].agg(list).to_dict(), test)

    blended = ndcg(shortlist.fit(shortlist.suggest(train, items, repeats, fast=True)))
    began = time.perf_counter()
    engine = shortlist.fit(shortlist.suggest(train, items, repeats))
    seconds, found, peer = time.perf_counter() - began, ndcg(engine), BEST_PEERS[name]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    cost = f"{seconds:.0f} s | {peak:.1f} GB | {_latency(engine) * 1e6:.0f} µs"
    return found / peer, f"| {name} | {peer:.4f} | {blended:.4f} | {found:.4f} | {found / peer:.3f}× | {cost} |"


def _tasks() -> dict[str, Any]:
    return runpy.run_path(str(ROOT.parent / "quality_tasks.py"))


def _latency(engine: shortlist.Engine) -> float:
    return latencies({"ours": (engine.recommend, engine.users[:: len(engine.users) // 500])})["ours"]


if __name__ == "__main__":
    print(f"| Task | Best peer | `--fast` | Suggested | Ratio | Fit | Peak memory | Request |\n|---|{'--:|' * 7}")
    ratios = []
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # each has its own peak
        for ratio, row in pool.map(measure, sys.argv[1:] or BEST_PEERS):
            ratios.append(ratio)
            print(row, flush=True)
    print(f"\nThe geometric mean is {statistics.geometric_mean(ratios):.2f}×.")
