"""Scoring lists that were made elsewhere."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from shortlist.data.column import encode
from shortlist.data.config import EventTable, RankingTable, Table
from shortlist.data.events import Events
from shortlist.data.ids import each
from shortlist.data.tables import Bound, open_table
from shortlist.errors import ShortlistError, some
from shortlist.kernels.grouping import group_by
from shortlist.kernels.rows import Rows
from shortlist.metrics.ranking import Hits

_ENOUGH_TO_TELL = 50


def score(lists: Any, test: Any, k: int | Iterable[int] = 10, *, threshold: float | None = None) -> dict[str, float]:
    """The mean accuracy over the users who have a relevant item. One who has no list counts as a miss.

    Args:
        lists: A DataFrame or a file of user, item and either rank or score. Two columns alone are in order.
        test: The same of user and item, which says what is relevant.
        k: One cutoff, or several.
        threshold: The least rating in `test` that makes an item relevant.
    """
    if not (cutoffs := each(k)) or not all(isinstance(cutoff, int | np.integer) and cutoff > 0 for cutoff in cutoffs):
        raise ShortlistError(f"k is a whole number from 1, or several, not {k!r}")
    made, held = _opened("lists", RankingTable, lists), _opened("test", EventTable, test)
    for role in {"user", "rating" if threshold is not None else "user"} - held.roles.keys():
        raise ShortlistError(f"test: {held.name} has no {role} column")
    users, (owners, testers) = encode(made.roles["user"], held.roles["user"])
    items, (shown, had) = encode(made.roles["item"], held.roles["item"])
    counts = (testers >= 0) & (had >= 0)
    if threshold is not None:
        counts &= held.roles["rating"].scores() >= np.float32(threshold)
    if not counts.any():
        raise ShortlistError("test: no user has a relevant item")
    if len(owners) and not np.isin(testers, owners).any():
        raise ShortlistError("no user of `test` has a list; do both tables hold the same kind of id?")
    if len(items) >= _ENOUGH_TO_TELL and len(shown) and not np.isin(had, shown).any():
        raise ShortlistError("no item of `test` is in any list; do both tables hold the same kind of id?")
    relevant = Events(*Rows.grouped(testers[counts], had[counts], len(users)).lists).merged(len(items))
    ranked = _in_order(made, owners, shown, len(users))
    if not (first := ranked.within(ranked, len(items))).all():
        user, item = users.ids(ranked.row_of[~first][:1])[0], items.ids(ranked.items[~first][:1])[0]
        raise ShortlistError(f"lists: the list of {user!r} has {item!r} twice")
    hits = Hits.of(ranked, ranked.within(relevant, len(items)), relevant.lengths)
    return {name: float(np.nanmean(values)) for name, values in hits.accuracy(cutoffs).items()}


def _opened(name: str, kind: type[Table], table: Any) -> Bound:
    if isinstance(table, dict) and not table.keys() & {"path", "frame"}:
        raise ShortlistError(f"{name}: give a path or a DataFrame, with a row for each user and item")
    try:
        options = kind.model_validate(table)
    except ValidationError as error:
        raise ShortlistError(f"{name}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
    if not options.has_rows:
        raise ShortlistError(f"{name}: give a path or a DataFrame")
    return open_table(name, options, Path())


def _in_order(made: Bound, owners: Any, shown: Any, count: int) -> Rows:
    for role, codes in {"user": owners, "item": shown}.items():
        if (codes < 0).any():
            raise made.roles[role].error("is blank", int(codes.argmin()))
    offsets, order = group_by(owners, count)
    if (column := made.roles.get("rank", made.roles.get("score"))) is not None:
        keys = column.numbers() * (1 if "rank" in made.roles else -1)
        if ((np.diff(owners[order]) == 0) & ~(np.diff(keys[order]) > 0)).any():
            order = np.lexsort((shown, keys, owners))
    elif made.attributes:
        raise ShortlistError(
            f"lists: name the column that gives the order `rank` or `score`; there are {some([*made.attributes])}"
        )
    return Rows(offsets, shown[order])
