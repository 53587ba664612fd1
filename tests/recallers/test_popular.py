import pandas as pd
import pytest

from tests.samples import DAY, fit, log_of, random_log, raw_scores

LOG = pd.concat([random_log(), random_log(seed=1).assign(time=lambda log: log["time"] + 1)])
AGES = (LOG["time"].max() - LOG["time"]) / DAY
PAIRS = ["user", "item"]


def totals(values, log=LOG):
    return pytest.approx(values.groupby("item").sum().reindex(log["item"].unique(), fill_value=0).to_dict(), rel=1e-5)


def latest(log, column):
    return log.sort_values("time").groupby(PAIRS)[column].last()


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ({}, latest(LOG.assign(one=1), "one")),
        ({"values": "weight"}, LOG.groupby(PAIRS)["weight"].sum()),
        ({"values": "rating"}, latest(LOG, "rating")),
        ({"within": "7d"}, latest(LOG.assign(one=1)[AGES <= 7], "one")),
        ({"half_life": "10d"}, latest(LOG.assign(decay=0.5 ** (AGES / 10)), "decay")),
        (
            {"half_life": "10d", "values": "weight"},
            LOG.assign(decay=LOG["weight"] * 0.5 ** (AGES / 10)).groupby(PAIRS)["decay"].sum(),
        ),
    ],
    ids=lambda case: str(case) if isinstance(case, dict) else "",
)
def test_scores_equal_a_group_by(options, values):
    assert raw_scores(LOG, {"type": "popular", **options})() == totals(values)


def test_a_segment_comes_from_the_context_or_else_the_user():
    log = log_of(ann="tea", bob="tea scone", cy="beer", dan="beer", eve="beer")
    users = pd.DataFrame({"user": ["ann", "bob", "cy", "dan", "new"], "country": ["GB", "GB", "DE", "DE", "FR"]})
    scores = raw_scores(log, {"type": "popular", "by": "country"}, users=users)
    assert scores(user="ann") == {"tea": 2, "scone": 1}
    assert scores(user="ann", context={"country": "DE"}) == {"beer": 2}
    everyone = {"beer": 3, "tea": 2, "scone": 1}
    assert scores() == scores(user="eve") == scores(user="new") == scores(context={"country": "JP"}) == everyone


def test_popular_scores_candidates_that_it_did_not_recall():
    log = log_of(ann="a b", bob="a c", cy="c d", dan="c d", eve="c d")
    recall = "item_cf", {"type": "popular", "limit": 1}
    result = fit(log, *recall, rank={"weights": {"popular": 1}, "normalize": "none"}).recommend(item="a")
    assert dict(zip(result.items, result.scores, strict=True)) == {"c": 4, "b": 1}
