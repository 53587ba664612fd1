import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest

import shortlist
from shortlist.data import movielens
from shortlist.data.demo import demo
from tests.samples import fit

FILMS = {"data": {"dataset": "ml-latest-small"}, "recall": [{"type": "popular"}]}


@pytest.mark.parametrize("size", [(1, 1, 1), (5, 7, 3), (50, 1000, 2000)])
def test_the_demo_is_seeded_and_has_any_size(size):
    items, users, events = demo(*size)
    assert (len(users), len(items), len(events)) == size
    assert items["title"].is_unique
    assert (events["time"] >= events["item"].map(items.set_index("item")["added"])).all()
    pd.testing.assert_frame_equal(events, demo(*size)[2])


def test_the_demo_has_more_to_learn_than_popularity():
    events = demo(2000, 600, 40_000)[2]
    past = events["time"] < events["time"].quantile(0.8)

    def hits(recaller):
        return len(fit(events[past], recaller, filter=[{"type": "seen"}]).recommend_batch().merge(events[~past]))

    assert hits("item_cf") > 1.5 * hits("popular")


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A folder that stands in for the publisher's site."""
    (site := tmp_path / "site").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setattr(movielens, "PUBLISHER", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(movielens.platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setenv("SHORTLIST_DATA", str(tmp_path / "nothing"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield site
    server.shutdown()
    server.server_close()


def test_a_movielens_set_is_downloaded_once(publisher):
    (folder := publisher / "ml-latest-small").mkdir()
    (folder / "ratings.csv").write_text("userId,movieId,rating,timestamp\n1,5,4.0,964982703\n")
    (folder / "movies.csv").write_text("movieId,title,genres\n5,A Film (1999),Comedy|Drama\n")
    archive = shutil.make_archive(folder, "zip", publisher, folder.name)
    assert shortlist.fit(FILMS).recommend().titles == ["A Film (1999)"]
    shutil.move(archive, publisher / "withdrawn")
    assert shortlist.fit(FILMS).recommend().titles == ["A Film (1999)"]


def test_a_broken_download_leaves_nothing_and_says_what_to_do(publisher, tmp_path):
    (publisher / "ml-latest-small.zip").write_text("<html>Please log in</html>")
    with pytest.raises(shortlist.ShortlistError, match=r"could not download .*SHORTLIST_DATA"):
        shortlist.fit(FILMS)
    assert not any((tmp_path / "cache").iterdir())


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("ml-100k", "100,000 events, 943 users and 1,682 items"),
        ("ml-1m", "1,000,209 events, 6,040 users and 3,883 items"),
        ("ml-latest-small", "100,836 events, 610 users and 9,742 items"),
    ],
)
def test_movielens_sets_have_their_published_sizes(public_data, name, summary):
    assert summary in shortlist.fit(FILMS, overrides={"data.dataset": name}).report[0]
