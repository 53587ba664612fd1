"""What all recallers owe, on the logs that break naive ones."""

import pandas as pd
import pytest

from tests.samples import fit, log_of, random_log

RECALLERS = [
    {"type": "item_cf"},
    {"type": "item_cf", "similarity": "bm25", "neighbors_of": "candidate"},
    {"type": "item_cf", "similarity": "pearson"},
    {"type": "user_cf"},
    {"type": "user_cf", "similarity": "pearson", "min_similar_users": 2},
    {"type": "user_cf", "similarity": "bm25", "half_life": "1d"},
    {"type": "apriori", "min_support": 1},
    {"type": "apriori", "min_support": 2, "max_size": 3},
    {"type": "popular"},
    {"type": "new_items"},
]
SEEN = [{"type": "seen"}]
pytestmark = pytest.mark.parametrize("recaller", RECALLERS, ids=str)


def test_filters_apply_before_the_limit(recaller):
    log = random_log()
    unfiltered = fit(log, recaller).recommend(1000, n=30).items
    allowed = [item for item in unfiltered[2:] if item not in set(log["item"][log["user"] == 1000])]
    filters = [*SEEN, {"type": "blacklist", "items": unfiltered[:2]}]
    assert fit(log, recaller | {"limit": 3}, filter=filters).recommend(1000).items == allowed[:3] != []


def test_a_list_is_short_rather_than_padded(recaller):
    log = log_of(all="a b c", one="a", two="a b").assign(rating=[1, 3, 5, 2, 1, 4])
    engine = fit(log, recaller, items=pd.DataFrame({"item": ["a", "b", "c", "unsold"]}), filter=SEEN)
    assert set(engine.recommend("all").items) <= {"unsold"}
    assert set(engine.recommend("one").items) <= {"b", "c", "unsold"}
    assert "unsold" not in engine.recommend(item="unsold").items
    assert "unsold" not in engine.recommend(history=["unsold"]).items
    assert any("of 10 items" in note for note in engine.recommend("all").notes)


@pytest.mark.parametrize("weight", [1, -1])
def test_a_log_of_one_event(recaller, weight):
    engine = fit(log_of(ann="a").assign(rating=3, weight=weight), recaller, filter=SEEN)
    assert engine.recommend("ann").items == engine.recommend(history=["a"]).items == []
    assert engine.recommend_batch().empty


def test_limits_far_past_the_catalogue_cost_nothing(recaller):
    log = random_log()
    unbounded = fit(log, recaller | {"limit": 10**9}).recommend(1000, n=10**6)
    assert unbounded.items == fit(log, recaller).recommend(1000, n=30).items
