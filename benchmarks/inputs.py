"""The inputs, as DataFrames. All but the generated one lie under $SHORTLIST_DATA."""

import os
from pathlib import Path

import pandas as pd

from shortlist.data.demo import demo

ROOT = Path(os.environ.get("SHORTLIST_DATA", "../shared/data"))

BASKET_FILES = {"groceries": ("groceries.csv", ","), "retail": ("retail.dat", None), "mushroom": ("mushroom.dat", None)}


def events(name: str) -> pd.DataFrame:
    """Who had what, in the columns user and item."""
    if name == "ml-1m":
        frame = pd.read_csv(ROOT / "ml-1m/ratings.csv.gz").iloc[:, :2]
    elif name == "ml-latest-small":
        frame = pd.read_csv(ROOT / "ml-latest-small/ratings.csv").iloc[:, :2]
    elif name == "complete-journey":
        frame = pd.read_parquet(ROOT / "complete-journey/transactions.parquet", columns=["basket_id", "product_id"])
    else:
        millions = int(name.removeprefix("generated-").removesuffix("m"))
        frame = demo(users=7_000 * millions, items=27_000, events=millions * 10**6)[2][["user", "item"]]
    return frame.set_axis(["user", "item"], axis="columns")


def baskets(name: str) -> pd.DataFrame:
    """A file of one basket a line, in the columns basket and item."""
    file, separator = BASKET_FILES[name]
    lines = (ROOT / "baskets" / file).read_text().splitlines()
    rows = [(number, item.strip()) for number, line in enumerate(lines) for item in line.split(separator) if item]
    return pd.DataFrame(rows, columns=["basket", "item"])
