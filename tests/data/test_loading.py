import gzip

import numpy as np
import pandas as pd
import pytest

import shortlist
from shortlist.data.config import DataConfig
from shortlist.data.loading import load_data

CLEAN = "user,item,rating,time\nann,café,4.5,1600000000\nann,b,3,1500000000\nbob,b,1,1600000000\n"
HISTORIES = {"ann": [("b", 3, 1.5e9), ("café", 4.5, 1.6e9)], "bob": [("b", 1, 1.6e9)]}


def load(**tables):
    return load_data(DataConfig.model_validate(tables))


def histories(data):
    events = data.events
    rows = list(zip(data.items.ids(events.items), events.ratings.tolist(), events.times.tolist(), strict=True))
    return {user: rows[slice(*events.offsets[code : code + 2])] for code, user in enumerate(data.users.array)}


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("e.csv", CLEAN.encode(), {}),
        ("e.tsv", CLEAN.replace(",", "\t").encode(), {}),
        ("e.csv", CLEAN.replace(",", ";").encode(), {}),
        ("e.csv", CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), {}),
        ("e.csv", CLEAN.replace(",", ", ").encode(), {}),
        ("e.csv", ("\n" + CLEAN.replace("\n", "\n\n")).encode(), {}),
        ("e.csv.gz", gzip.compress(CLEAN.encode()), {}),
        ("e.csv", CLEAN.encode("latin-1"), {"encoding": "latin-1"}),
        ("e.csv", CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        ("e.dat", CLEAN.replace(",", "::").encode(), {"separator": "::"}),
        ("e.csv", CLEAN.replace("user,item,rating,time", "User ID,productId,Stars,timestamp").encode(), {}),
        ("e.csv", CLEAN.replace("user,item", "a,b").encode(), {"columns": {"user": "a", "item": "b"}}),
        ("e.csv", CLEAN.split("\n", 1)[1].encode(), {"columns": {"user": 0, "item": 1, "rating": 2, "time": 3}}),
        ("e.csv", CLEAN.encode(), {"columns": {"user": 0, "item": 1, "rating": 2, "time": 3}}),
        ("e.csv", CLEAN.replace("bob", "user,item,rating,time\nbob").encode(), {}),
        ("e.csv", CLEAN.replace("00\n", "00000\n").encode(), {}),
        ("e.csv", CLEAN.replace("00\n", "00000\n", 1).encode(), {}),
        (
            "e.csv",
            CLEAN.replace("1600000000", "2020-09-13 12:26:40").replace("1500000000", "2017-07-14T04:40+02:00").encode(),
            {},
        ),
        (
            "e.csv",
            CLEAN.replace("1600000000", "13/09/20 12:26:40").replace("1500000000", "14/07/17 02:40:00").encode(),
            {"time_format": "%d/%m/%y %H:%M:%S"},
        ),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else str(value),
)
def test_one_table_reads_the_same_however_it_was_saved(tmp_path, name, content, options):
    (tmp_path / name).write_bytes(content)
    assert histories(load(events={"path": tmp_path / name, **options})) == HISTORIES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"user,item\n", "has no rows"),
        (b"user,item\n1,\n", "has no rows with both a user and an item"),
        (b"a,b\n1,2\n", "name the item and the user column.*its columns are a, b"),
        (b"user,sku,product\n1,2,3\n", "sku and product of .* could each be the item"),
        (b"user,item\n1,2\n1,2,3\n", "Row #3: Expected 2 columns, got 3"),
        (b'user,item,note\n1,a,\n1,b,"great\n2,c,\n', "a quote on line 3 is not closed"),
        (b'user,item\n1,"a\n2,b\n3,12" vinyl\n', "a quote on line 2 is not closed"),
        pytest.param(b'user,item\n1,"a\n' + b"2,b\n" * 10**6, "a quote on line 2", id="a stray quote in a long file"),
        (b"user,item,date\n1,a,20240131\n1,b,0\n2,a,20240201\n", "row 3, column date: '0'"),
        (b"user,item,rating\n1,2,3\n1,3,good\n", "row 3, column rating: 'good' is not a number"),
        (b"user,item,time\n1,2,03/04/2021\n", "row 2, column time: '03/04/2021' .*`time_format`"),
        ("user,item\n1,café\n".encode("latin-1"), "name its `encoding`"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, content, message):
    (tmp_path / "e.csv").write_bytes(content)
    with pytest.raises(shortlist.ShortlistError, match=message):
        load(events=tmp_path / "e.csv")


def test_an_empty_frame_is_an_error():
    with pytest.raises(shortlist.ShortlistError, match="events has no rows"):
        load(events=pd.DataFrame({"user": [], "item": []}))


def test_a_path_from_the_environment_is_never_shown(monkeypatch):
    monkeypatch.setenv("EXPORTS", "/secret")
    with pytest.raises(shortlist.ShortlistError, match=r"^\$\{EXPORTS\}/e.csv: no such file$"):
        load(events="${EXPORTS}/e.csv")


def test_the_report_counts_what_was_skipped_and_not_matched():
    events = pd.DataFrame(
        {"user": [1, 1, None, 2, 2], "item": ["a", None, "a", "gone", "a"], "time": [1e9, 1e9, 1e9, None, 9e9]}
    )
    data = load(events=events, items=pd.DataFrame({"item": ["a", "b"]}))
    assert data.report == [
        "Read 3 events, 2 users and 2 items (item, user, time).",
        "events: skipped 1 row with no item.",
        "events: skipped 1 row with no user.",
        "events: 1 event with no time will count as the oldest.",
        "events: 1 event dated in the future will count as the newest.",
        "items lacks 1 item ('gone') with 33.3% of the events, which will teach the models but never be recommended.",
    ]
    assert data.newest == 1e9


def test_a_catalogue_that_no_event_matches_stops_the_fit():
    with pytest.raises(shortlist.ShortlistError, match="no event matches the catalogue"):
        load(events=pd.DataFrame({"user": [1], "item": [1]}), items=pd.DataFrame({"item": ["tt01"]}))


def test_a_basket_with_no_user_is_a_one_off_visitor():
    events = pd.DataFrame({"user": [1, None, None, None], "basket": [7, 8, 8, 9], "item": list("aabc")})
    data = load(events=events)
    assert len(data.users) == 1
    assert data.events.lengths.tolist() == data.baskets.lengths.tolist() == [1, 2, 1]


def test_weights_add_up_and_the_latest_rating_counts():
    events = pd.DataFrame(
        {"user": 1, "item": list("aaabb"), "time": [3, 1, 2, 1, 2], "rating": [None, 1, 4, 5, 5]}
    ).assign(weight=[1, 2, 3, 1, -1])
    seeds = load(events=events).seeds
    assert (seeds.items.tolist(), seeds.weights.tolist(), seeds.ratings.tolist()) == ([0], [6], [4])


def test_a_role_can_be_left_unbound():
    events = pd.DataFrame({"user": [1], "item": [1], "rating": ["PG-13"]})
    assert load(events={"frame": events, "columns": {"rating": None}}).events.ratings is None


def test_equal_times_are_ordered_by_the_seed():
    config = DataConfig(events=pd.DataFrame({"user": 1, "item": range(20), "time": 5}))
    first, again, other = (load_data(config, seed=seed).events.items.tolist() for seed in (0, 0, 1))
    assert first == again != other
    assert first != sorted(first)


def test_attributes_get_their_types_and_the_last_filled_value_wins(tmp_path):
    (tmp_path / "items.csv").write_text(
        "id,name,price,zip,sale,since,tags\na,Old,1.5,01234,true,2020-01-01,x| y\nb,2,NA,99,false,,\na,New,,,,,\n"
    )
    items = {"path": tmp_path / "items.csv", "lists": {"tags": "|"}}
    attributes = load(events=pd.DataFrame({"user": [1], "item": ["a"]}), items=items).item_attributes
    assert {name: attributes.values(name, np.arange(2)) for name in attributes.columns} == {
        "title": ["New", "2"],
        "price": [1.5, None],
        "zip": ["01234", "99"],
        "sale": [True, False],
        "since": [pd.Timestamp("2020-01-01", tz="UTC"), None],
        "tags": [["x", "y"], None],
    }


@pytest.mark.parametrize(
    ("values", "dates"),
    [
        ([1950, None, 2024], ["1950-01-01", None, "2024-01-01"]),
        ([20240131, 19991231], ["2024-01-31", "1999-12-31"]),
        (["0001-01-01", "9999-12-31"], ["0001-01-01", "9999-12-31"]),
        (pd.PeriodIndex(["2024-03"], freq="M"), ["2024-03-01"]),
        ([""] * 1001 + ["2024-01-01"], [None] * 1001 + ["2024-01-01"]),
    ],
    ids=["years", "packed", "sentinels", "periods", "late"],
)
def test_added_is_read_as_people_keep_it(values, dates):
    items = pd.DataFrame({"item": range(len(dates)), "added": values})
    attributes = load(events=pd.DataFrame({"user": [1], "item": [0]}), items=items).item_attributes
    assert [added and added.date().isoformat() for added in attributes.values("added", np.arange(len(dates)))] == dates


def test_an_unbound_role_is_no_attribute_and_odd_types_become_text():
    items = pd.DataFrame(
        {"item": [1, 2], "added": "by hand", "band": pd.cut([1, 3], [0, 2, 4]), "spec": [{"a": 1}] * 2}
    )
    attributes = load(events=items.assign(user=1), items={"frame": items, "columns": {"added": None}}).item_attributes
    assert {name: attributes.values(name, np.arange(1)) for name in attributes.columns} == {
        "band": ["(0, 2]"],
        "spec": ["{'a': 1}"],
    }


def test_two_users_never_share_a_basket_and_rows_outside_any_are_counted():
    data = load(events=pd.DataFrame({"user": [1, 2, 2], "basket": [1, 1, None], "item": list("abc")}))
    assert data.baskets.lengths.tolist() == [1, 1]
    assert data.report[1:] == ["events: 1 event with no basket will be in none."]


def test_a_rival_for_a_role_is_reported():
    data = load(events=pd.DataFrame({"user": [1], "item": [1], "weight": [2], "quantity": [1]}))
    assert data.report[1:] == ["data.events.columns.weight: took weight of events, not quantity."]


def test_a_return_in_parts_is_a_return():
    assert len(load(events=pd.DataFrame({"user": 1, "item": 1, "weight": [0.3, -0.1, -0.2]})).seeds.items) == 0


def test_a_quoted_value_may_span_lines(tmp_path):
    (tmp_path / "e.csv").write_text('user,item\n1,"a\nb"\n')
    assert load(events=tmp_path / "e.csv").items.array.tolist() == ["a\nb"]
