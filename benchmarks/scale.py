"""Time and peak memory on large logs, from the CSV file on. Each contender has a process of its own."""

import argparse
import logging
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

import shortlist
from benchmarks.large import ANIME, MARKET, Shape, files
from benchmarks.peers import Implicit
from benchmarks.suites import ITEM_CF, WHOLE_PIPELINE
from benchmarks.timing import latencies, spelt
from shortlist.data.export import batch_writer

SHAPES = {"anime-570k": ANIME.scaled(0.01), "anime-5.7m": ANIME.scaled(0.1), "anime-57m": ANIME, "market-30m": MARKET}


def implicit(shape: Shape) -> list[str]:
    start, events = time.perf_counter(), pd.read_csv(files(shape)[0], usecols=["user", "item"])
    Implicit(events[events["user"] < shape.users], threads=0)  # spared the bot
    return [_cost(start)]


def item_cf(shape: Shape) -> list[str]:
    start = time.perf_counter()
    shortlist.fit(ITEM_CF, events=files(shape)[0])
    return [_cost(start)]


def pipeline(shape: Shape) -> list[str]:
    (events, items), start = files(shape), time.perf_counter()
    engine = shortlist.fit(yaml.safe_load(WHOLE_PIPELINE.read_text()), events=events, items=items)
    fit, start = _cost(start), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        batch_writer(Path(folder) / "lists.parquet")(engine.stream_batch())
    lists, users = _cost(start), np.random.default_rng(0).choice(engine.users, 1000).tolist()
    data = engine._model.data
    histories = [data.items.ids(data.seeds.take(data.users.codes([user])).items) for user in users]
    times = latencies(
        {"user": (engine.recommend, users), "visitor": (lambda one: engine.recommend(history=one), histories)}
    )
    return [fit, lists, *map(spelt, times.values())]


def on_a_cluster(shape: Shape) -> list[str]:
    """Two workers of one thread each, on this machine."""
    from distributed import LocalCluster

    (events, items), config = files(shape), yaml.safe_load(WHOLE_PIPELINE.read_text())
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        start = time.perf_counter()
        engine = shortlist.fit(config, events=events, items=items, cluster=cluster.scheduler_address)
        fit, start = time.perf_counter() - start, time.perf_counter()
        engine.recommend_batch()
        return [spelt(fit), spelt(time.perf_counter() - start)]


def _cost(start: float) -> str:
    return f"{spelt(time.perf_counter() - start)}, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB"


def _alone(contender: Callable[[Shape], Any], shape: Shape) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), logging.disable) as pool:
        return pool.submit(contender, shape).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--data", nargs="+", choices=SHAPES, default=list(SHAPES))
    names = parser.parse_args().data
    _alone(pipeline, ANIME.scaled(0.16))  # large enough to compile every kernel
    print("| Data | pandas and implicit | `item_cf` | Whole pipeline | Its lists | Known user | Their history alone |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in names:
        _alone(files, SHAPES[name])
        cells = [cell for contender in (implicit, item_cf, pipeline) for cell in _alone(contender, SHAPES[name])]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(
        "\nanime-5.7m on a cluster: the fit takes {}, and the lists {}.".format(
            *_alone(on_a_cluster, SHAPES["anime-5.7m"])
        )
    )
