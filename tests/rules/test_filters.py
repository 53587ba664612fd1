import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import shortlist
from shortlist.cli.arguments import request
from tests.samples import DAY, START, chart, fit, log_of

LOG = chart(*"abcde")
ITEMS = pd.DataFrame(
    {
        "item": list("abcde"),
        "price": np.float32([4.99, 10, 20, 30, np.nan]),
        "country": ["DE", "DE", "US", "US", None],
        "stocked": [1, 0, 1, 0, 1],
        "sale": [True, False, False, False, False],
        "tier": ["$", "$$", "$now", "$$", "$"],
        "since": ["2019-05-01", "2020-05-01T10:00Z", "2021-05-01", "", "2022-01-01"],
    }
)


def required(where, **arguments):
    log = LOG.assign(rating=LOG["item"].map(dict(zip("abcde", [2, 5, 4, 1, 3], strict=True))))
    return "".join(fit(log, items=ITEMS, filter=[{"type": "require", "where": where}]).recommend(**arguments).items)


@pytest.mark.parametrize(
    ("where", "items"),
    [
        ({"price": {"gte": 4.99, "lt": "20"}}, "ab"),
        ({"price": 4.99}, "a"),
        ({"country": {"not": "DE"}}, "cd"),
        ({"not": {"country": "DE"}}, "cde"),
        ({"stocked": True}, "ace"),
        ({"stocked": {"gt": 0}}, "ace"),
        ({"sale": "yes"}, "a"),
        ({"tier": ["$$", "$$now"]}, "bcd"),
        ({"since": {"gte": 2020, "lt": "2021-06-01"}}, "bc"),
        ({"stats.users": {"gte": 3}, "stats.mean_rating": {"gt": 3}}, "bc"),
    ],
    ids=str,
)
def test_conditions_mean_what_they_say(where, items):
    assert required(where) == items


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"prise": 5}, "filter.require.where.prise: the items have no attribute 'prise'; did you mean 'price'"),
        ({"price": "cheap"}, "price is a number: 'cheap' is not a number"),
        ({"price": True}, "True is not a number"),
        ({"country": {"gt": "DE"}}, "`gt` needs numbers or dates, and country is text"),
        ({"price": {"contains": 5}}, "`contains` needs text or a list"),
        ({"sale": 7}, "7 is not true or false"),
        ({"since": {"gt": "last week"}}, "'last week' is not a time"),
        ({"price": {"lt": "$now"}}, r"price is a number, and \$now is not"),
        ({"price": {"lt": "$item.country"}}, r"\$item.country is not"),
        ({"country": "$item.contry"}, "did you mean 'country'"),
        ({"country": "$user.country"}, "the users have no attribute 'country'"),
        ({"country": "$contxt.country"}, "'contxt.country' is not a value of the request"),
        ({"price": {"gt_": 5}}, "'gt_' is not a comparison; did you mean 'gt'"),
        ({"price": None}, "exists: false"),
        ({"any": {"price": 5}}, "`any` takes a list"),
        ("price > 5", "a condition is a mapping"),
        ({}, "a condition is a mapping"),
    ],
    ids=lambda case: str(case)[:40],
)
def test_a_wrong_condition_is_an_error_at_fit(where, message):
    with pytest.raises(shortlist.ShortlistError, match=message):
        fit(LOG, items=ITEMS, filter=[{"type": "require", "where": where}])


def test_a_huge_condition_is_refused_at_once():
    deep = wide = {"price": 5}
    for _ in range(40):
        deep = {"not": deep}
    for _ in range(4):
        wide = {"any": [wide] * 10}
    for where, message in [(deep, "at most 32 deep"), (wide, "at most 1,000 comparisons")]:
        with pytest.raises(shortlist.ShortlistError, match=message):
            required(where)


@pytest.mark.parametrize("kind", ["require", "blacklist"])
@pytest.mark.parametrize(
    "context", [None, {"Country": "DE"}, *({"country": blank} for blank in (None, " ", np.nan, pd.NA, [None]))], ids=str
)
def test_a_missing_value_never_fails_open(kind, context):
    stage = {"type": kind, "where": {"any": [{"price": {"gt": 0}}, {"country": "$context.country"}]}}
    engine = fit(LOG, items=ITEMS, filter=[stage])
    for ask in (engine.recommend, engine.recommend_batch, engine.explain):
        with pytest.raises(shortlist.ShortlistError, match=rf"filter\.{kind}: .* has no \$context\.country"):
            ask(context=context)


def test_defaults_or_a_guard_stand_in_for_a_missing_value():
    stage = {"type": "blacklist", "where": {"country": "$context.country"}}
    with_default = fit(LOG, items=ITEMS, filter=[stage], defaults={"context.country": "DE"})
    assert with_default.recommend().items == list("cde")
    assert with_default.recommend(context={"country": "US"}).items == list("abe")
    guarded = fit(LOG, items=ITEMS, filter=[stage | {"when": {"context.country": {"exists": True}}}])
    assert guarded.recommend().items == list("abcde")


def test_a_request_value_of_the_wrong_type_is_an_error():
    assert required({"price": {"lt": "$context.budget"}}, context={"budget": "15"}) == "ab"
    with pytest.raises(shortlist.ShortlistError, match=r"context\.budget: 'low' is not a number"):
        required({"price": {"lt": "$context.budget"}}, context={"budget": "low"})


@pytest.mark.parametrize("shelf", [7, "$context.shelf"])
def test_one_percent_of_the_catalogue_still_fills_a_list(shelf):
    random = np.random.default_rng(0)
    log = pd.DataFrame({"user": random.integers(300, size=9000), "item": random.zipf(1.3, 9000) % 20_000})
    items = pd.DataFrame({"item": np.arange(20_000), "shelf": np.arange(20_000) % 100})
    filters = [{"type": "seen"}, {"type": "require", "where": {"shelf": shelf}}]
    frame = fit(log, "item_cf", "popular", items=items, filter=filters).recommend_batch(n=100, context={"shelf": 7})
    assert len(frame) == 300 * 100
    assert (frame["item"] % 100 == 7).all()


@pytest.mark.parametrize("text", ["a\nc\n", "sku\na\nc\n", "Item,reason\na,broken\n\nc,\nzz,gone\n", "\ufeffa\r\nc"])
def test_a_blacklist_file_lies_beside_the_config(tmp_path, text):
    (tmp_path / "blocked.csv").write_text(text, encoding="utf-8")
    (tmp_path / "p.yaml").write_text("{recall: [{type: popular}], filter: [{type: blacklist, path: blocked.csv}]}")
    assert shortlist.fit(tmp_path / "p.yaml", events=LOG).recommend().items == list("bde")


@pytest.mark.parametrize(
    ("kind", "lists"),
    [("blacklist", ["bd", "abcd", "acd", "abcd"]), ("require", ["ace", "e", "be", "e"])],
)
def test_a_file_with_users_binds_each_even_one_that_the_log_lacks(tmp_path, kind, lists):
    (path := tmp_path / "list.csv").write_text("user_id,item_id\n0,c\n0,a\n0,c\nnewcomer,b\n,e\n0,e\n")
    fit(LOG, filter=[{"type": kind, "path": path}]).save(tmp_path / "model")
    path.unlink()
    engine, users = shortlist.load(tmp_path / "model"), [0, 1, "newcomer", "stranger"]
    assert ["".join(engine.recommend(user).items) for user in users] == lists
    assert engine.recommend_batch(users).groupby("user", sort=False)["item"].sum().tolist() == lists


def test_bought_lately_is_seen_while_viewed_items_may_return():
    log = log_of(ann="old viewed shown bought").assign(event=["purchase", "view", "impression", "purchase"])

    def left(**options):
        return lambda **request: fit(log, filter=[{"type": "seen", **options}]).recommend("ann", **request).items

    assert left()() == ["shown"]
    lately = left(events=["purchase"], within="2d")
    assert lately(now=START + 4 * DAY) == ["old", "viewed", "shown"]
    assert lately(now=START + 6 * DAY, history=["old", {"item": "viewed", "event": "view"}]) == [
        "bought",
        "viewed",
        "shown",
    ]
    with pytest.raises(shortlist.ShortlistError, match="did you mean 'purchase'"):
        left(events=["purchases"])()


def test_several_context_values_block_alike_by_every_route(tmp_path):
    stage = {"type": "blacklist", "where": {"country": "$context.avoid"}, "when": {"context.avoid": {"exists": True}}}
    engine, table = fit(LOG, items=ITEMS, filter=[stage]), pd.DataFrame({"context.avoid": ["DE|US"] * 2})
    table.to_csv(tmp_path / "requests.csv", index=False)
    assert engine.recommend(context={"avoid": iter(["DE", "US"])}).items == ["e"]
    assert request(["avoid=DE", "avoid=US|FR"])["context"] == {"avoid": ["DE", "US", "FR"]}
    for arguments in (
        {"requests": table},
        {"requests": tmp_path / "requests.csv"},
        {"users": [0, 1], "context": {"avoid": iter(["DE", "US"])}},
    ):
        assert engine.recommend_batch(**arguments)["item"].tolist() == ["e", "e"]


def test_a_row_of_requests_cannot_undo_what_the_call_rules_out():
    table = pd.DataFrame({"exclude": ["a"], "only": ["a|b|c|d"]})
    assert fit(LOG).recommend_batch(requests=table, exclude="b", only=list("abde"))["item"].tolist() == ["d"]


def test_an_empty_list_is_no_bound():
    with pytest.raises(shortlist.ShortlistError, match=r"has no \$context\.age"):
        required({"not": {"price": {"gt": "$context.age"}}}, context={"age": []})


@pytest.mark.parametrize(("literal", "value"), [("yes", True), (1, "true"), (True, "Y")])
def test_a_flag_is_one_however_it_is_spelt(literal, value):
    items = ITEMS.assign(adult=["Yes", "no", "no", "no", "yes"])
    stage = {"type": "blacklist", "where": {"adult": literal}, "when": {"context.kids": literal}}
    assert fit(LOG, items=items, filter=[stage]).recommend(context={"kids": value}).items == list("bcd")


@pytest.mark.parametrize(("text", "left"), [("İstanbul", "bcde"), ("ΟΔΟΣ", "acde"), ("2.0", "abde")])
def test_text_contains_itself(text, left):
    items = ITEMS.assign(title=["İstanbul Kebap", "ΟΔΟΣ", "Web 2.0", "Part 2", "x"])
    engine = fit(LOG, items=items, filter=[{"type": "blacklist", "where": {"title": {"contains": text}}}])
    assert "".join(engine.recommend().items) == left


def test_a_file_that_seems_to_name_users_must_say_so(tmp_path):
    (path := tmp_path / "list.csv").write_text("account,item\n1,a\n2,b\n")
    with pytest.raises(shortlist.ShortlistError, match=r"'account' of .* looks like users"):
        fit(LOG, filter=[{"type": "require", "path": path}])
    assert fit(LOG, filter=[{"type": "require", "path": path, "columns": {"user": None}}]).recommend(1).items == [
        "a",
        "b",
    ]


def test_switching_filters_on_and_off_copies_no_column():
    items = pd.DataFrame({"item": range(50_000), "shelf": np.arange(50_000) % 100})
    filters = [
        {
            "type": "blacklist",
            "name": key,
            "where": {"shelf": f"$context.{key}"},
            "when": {f"context.{key}": {"exists": True}},
        }
        for key in "abcde"
    ]
    engine = fit(chart(0, 1), items=items, filter=filters)
    engine.recommend(context={"a": 1})
    tracemalloc.start()
    for keys in itertools.combinations("abcde", 3):
        assert engine.recommend(n=1, context=dict(zip(keys, (0, 1, 2), strict=True))).items == [3]
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 8 * len(items)
