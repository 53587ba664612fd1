"""What `user_cf` loses by its `budget`: NDCG@10 on a fifth of the items of 3,000 users."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

import shortlist
from benchmarks import inputs, large
from shortlist.data.config import DataConfig
from shortlist.data.loading import load_data
from shortlist.recallers import user_cf
from shortlist.stages import Gate


def ndcg(events: pd.DataFrame | str, budget: int | None, asked: int) -> tuple[int, float, float, float]:
    """An exact fit would take hours, so only these users are searched for without a limit."""
    data, random = load_data(DataConfig(events=events)), np.random.default_rng(1)
    users = np.sort(random.choice(len(data.users), asked, replace=False)).astype(np.int32)
    hidden = np.isin(data.events.row_of, users) & (random.random(len(data.events.items)) < 0.2)
    known, truth = data.knowing(~hidden), data.events.where(hidden).take(users)
    stage = user_cf.UserCF(type="user_cf", name="user_cf", budget=budget)
    state, seeds, scores = stage.fit(known), known.seeds.take(users), []
    exact = stage.search(replace(state.crowd, budget=2**62), seeds, users).start()
    for nearest in state.nearest.take(users), stage.search(state.crowd, seeds, users).finish(state.nearest), exact:
        lists = Gate(known.catalogue, seeds).product(nearest, state.liked, 10)
        frames = [pd.DataFrame({"user": rows.row_of, "item": rows.items}) for rows in (lists, truth)]
        scores.append(shortlist.metrics.score(frames[0].assign(score=lists.scores), frames[1], k=10)["ndcg@10"])
    return state.crowd.budget, *scores


if __name__ == "__main__":
    logging.getLogger("shortlist").setLevel(logging.ERROR)
    print("| Data | `budget` | Exact | Known user | New history |\n|---|--:|--:|--:|--:|")
    for name, events, budget in (
        ("ml-1m, with the budget of a large log", inputs.events("ml-1m"), 100 * 165),
        ("generated-20m", inputs.events("generated-20m"), None),
        ("anime-57m", str(large.files(large.ANIME)[0]), None),
    ):
        budget, *bounded, exact = ndcg(events, budget, 3000)
        cells = " | ".join(f"{value:.4f}, {value / exact - 1:+.1%}" for value in bounded)
        print(f"| {name} | {budget:,} | {exact:.4f} | {cells} |", flush=True)
