"""EASE, RP3beta, co-visitation, repeats and friends, each against its definition."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import shortlist
from tests.recallers import dense
from tests.samples import DAY, START, fit, log_of, random_log, raw_scores

LOG = random_log()
HAD = dense.table(LOG).fillna(0)


def assert_votes(recaller, votes, tolerance=1e-5):
    scores, expected = raw_scores(LOG, recaller), HAD @ votes
    for user, row in expected.iterrows():
        assert pd.Series(scores(user=user)).reindex(row.index).fillna(0).tolist() == pytest.approx(
            row.clip(0), abs=tolerance
        )


@pytest.mark.parametrize("neighbors", [500, 6])
def test_ease_equals_its_closed_form(neighbors):
    inverse = np.linalg.inv(HAD.T @ HAD + 7 * np.eye(30))
    votes = pd.DataFrame(np.eye(30) - inverse / np.diag(inverse), HAD.columns, HAD.columns)
    kept = votes.where(abs(votes).rank(axis=1, ascending=False) <= neighbors, 0)
    assert_votes({"type": "ease", "l2": 7, "neighbors": neighbors}, kept)


def test_ease_refuses_a_catalogue_that_would_not_fit():
    log = pd.DataFrame({"user": 1, "item": range(200_000)})
    with pytest.raises(shortlist.ShortlistError, match=r"recall\.ease\.max_items: .* 160\.0 GB"):
        fit(log, "ease")


def test_rp3beta_equals_its_walk():
    to_users, to_items = (table.div(table.sum(axis=1), axis=0) ** 1.3 for table in (HAD.T, HAD))
    votes = dense.nearest(to_users @ to_items / HAD.sum() ** 0.4, 6)
    votes = dense.nearest(votes.div(votes.sum(axis=1), axis=0).T, 6).T
    assert_votes({"type": "rp3beta", "alpha": 1.3, "beta": 0.4, "neighbors": 6}, votes)


def test_rp3beta_walks_by_weight():
    table = LOG.pivot(index="user", columns="item", values="weight").fillna(0)
    to_users, to_items = (side.div(side.sum(axis=1), axis=0) for side in (table.T, table))
    votes = (to_users @ to_items / HAD.sum() ** 0.5).loc[500].drop(500)
    assert raw_scores(LOG, {"type": "rp3beta", "values": "weight"})(item=500) == dense.positive(votes / votes.sum())


def test_covisit_equals_a_loop_over_pairs():
    log = pd.concat([LOG, random_log(seed=1).assign(time=lambda log: log["time"] + 1)]).sort_values("time")
    options = {"window": 3, "decay": 0.5, "gap": "9d", "half_life": "40d"}
    scores, votes, counts = raw_scores(log, {"type": "covisit", **options}), Counter(), log["item"].value_counts()
    for _, events in log.groupby("user"):
        rows = list(zip(events["item"], events["time"], strict=True))
        for at, (item, time) in enumerate(rows):
            for distance, (other, later) in enumerate(rows[at + 1 : at + 4]):
                if other != item and later - time <= 9 * DAY:
                    votes[item, other] += 0.5**distance * 0.5 ** ((log["time"].max() - time) / DAY / 40) / counts[item]
    table = pd.Series(votes).unstack(fill_value=0)
    assert all(scores(item=item) == dense.positive(row) for item, row in table.iterrows())
    assert scores(history=[503, 506]) == dense.positive(0.5 * table.loc[503] + table.loc[506])


def test_covisit_has_a_direction():
    engine = fit(log_of(ann="phone case", bob="phone case"), "covisit")
    assert (engine.recommend(item="phone").items, engine.recommend(item="case").items) == (["case"], [])


def test_repeat_peaks_when_an_item_is_due():
    days = {"milk": [79, 86, 93], "just_bought": [85, 92, 99], "given_up": [1, 8, 15], "sofa": [93, 93.1], "now": [100]}
    log = pd.DataFrame(
        [(1, item, START + day * DAY) for item in days for day in days[item]], columns=["user", "item", "time"]
    )
    scores = raw_scores(log, "repeat")(user=1)
    assert list(scores) == ["milk", "just_bought", "sofa", "given_up"]
    assert scores["milk"] == pytest.approx(2 + (1 + 3 / 5) / 2)  # exactly one interval on, so x = 1
    assert scores["just_bought"] == pytest.approx(2.8 * np.exp(1 - 1 / 7) / 7)


def test_only_purchases_that_were_kept_fall_due():
    rows = [("milk", "buy", 0), ("milk", "buy", 7), ("shoes", "buy", 1), ("shoes", "return", 2), ("end", "view", 14)]
    log = pd.DataFrame(rows + [("tv", "view", day) for day in (0, 4, 8)], columns=["item", "event", "time"])
    log = log.assign(user=1, time=START + log["time"] * DAY)
    scores = raw_scores({"frame": log, "weights": {"buy": 3, "view": 1, "return": -3}}, "repeat")
    assert list(scores(user=1)) == ["milk"]
    later = [{"item": "milk", "time": START + day * DAY} for day in (30, 37)]
    assert scores(history=later, now=START + 44 * DAY) == scores(user=1)
    config = {"recall": [{"type": "repeat"}], "filter": [{"type": "seen"}]}
    assert shortlist.check(config, events=log) == ["recall.repeat: filter.seen removes all that it finds"]


def test_social_counts_friends_even_for_a_user_with_no_events(tmp_path):
    (path := tmp_path / "links.csv").write_text("user_id,friend_id\nnew,ann\nnew,ann\nbob,new\nnew,new\nnew,nobody\n")
    log = log_of(ann="a b a", bob="a c", cy="d")
    assert raw_scores(log, {"type": "social", "path": path})(user="new") == {"a": 2, "b": 1, "c": 1}
    follows = raw_scores(log, {"type": "social", "path": path, "mutual": False})
    assert (follows(user="new"), follows(user="ann"), follows()) == ({"a": 1, "b": 1}, {}, {})


def test_covisit_can_look_both_ways_and_hold_best_sellers_back():
    options = {"type": "covisit", "window": 2, "decay": 0.5}
    after, before = (raw_scores(log, options) for log in (LOG, LOG.assign(time=2 * START - LOG["time"])))
    back, both = (
        raw_scores(LOG, options | {"direction": way, "beta": beta}) for way, beta in (("before", 0), ("both", 1))
    )
    counts = LOG["item"].value_counts()
    for item in counts.index:
        assert back(item=item) == pytest.approx(before(item=item))
        votes = Counter(after(item=item)) + Counter(before(item=item))
        assert both(item=item) == pytest.approx({other: vote / counts[other] for other, vote in votes.items()})


def test_repeat_can_count_and_forget():
    log = log_of(ann="tea tea tea milk jam milk")
    assert raw_scores(log.drop(columns="time"), {"type": "repeat", "by": "count"})(user="ann") == {
        "tea": 3,
        "milk": 2,
        "jam": 1,
    }
    scores = raw_scores(log, {"type": "repeat", "by": "count", "half_life": "1d"})(user="ann")
    assert scores == {"milk": 1 + 1 / 4, "jam": 1 / 2, "tea": 1 / 8 + 1 / 16 + 1 / 32}
