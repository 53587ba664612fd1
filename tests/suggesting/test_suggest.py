import numpy as np
import pandas as pd
import pytest

import shortlist
from shortlist.data.demo import demo
from tests.evaluation.logs import EVENTS, ITEMS
from tests.samples import chart, random_log

ONCE = random_log(100, 60, 2000)[["user", "item", "time"]]
AGAIN = pd.concat([ONCE, ONCE[::3].assign(time=ONCE["time"] + 10**6)])
SHOP = demo(users=300, items=240, events=6000)[2]


def kinds(config, section):
    return [stage["type"] for stage in config.get(section, ())]


def events_of(log, **columns):
    options = shortlist.suggest(log.assign(**columns))["data"]["events"]
    return {key: value for key, value in options.items() if key != "frame"}


def test_seen_is_there_unless_people_buy_again():
    for log, repeats, again in (ONCE, None, False), (AGAIN, None, True), (ONCE, True, True), (AGAIN, False, False):
        config = shortlist.suggest(log, None, repeats)
        assert (kinds(config, "filter"), "repeat" in kinds(config, "recall")) == ([] if again else ["seen"], again)
        assert config["rank"]["horizon"] == ("14d" if again else "next")


def test_rows_that_are_logged_twice_are_no_repeats():
    assert kinds(shortlist.suggest(pd.concat([ONCE, ONCE])), "filter") == ["seen"]


@pytest.mark.parametrize(
    ("ratings", "expected"),
    [
        ([1, 2, 3, 4, 5], {"liked": {"rating": {"gte": 4}}}),
        ([0, 1], {"liked": {"rating": {"gte": 1}}}),
        ([1], {}),
        ([1] + [5] * 99, {}),
        ([-1, 1, 4, 8, 10], {"unrated": -1, "liked": {"any": [{"rating": {"gte": 8}}, {"rating": {"exists": False}}]}}),
        ([-2, -1, 0, 1, 2], {"liked": {"rating": {"gte": 1}}}),
        (list(range(1, 500)), {}),
    ],
)
def test_low_ratings_mean_dislike(ratings, expected):
    assert events_of(ONCE, rating=np.resize(ratings, len(ONCE))) == expected


def test_kinds_of_event_get_weights_and_a_look_is_not_seen():
    log = ONCE.assign(event=np.resize(["view", "AddToCart", "purchase", "refund", "impression"], len(ONCE)))
    assert events_of(log) == {"weights": {"view": 1, "AddToCart": 2, "purchase": 5, "refund": -5}}
    assert shortlist.suggest(log)["filter"] == [{"type": "seen", "events": ["purchase", "refund"]}]


def test_only_what_describes_an_item_is_used():
    items = ITEMS.assign(tags=ITEMS["tags"].str.join("|"), url="u" + ITEMS["item"].astype(str))
    config = shortlist.suggest(EVENTS, items)
    assert config["data"]["items"]["lists"] == {"tags": "|"}
    assert config["rank"]["attributes"] == ["category", "brand", "price", "stock", "tags", "added"]
    config = shortlist.suggest(SHOP.merge(ITEMS[["item", "title", "brand"]]))
    assert config["rank"]["attributes"] == ["brand"]


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    "log", [SHOP, AGAIN, ONCE.drop(columns="time"), AGAIN.drop(columns="time"), SHOP[["basket", "item"]], chart(1, 2)]
)
def test_what_it_suggests_checks_and_fits(log, fast):
    config = shortlist.suggest(log, ITEMS if log is SHOP else None, fast=fast)
    assert shortlist.check(config) == []
    assert config["rank"]["type"] == ("weighted" if fast or "user" not in log else "auto")
    engine = shortlist.fit(config, overrides={"rank.trees": 5} if config["rank"]["type"] == "auto" else {})
    assert engine.recommend(history=engine.items[:1]).items


@pytest.mark.parametrize("repeats", [False, True])
def test_an_item_page_shows_related_items_and_not_best_sellers(repeats):
    engine = shortlist.fit(shortlist.suggest(SHOP, None, repeats, fast=True))
    category, best = ITEMS.set_index("item")["category"], SHOP["item"].value_counts().index[:10]
    pages = pd.concat([engine.recommend(1, 5, item=item).to_frame().assign(page=item) for item in engine.items])
    assert (pages["item"].map(category) == pages["page"].map(category)).mean() > 5 / category.nunique()
    assert pages["item"].isin(best).mean() < 0.3


def test_it_beats_the_best_classic_model_on_a_public_task(quality_tasks):
    train, test, items, repeats = quality_tasks.TASKS["ml100k"]()
    engine = shortlist.fit(shortlist.suggest(train, items, repeats), overrides={"rank.requests": 5000})
    assert quality_tasks.ndcg(engine.recommend_batch().groupby("user")["item"].agg(list).to_dict(), test) > 1.5 * 0.0765


def test_kinds_are_told_by_whole_words():
    weights = {
        "returning_visit": 1,
        "view_order_history": 1,
        "unknown": 1,
        "addtocart": 2,
        "OrderPlaced": 5,
        "unliked": 0,
    }
    assert events_of(ONCE, event=np.resize(list(weights), len(ONCE))) == {"weights": weights}


@pytest.mark.parametrize("log", [ONCE, AGAIN])
def test_what_was_turned_down_stays_away_and_what_was_shown_is_no_interest(log):
    log = log.assign(
        type=np.resize(["play", "play", "Impression", "play", "not_interested", "play", "thumbs_down"], len(log))
    )
    config = shortlist.suggest(log, fast=True)
    assert config["data"]["events"]["weights"] == {"play": 1, "Impression": 0, "not_interested": -1, "thumbs_down": -1}
    kinds = set(shortlist.fit(config).recommend_batch().merge(log)["type"])
    assert kinds.isdisjoint({"not_interested", "thumbs_down"})
    assert "Impression" in kinds


def test_columns_with_unusual_headers_are_guessed_or_named(caplog):
    log = ONCE.drop(columns="time").assign(
        played_at=pd.to_datetime(ONCE["time"], unit="s").astype(str), plays=2, os="x"
    )
    assert events_of(log) == {"columns": {"time": "played_at", "weight": "plays"}}
    assert "no use was found for 'os'" in caplog.text


def test_blank_ids_and_columns_spoil_no_attribute():
    items = pd.concat([ITEMS, ITEMS.assign(item=None)])[["item", "brand"]].assign(note=None, shopId=range(480))
    assert shortlist.suggest(EVENTS, items)["rank"]["attributes"] == ["brand"]


def test_only_tables_can_be_overridden():
    with pytest.raises(shortlist.ShortlistError, match="only options of `data`"):
        shortlist.suggest(ONCE, overrides={"seed": 1})
