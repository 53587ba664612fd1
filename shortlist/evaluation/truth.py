"""Who is tested in a fold, and what they went on to like."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from pandas.util import hash_array

from shortlist.data.column import Column, encode
from shortlist.data.data import Data
from shortlist.data.events import Events
from shortlist.data.histories import histories
from shortlist.data.ids import Ids
from shortlist.errors import ShortlistError, counted
from shortlist.evaluation.folds import Fold
from shortlist.evaluation.protocol import Protocol
from shortlist.kernels.arrays import Codes, Doubles, Flags
from shortlist.kernels.rows import Ragged, Rows
from shortlist.metrics.uncertainty import BUCKETS
from shortlist.metrics.variety import unit_rows

_HEAD = 0.2


class Truth:
    """A row for each tested user. Items have codes of their own here, the same for all pipelines.

    `known` is the first pipeline's training data.
    """

    def __init__(self, fold: Fold, known: Data, protocol: Protocol, seed: int) -> None:
        test, self.known, self.protocol = fold.test.where(fold.test.whole), known, protocol
        self.items, _ = encode(*(Column(pa.chunked_array([ids.values])) for ids in (known.items, test.items)))
        self.width = len(self.items) + 1
        """The last code is for an item that only another pipeline's catalogue has."""
        self.now = fold.cut if fold.cut is not None else time.time() if known.events.times is None else known.newest
        self.test = replace(test, events=replace(test.events, items=self.codes(test.items)[test.events.items]))
        events, relevant = histories(self.test.events, test.owners, len(test.users), self.width, seed)
        held, users = events.merged(self.width), known.users.codes_of(test.users)
        self._own = self.codes(known.items)
        if protocol.threshold is not None:
            if held.ratings is None:
                raise ShortlistError("threshold: the held-out events have no rating")
            relevant = held.where(held.ratings >= np.float32(protocol.threshold))
        if not protocol.repeats:
            relevant = relevant.where(~relevant.within(self._translated(known.events.pick(users)), self.width))
        history, liked = (np.append(rows.lengths, 0)[users] for rows in (known.events, known.seeds))
        self.eligible = (history > 0) | protocol.new_users
        if protocol.request == "item":
            self.eligible &= liked > 0
        rows = np.flatnonzero(self.eligible & (relevant.lengths > 0)).astype(np.int32)
        if not len(rows):
            raise ShortlistError("no user to test has a relevant held-out item")
        if protocol.sample and protocol.sample < len(rows):
            draws = hash_array(hash_array(test.users.array[rows]) + np.uint64(seed))
            rows = np.sort(rows[np.argsort(draws)[: protocol.sample]])
            self.eligible = np.isin(np.arange(len(users)), rows)
        self.users, self.buckets, self.history = Ids(test.users.values.take(rows)), rows % BUCKETS, history[rows]
        self.relevant, self.held = relevant.pick(rows), held.pick(rows)
        self.pages = self._last_liked(known.seeds.take(users[rows]), seed) if protocol.request == "item" else None

    def __len__(self) -> int:
        return len(self.users)

    @property
    def size(self) -> tuple[int, ...]:
        """Events in training, tested users, the new among them, and relevant items."""
        return len(self.known.events.items), len(self), int((self.history == 0).sum()), len(self.relevant.items)

    @property
    def notes(self) -> list[str]:
        if self.protocol.candidates == "test" and len(self.relevant.items) == len(self.held.items):
            return ["Every candidate is relevant, so any order is perfect. Give a `threshold`."]
        return []

    def describe(self, sizes: Sequence[tuple[int, ...]]) -> str:
        """Given the `size` of each fold."""
        events, users, new, relevant = np.mean(sizes, axis=0).round().astype(int).tolist()
        newcomers = f" Of the users, {new:,} are new: they have no event in training." * bool(new)
        if not self.protocol.new_users or self.pages is not None:
            newcomers = " New users are left out."
        sample = "a sample of " * (self.protocol.sample == users)
        return (
            f"{'In each fold, about ' if len(sizes) > 1 else ''}{counted(events, 'event')} train, and {sample}"
            f"{counted(users, 'user')} with {counted(relevant, 'relevant item')} are tested.{newcomers}"
        )

    def codes(self, items: Ids) -> Codes:
        """For each code of these items, its code here."""
        codes = self.items.codes_of(items)
        return np.where(codes < 0, np.int32(len(self.items)), codes)

    @cached_property
    def catalogue(self) -> Codes:
        return self._own[self.known.catalogue]

    @cached_property
    def shares(self) -> Doubles:
        """For each item, the share of the users who liked it in training, with one more user who liked all."""
        return (self._popularity + 1) / (len(self.known.seeds) + 1)

    @cached_property
    def head(self) -> Flags:
        """The most popular fifth of the items that were liked in training."""
        head = np.zeros(self.width, np.bool_)
        head[np.argsort(-self._popularity, kind="stable")[: round(_HEAD * np.count_nonzero(self._popularity))]] = True
        return head

    @cached_property
    def segments(self) -> dict[str, Flags]:
        """Heavy users have more events in training than the median of those who have any."""
        median = np.median(self.history[self.history > 0]) if self.history.any() else 0
        return {
            "new users": self.history == 0,
            "light users": (self.history > 0) & (self.history <= median),
            "heavy users": self.history > median,
        }

    @cached_property
    def categories(self) -> list[str]:
        """The attributes that diversity goes by."""
        table = self.known.item_attributes
        for name in self.protocol.diversity_by or ():
            for option, problem in table.requires(diversity_by=name):
                raise ShortlistError(f"{option}: {problem}")
        return table.categories if self.protocol.diversity_by is None else self.protocol.diversity_by

    @cached_property
    def traits(self) -> tuple[Ragged, int]:
        """For each item a vector of length 1, and how many dimensions they have."""
        known = self.known
        members, width = Rows.empty(len(known.items)), 0
        for groups in map(known.item_attributes.groups, self.categories):
            members = members.followed_by(Rows(groups.members.offsets, groups.members.items + np.int32(width)))
            width += len(groups.labels)
        if not self.categories:
            members, width = known.seeds.scored().transposed(len(known.items)), len(known.seeds)
        rows = np.append(known.items.codes_of(self.items), np.int32(-1))
        return unit_rows(members).take(rows).frozen(), width

    @cached_property
    def _popularity(self) -> Doubles:
        return np.bincount(self._own[self.known.seeds.items], minlength=self.width).astype(np.float64)

    def _translated(self, rows: Rows) -> Rows:
        return Rows(rows.offsets, self._own[rows.items])

    def _last_liked(self, seeds: Events, seed: int) -> Codes:
        """A log without times has no last, so there a draw stands for it."""
        back = 0 if seeds.times is not None else hash_array(hash_array(np.array(self.users.array)) + np.uint64(seed))
        return self._own[seeds.items[seeds.offsets[1:] - 1 - np.asarray(back >> 1, np.int64) % seeds.lengths]]
