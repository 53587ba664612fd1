"""How to read the tables: their columns, and what their ratings and kinds of event mean."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from shortlist.data.column import Column, encode
from shortlist.data.config import EventTable, Source
from shortlist.data.interest import IMPRESSION
from shortlist.data.roles import spelt, usual
from shortlist.data.sheets import open_sheet
from shortlist.data.tables import Bound
from shortlist.data.times import is_date
from shortlist.suggesting.draft import Because

_STRENGTHS = {
    r"return|refund|cancel": -5,
    r"dislike|remove|skip|hide|^un": 0,
    r"cart|basket|checkout|wish|fav|like|save|bookmark": 2,
    r"purchase|buy|bought|order|transaction|sale|paid": 5,
}
"""By the first pattern that the name of a kind has. Any other weighs 1."""
_TITLES = "description", "product description", "item description"
_SCALE = 21
"""Ratings have at most this many values."""


def columns_of(events: dict[str, Any]) -> tuple[dict[str, Any], str | None]:
    """Options for roles that no usual header gives, and a header that looks like the items' titles."""
    source = EventTable.model_validate(events)
    if source.layout == "baskets" or any(isinstance(column, int) for column in source.columns.values()):
        return {}, None
    headers = _headers(source)
    title = next((headers[at] for at in usual(headers, "title") + spelt(headers, *_TITLES)), None)
    if not source.columns and len(headers) > 1 and all(re.search(r"\d", header) for header in headers[:2]):
        return {"columns": Because(_positions(source), "there are no headers, so these are guesses")}, None
    steps = [] if "time" in source.columns or usual(headers, "time") else spelt(headers, "step", "sequence", "seq")
    return {"columns": source.columns | {"time": headers[steps[0]]}} if steps else {}, title


def interest_of(log: Bound) -> Iterator[tuple[str, Because]]:
    if "event" in log.roles:
        kinds = [str(kind) for kind in encode(log.roles["event"])[0].array.tolist() if kind != IMPRESSION]
        weights = {kind: _strength(kind) for kind in kinds}
        if set(weights.values()) - {1} and max(weights.values()) > 0 and len(kinds) <= _SCALE:
            yield "weights", Because(weights, "guessed from the names")
    if "rating" not in log.roles:
        return
    ratings = log.roles["rating"].scores()
    values, counts = np.unique(ratings[~np.isnan(ratings)], return_counts=True)
    blanks = len(ratings) - counts.sum()
    if len(values) > 3 and values[0] <= 0 < values[1] and (values[0] < 0 or counts[0] > 3 * counts[1]):
        yield "unrated", Because(_short(values[0]), "it lies apart from the scale")
        values, counts, blanks = values[1:], counts[1:], blanks + counts[0]
    if not 2 <= len(values) <= _SCALE:
        return
    good = values >= values[0] + 0.6 * (values[-1] - values[0])
    if 0.02 <= (low := counts[~good].sum() / len(ratings)) <= 0.7:
        liked: dict[str, Any] = {"rating": {"gte": _short(values[good][0])}}
        liked = {"any": [liked, {"rating": {"exists": False}}]} if blanks else liked
        yield "liked", Because(liked, f"{low:.0%} of the events have a lower rating, and count only as seen")


def catalogue_of(items: Bound) -> Iterator[tuple[str, Any]]:
    if "title" not in items.roles and (found := spelt(names := list(items.attributes), *_TITLES)):
        yield "columns", items.options.columns | {"title": names[found[0]]}
    separators = {name: _separator(column) for name, column in items.attributes.items() if column.is_text}
    if lists := {
        name: separator for name, separator in separators.items() if separator and not spelt([name], *_TITLES)
    }:
        yield "lists", lists


def steady(items: Bound) -> set[str]:
    """The attributes that belong to an item, and not, in a table that repeats it, to a row."""
    codes = encode(items.roles["item"])[1][0]
    rows = np.argsort(codes, kind="stable")
    again = np.flatnonzero(np.diff(codes[rows]) == 0)

    def changes(column: Column) -> int:
        return int(
            pc.sum(pc.not_equal(column.values.take(rows[again]), column.values.take(rows[again + 1]))).as_py() or 0
        )

    columns = items.attributes.items()
    return {name for name, column in columns if column.values.type.num_fields or changes(column) <= 0.02 * len(codes)}


def _headers(source: Source) -> list[str]:
    return open_sheet(source, "events", Path()).headers


def _positions(source: Source) -> dict[str, int]:
    """A user and an item, and then a rating or a time where the numbers look like one."""
    sheet, positions = open_sheet(source, "events", Path(), has_header=False), {"user": 0, "item": 1}
    for at, column in enumerate(sheet.columns[2:], 2):
        values = column().attribute().drop_null()
        if str(values.type).startswith("timestamp"):
            positions.setdefault("time", at)
        elif len(values) and str(values.type) in ("int64", "double"):
            least = pc.min(values).as_py()
            if is_date(least) or is_date(least / 1000):
                positions.setdefault("time", at)
            elif len(values.unique()) <= _SCALE:
                positions.setdefault("rating", at)
    return positions


def _strength(kind: str) -> int:
    return next((strength for pattern, strength in _STRENGTHS.items() if re.search(pattern, kind.lower())), 1)


def _separator(column: Column) -> str | None:
    """One that many values have. Commas and semicolons also stand in prose, so their parts must recur."""
    values = column.text().drop_null()
    for separator in "|;,":
        if len(values) and pc.mean(pc.match_substring(values, separator).cast("int8")).as_py() >= 0.05:
            parts = pc.utf8_trim_whitespace(pc.list_flatten(pc.split_pattern(values, separator)))
            if separator == "|" or 2 * len(parts.unique()) <= len(values.unique()):
                return separator
    return None


def _short(number: Any) -> float:
    return int(number) if number == int(number) else float(str(number))
