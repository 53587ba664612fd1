import numpy as np
import pandas as pd
import pytest

import shortlist
from tests.data.test_loading import load
from tests.samples import fit, log_of, random_log, raw_scores


def liked(data, user=0):
    span = slice(*data.seeds.offsets[user : user + 2])
    return dict(zip(data.items.ids(data.seeds.items[span]), data.seeds.filled("weights")[span].tolist(), strict=True))


def test_each_kind_has_its_strength_and_a_return_stays_a_return():
    rows = [
        ("a", "view", 1),
        ("a", "buy", 2),
        ("b", "buy", 1),
        ("b", "return", -1),
        ("c", "buy", 1),
        ("c", "return", 1),
    ]
    frame = pd.DataFrame([*rows, ("d", "impression", 1), ("e", "share", 1)], columns=["item", "event_type", "qty"])
    data = load(events={"frame": frame.assign(user=1), "weights": {"view": 0.5, "buy": 3, "return": -3, "cart": 2}})
    assert liked(data) == {"a": 6.5, "e": 1}
    assert data.report[1:] == [
        "data.events.weights: events has no events of the kind 'cart'.",
        "data.events.weights does not name 'share', which will weigh 1.",
    ]


def test_what_is_not_liked_is_still_seen_in_the_log_and_in_a_session():
    log = log_of(ann="a b", bob="a x", cy="b y").assign(Stars=[5, 1, 5, 5, 5, 5])
    events = {"frame": log, "liked": {"Stars": {"gte": 4}}}
    engine = fit(events, "item_cf", filter=[{"type": "seen"}])
    assert engine.recommend("ann").items == ["x"]
    assert engine.recommend(history=[{"item": "a", "rating": 5}, {"item": "b", "rating": 1}]).items == ["x"]
    assert engine.recommend(history=["b", {"item": "a"}]).items == ["y", "x"]
    assert fit(events, filter=[{"type": "seen"}]).recommend("ann").items == ["x", "y"]


def test_liked_equals_fitting_on_those_rows():
    log = random_log()
    ours = raw_scores({"frame": log, "liked": {"rating": {"gte": 2.5}}}, "item_cf")
    plain = raw_scores(log[log["rating"] >= 2.5], "item_cf")
    assert all(ours(user=user) == pytest.approx(plain(user=user)) for user in set(log["user"]))


def test_where_selects_rows_and_errors_keep_the_files_row_numbers(tmp_path):
    text = "user,item,rating,Site,time\n1,a,n.a.,test,2020-01-01\n1,b,3,shop,2019-01-01\n1,c,4,shop,2020-01-01\n"
    (path := tmp_path / "e.csv").write_text(text)
    events = {"path": path, "where": {"Site": "shop", "time": {"gte": "2019-06-01", "lt": "$now"}}}
    assert liked(load(events=events)) == {"c": 1}
    path.write_text(text + "2,c,bad,shop,2020-01-01\n")
    with pytest.raises(shortlist.ShortlistError, match="line 5, column rating: 'bad'"):
        load(events=events)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": {"ratin": 5}}, "data.events.where: events has no column 'ratin'; did you mean 'rating'"),
        ({"where": {"rating": 99}}, "holds for no row"),
        ({"liked": {"rating": {"gt": "$context.bar"}}}, "there is no request"),
        ({"liked": {"rating": "good"}}, "data.events.liked.rating: rating is a number"),
        ({"weights": {"view": 1}}, "the events have no kinds"),
        ({"min_user_events": 999}, "leave no row"),
        ({"join": [{"frame": pd.DataFrame({"item": ["x"]}), "key": "item"}]}, "no item of events is in"),
        ({"join": [{"frame": pd.DataFrame({"code": [500]}), "key": "item"}]}, "has no one column 'item'"),
    ],
)
def test_a_wrong_option_names_its_fault(options, message):
    with pytest.raises(shortlist.ShortlistError, match=message):
        load(events={"frame": random_log(), **options})


def test_both_minimum_counts_hold_in_the_end():
    core = log = random_log(users=80, items=60, events=500)
    while len(core) != len(
        core := core[
            core.groupby("user")["item"].transform("size").ge(5) & core.groupby("item")["user"].transform("size").ge(4)
        ]
    ):
        pass
    data = load(
        events={"frame": log, "min_user_events": 5, "min_item_events": 4}, items=log[["item"]].drop_duplicates()
    )
    assert 0 < len(data.events.items) == len(core) < len(log)
    assert set(data.items.array[data.catalogue]) == set(core["item"])


def test_a_join_adds_columns_and_several_rows_become_a_list(tmp_path):
    (tmp_path / "tags.csv").write_text("movieId,tag,year\n1,funny,1990\n1,dark,1990\n1,funny,\n2,dark,2000\n9,x,1\n")
    items = {
        "frame": pd.DataFrame({"id": [1, 2, 3], "year": 5}),
        "join": [{"path": tmp_path / "tags.csv", "key": {"id": "movieId"}}],
    }
    data = load(events=pd.DataFrame({"user": 1, "item": [1]}), items=items)
    assert {name: data.item_attributes.values(name, np.arange(3)) for name in data.item_attributes.columns} == {
        "year": [5, 5, 5],
        "tag": [["funny", "funny", "dark"], ["dark"], None],
        "tags.year": [1990, 2000, None],
    }
    assert data.report[1].endswith("tags.csv has nothing for 1 row of items.")


def test_a_joined_column_can_play_a_role():
    lines = pd.DataFrame({"order_id": [1, 1, 2], "product_id": list("abc")})
    orders = pd.DataFrame({"order_id": [2, 1], "user_id": ["bob", "ann"]})
    assert liked(load(events={"frame": lines, "join": [{"frame": orders, "key": "order_id"}]})) == {"a": 1, "b": 1}


def test_options_can_be_added_to_a_data_sets_tables():
    data = load(dataset="demo", events={"where": {"event": "view"}}, items={"where": {"category": "Pets"}})
    assert set(data.interest.kinds.ids(data.events.kinds)) == {"view"}
    assert data.catalogue.sum() == 60


def test_links_join_ratings_to_another_catalogue(public_data):
    folder = public_data / "the-movies-dataset"
    events = {"path": folder / "ratings_small.csv", "join": [{"path": folder / "links_small.csv", "key": "movieId"}]}
    engine = fit(events | {"columns": {"item": "tmdbId"}}, items=folder / "movies.csv")
    assert engine.recommend(n=1).titles == ["Forrest Gump"]
