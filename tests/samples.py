"""Small logs and configs that many tests share."""

import numpy as np
import pandas as pd

import shortlist

DAY = 86_400
START = 1_600_000_000

EVERY_STAGE = {
    "data": {"dataset": {"name": "demo", "users": 300, "items": 240, "events": 6000}},
    "recall": [
        {"type": "user_cf", "neighbors": 20},
        {"type": "item_cf", "half_life": "90d"},
        {"type": "apriori", "min_support": 3, "max_size": 3},
        {"type": "popular", "by": "country"},
        {"type": "new_items", "limit": 10, "fallback": True},
    ],
    "filter": [{"type": "seen"}, {"type": "blacklist", "items": [113, 114]}],
    "rank": {"weights": {"item_cf": 0.4, "user_cf": 0.3, "apriori": 0.1, "popular": 0.2}},
    "mix": [
        {"type": "promote", "items": [139, 140], "positions": [3]},
        {"type": "diversify", "by": "category", "penalty": 0.8},
    ],
}


def random_log(users=40, items=30, events=420, seed=0):
    """Each pair once, with a time of its own. Ids are far from row numbers."""
    random = np.random.default_rng(seed)
    appeal = np.tile(random.lognormal(0, 0.7, items), users)
    pairs = random.choice(users * items, events, replace=False, p=appeal / appeal.sum())
    return pd.DataFrame(
        {
            "user": 1000 + 7 * (pairs // items),
            "item": 500 + 3 * (pairs % items),
            "time": START + random.permutation(events) * DAY // 4,
            "rating": random.uniform(1, 5, events).astype(np.float32).astype(float),
            "weight": random.uniform(0.5, 4, events).astype(np.float32).astype(float),
        }
    )


def log_of(**histories):
    """log_of(ann="a b") is the log in which ann had a, then b."""
    rows = [(user, item) for user, items in histories.items() for item in items.split()]
    return pd.DataFrame(rows, columns=["user", "item"]).assign(time=START + np.arange(len(rows)) * DAY)


def chart(*items):
    """A log in which these items are ever less popular: the last has one user, the one before it two."""
    rows = [(user, item) for place, item in enumerate(items) for user in range(len(items) - place)]
    return pd.DataFrame(rows, columns=["user", "item"])


def fit(events, *recall, items=None, users=None, **sections):
    """Fit these recallers, or `popular`."""
    stages = [{"type": stage} if isinstance(stage, str) else stage for stage in recall or ["popular"]]
    return shortlist.fit({"recall": stages, **sections}, events=events, items=items, users=users)


def raw_scores(events, recaller, **tables):
    """A function from a request to every score of this one recaller, by item."""
    engine = fit(events, recaller, rank={"normalize": "none"}, depth=1000, **tables)

    def scores(**request):
        result = engine.recommend(n=1000, **request)
        return dict(zip(result.items, result.scores, strict=True))

    return scores
