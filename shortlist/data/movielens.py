"""The MovieLens data sets of GroupLens (Harper and Konstan, 2015), under their publisher's terms."""

import logging
import os
import shutil
import tempfile
import urllib.request
import zipfile
from http.client import HTTPException
from pathlib import Path

import pandas as pd
import platformdirs

from shortlist.data.config import MOVIELENS_LISTS, DataConfig
from shortlist.errors import ShortlistError

PUBLISHER = "https://files.grouplens.org/datasets/movielens"

_RATINGS = {"user": 0, "item": 1, "rating": 2, "time": 3}


def movielens_tables(name: str) -> DataConfig:
    folder = _find(name)
    try:
        if name == "ml-100k":
            return DataConfig.model_validate(_ml_100k(folder))
        if name == "ml-1m":
            return DataConfig.model_validate(_ml_1m(folder))
    except (OSError, ValueError) as error:
        raise ShortlistError(f"{folder} does not hold {name}: {error}") from None
    items = {"path": folder / "movies.csv", "lists": MOVIELENS_LISTS}
    return DataConfig.model_validate({"events": folder / "ratings.csv", "items": items})


def _ml_100k(folder: Path) -> dict[str, object]:
    genres = pd.read_csv(folder / "u.genre", sep="|", header=None)[0].to_numpy()
    films = pd.read_csv(folder / "u.item", sep="|", header=None, encoding="latin-1")
    items = {
        "item": films[0],
        "title": films[1],
        "released": pd.to_datetime(films[2], format="%d-%b-%Y"),
        "genres": [list(genres[flags]) for flags in films.iloc[:, 5:].to_numpy(bool)],
    }
    people = {"user": 0, "age": 1, "gender": 2, "occupation": 3, "zip": 4}
    return {
        "events": {"path": folder / "u.data", "separator": "\t", "columns": _RATINGS},
        "items": pd.DataFrame(items),
        "users": {"path": folder / "u.user", "separator": "|", "columns": people},
    }


def _ml_1m(folder: Path) -> dict[str, object]:
    names = ["item", "title", "genres"]
    films = pd.read_csv(folder / "movies.dat", sep="::", names=names, encoding="latin-1", engine="python")
    events: object = {"path": folder / "ratings.dat", "separator": "::", "columns": _RATINGS}
    if not (folder / "ratings.dat").exists() and (copy := next(folder.glob("ratings.csv*"), None)):
        events = copy
        # Such copies may have lost their times, and then only its year can say how new a film is.
        films["added"] = pd.to_datetime(films["title"].str.extract(r"\((\d{4})\)\s*$")[0], format="%Y")
    people = {"user": 0, "gender": 1, "age": 2, "occupation": 3, "zip": 4}
    return {
        "events": events,
        "items": {"frame": films, "lists": MOVIELENS_LISTS},
        "users": {"path": folder / "users.dat", "separator": "::", "columns": people},
    }


def _find(name: str) -> Path:
    """The set's folder under $SHORTLIST_DATA, or else in the user's cache, where it is downloaded once."""
    if (root := os.environ.get("SHORTLIST_DATA")) and (Path(root) / name).is_dir():
        return (Path(root) / name).absolute()
    folder = platformdirs.user_cache_path("shortlist") / name
    if not folder.is_dir():
        url = f"{PUBLISHER}/{name}.zip"
        logging.getLogger("shortlist").warning("Downloading %s to %s. Its README states the terms of use.", url, folder)
        try:
            _download(url, folder)
        except (OSError, HTTPException, zipfile.BadZipFile) as error:
            raise ShortlistError(
                f"could not download {url} ({error}); unpack it into a folder, and name that in SHORTLIST_DATA"
            ) from None
    return folder


def _download(url: str, folder: Path) -> None:
    """The folder appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
        archive = Path(staging) / "download.zip"
        with urllib.request.urlopen(url, timeout=60) as response, archive.open("wb") as file:
            shutil.copyfileobj(response, file)
        with zipfile.ZipFile(archive) as members:
            members.extractall(staging)
        (Path(staging) / folder.name).rename(folder)
