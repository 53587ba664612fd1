import numpy as np
import pandas as pd
import pytest

import shortlist
from shortlist.data.demo import demo
from shortlist.recallers import measure
from tests.samples import fit, random_log

RECALLERS = [{"type": name} for name in ("item_cf", "user_cf", "apriori", "rp3beta", "covisit", "ease", "popular")]


def test_a_bot_teaches_nothing_and_is_still_served():
    log = demo(users=300, items=200, events=5000)[2][["user", "item", "time"]]
    items = np.resize(np.sort(log["item"].unique())[:150], 100_000)
    bot = pd.DataFrame({"user": 10**6, "item": items, "time": log["time"].min()})
    config = {"recall": RECALLERS, "filter": [{"type": "seen"}]}
    clean, visited = (shortlist.fit(config, events=events) for events in (log, pd.concat([log, bot])))
    pd.testing.assert_frame_equal(visited.recommend_batch(clean.users), clean.recommend_batch())
    assert "1 user (1000000) with over 10,000 events" in visited.report[1]
    own = visited.recommend(10**6)
    assert len(own.items) == 10
    assert not set(own.items) & set(items)
    assert any("user_cf" in sources for sources in own.sources)


def test_a_log_of_nothing_but_heavy_users_has_no_bot():
    log = pd.DataFrame({"user": np.arange(60_000) % 3, "item": np.arange(60_000) % 7})
    assert len(fit(log, {"type": "popular"}).report) == 1


@pytest.mark.parametrize(
    "stage",
    [{"type": "item_cf"}, {"type": "item_cf", "similarity": "pearson"}, {"type": "apriori", "min_support": 2}],
    ids=str,
)
@pytest.mark.parametrize("items", [30, 2000])
def test_packing_a_large_matrix_changes_nothing(monkeypatch, stage, items):
    log = random_log(users=200, items=items, events=3000)
    plain = fit(log, stage).recommend_batch()
    monkeypatch.setattr(measure, "_CACHED_ENTRIES", 0)
    pd.testing.assert_frame_equal(fit(log, stage).recommend_batch(), plain)
