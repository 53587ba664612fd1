import pandas as pd
import pytest
from mlxtend.frequent_patterns import association_rules, fpgrowth

import shortlist
from benchmarks import inputs
from tests.samples import log_of, random_log


def supports(frame):
    assert not frame["itemsets"].duplicated().any()
    return dict(zip(frame["itemsets"], frame["support"], strict=True))


def mlxtends(log, basket, min_support, max_size=None):
    table = pd.crosstab(log[basket], log["item"]) > 0
    return pytest.approx(supports(fpgrowth(table, min_support, use_colnames=True, max_len=max_size)))


@pytest.mark.parametrize("max_size", [None, 1, 2, 3])
@pytest.mark.parametrize("min_support", [0.03, 0.05, 0.1, 0.25, 0.99])
def test_itemsets_equal_mlxtends(min_support, max_size):
    log = random_log(users=200, items=14, events=1200)
    ours = shortlist.baskets.itemsets(log, min_support, max_size=max_size)
    assert supports(ours) == mlxtends(log, "user", min_support, max_size)
    assert ours["support"].is_monotonic_decreasing


@pytest.mark.parametrize("count", range(1, 100))
def test_an_itemset_exactly_at_min_support_is_kept(count):
    log = log_of(**{f"u{user}": "a b" if user < count else "c" for user in range(100)})
    assert supports(shortlist.baskets.itemsets(log, count / 100))[frozenset("ab")] == count / 100
    assert frozenset("ab") in supports(shortlist.baskets.itemsets(log, count))
    assert frozenset("ab") not in supports(shortlist.baskets.itemsets(log, count / 100 + 1e-9))


def test_mlxtend_makes_rules_from_the_frame():
    rules = association_rules(shortlist.baskets.itemsets(log_of(ann="a b", bob="a"), 0.5), min_threshold=1)
    assert rules[["antecedents", "consequents"]].to_numpy().tolist() == [[{"b"}, {"a"}]]


def test_an_explosion_is_refused_with_advice():
    forty_items = " ".join(map(str, range(40)))
    with pytest.raises(shortlist.ShortlistError, match=r"more than 2,000,000 itemsets.*raise `min_support`"):
        shortlist.baskets.itemsets(log_of(ann=forty_items, bob=forty_items), 0.5)


def test_groceries(public_data):
    log = inputs.baskets("groceries")
    assert supports(shortlist.baskets.itemsets(log, 0.002)) == mlxtends(log, "basket", 0.002)


def test_a_support_of_one_point_zero_is_every_basket_as_in_mlxtend():
    assert supports(shortlist.baskets.itemsets(log_of(ann="a b", bob="a"), 1.0)) == {frozenset("a"): 1}
