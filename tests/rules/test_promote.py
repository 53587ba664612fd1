import pandas as pd
import pytest

from tests.samples import chart, fit, log_of

LOG = chart(*"abcdefgh")


def mixed(*rules, limit=None, blocked="", n=5, **request):
    promotions = [{"type": "promote", "name": f"p{index}", **rule} for index, rule in enumerate(rules)]
    filters = [{"type": "seen"}, {"type": "blacklist", "items": list(blocked)}]
    result = fit(LOG, {"type": "popular", "limit": limit}, filter=filters, mix=promotions).recommend(n=n, **request)
    return "".join(result.items), result


def test_nothing_sorts_after_a_promotion():
    order, result = mixed({"items": ["h"], "positions": [2]})
    assert order == "ahbcd"
    assert result.scores[1] < result.scores[2]
    assert result.sources[1] == ["popular", "p0"]


def test_an_item_that_was_not_recalled_is_promoted_all_the_same():
    order, result = mixed({"items": ["h", "g"]}, limit=3)
    assert (order, result.sources[0]) == ("hgabc", ["p0"])


def test_a_position_is_exact_even_for_an_item_that_would_rank_higher():
    assert mixed({"items": ["a"], "positions": [4]})[0] == "bcdae"


@pytest.mark.parametrize("how", [{"blocked": "h"}, {"history": ["h"]}, {"exclude": ["h"]}, {"only": list("abcdefg")}])
def test_a_filtered_item_is_never_promoted_and_the_next_stands_in(how):
    assert mixed({"items": ["h", "g"], "positions": [1]}, **how)[0] == "gabcd"
    order, result = mixed({"items": ["h"]}, **how)
    assert order == "abcde"
    assert result.notes == ["mix.p0: a position was not filled, because no further item of the rule may be shown"]


def test_a_stand_in_that_is_not_needed_stays_out():
    assert mixed({"items": ["h", "g"], "positions": [1]}, limit=2)[0] == "hab"


def test_of_two_promotions_for_one_slot_the_earlier_wins():
    order, result = mixed({"items": ["h"], "positions": [2]}, {"items": ["g"], "positions": [2]})
    assert order == "ahgbc"
    assert [note.split(":")[0] for note in result.notes] == ["mix.p1"]


def test_a_promotion_past_the_end_of_a_short_list_moves_up():
    assert mixed({"items": ["h"], "positions": [5]}, limit=2)[0] == "abh"


def test_a_promotion_past_n_waits_for_its_page():
    assert mixed({"items": ["a"], "positions": [5]}, n=3)[0] == "bcd"
    assert mixed({"items": ["a"], "positions": [5]}, n=3, offset=3)[0] == "eaf"


def test_an_id_that_the_catalogue_lacks_is_reported(caplog):
    assert mixed({"items": ["zz", "h"], "positions": [1]})[0] == "habcd"
    assert "mix.p0.items: the catalogue lacks 'zz'" in caplog.text


def test_a_condition_promotes_in_the_rankers_order_and_then_by_popularity():
    log = pd.concat([LOG, log_of(ann="seed f", bob="seed f", cy="seed g")])
    items = pd.DataFrame({"item": [*"abcdefgh", "seed"], "sale": [item in "bdfg" for item in "abcdefgh-"]})
    rule = {"type": "promote", "where": {"sale": True}}
    assert fit(log, "item_cf", items=items, mix=[rule]).recommend(item="seed").items == list("fgbd")
    engine = fit(log, "item_cf", {"type": "popular", "fallback": True}, items=items, mix=[rule | {"positions": [2]}])
    assert engine.recommend(item="seed", n=3).items == list("gfa")
