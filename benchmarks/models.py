"""Factor and rating models beside the libraries that are known for them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import surprise
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

import shortlist
from benchmarks import inputs
from benchmarks.peers import binary_matrix
from benchmarks.references import errors, fold
from benchmarks.timing import Row, latencies, race

SEEN = [{"type": "seen"}]


def als(name: str, threads: int) -> Iterator[Row]:
    """implicit's `recommend` multiplies with BLAS, which gets the same threads."""
    events = inputs.events(name)
    engine = shortlist.fit({"recall": [{"type": "als", "limit": 10}], "filter": SEEN}, events=events, threads=threads)
    matrix, users, _ = binary_matrix(events, np.float32)
    with threadpool_limits(1, "blas"):
        peer = AlternatingLeastSquares(64, 1, 2, num_threads=threads, random_state=0)
        peer.fit(matrix, show_progress=False)
    rows = np.random.default_rng(0).choice(len(users), 1000).tolist()
    with threadpool_limits(threads, "blas"):
        times = race(
            {"ours": engine.recommend_batch, "implicit": partial(peer.recommend, np.arange(len(users)), matrix)}
        )
        yield Row("all lists, `als`", name, times["ours"], "implicit", times["implicit"], 1)
        times = latencies(
            {
                "ours": (engine.recommend, users[rows].tolist()),
                "implicit": (lambda row: peer.recommend(row, matrix[row]), rows),
            }
        )
        yield Row("one request, `als`", name, times["ours"], "implicit", times["implicit"], 1)


def svd(name: str, threads: int) -> Iterator[Row]:
    base, _ = fold(1)
    engine = shortlist.fit({"recall": [{"type": "rating", "limit": 10}], "filter": SEEN}, events=base, threads=threads)
    peer, items, seen = surprise.SVD().fit(_trainset(base)), set(base["item"]), base.groupby("user")["item"].agg(set)

    def loop(user: int) -> list[Any]:
        return sorted((peer.predict(user, item).est, item) for item in items - seen[user])[-10:]

    users = engine.users[:200]
    times = latencies({"ours": (engine.recommend, users), "Surprise": (loop, users)})
    yield Row("one request, svd", name, times["ours"], "a loop over Surprise's `predict`", times["Surprise"], 50)


def neighbour_ratings(name: str, threads: int) -> Iterator[Row]:
    base, test = fold(1)

    def theirs(model: str) -> object:
        options = {"name": "pearson", "user_based": model == "user_knn"}
        peer = surprise.KNNWithMeans(k=15, sim_options=options, verbose=False).fit(_trainset(base))
        return peer.test(test.itertuples(index=False))

    for model in ("user_knn", "item_knn"):
        times = race(
            {
                "ours": partial(errors, base, test, threads, model=model, neighbors=15),
                "Surprise": partial(theirs, model),
            }
        )
        yield Row(f"fit and predict, {model}", name, times["ours"], "Surprise", times["Surprise"], 10)


def _trainset(ratings: pd.DataFrame) -> Any:
    return surprise.Dataset.load_from_df(ratings, surprise.Reader()).build_full_trainset()
