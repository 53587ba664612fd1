import pandas as pd

from tests.samples import chart, fit

LOG = chart(*"abcde")


def test_picks_keep_their_order_and_the_next_fills_in_for_a_filtered_one():
    engine = fit(LOG, {"type": "list", "items": list("ecda"), "limit": 2}, filter=[{"type": "seen"}])
    assert engine.recommend().items == ["e", "c"]
    assert engine.recommend(history=["c"]).items == ["e", "d"]


def test_a_condition_picks_by_popularity():
    items = pd.DataFrame({"item": list("abcde"), "aisle": [1, 2, 1, 2, 2]})
    engine = fit(LOG, {"type": "list", "where": {"aisle": "$context.aisle"}}, items=items)
    assert engine.recommend(context={"aisle": 2}).items == list("bde")
    assert engine.recommend().items == []


def test_a_file_can_hold_a_list_for_each_user(tmp_path):
    (tmp_path / "wishes.csv").write_text("who,wish\n1,e\n1,b\n,c\n")
    engine = fit(LOG, {"type": "list", "path": tmp_path / "wishes.csv", "columns": {"user": "who", "item": "wish"}})
    assert [engine.recommend(user).items for user in (1, 2)] == [list("ebc"), ["c"]]
