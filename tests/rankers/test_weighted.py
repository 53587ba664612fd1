import pandas as pd
import pytest

from tests.samples import chart, fit, log_of, random_log, raw_scores

LOG = random_log()
RECALL = {"item_cf": {"type": "item_cf", "limit": 8}, "user_cf": {"type": "user_cf", "limit": 8}}
SCALINGS = {
    "minmax": lambda signal: (signal - signal.min()) / (signal.max() - signal.min()),
    "rank": lambda signal: (signal.rank(method="max") - 1) / (signal.count() - 1),
    "none": lambda signal: signal,
}


@pytest.mark.parametrize("normalize", SCALINGS)
def test_scores_equal_the_weighted_sum_of_scaled_signals(normalize):
    weights = {"item_cf": 0.5, "user_cf": 0.3, "trend": -0.2}
    rank = {"weights": weights, "normalize": normalize, "signals": [{"type": "popular", "name": "trend"}]}
    engine = fit(LOG, *RECALL.values(), rank=rank)
    finders, trend = {name: raw_scores(LOG, stage) for name, stage in RECALL.items()}, raw_scores(LOG, "popular")()
    for user in LOG["user"].unique():
        signals = pd.DataFrame({name: find(user=user) for name, find in finders.items()}).assign(trend=pd.Series(trend))
        expected = signals.apply(SCALINGS[normalize]).fillna(0) @ pd.Series(weights)
        result = engine.recommend(user, n=100)
        assert dict(zip(result.items, result.scores, strict=True)) == pytest.approx(expected.to_dict(), abs=1e-5)
        assert result.scores == sorted(result.scores, reverse=True)


def test_raw_counts_do_not_swamp_a_blend():
    fans = {f"fan{number}": "hit" for number in range(1000)}
    log = log_of(ann="seed", bob="seed niche", cy="seed niche hit", **fans)
    engine = fit(log, "item_cf", "popular", rank={"weights": {"item_cf": 0.7, "popular": 0.3}})
    result = engine.recommend(item="seed")
    assert result.items == ["niche", "hit"]
    assert result.scores == pytest.approx([0.7, 0.3])


def test_equal_values_scale_to_one_and_ties_go_to_the_lower_id():
    result = fit(log_of(ann="10 9 100")).recommend()
    assert (result.items, result.scores) == ([9, 10, 100], [1, 1, 1])


def test_without_weights_recallers_weigh_the_same():
    weighted = fit(LOG, *RECALL.values(), rank={"weights": {"item_cf": 1, "user_cf": 1}})
    pd.testing.assert_frame_equal(fit(LOG, *RECALL.values()).recommend_batch(), weighted.recommend_batch())


def test_a_fallback_fills_what_is_left_and_reorders_nothing():
    alone = fit(LOG, *RECALL.values())
    backed = fit(LOG, {"type": "popular", "fallback": True}, *RECALL.values())
    best_sellers = fit(LOG).recommend(n=30).items
    for user in LOG["user"].unique():
        first = alone.recommend(user, n=30).items
        assert backed.recommend(user, n=30).items == first + [item for item in best_sellers if item not in first]


def test_a_fallback_serves_a_newcomer_in_its_own_order():
    engine = fit(chart(30, 10, 20), "item_cf", {"type": "popular", "fallback": True}, rank={"weights": {"item_cf": 1}})
    assert engine.recommend("newcomer").items == [30, 10, 20]
