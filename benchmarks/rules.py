"""What business rules cost a request."""

import itertools
import tracemalloc
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import shortlist
from benchmarks.timing import Row, latencies

TEN_RULES = [
    {"type": "promote", "items": [139, 146], "positions": [1]},
    {
        "type": "promote",
        "name": "gifts",
        "where": {"tags": "gift"},
        "positions": [4],
        "when": {"context.device": "app"},
    },
    {"type": "boost", "where": {"tags": "sale"}, "factor": 1.2},
    {"type": "boost", "name": "budget", "where": {"price": {"lte": "$context.budget"}}, "factor": 1.1},
    {"type": "diversify", "by": "category", "penalty": 0.8},
    {"type": "diversify", "name": "mmr", "by": "tags", "method": "mmr"},
    {"type": "spread", "by": "brand", "max": 3},
    {"type": "quota", "where": {"tags": "eco"}, "min": 2},
    {"type": "quota", "name": "dear", "where": {"price": {"gte": 80}}, "max": 2},
    {"type": "explore", "where": {"stats.users": {"lt": 10}}, "positions": [8]},
]


def rules(name: str, threads: int) -> Iterator[Row]:
    """The time that ten rules, of every kind, add to a request with 500 candidates."""
    dataset = {"name": "demo", "users": 5000, "items": int(name.removeprefix("demo-")), "events": 150_000}
    config = {"data": {"dataset": dataset}, "recall": [{"type": "popular", "limit": 500}], "filter": [{"type": "seen"}]}
    plain = shortlist.fit(config, threads=threads)
    ruled, context = plain.reconfigure(config | {"mix": TEN_RULES}), {"device": "app", "budget": 30}
    times = latencies(
        {
            key: (lambda user, engine=engine: engine.recommend(user, context=context), plain.users[:2000])
            for key, engine in {"plain": plain, "ruled": ruled}.items()
        }
    )
    yield Row("ten rules, added to a request", name, times["ruled"] - times["plain"], "the budget", 100e-6, 1)


def conditions(name: str, threads: int) -> Iterator[Row]:
    """A filter that takes its values from the request, and passes 1% of a wide catalogue."""
    random, width = np.random.default_rng(0), int(name.removeprefix("items-").removesuffix("m")) * 10**6
    items = pd.DataFrame(
        {
            "item": np.arange(width),
            "category": random.integers(100, size=width).astype(str).astype(object) + "c",
            "region": random.integers(10, size=width),
            "price": random.uniform(0, 1000, width),
        }
    )
    events = pd.DataFrame(
        {"user": random.integers(100_000, size=2 * 10**6), "item": (width * random.random(2 * 10**6) ** 4).astype(int)}
    )
    wheres = {
        "product": {"category": "$item.category"},
        "search": {"region": "$context.region", "price": {"lt": "$context.budget"}},
    }
    scenes = {scene: {"filter": [{"type": "require", "where": where}]} for scene, where in wheres.items()}
    config = {"recall": [{"type": "item_cf"}, {"type": "popular"}], "filter": [{"type": "seen"}], "scenes": scenes}
    engine, numbers = shortlist.fit(config, events=events, items=items, threads=threads), itertools.count()

    def search(user: Any) -> object:  # no two contexts are the same
        return engine.recommend(
            user, scene="search", context={"region": user % 10, "budget": 100 + next(numbers) / 1e6}
        )

    def product(user: Any) -> object:
        return engine.recommend(user, scene="product", item=user * 7)

    users = engine.users[:2000]
    for value, seconds in latencies({"`$context`": (search, users), "`$item`": (product, users)}).items():
        yield Row(f"one request, {value} passing 1%", name, seconds, "the budget", 1e-3, 1)
    tracemalloc.start()
    for user in engine.users[:50_000]:
        search(user)
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    print(f"| memory kept after 50,000 more contexts | {name} | {grown / 1000:.0f} kB | | | | |")
