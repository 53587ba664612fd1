"""A made-up shop of any size, with habits for a recommender to learn.

Each customer favours two categories and one brand. Some products sell far better than others. A basket
begins with one product, and goes on with its companions or with more from its category. Nothing is sold
before it was added, and ratings follow a product's quality and the customer's taste. Some lines of a basket
were only viewed, and a few purchases come back.
"""

from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shortlist.data.config import DataConfig, Dataset

Integers = NDArray[np.integer[Any]]

# category: (typical price, products)
_RANGE = {
    "Coffee": (28, "Espresso Cups, Grinder, Kettle, French Press, Milk Frother, Bean Jar"),
    "Baking": (16, "Loaf Tin, Rolling Pin, Mixing Bowl, Whisk, Cooling Rack, Kitchen Scale"),
    "Camping": (55, "Tent, Sleeping Bag, Lantern, Camp Stove, Hammock, Flask"),
    "Running": (38, "Trainers, Running Socks, Water Bottle, Rain Jacket, Head Torch, Shorts"),
    "Cycling": (34, "Helmet, Bike Lock, Pump, Pannier, Bike Lights, Saddle"),
    "Garden": (21, "Trowel, Watering Can, Planter, Shears, Seed Tray, Garden Gloves"),
    "Audio": (72, "Headphones, Speaker, Turntable, Earbuds, Radio, Record Stand"),
    "Desk": (19, "Notebook, Fountain Pen, Desk Lamp, Planner, Pencil Case, Bookends"),
    "Bath": (17, "Towel, Bathrobe, Soap Dish, Bath Mat, Candle, Mirror"),
    "Pets": (23, "Dog Bed, Lead, Food Bowl, Scratching Post, Chew Toy, Pet Brush"),
}
_BRANDS = ["Alder", "Brightwell", "Cobble", "Dunmore", "Elmfield", "Fennel", "Greyrock", "Halcyon"]
_STYLES = ["Classic", "Compact", "Deluxe", "Everyday", "Travel", "Studio", "Heritage", "Nordic", "Urban", "Pro"]
_COUNTRIES = ["US", "GB", "DE", "FR", "AT"]
_TAGS = ["eco", "gift", "sale"]
_KINDS = 6
"""Products in each category. A style's products within a category are companions."""
_END = np.datetime64("2026-01-01", "s")
_DAY, _YEAR = 86_400, 365 * 86_400


def demo_tables(dataset: Dataset) -> DataConfig:
    items, users, events = demo(dataset.users, dataset.items, dataset.events, dataset.seed)
    return DataConfig.model_validate({"events": events, "items": items, "users": users})


def demo(users: int, items: int, events: int, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The shop's items, users and events."""
    random = np.random.default_rng(seed)
    products, customers = _products(items, random), _customers(users, random)
    log = _with_kinds(_sales(products, customers, events, random), random)
    products["stock"] = random.integers(1, 200, items) * (random.random(items) > 0.06)
    products["tags"] = [list(compress(_TAGS, flags)) for flags in (random.random((items, len(_TAGS))) < 0.15).tolist()]
    return products.drop(columns=["appeal", "quality"]), customers[["user", "country", "age"]], log


def _products(count: int, random: np.random.Generator) -> pd.DataFrame:
    """Products come in families of one category, brand and style, which lie side by side."""
    family, kind = np.divmod(np.arange(count), _KINDS)
    series, category = np.divmod(family, len(_RANGE))
    edition, style = np.divmod(series, len(_STYLES))
    brand = pd.Categorical.from_codes(random.integers(len(_BRANDS), size=family[-1] + 1)[family], pd.Index(_BRANDS))
    nouns = np.array([products.split(", ") for _, products in _RANGE.values()])[category, kind]
    suffixes = [f" {number + 1}" if number else "" for number in edition]
    names = zip(brand, np.array(_STYLES)[style], nouns, suffixes, strict=True)
    prices = np.array([price for price, _ in _RANGE.values()])[category] * random.lognormal(0, 0.4, count)
    launched = random.random(family[-1] + 1) < 0.25
    launched[0] = False  # the shop is never empty
    age = np.where(launched, 0, _YEAR)[family] + random.integers(1, 365, size=len(launched))[family] * _DAY
    return pd.DataFrame(
        {
            "item": np.arange(count) + 101,
            "title": [f"{maker} {look} {noun}{suffix}" for maker, look, noun, suffix in names],
            "category": pd.Categorical.from_codes(category, pd.Index(list(_RANGE))),
            "brand": brand,
            "price": np.ceil(prices) - 0.01,
            "added": _END - age.astype("timedelta64[s]"),
            "appeal": random.lognormal(0, 1, len(launched))[family] * random.lognormal(0, 0.6, count),
            "quality": random.normal(0, 0.5, count),
        }
    )


def _customers(count: int, random: np.random.Generator) -> pd.DataFrame:
    country = random.choice(len(_COUNTRIES), count, p=[0.4, 0.25, 0.2, 0.1, 0.05])
    anything = random.integers(len(_RANGE), size=count)
    return pd.DataFrame(
        {
            "user": np.arange(count) + 1,
            "country": pd.Categorical.from_codes(country, pd.Index(_COUNTRIES)),
            "age": random.integers(18, 75, size=count),
            "first": np.where(random.random(count) < 0.3, country, anything),  # each country has a craze
            "second": random.integers(len(_RANGE), size=count),
            "brand": random.integers(len(_BRANDS), size=count),
            "activity": random.lognormal(0, 0.8, count),
        }
    )


def _draw(weights: NDArray[np.float64], groups: Integers, wanted: Integers, random: np.random.Generator) -> Integers:
    """For each wanted group one of its members, by weight. An empty group yields a neighbour's member."""
    order = np.argsort(groups, kind="stable")
    totals = np.concatenate(([0], weights[order].cumsum()))
    edges = totals[np.searchsorted(groups[order], np.arange(wanted.max() + 2))]
    points = edges[wanted] + random.random(len(wanted)) * np.diff(edges)[wanted]
    return order.take(np.searchsorted(totals, points, side="right") - 1, mode="clip")


def _sales(products: pd.DataFrame, customers: pd.DataFrame, count: int, random: np.random.Generator) -> pd.DataFrame:
    appeal, added = products["appeal"].to_numpy(), products["added"].to_numpy("datetime64[s]")
    category, brand = (products[name].cat.codes.to_numpy(np.int64) for name in ("category", "brand"))
    first, second, loyalty = (customers[name].to_numpy() for name in ("first", "second", "brand"))

    opens = random.random(count) < 0.35
    opens[0] = True
    basket, baskets = opens.cumsum() - 1, int(opens.sum())
    buyer = _draw(
        customers["activity"].to_numpy(), np.zeros(len(customers), np.int64), np.zeros(baskets, np.int64), random
    )
    buyer[: len(customers)] = np.arange(len(customers))[:baskets]  # everyone buys, if there are baskets enough
    mood = random.random(baskets)
    aisle = np.select(
        [mood < 0.55, mood < 0.85], [first[buyer], second[buyer]], random.integers(len(_RANGE), size=baskets)
    )
    loyal = _draw(appeal, category * len(_BRANDS) + brand, aisle * len(_BRANDS) + loyalty[buyer], random)
    lead = np.where(random.random(baskets) < 0.35, loyal, _draw(appeal, category, aisle, random))

    companion = (lead[basket] // _KINDS * _KINDS + random.integers(_KINDS, size=count)).clip(max=len(products) - 1)
    further = np.where(random.random(count) < 0.5, companion, _draw(appeal, category, aisle[basket], random))
    item, user = np.where(opens, lead[basket], further), buyer[basket]

    span = np.minimum.reduceat((_END - added).astype(np.int64)[item], np.flatnonzero(opens)).clip(max=_YEAR)
    bought = _END - (span * random.random(baskets)).astype("timedelta64[s]")
    taste = 0.5 * (category[item] == first[user]) + 0.4 * (brand[item] == loyalty[user])
    stars = 3.4 + products["quality"].to_numpy()[item] + taste + random.normal(0, 0.7, count)
    return pd.DataFrame(
        {
            "user": user + 1,
            "item": products["item"].to_numpy()[item],
            "time": bought[basket],
            "rating": stars.round().clip(1, 5),
            "basket": basket + 1,
        }
    )


def _with_kinds(log: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """A return takes the place of the line after its purchase."""
    chance = random.random(len(log))
    viewed = chance < 0.25
    returned = np.concatenate(([False], (chance[1:] < 0.03) & ~viewed[:-1]))
    log = log.take(np.arange(len(log)) - returned).reset_index(drop=True)
    return log.assign(
        time=log["time"].mask(returned, (log["time"] + np.timedelta64(5, "D")).where(lambda later: later < _END, _END)),
        rating=log["rating"].mask(viewed),
        event=pd.Categorical.from_codes(np.where(returned, 2, viewed), pd.Index(["purchase", "view", "return"])),
        quantity=np.where(returned, -1, 1).astype(np.int8),
    )
