import pandas as pd
import pytest

import shortlist
from tests.conftest import ROOT
from tests.samples import chart, fit

LOG = chart(*"abcdefgh")
PICKS = {"type": "list", "items": list("hgfa")}
SCENES = {
    "picks": {"recall": ["list"], "filter": [{"type": "blacklist", "items": ["g"]}]},
    "chart": {"recall": "popular", "without": ["promote", "filter.blacklist"]},
    "backwards": {"rank": {"weights": {"popular": -1, "list": 0}}, "mix": [{"type": "promote", "items": ["d"]}]},
    "plain": None,
}


@pytest.fixture(scope="module")
def engine():
    rules = {"filter": [{"type": "blacklist", "items": ["a"]}], "mix": [{"type": "promote", "items": ["e"]}]}
    return fit(LOG, "popular", PICKS, rank={"weights": {"popular": 1, "list": 0}}, scenes=SCENES, **rules)


@pytest.mark.parametrize(
    ("scene", "items"), [(None, "ebcd"), ("plain", "ebcd"), ("picks", "efh"), ("chart", "abcd"), ("backwards", "edhg")]
)
def test_a_scene_picks_recallers_adds_rules_and_drops_only_what_it_names(engine, tmp_path, scene, items):
    engine.save(tmp_path)
    for model in (engine, shortlist.load(tmp_path)):
        assert "".join(model.recommend(scene=scene, n=4).items) == items
        assert "".join(model.recommend_batch([0], scene=scene, n=4)["item"]) == items


def test_a_scene_whose_recallers_have_no_weights_weighs_them_alike():
    engine = fit(LOG, "popular", PICKS, rank={"weights": {"popular": 1}}, scenes={"picks": {"recall": ["list"]}})
    assert engine.recommend(scene="picks").items == list("hgfa")
    assert "rank.weights: list has no weight" in engine.report[1]


def test_a_page_has_no_item_twice(engine):
    page = engine.recommend_page(["picks", "chart", "plain"], n={"picks": 2, "chart": 3}, exclude=iter(["c"]))
    assert {scene: "".join(shelf.items) for scene, shelf in page.items()} == {
        "picks": "ef",
        "chart": "abd",
        "plain": "gh",
    }


def test_mistakes_in_scenes_are_named():
    scenes = {"cart": {"recall": ["populr"], "without": ["sen"], "mix": [{"type": "boost", "items": 1}], "mixx": 1}}
    with pytest.raises(shortlist.ShortlistError, match=r"scenes\.cart\.mixx: unknown key"):
        fit(LOG, filter=[{"type": "seen"}], scenes=scenes)
    del scenes["cart"]["mixx"]
    with pytest.raises(
        shortlist.ShortlistError, match=r"(?s)mean 'popular'.*mean 'seen'.*scenes\.cart\.mix\.boost\.factor"
    ):
        fit(LOG, filter=[{"type": "seen"}], scenes=scenes)
    with pytest.raises(shortlist.ShortlistError, match="no scene 'crt'; did you mean 'cart'"):
        fit(LOG, scenes={"cart": {}}).recommend(scene="crt")


@pytest.mark.parametrize(
    ("when", "on", "off"),
    [
        ({"context.device": "mobile"}, {"context": {"device": "mobile"}}, {}),
        ({"context.vip": True}, {"context": {"vip": "True"}}, {"context": {"vip": 0}}),
        ({"context.total": {"gte": 50}}, {"context": {"total": "100"}}, {"context": {"total": 9}}),
        ({"context.store": [7, "A2"]}, {"context": {"store": 7.0}}, {"context": {"store": "07"}}),
        ({"context.due": {"lt": "2027-01-01"}}, {"context": {"due": "2026-05-05"}}, {"context": {"due": "2027-05-05"}}),
        ({"user.country": ["DE", "AT"]}, {"user": 0}, {"user": 1}),
        ({"user.age": {"lt": 18}}, {"user": 1}, {"user": "stranger"}),
        ({"user.country": "$context.country"}, {"user": 1, "context": {"country": "US"}}, {"user": 1}),
        ({"user": {"exists": False}}, {}, {"user": "stranger"}),
        ({"now": {"gte": "2027-02-01", "lt": "2027-02-15"}}, {"now": "2027-02-01"}, {"now": "2027-02-15"}),
    ],
    ids=lambda case: str(case)[:40],
)
def test_when_switches_a_stage(when, on, off):
    users = pd.DataFrame({"user": [0, 1], "country": ["AT", "US"], "age": [40, 12]})
    engine = fit(LOG, PICKS | {"when": when}, {"type": "popular", "fallback": True}, users=users)
    assert (engine.recommend(**on).items[0], engine.recommend(**off).items[0]) == ("h", "a")


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ({"device": "mobile"}, "when.device: 'device' is not a value of the request"),
        ({"user.country": "DE"}, "the users have no attribute"),
        ({"now": {"gte": "soon"}}, "'soon' is not a time"),
    ],
)
def test_a_wrong_when_is_an_error_at_fit(when, message):
    with pytest.raises(shortlist.ShortlistError, match=message):
        fit(LOG, {"type": "popular", "when": when})


def test_with_every_recaller_off_the_list_is_empty():
    assert fit(LOG, {"type": "popular", "when": {"context.on": True}}).recommend().items == []


def test_a_file_of_requests_gives_each_row_its_own_list(engine, tmp_path):
    (path := tmp_path / "requests.csv").write_text("Customer ID,scene,exclude,n\n1,chart,a|b,2\n,picks,,\nnew,,e,1\n")
    frame = engine.recommend_batch(requests=path, n=1)
    assert frame[["request", "user", "item"]].fillna("").to_numpy().tolist() == [
        [0, "1", "c"],
        [0, "1", "d"],
        [1, "", "e"],
        [2, "new", "b"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,country\n1,DE\n", "call it context.country"),
        ("user,scene\n1,plain\n1,crat\n", "line 3: there is no scene"),
    ],
)
def test_a_wrong_file_of_requests_names_its_fault(engine, tmp_path, text, message):
    (tmp_path / "requests.csv").write_text(text)
    with pytest.raises(shortlist.ShortlistError, match=message):
        engine.recommend_batch(requests=tmp_path / "requests.csv")


def test_the_shop_keeps_its_rules():
    assert shortlist.check(ROOT / "configs/shop.yaml") == []
    shop, columns = shortlist.fit(ROOT / "configs/shop.yaml"), ["title", "stock", "price", "category", "tags"]
    home = shop.recommend_batch(scene="home", context={"country": "DE"}, attributes=columns)
    assert len(home) == 10 * len(shop.users)
    assert (home["stock"] > 0).all()
    assert not home["title"].str.contains("Camp Stove").any()
    assert home["tags"].map(lambda tags: "eco" in tags).groupby(home["user"]).sum().min() == 2
    assert set(shop.recommend_batch(scene="product", item=101, attributes=columns)["category"]) == {"Coffee"}
    assert (
        shop.recommend_batch(scene="cart", item=[101, 133], context={"budget": 20}, attributes=columns)["price"].max()
        <= 20
    )
