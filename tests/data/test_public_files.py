"""Each public file reads as it is, with at most its columns named. pandas, told all about the file, is the oracle."""

from pathlib import Path

import pandas as pd
import pytest

from shortlist.data.config import Source
from shortlist.data.readers import open_sheet
from tests.data.logs import load

RATINGS = {"user": 0, "item": 1, "rating": 2, "time": 3}
HEADERLESS = {"header": None, "encoding": "latin-1"}
COLONS = HEADERLESS | {"sep": "::", "engine": "python"}


@pytest.mark.parametrize(
    ("name", "columns", "oracle", "user", "item"),
    [
        ("ml-latest-small/ratings.csv", {}, {}, "userId", "movieId"),
        ("ml-latest-small/tags.csv", {}, {}, "userId", "movieId"),
        ("ml-100k/u1.test", RATINGS, HEADERLESS | {"sep": "\t"}, 0, 1),
        ("ml-1m/ratings_head.dat", RATINGS, COLONS, 0, 1),
        ("the-movies-dataset/ratings_small.csv", {}, {}, "userId", "movieId"),
        ("anime/ratings.csv", {}, {}, "user_id", "anime_id"),
        ("amazon-beauty/events.csv.gz", {"time": "step"}, {}, "user", "item"),
        ("online-retail/online_retail.csv.gz", {}, {"dtype": {"StockCode": str}}, "CustomerID", "StockCode"),
    ],
)
def test_events(public_data, name, columns, oracle, user, item):
    data, frame = (
        load(events={"path": public_data / name, "columns": columns}),
        pd.read_csv(public_data / name, **oracle),
    )
    assert data.users.array.tolist() == sorted(frame[user].dropna().unique())
    assert pd.Series(data.items.ids(data.events.items)).value_counts().to_dict() == frame[item].value_counts().to_dict()


@pytest.mark.parametrize(
    ("name", "columns", "oracle", "item", "title"),
    [
        ("ml-latest-small/movies.csv", {}, {}, "movieId", "title"),
        ("ml-100k/u.item", {"item": 0, "title": 1}, HEADERLESS | {"sep": "|"}, 0, 1),
        ("ml-1m/movies.dat", {"item": 0, "title": 1}, COLONS, 0, 1),
        ("anime/anime.csv", {}, {}, "anime_id", "Name"),
        ("the-movies-dataset/movies.csv", {}, {"keep_default_na": False}, "id", "title"),
    ],
)
def test_catalogues(public_data, name, columns, oracle, item, title):
    frame = pd.read_csv(public_data / name, **oracle)
    data = load(
        events=pd.DataFrame({"user": 1, "item": frame[item]}), items={"path": public_data / name, "columns": columns}
    )
    titles = dict(zip(map(str, data.items.array), data.item_attributes.columns["title"].to_pylist(), strict=True))
    assert titles == {str(key): text.strip() or None for key, text in zip(frame[item], frame[title], strict=True)}


@pytest.mark.parametrize(
    ("name", "rows", "width"),
    [
        ("ml-100k/u.user", 943, 5),
        ("ml-100k/u.genre", 19, 2),
        ("ml-1m/users.dat", 6040, 5),
        ("amazon-beauty/items.csv", 12102, 2),
    ],
)
def test_other_tables(public_data, name, rows, width):
    columns = open_sheet(Source(path=public_data / name), "", Path()).columns()
    assert (len(columns[0]) + 1, len(columns)) == (rows, width)
