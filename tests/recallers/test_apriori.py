import pandas as pd
import pytest
from mlxtend.frequent_patterns import apriori, association_rules

from tests.recallers import dense
from tests.samples import fit, random_log, raw_scores

LOG = random_log(users=120, items=16, events=700)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_support": 0.125},
        {"min_confidence": 0.55},
        {"min_lift": 1.07, "by": "lift"},
        {"max_size": 3},
        {"max_size": 5, "min_support": 6, "by": "lift", "min_confidence": 0.45},
    ],
    ids=str,
)
def test_a_score_is_that_of_the_best_of_mlxtends_rules(options):
    had, support = dense.table(LOG).notna(), options.get("min_support", 10)
    share = support if support < 1 else (support - 0.5) / len(had)
    itemsets = apriori(had, share, use_colnames=True, max_len=options.get("max_size", 2))
    rules = association_rules(itemsets, min_threshold=options.get("min_confidence", 0) - 1e-9)
    rules = rules[(rules["consequents"].map(len) == 1) & (rules["lift"] >= options.get("min_lift", 0))]
    assert len(rules) > 10
    scores = raw_scores(LOG, {"type": "apriori", **options})
    for user, history in LOG.groupby("user")["item"].agg(set).head(40).items():
        met = rules[rules["antecedents"].map(history.issuperset)]
        best = met.groupby(met["consequents"].map(min))[options.get("by", "confidence")].max()
        assert scores(user=user) == scores(history=history) == dense.positive(best)


def test_baskets_count_where_the_log_names_them():
    log = pd.DataFrame({"user": 1, "basket": [1, 1, 2, 2, 3, 3], "item": list("ababac")})
    scores = raw_scores(log, {"type": "apriori", "min_support": 1})
    assert scores(item="a") == pytest.approx({"b": 2 / 3, "c": 1 / 3})
    assert scores(item="b") == {"a": 1}


def test_each_antecedent_keeps_its_strongest_rules():
    everything = fit(LOG, "apriori").recommend(item=503).items
    assert fit(LOG, {"type": "apriori", "max_rules": 2}).recommend(item=503).items == everything[:2] != everything


@pytest.mark.parametrize("max_size", [2, 4])
def test_a_support_that_nothing_reaches_finds_nothing(max_size):
    assert fit(LOG, {"type": "apriori", "min_support": 999, "max_size": max_size}).recommend(1000).items == []
