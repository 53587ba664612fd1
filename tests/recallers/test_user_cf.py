import pandas as pd
import pytest

import shortlist
from tests.recallers import dense
from tests.samples import DAY, fit, log_of, random_log, raw_scores

LOG = random_log()


@pytest.mark.parametrize("min_similar_users", [1, 2])
@pytest.mark.parametrize("options", dense.SIMILARITIES, ids=str)
def test_scores_equal_the_dense_formula(options, min_similar_users):
    scores = raw_scores(LOG, {"type": "user_cf", "neighbors": 5, "min_similar_users": min_similar_users, **options})
    had = dense.table(LOG, options.get("values", "binary"))
    nearest = dense.nearest(dense.similarities(had, had, **dense.measure(options)), 5)
    voters = (nearest > 0).astype(int) @ had.notna().astype(int)
    expected = (nearest @ had.fillna(0)).where(voters >= min_similar_users, 0)
    for user in had.index:
        assert scores(user=user) == dense.positive(expected.loc[user])


@pytest.mark.parametrize("options", dense.SIMILARITIES, ids=str)
def test_a_visitor_is_compared_with_every_user(options):
    scores = raw_scores(LOG, {"type": "user_cf", "neighbors": 5, **options})
    values, visit = options.get("values", "binary"), random_log(users=1, events=14, seed=5)
    had = dense.table(LOG, values)
    visitor = dense.table(visit.assign(user=-1), values).reindex(columns=had.columns)
    nearest = dense.nearest(dense.similarities(visitor, had, **dense.measure(options)), 5)
    history = visit[["item", "rating", "weight"]].to_dict("records")
    assert scores(history=history) == dense.positive((nearest @ had.fillna(0)).iloc[0])


def test_history_and_half_life_shape_the_search():
    scores = raw_scores(LOG, {"type": "user_cf", "neighbors": 5, "history": 6, "half_life": "30d"})
    latest = LOG.sort_values("time").groupby("user").tail(6)
    latest = latest.assign(decay=0.5 ** ((LOG["time"].max() - latest["time"]) / (30 * DAY)))
    had = dense.table(LOG)
    queries = dense.table(latest, "decay").reindex(columns=had.columns)
    expected = dense.nearest(dense.similarities(queries, had), 5) @ had.fillna(0)
    for user in had.index:
        assert scores(user=user) == dense.positive(expected.loc[user])


def test_a_session_changes_the_neighbours_and_never_finds_the_user_themself():
    log = log_of(ann="a b", bob="a b x", cy="c d e y")
    engine = fit(log, {"type": "user_cf", "neighbors": 1}, filter=[{"type": "seen"}])
    assert engine.recommend("ann").items == ["x"]
    assert engine.recommend("ann", history=["c", "d", "e"]).items == ["y"]
    assert engine.recommend("ann", item="c").items == ["d", "e", "y"]


def test_users_of_opposite_taste_are_not_neighbours():
    log = pd.DataFrame(
        {"user": [1, 1, 2, 2, 2], "item": ["a", "b", "a", "b", "c"], "rating": [5, 1, 1, 5, 5]},
    )
    assert fit(log, {"type": "user_cf", "similarity": "pearson"}).recommend(1).items == []


@pytest.mark.parametrize("options", dense.SIMILARITIES, ids=str)
def test_a_rough_search_that_reaches_everyone_scores_them_exactly(options):
    log = random_log(users=12, events=180)
    budget = int(log.drop_duplicates(["user", "item"]).groupby("item").size().sum()) // 2
    exact, rough = (
        raw_scores(log, {"type": "user_cf", "neighbors": 12, "budget": most, **options}) for most in (None, budget)
    )
    for user in log["user"].unique():
        assert rough(user=user) == pytest.approx(exact(user=user), rel=1e-4)


def test_a_small_budget_costs_little_accuracy_and_batches_equal_requests():
    def config(budget):
        return {
            "data": {"dataset": "demo"},
            "recall": [{"type": "user_cf", "budget": budget}],
            "filter": [{"type": "seen"}],
        }

    exact, rough = (shortlist.evaluate(config(budget)).metrics["ndcg@10"] for budget in (None, 1000))
    assert exact != rough > 0.97 * exact
    engine = shortlist.fit(config(1000))
    asked = pd.DataFrame({"user": engine.users[:60], "history": [[], [3], [5, 8]] * 20})
    lists = engine.recommend_batch(requests=asked).groupby("request")["item"].agg(list)
    assert lists.tolist() == [engine.recommend(user, history=history).items for user, history in asked.to_numpy()]
