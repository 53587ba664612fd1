"""Published and reproduced figures, beside Shortlist's: python -m benchmarks.references"""

import logging
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import shortlist
from benchmarks.inputs import ROOT


@dataclass(frozen=True)
class Figure:
    case: str
    ours: float
    reference: float
    tolerance: float

    @property
    def agrees(self) -> bool:
        return abs(self.ours - self.reference) <= self.tolerance

    def __str__(self) -> str:
        ours = f"{self.ours:.4f}" if self.tolerance else f"{self.ours:,}"
        return f"| {self.case} | {ours} | {self.reference:,} | ±{self.tolerance:g}{'' if self.agrees else ', missed'} |"


def top_lists() -> Iterator[Figure]:
    """Anelli et al. (2022): ml-1m, ratings from 4, the iterated 10-core, and their first test fold."""
    ratings, test = (pd.read_csv(ROOT / "ml-1m" / name) for name in ("ratings.csv.gz", "anelli_test_0.csv.gz"))
    core, pair = ratings[ratings["rating"] >= 4], ["userId", "movieId"]
    while not (
        dense := pd.concat([core.groupby(key)[key].transform("size") >= 10 for key in pair], axis=1).all(axis=1)
    ).all():
        core = core[dense]
    yield Figure("ml-1m, rows of the 10-core", len(core), 571_531, 0)
    train = core[~pd.MultiIndex.from_frame(core[pair]).isin(pd.MultiIndex.from_frame(test[pair]))]
    ideal = np.cumsum(1 / np.log2(np.arange(2, 12)))[test.groupby("userId").size().clip(upper=10) - 1]
    cases: list[tuple[dict[str, Any], float]] = [
        ({"type": "popular"}, 0.162),
        ({"type": "ease", "l2": 238.56}, 0.336),
        ({"type": "rp3beta", "neighbors": 158, "alpha": 1.435, "beta": 0.327}, 0.318),
        ({"type": "item_cf", "neighbors": 95, "neighbors_of": "candidate"}, 0.296),
        ({"type": "item_cf", "neighbors": 95, "neighbors_of": "history"}, 0.258),
        ({"type": "user_cf", "neighbors": 117}, 0.301),
    ]
    for recaller, reference in cases:
        lists = shortlist.fit({"recall": [recaller], "filter": [{"type": "seen"}]}, events=train).recommend_batch()
        hits = lists.merge(test, left_on=["user", "item"], right_on=pair)
        gains = (
            (1 / np.log2(hits["rank"] + 1))
            .groupby(hits["user"])
            .sum()
            .reindex(sorted(set(test["userId"])), fill_value=0)
        )
        yield Figure(
            f"ml-1m, NDCG@10, {' '.join(map(str, recaller.values()))}", (gains / ideal).mean(), reference, 0.005
        )


def fold(number: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A published fold of ml-100k, in the columns user, item and rating."""
    base, test = (
        pd.read_csv(ROOT / f"ml-100k/u{number}.{part}", sep="\t", names=["user", "item", "rating"], usecols=[0, 1, 2])
        for part in ("base", "test")
    )
    return base, test


def errors(base: pd.DataFrame, test: pd.DataFrame, threads: int | None = None, **options: Any) -> Any:
    engine = shortlist.fit({"recall": [{"type": "rating", **options}]}, events=base, threads=threads)
    return engine.predict(test["user"], test["item"]) - test["rating"].to_numpy()


def neighbour_ratings() -> Iterator[Figure]:
    """Surprise's KNNWithMeans on u1: Pearson, 15 neighbours."""
    for model, (rmse, mae) in {"user_knn": (0.980, 0.766), "item_knn": (0.969, 0.760)}.items():
        missed = errors(*fold(1), model=model, similarity="pearson", neighbors=15, center=True)
        yield Figure(f"ml-100k u1, RMSE, {model}", np.sqrt(np.mean(missed**2)), rmse, 0.002)
        yield Figure(f"ml-100k u1, MAE, {model}", np.mean(abs(missed)), mae, 0.002)


def fitted_ratings() -> Iterator[Figure]:
    """Surprise's README, which shuffles all ratings into five folds."""
    ratings = pd.concat(fold(1)).sample(frac=1, random_state=0)
    folds = np.arange(len(ratings)) % 5
    published = {
        "svd": 0.934,
        "svdpp": 0.919,
        "nmf": 0.963,
        "slope_one": 0.946,
        "co_clustering": 0.963,
        "baseline": 0.944,
    }
    for model, reference in published.items():
        rmse = [
            np.sqrt(np.mean(errors(ratings[folds != at], ratings[folds == at], model=model) ** 2)) for at in range(5)
        ]
        yield Figure(f"ml-100k, 5 folds, RMSE, {model}", float(np.mean(rmse)), reference, 0.01)


def similar_films() -> Iterator[Figure]:
    data = {
        "dataset": "ml-latest-small",
        "items": {"join": [{"path": ROOT / "ml-latest-small/tags.csv", "key": "movieId"}]},
    }
    cases: list[tuple[dict[str, Any], dict[str, float]]] = [
        (
            {"type": "content", "fields": ["tag", "genres", "title"], "stop_words": "english"},
            {"Toy Story 2 (1999)": 0.686, "Bug's Life, A (1998)": 0.522, "Toy Story 3 (2010)": 0.472},
        ),
        (
            {"type": "item_cf", "similarity": "pearson", "min_common": 50},
            {"Toy Story 2 (1999)": 0.699, "Incredibles, The (2004)": 0.643, "Finding Nemo (2003)": 0.619},
        ),
    ]
    for recaller, references in cases:
        engine = shortlist.fit({"data": data, "recall": [recaller], "rank": {"normalize": "none"}})
        result = engine.recommend(item=engine.find("Toy Story (1995)")["item"][0], n=3)
        found = dict(zip(result.titles, result.scores, strict=True))
        for title, reference in references.items():
            yield Figure(f"Toy Story by {recaller['type']}: {title}", found.get(title, np.nan), reference, 0.001)


def association_rules() -> Iterator[Figure]:
    """A well-known tutorial's join, of MovieLens ids to TMDB's. It is wrong, and checks only the arithmetic."""
    folder = ROOT / "the-movies-dataset"
    ratings, films = pd.read_csv(folder / "ratings_small.csv"), pd.read_csv(folder / "movies.csv", dtype={"id": str})
    rows = ratings.assign(id=ratings["movieId"].astype(str)).merge(films[["id", "title"]])
    events = {"frame": rows[["userId", "title"]], "columns": {"item": "title"}, "min_item_events": 21}
    sets, rules = shortlist.baskets.itemsets(events, 0.1), shortlist.baskets.rules(events, 0.1, min_lift=1)
    pair = (rules["antecedents"] == {"Batman Returns"}) & (rules["consequents"] == {"Reservoir Dogs"})
    yield Figure("the-movies-dataset, baskets", sets.attrs["baskets"], 671, 0)
    yield Figure("the-movies-dataset, itemsets", len(sets), 7_327, 0)
    yield Figure("the-movies-dataset, rules", len(rules), 75_536, 0)
    yield Figure("Batman Returns → Reservoir Dogs, lift", rules["lift"][pair].max(), 2.6094, 0.0001)


QUICK = top_lists, neighbour_ratings, similar_films, association_rules

if __name__ == "__main__":
    logging.getLogger("shortlist").setLevel(logging.ERROR)
    print("| Case | Shortlist | Reference | Tolerance |\n|---|--:|--:|---|")
    missed = False
    for figure in (figure for cases in (*QUICK, fitted_ratings) for figure in cases()):
        print(figure, flush=True)
        missed |= not figure.agrees
    sys.exit(missed)
