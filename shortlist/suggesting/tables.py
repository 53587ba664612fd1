"""How to read the tables: their columns, and what their ratings and kinds of event mean."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shortlist.data.cells import is_list, is_text
from shortlist.data.column import Column, encode
from shortlist.data.config import EventTable
from shortlist.data.interest import IMPRESSION
from shortlist.data.readers import open_sheet
from shortlist.data.roles import spelt, usual
from shortlist.data.sheets import Sheet
from shortlist.data.tables import Bound
from shortlist.data.times import is_date
from shortlist.errors import some
from shortlist.suggesting.draft import Because

_STRENGTHS = {
    r"view(s|ed)?|click(s|ed)?|visit(s|ed)?|open(ed)?|search(ed)?": 1,
    r"return(s|ed)?|refund(s|ed)?|cancel(l?ed|lation)?": -5,
    r"dislike[ds]?|hid(e|den)|not interested|(thumbs?)?down(vote)?|block(ed)?|reject(ed)?": -1,
    r"remove[ds]?|skip(s|ped)?|un(like|follow|favou?rite|save)e?d?|impressions?|shown|displayed": 0,
    r"(addto)?(cart|basket)|checkout|wish(list)?|fav(ou?rite)?d?|like[ds]?|save[ds]?|bookmark(ed)?": 2,
    r"purchase[ds]?|buy|bought|order(s|ed)?|transaction|sale|paid": 5,
}
"""By the first pattern that is a word of a kind's name. Any other weighs 1."""
_TITLES = "description", "product description", "item description"
_OTHER_HEADERS = {"time": "step sequence seq", "event": "type kind", "weight": "count plays playcount listencount"}
"""Too vague for a fit to bind, but good for a guess that the user will read."""
_SCALE = 21
"""Ratings have at most this many values."""


def columns_of(events: dict[str, Any]) -> tuple[dict[str, Any], str | None]:
    """Options for roles that no usual header gives, and a header that looks like the items' titles."""
    source = EventTable.model_validate(events)
    if source.layout != "long" or source.by_position:
        return {}, None
    sheet = open_sheet(source, "events", Path())
    headers, columns = sheet.headers, dict(source.columns)
    title = next((headers[at] for at in usual(headers, "title") + spelt(headers, *_TITLES)), None)
    if not columns and len(headers) > 1 and all(re.search(r"\d", header) for header in headers[:2]):
        positions = _positions(open_sheet(source.model_copy(update={"columns": {"item": 0}}), "events", Path()))
        return {"columns": Because(positions, "there are no headers, so these are guesses")}, None
    for role, spellings in _OTHER_HEADERS.items():
        if role not in columns and not usual(headers, role):
            found = spelt(headers, *spellings.split())
            if role == "time" and not found:
                found = [at for at, column in enumerate(sheet.columns()) if _is_dated(column)]
            columns |= (
                {role: headers[found[0]]} if len(found) == 1 and headers[found[0]] not in columns.values() else {}
            )
    roles = source.required_roles + source.optional_roles
    used = {title, *columns.values(), *(headers[at] for role in roles for at in usual(headers, role))}
    if unused := [header for header in headers if header not in used]:
        logging.getLogger("shortlist").warning("%s: no use was found for %s.", sheet.name, some(unused))
    return {} if columns == source.columns else {"columns": Because(columns, "guessed")}, title


def interest_of(log: Bound) -> Iterator[tuple[str, Because]]:
    if "event" in log.roles:
        kinds = [str(kind) for kind in encode(log.roles["event"])[0].array.tolist() if kind != IMPRESSION]
        weights = {kind: _strength(kind) for kind in kinds}
        if set(weights.values()) - {1} and max(weights.values()) > 0 and len(kinds) <= _SCALE:
            yield "weights", Because(weights, "guessed from the names; an unknown one got 1")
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
    if 0.02 <= (low := counts[~good].sum() / len(ratings)) <= 0.9:
        liked: dict[str, Any] = {"rating": {"gte": _short(values[good][0])}}
        liked = {"any": [liked, {"rating": {"exists": False}}]} if blanks else liked
        yield "liked", Because(liked, f"{low:.0%} of the events have a lower rating, and count only as seen")


def catalogue_of(items: Bound) -> Iterator[tuple[str, Any]]:
    if "title" not in items.roles and (found := spelt(names := list(items.attributes), *_TITLES)):
        yield "columns", items.options.columns | {"title": names[found[0]]}
    separators = {
        name: _separator(column) for name, column in items.attributes.items() if is_text(column.attribute().type)
    }
    if lists := {
        name: separator for name, separator in separators.items() if separator and not spelt([name], *_TITLES)
    }:
        yield "lists", Because(lists, "these cells hold several values")


def steady(items: Bound) -> set[str]:
    """The attributes that belong to an item, and not, in a table that repeats it, to a row."""
    codes = encode(items.roles["item"])[1][0]
    rows = np.argsort(codes, kind="stable")
    again = np.flatnonzero((np.diff(codes[rows]) == 0) & (codes[rows[1:]] >= 0))

    def changes(column: Column) -> int:
        return int(
            pc.sum(pc.not_equal(column.values.take(rows[again]), column.values.take(rows[again + 1]))).as_py() or 0
        )

    columns = [pair for pair in items.attributes.items() if pair[1].values.null_count < len(codes)]
    return {name for name, column in columns if is_list(column.values.type) or changes(column) <= 0.02 * len(codes)}


def _is_dated(column: Column) -> bool:
    return bool(pa.types.is_temporal(column.holding(column.cells[:1000]).attribute().type))


def _positions(sheet: Sheet) -> dict[str, int]:
    """A time where the values look like one, and of the rest a user, an item and what looks like a rating."""
    positions: dict[str, int] = {}
    for at, column in enumerate(sheet.columns()):
        values = column.attribute().drop_null()
        least = pc.min(values).as_py() if len(values) and values.type in (pa.int64(), pa.float64()) else None
        lacking = [role for role in ("user", "item") if role not in positions]
        if _is_dated(column) or (not lacking and least and (is_date(least) or is_date(least / 1000))):
            positions.setdefault("time", at)
        elif lacking:
            positions[lacking[0]] = at
        elif least is not None and len(values.unique()) <= _SCALE:
            positions.setdefault("rating", at)
    return positions


def _strength(kind: str) -> int:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", kind).lower()
    return next((strength for pattern, strength in _STRENGTHS.items() if re.search(rf"\b({pattern})\b", words)), 1)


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
