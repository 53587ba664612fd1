import pandas as pd
import pytest

import shortlist
from tests.samples import chart, fit

LETTERS = "abcdefgh"
ITEMS = pd.DataFrame({"item": list(LETTERS), "brand": list("xxxxyyzz"), "own": [item in "fgh" for item in LETTERS]})


def mixed(*rules, recall=("popular",), seed=0, **request):
    engine = fit(chart(*LETTERS), *recall, items=ITEMS, rank={"normalize": "none"}, mix=list(rules), seed=seed)
    result = engine.recommend(**{"n": 8} | request)
    return "".join(result.items), [note.split(": ")[1] for note in result.notes if note.startswith("mix.")]


def test_boost_multiplies_scores():
    assert mixed({"type": "boost", "where": {"own": True}, "factor": 2.1})[0] == "abfcdgeh"
    assert mixed({"type": "boost", "items": ["a"], "factor": 0.7})[0] == "bcadefgh"


def test_boost_never_lowers_a_negative_score():
    picks = {"type": "list", "items": list("abcd")}  # scores 0, -1, -2, -3
    assert mixed({"type": "boost", "items": ["d"], "factor": 2}, recall=[picks])[0] == "abdc"


def test_a_rule_whose_value_is_missing_selects_nothing_by_it():
    where = {"any": [{"brand": {"not": "$context.brand"}}, {"item": "h"}]}
    assert mixed({"type": "boost", "where": where, "factor": 100})[0] == "habcdefg"


def test_a_cap_shortens_the_list_unless_it_may_relax():
    spread = {"type": "spread", "by": "brand", "max": 1, "window": 3}
    assert mixed(spread) == ("aegbfhc", ["the list ends early to keep this cap"])
    assert mixed(spread | {"relax": True}) == ("aegbfhcd", ["the cap was exceeded"])


def test_a_promotion_counts_toward_a_cap_for_the_slots_before_it():
    promote = {"type": "promote", "items": ["d"], "positions": [3]}
    assert mixed(promote, {"type": "spread", "by": "brand", "max": 1}, n=3) == ("egd", [])


def test_a_minimum_is_made_up_from_items_that_were_not_recalled():
    quota = {"type": "quota", "where": {"own": True}, "min": 1, "window": 3}
    assert mixed(quota, recall=[{"type": "popular", "limit": 4}], n=6) == ("abfcdg", [])


def test_a_quota_can_name_a_recaller():
    recall = "popular", {"type": "list", "name": "editors", "items": ["h", "g"], "fallback": True}
    assert mixed({"type": "quota", "source": "editors", "min": 2, "window": 4}, recall=recall, n=4)[0] == "abgh"
    with pytest.raises(shortlist.ShortlistError, match=r"mix\.quota\.source: .* did you mean 'editors'"):
        mixed({"type": "quota", "source": "editor", "min": 1}, recall=recall)


def test_a_maximum_holds_in_each_block():
    assert mixed({"type": "quota", "where": {"brand": "x"}, "max": 1, "window": 3}, n=7)[0] == "aefbghc"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"type": "quota", "items": ["a"]}, "give a `min`, a `max` or both"),
        ({"type": "quota", "items": ["a"], "min": 11}, "cannot be met"),
        ({"type": "boost", "factor": 2}, "select the items with one of"),
        ({"type": "boost", "factor": 2, "items": ["a"], "where": {"own": True}}, "select the items with one of"),
        ({"type": "boost", "factor": 0, "items": ["a"]}, "factor: should be greater"),
    ],
)
def test_a_rule_that_makes_no_sense_is_an_error(rule, message):
    with pytest.raises(shortlist.ShortlistError, match=message):
        mixed(rule)


def test_explore_is_fixed_by_seed_and_user_and_gives_each_item_its_turn():
    items = pd.DataFrame({"item": range(200), "new": [item >= 100 for item in range(200)]})
    rule = {"type": "explore", "where": {"new": True}, "positions": [2]}

    def picks(seed):
        frame = fit(chart(*range(110)), items=items, mix=[rule], depth=105, seed=seed).recommend_batch(
            range(10_000), n=2
        )
        return frame["item"][frame["rank"] == 2]

    counts = picks(0).value_counts()
    assert set(counts.index) == set(range(100, 200))
    assert 60 < counts.min() < counts.max() < 140  # 100 each, give or take four standard deviations
    assert picks(0).equals(picks(0))
    assert (picks(0) == picks(1)).mean() < 0.03


def test_explore_can_draw_from_a_recaller():
    recall = "popular", {"type": "list", "items": ["g", "h"]}
    rule = {"type": "explore", "source": "list", "positions": [1]}
    assert {mixed(rule, recall=recall, user=f"u{user}", n=1)[0] for user in range(12)} == {"g", "h"}
