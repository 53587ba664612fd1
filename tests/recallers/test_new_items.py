import pandas as pd
import pytest

import shortlist
from tests.samples import DAY, START, fit, log_of, random_log, raw_scores

CATALOGUE = pd.DataFrame(
    {"item": ["old", "recent", "soon", "undated"], "added": ["2020-01-01", "2020-09-10", "2020-12-01", None]}
)


def test_an_item_is_as_old_as_its_first_event():
    log = random_log()
    expected = (log.groupby("item")["time"].min() - log["time"].max()) / DAY
    assert raw_scores(log, "new_items")() == pytest.approx(expected.to_dict())


def test_added_wins_over_events_and_items_that_are_not_yet_there_wait():
    engine = fit(log_of(ann="undated old"), "new_items", items=CATALOGUE)
    assert engine.recommend(now="2020-11-30").items == ["undated", "recent", "old"]
    assert engine.recommend(now="2020-12-01").items == ["soon", "undated", "recent", "old"]


def test_within_counts_back_from_the_newest_event_so_an_old_log_works():
    engine = fit(log_of(ann="old"), {"type": "new_items", "within": "7d"}, items=CATALOGUE)
    assert engine.recommend(now=START).items == ["recent"]


def test_without_any_dates_it_is_an_error():
    with pytest.raises(shortlist.ShortlistError, match=r"recall\.new_items: nothing says how new"):
        fit(log_of(ann="a").drop(columns="time"), "new_items")
