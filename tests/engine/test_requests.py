from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

import shortlist
from shortlist.data.demo import demo
from tests.samples import EVERY_STAGE, chart, fit, log_of

REQUESTS = [
    {},
    {"history": [101, 150, {"item": 107, "rating": 5, "time": "2025-12-01"}]},
    {"item": [102, 103]},
    {"exclude": [139, 101], "offset": 2, "n": 5},
    {"only": range(120, 150), "context": {"country": "DE"}},
]


def test_ids_come_back_and_not_row_numbers():
    big = 2**63 + 5
    assert fit(chart(900, 5, 70)).recommend().items == [900, 5, 70]
    assert fit(chart("007", "7", "商品2")).recommend().items == ["007", "7", "商品2"]
    assert fit(chart(big, big + 1)).recommend(exclude=str(big)).items == [big + 1]


@pytest.mark.parametrize("spelling", [42, "42", 42.0, "42.0", np.int32(42), " 42 "])
def test_an_id_is_found_in_any_spelling(spelling):
    engine = fit(pd.DataFrame({"user": [42, 1], "item": ["a", "b"]}), filter=[{"type": "seen"}])
    assert engine.recommend(spelling).items == engine.recommend_batch([spelling])["item"].tolist() == ["b"]


def test_an_unknown_user_is_a_visitor(shop):
    result = shop.recommend("nobody")
    assert result.items == shop.recommend().items
    assert result.notes == ["user: 'nobody' is unknown, and was served as a visitor"]


@pytest.mark.parametrize("argument", ["history", "item", "exclude", "only"])
def test_unknown_items_are_passed_over_and_noted(shop, argument):
    result = shop.recommend(1, **{argument: [105, "nothing", 150]})
    assert result.items == shop.recommend(1, **{argument: [105, 150]}).items
    assert f"{argument}: passed over unknown 'nothing'" in result.notes


def test_only_reranks_a_page_and_does_not_get_past_the_filters():
    log = log_of(ann="a b", bob="a b", cy="a c d", dan="x y")
    engine = fit(log, "item_cf", filter=[{"type": "blacklist", "items": ["d"]}])
    result = engine.recommend(history=["a"], only=["y", "d", "c", "b"])
    assert (result.items, result.sources[-1]) == (["b", "c", "y"], ["only"])
    assert engine.recommend("ann", only=[]).items == []


def test_a_page_never_returns_its_items_and_the_user_still_drives_the_filters():
    engine = fit(log_of(ann="a b c", bob="a b c", cy="b"), "item_cf", "popular", filter=[{"type": "seen"}])
    assert set(engine.recommend(item="a").items) == {"b", "c"}
    assert engine.recommend("cy", item="a").items == ["c"]


def test_a_return_is_seen_but_not_liked():
    log = log_of(ann="a a", bob="a b").assign(weight=[1, -1, 1, 1])
    assert fit(log, "item_cf").recommend("ann").items == []
    assert fit(log, filter=[{"type": "seen"}]).recommend("ann").items == ["b"]
    assert fit(log, "item_cf").recommend(history=["a", {"item": "a", "weight": -1}]).items == []


def test_only_the_catalogue_is_recommended():
    assert fit(chart("gone", "a"), items=pd.DataFrame({"item": ["a", "unsold"]})).recommend().items == ["a", "unsold"]


def test_a_longer_list_starts_with_the_shorter_one(shop):
    for user in range(1, 30):
        whole = shop.recommend(user, 100).items
        assert len(set(whole)) == 100
        assert [item for offset in range(0, 98, 7) for item in shop.recommend(user, 7, offset=offset).items] == whole[
            :98
        ]


def test_past_the_depth_recall_deepens_and_says_so(shop):
    result = shop.recommend(n=150)
    assert len(result) == 150
    assert "past the depth of 100" in result.notes[0]


@pytest.mark.parametrize("arguments", REQUESTS, ids=str)
def test_a_batch_equals_its_requests(shop, arguments):
    users = [*range(300, 0, -3), 99_999]
    frame = shop.recommend_batch(users, sources=True, attributes=["title"], **arguments)
    singles = pd.concat([shop.recommend(user, **arguments).to_frame().assign(user=user) for user in users])
    assert frame.to_dict("list") == singles[frame.columns].to_dict("list")


def test_a_batch_is_for_everyone_and_counts_its_short_lists():
    frame = fit(log_of(ann="a b c", bob="a", cy="b c"), filter=[{"type": "seen"}]).recommend_batch(n=2)
    assert frame.to_numpy().tolist() == [["bob", "b", 1, 1], ["bob", "c", 2, 1], ["cy", "a", 1, 1]]
    assert frame.attrs["notes"] == ["the list is short of 2 items (2 of 3 lists)"]


def test_a_batch_for_nobody_is_empty(shop):
    assert shop.recommend_batch([]).columns.tolist() == ["user", "item", "rank", "score"]


@pytest.mark.parametrize("dropped", [[], ["time"]])
def test_lists_depend_neither_on_row_order_nor_on_threads(dropped):
    items, users, events = demo(300, 240, 6000)
    recall = [{"type": "item_cf", "values": "rating", "history": None if dropped else 3}, *EVERY_STAGE["recall"][2:]]
    config = EVERY_STAGE | {"recall": [*recall, {"type": "user_cf", "values": "rating"}]}
    tables = {"events": events.drop(columns=dropped), "items": items, "users": users}
    shuffled = {name: table.sample(frac=1, random_state=1) for name, table in tables.items()}
    first, second = shortlist.fit(config, **tables, threads=1), shortlist.fit(config, **shuffled, threads=3)
    pd.testing.assert_frame_equal(first.recommend_batch(), second.recommend_batch(), check_exact=True)


def test_an_engine_serves_many_threads_at_once(shop):
    def answer(user):
        return shop.recommend(user, **REQUESTS[user % len(REQUESTS)]).to_dict()

    users = list(range(1, 301)) * 3
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answer, users)) == [answer(user) for user in users]


@pytest.mark.parametrize(
    "now",
    [
        "2020-01-02",
        "2020-01-02T01:00+01:00",
        date(2020, 1, 2),
        datetime(2020, 1, 2, tzinfo=UTC),
        1577923200_000,
        20200102,
    ],
)
def test_now_takes_any_kind_of_time(now):
    items = pd.DataFrame({"item": ["a", "b"], "added": ["2020-01-02 00:00:00", "2020-01-02 00:00:01"]})
    assert fit(chart("a"), "new_items", items=items).recommend(now=now).items == ["a"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 0}, "n is a whole number from 1"),
        ({"n": 10**7}, "to 1,000,000"),
        ({"n": "5"}, "n is a whole number"),
        ({"offset": -1}, "offset is a whole number from 0"),
        ({"user": [1, 2]}, "an id is a number or text"),
        ({"exclude": [[1]]}, "exclude: an id is"),
        ({"history": pd.DataFrame({"item": [101]})}, "not a DataFrame"),
        ({"context": "DE"}, "context is a dict"),
        ({"now": "tomorrow"}, "now: 'tomorrow' is not a time"),
        ({"history": [{"iten": 1}]}, "did you mean 'item'"),
        ({"history": [{"rating": 1}]}, "has no `item`"),
        ({"history": [{"item": 101, "rating": "good"}]}, "the rating 'good' is not a usable number"),
    ],
    ids=str,
)
def test_a_bad_request_names_its_fault(shop, arguments, message):
    with pytest.raises(shortlist.ShortlistError, match=message):
        shop.recommend(**arguments)
