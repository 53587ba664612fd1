"""Live changes in one process. The oracle is a session, or a new fit on the changed tables."""

import os
import time

import numpy as np
import pandas as pd
import pytest

import shortlist
from shortlist.data.demo import demo
from shortlist.engine import live
from tests.samples import DAY, EVERY_STAGE, START, chart, fit, log_of, raw_scores

NOW = 1_900_000_000
ITEMS = pd.DataFrame(
    {"item": list("abcd"), "title": ["red tea", "green tea", "soap", "rye"], "stock": 5, "tags": "x|y", "brand": "Zed"}
)
SEEN, IN_STOCK = {"type": "seen"}, {"type": "require", "where": {"stock": {"gt": 0}}}


@pytest.fixture(autouse=True)
def counting_at_once(monkeypatch):
    monkeypatch.setattr(live, "_COUNT_EVERY", (0, 0))


def small(*recall, **sections):
    return fit(chart(*"abcd"), *recall, items={"frame": ITEMS, "lists": {"tags": "|"}}, **sections)


@pytest.mark.parametrize("stage", ["item_cf", "user_cf", "apriori", "als", "covisit", "content", "repeat", "rating"])
def test_recorded_events_count_as_a_session_would(stage):
    fitted = shortlist.fit(
        {"data": EVERY_STAGE["data"], "recall": [{"type": stage}], "filter": [SEEN] * (stage != "repeat")}
    )
    engine, items = fitted.reconfigure(), fitted.items
    session = [{"item": items[at], "time": NOW - DAY * at, "rating": at % 5 + 1} for at in (30, 20, 7)]
    engine.record([event | {"user": user} for user in (1, "new") for event in reversed(session)])
    for user in 1, "new":
        found, expected = engine.recommend(user, now=NOW), fitted.recommend(user, history=session, now=NOW)
        assert (found.items, found.scores) == (expected.items, expected.scores)
        assert found.items
    lists = engine.recommend_batch([1, 2, "new"], now=NOW).groupby("user", sort=False)["item"].agg(list)
    assert lists.tolist() == [engine.recommend(user, now=NOW).items for user in (1, 2, "new")]
    assert engine.recommend(2, now=NOW).scores == fitted.recommend(2, now=NOW).scores


def test_a_new_user_is_known_from_the_first_event():
    engine = fit(log_of(ann="a b", bob="c d"), "item_cf", filter=[SEEN])
    assert engine.record({"user": "cy", "item": "c"}) == 1
    result = engine.recommend("cy", n=1)
    assert (result.items, result.notes, engine.users) == (["d"], [], ["ann", "bob", "cy"])
    assert engine.recommend_batch()["user"].tolist() == ["cy"]


def test_predictions_follow_recorded_ratings():
    fitted = shortlist.fit({"data": EVERY_STAGE["data"], "recall": [{"type": "rating"}]})
    engine, items = fitted.reconfigure(), fitted.items[:3]
    engine.upsert_items({"item": "new"})
    engine.record({"user": "cy", "item": items[0], "rating": 1})
    expected = fitted.predict(None, [*items, "new"], history=[{"item": items[0], "rating": 1}])
    assert engine.predict("cy", [*items, "new"]).tolist() == expected.tolist()


@pytest.mark.parametrize("options", [{}, {"values": "weight"}, {"by": "country"}, {"half_life": "30d"}], ids=str)
def test_popular_follows_as_a_refit_would(options):
    items, users, log = demo(users=60, items=40, events=900)
    log = log[["user", "item", "time", "weight"] if "weight" in log else ["user", "item", "time"]]
    late = log.sample(300, random_state=0).assign(user=lambda rows: rows["user"] % 50 + 20, time=log["time"].max())
    stage, tables = {"type": "popular", **options}, {"items": items, "users": users}
    engine = fit(log, stage, rank={"normalize": "none"}, depth=1000, **tables)
    engine.record(late[:100])
    engine.forget(25)
    engine.record(late[100:])
    kept = pd.concat([log, late[:100]]).query("user != 25")
    expected = raw_scores(pd.concat([kept, late[100:]]), stage, **tables)(user=3)
    found = engine.recommend(3, n=1000)
    assert dict(zip(found.items, found.scores, strict=True)) == pytest.approx(expected, abs=1e-4)


def test_counts_follow_without_a_further_call(monkeypatch):
    monkeypatch.setattr(live, "_COUNT_EVERY", (0.3, 0.3))
    engine = fit(chart("a", "b"), filter=[{"type": "require", "where": {"stats.users": {"gte": 2}}}])
    for user in "uvw":
        engine.record({"user": user, "item": "z"})
    deadline = time.monotonic() + 30
    while engine.recommend().items != ["z", "a"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_upsert_changes_only_the_fields_it_names():
    engine = small(filter=[IN_STOCK], mix=[{"type": "spread", "by": "brand", "max": 1}])
    engine.upsert_items([{"item": "a", "stock": 0}, {"item": "c", "brand": "Acme", "stock": "0.5"}])
    assert engine.recommend().items == ["b", "c"]
    engine.upsert_items(pd.DataFrame({"item": ["a", "b"], "stock": [2, None], "tags": [None, "p| q"]}))
    engine.upsert_items({"item": "a", "brand": None})
    lists = engine.recommend_batch([99], attributes=["title", "stock", "tags"])
    assert lists[["item", "title", "stock", "tags"]].to_numpy().tolist() == [
        ["a", "red tea", 2, ["x", "y"]],
        ["b", "green tea", 5, ["p", "q"]],
        ["c", "soap", 0.5, ["x", "y"]],
    ]


def test_a_removed_item_is_gone_even_from_a_promotion_until_it_is_put_back():
    engine = small(mix=[{"type": "promote", "items": ["d"]}])
    engine.remove_items(["d", "unheard of"])
    assert engine.recommend().items == engine.items == list("abc")
    engine.upsert_items({"item": "d"})
    assert engine.recommend().items == list("dabc")


def test_a_new_item_is_promoted_found_and_filtered(tmp_path):
    (tmp_path / "banned.csv").write_text("item\nf\n")
    log = chart(*"abcd").assign(time=START)
    scenes = {name: {"recall": [name]} for name in ("content", "new_items", "item_cf")}
    scenes["item_cf"]["mix"] = [{"type": "promote", "items": ["e", "f", "g"]}]
    rules = [SEEN, IN_STOCK, {"type": "blacklist", "path": tmp_path / "banned.csv"}]
    fit(
        log, {"type": "content", "fields": "title"}, "new_items", "item_cf", items=ITEMS, filter=rules, scenes=scenes
    ).save(tmp_path / "model")
    (tmp_path / "banned.csv").unlink()
    engine = shortlist.load(tmp_path / "model")
    engine.record({"user": "cy", "item": "e"})
    engine.upsert_items([{"item": item, "title": "liquid soap", "stock": 1} for item in "ef"] + [{"item": "g"}])
    assert engine.recommend(item="c", scene="content").items == ["e"]
    assert engine.recommend(item="e", scene="content").items == ["c"]
    assert engine.recommend(context={"interests": "liquid"}, scene="content").items == ["e"]
    assert engine.recommend(scene="new_items", n=1).items == ["e"]
    assert engine.recommend(history=["a", "g"], scene="item_cf").items == list("ebcd")
    assert "e" not in engine.recommend("cy").items
    assert engine.find("liquid soap")["item"].tolist() == ["e", "f"]


def test_an_id_of_text_leaves_the_others_numbers():
    engine = fit(chart(1, 2), mix=[{"type": "promote", "items": ["gift"]}])
    engine.upsert_items({"item": "gift"})
    assert engine.recommend().items == ["gift", 1, 2]
    assert engine.recommend_batch([0])["item"].tolist() == ["gift", "1", "2"]


def test_impressions_are_neither_interest_nor_seen_but_can_be_capped():
    log = pd.concat([log_of(ann="a", bob="a b c"), log_of(ann="b").assign(event="impression")])
    engine = fit(log, "item_cf", filter=[SEEN, {"type": "frequency_cap", "max": 2, "within": "7d"}])
    before = engine.recommend("ann", now=START)
    engine.record({"user": "ann", "item": "c", "event": "impression", "time": START})
    assert (engine.recommend("ann", now=START).scores, before.items) == (before.scores, ["b", "c"])
    engine.record({"user": "ann", "item": "b", "event": "impression", "time": START + DAY})
    assert engine.recommend("ann", now=START + DAY).items == ["c"]
    assert engine.recommend("ann", now=START + 7.5 * DAY).items == ["b", "c"]


def test_a_forgotten_user_is_a_visitor_until_they_come_back():
    engine = fit(log_of(ann="a b", bob="a b c"), filter=[SEEN])
    engine.record({"user": "ann", "item": "c"})
    engine.forget("ann")
    assert engine.recommend("ann").items == list("abc")
    assert (engine.users, len(engine.recommend("ann", n=1).notes)) == (["bob"], 1)
    engine.record({"user": "ann", "item": "b"})
    assert engine.recommend("ann").items == ["a", "c"]


@pytest.mark.parametrize(
    ("call", "rows", "message"),
    [
        ("record", [{"item": "a"}], r"events\[1\]: `user` is missing"),
        ("record", [{"user": 1, "item": " "}], "`item` is missing"),
        ("record", [{"user": 1, "item": "a", "ratng": 1}], "did you mean 'rating'"),
        ("record", [{"user": 1, "item": "a", "time": "soon"}], "time: 'soon' is not a time"),
        ("record", [{"user": "a\0", "item": "a"}], "no NUL"),
        ("record", ["a"], "give a dict"),
        ("upsert_items", [{"item": "a", "stok": 0}], r"items\[1\].*did you mean 'stock'"),
        ("upsert_items", [{"item": "a", "stock": "none left"}], "stock: 'none left' is not a number"),
    ],
)
def test_one_bad_row_changes_nothing(call, rows, message):
    engine = small(filter=[SEEN, IN_STOCK])
    good = {"user": "cy", "item": "a"} if call == "record" else {"item": "a", "stock": 0}
    with pytest.raises(shortlist.ShortlistError, match=message):
        getattr(engine, call)([good, *rows])
    assert engine.recommend("cy").items == list("abcd")


def test_changes_survive_a_save_and_a_new_config(tmp_path):
    engine = small(filter=[SEEN])
    engine.record([{"user": "cy", "item": "a", "id": 7}, {"user": "secret", "item": "a"}])
    engine.remove_items("b")
    engine.forget("secret")
    engine.save(tmp_path / "model")
    for other in shortlist.load(tmp_path / "model"), engine.reconfigure(overrides={"depth": 50}):
        assert other.record({"user": "cy", "item": "a", "id": 7}) == 0
        assert other.recommend("cy").items == ["c", "d"]
        other.remove_items("c")
    assert engine.recommend("cy").items == ["c", "d"]
    assert shortlist.load(tmp_path / "model", store=tmp_path / "store.db").recommend("cy").items == ["c", "d"]


def test_a_learned_ranker_ranks_new_items():
    config = {"data": EVERY_STAGE["data"], "recall": [{"type": kind} for kind in ("item_cf", "content", "new_items")]}
    engine = shortlist.fit(config | {"rank": {"type": "learned", "trees": 10}})
    engine.upsert_items({"item": 10**6, "title": engine.recommend(1).titles[0]})
    engine.record({"user": 1, "item": 10**6})
    result = engine.explain(1, only=[10**6, *engine.items[:5]])
    assert np.isfinite(result.result.scores).all()
    assert "base" in result.why(10**6).shares


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_keeps_following(tmp_path):
    small().save(tmp_path / "model")
    engine = shortlist.load(tmp_path / "model", store=tmp_path / "store.db")
    engine.remove_items("d")
    assert engine.recommend().items == list("abc")
    if (child := os.fork()) == 0:
        deadline = time.monotonic() + 30
        while "a" in engine.items and time.monotonic() < deadline:
            time.sleep(0.02)
        os._exit("a" in engine.items)
    engine.remove_items("a")
    assert os.waitpid(child, 0)[1] == 0
