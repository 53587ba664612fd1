"""What a change of config, or of model, does to the lists."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shortlist.data.ids import canonical, each
from shortlist.engine.engine import Engine, Items, settled
from shortlist.errors import ShortlistError

_SHOWN = 10
_EXAMPLES = 3


@dataclass(frozen=True)
class Diff:
    users: int
    """How many were replayed."""
    changed: int
    """How many lists differ, be it only in order."""
    overlap: float
    """The mean share of a list that both have, out of the longer one."""
    gains: pd.DataFrame
    """The items that gain most: item, title, and the number of `old` and `new` lists that have it."""
    losses: pd.DataFrame
    examples: list[dict[str, Any]]
    """The most changed lists: user, and the `old` and `new` items with their titles."""

    def to_dict(self) -> dict[str, Any]:
        """As the command line prints it in JSON."""
        return vars(self) | {name: vars(self)[name].to_dict("records") for name in ("gains", "losses")}


def diff(
    old: Engine, new: Engine, users: Items | None = None, n: int = 10, *, sample: int = 1000, **arguments: Any
) -> Diff:
    """Replay users through two engines. The default is a seeded `sample` of those that the old one knows.

    The other arguments are `recommend`'s.
    """
    if not isinstance(old, Engine) or not isinstance(new, Engine):
        raise ShortlistError("diff takes two engines, such as one and its `reconfigure`")
    if not isinstance(sample, int) or sample < 1:
        raise ShortlistError("sample is a whole number from 1")
    if users is None:
        known = old.users
        users = [known[at] for at in np.sort(np.random.default_rng(0).permutation(len(known))[:sample]).tolist()]
    asked, arguments = list(dict.fromkeys(map(canonical, each(users)))), settled(arguments)
    (before, titles), (after, new_titles) = (_lists(engine, asked, n, arguments) for engine in (old, new))
    titles |= new_titles

    overlaps = {
        user: len({*before[user]} & {*after[user]}) / max(len(before[user]), len(after[user]))
        for user in asked
        if before[user] != after[user]
    }
    counts = [Counter(item for items in lists.values() for item in items) for lists in (before, after)]

    def movers(change: Counter[Any]) -> pd.DataFrame:
        rows = [(item, titles[item], counts[0][item], counts[1][item]) for item, _ in change.most_common(_SHOWN)]
        return pd.DataFrame(rows, columns=["item", "title", "old", "new"], dtype=object)

    def named(items: list[Any]) -> list[dict[str, Any]]:
        return [{"item": item, "title": titles[item]} for item in items]

    examples = [
        {"user": user, "old": named(before[user]), "new": named(after[user])}
        for user in sorted(overlaps, key=overlaps.__getitem__)[:_EXAMPLES]
    ]
    overlap = 1 - sum(1 - share for share in overlaps.values()) / max(len(asked), 1)
    return Diff(
        len(asked), len(overlaps), overlap, movers(counts[1] - counts[0]), movers(counts[0] - counts[1]), examples
    )


def _lists(engine: Engine, users: list[Any], n: int, arguments: Any) -> tuple[dict[Any, list[Any]], dict[Any, Any]]:
    """Each user's items, and each item's title. Ids are canonical, as only one model's may be text."""
    lists, titles = {user: list[Any]() for user in users}, {}
    for block in engine.stream_batch(users, n, attributes=["title"] * ("title" in engine.attributes), **arguments):
        for row in block.to_pylist():
            lists[canonical(row["user"])].append(item := canonical(row["item"]))
            titles[item] = row.get("title")
    return lists, titles
