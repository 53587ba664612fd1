"""The data of a fit, with what has happened since."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from shortlist.data.data import Data, rating_totals
from shortlist.data.events import Events
from shortlist.data.ids import Id, canonical
from shortlist.kernels.arrays import Codes, Doubles, Offsets, frozen
from shortlist.kernels.grouping import unpack_events

_RECORD = np.dtype([("times", "f8"), ("items", "i4"), ("ratings", "f4"), ("weights", "f4"), ("kinds", "i4")])


@dataclass
class Recent:
    """Recorded events, by user and in order of time.

    One writer replaces a user's bytes whole, so readers need no lock. The garbage collector never looks at bytes.
    """

    events: dict[Id, bytes] = field(default_factory=dict)
    impressions: dict[Id, bytes] = field(default_factory=dict)
    forgotten: set[Id] = field(default_factory=set)
    """The users whose fitted events no longer count."""

    def add(self, users: Sequence[Id], events: Events, impression: int) -> None:
        records = np.empty(len(users), _RECORD)
        for name in _RECORD.names or ():
            records[name] = getattr(events, name)
        packed, size, own = records.tobytes(), _RECORD.itemsize, dict[tuple[Id, bool], list[bytes]]()
        for at, key in enumerate(zip(users, (records["kinds"] == impression).tolist(), strict=True)):
            own.setdefault(key, []).append(packed[at * size : (at + 1) * size])
        for (user, is_shown), parts in own.items():
            table = self.impressions if is_shown else self.events
            table[user] = b"".join([table.get(user, b""), *parts])

    def forget(self, user: Id) -> None:
        self.forgotten.add(user)
        self.events.pop(user, None)
        self.impressions.pop(user, None)

    def codes(self, users: Codes, ids: Sequence[Id | None]) -> Codes:
        """A user who is forgotten is a visitor."""
        if not self.forgotten:
            return users
        return np.where([canonical(user) in self.forgotten for user in ids], np.int32(-1), users)

    @staticmethod
    def rows(table: dict[Id, bytes], ids: Iterable[Any], width: int) -> Events | None:
        """None if all are empty. Items that have no code below `width` yet are left out."""
        parts = [table.get(canonical(user), b"") for user in ids]  # type: ignore[arg-type]
        if not any(parts):
            return None
        ends = np.array(list(map(len, parts))) // _RECORD.itemsize
        return Events(*unpack_events(np.frombuffer(b"".join(parts), np.int32), ends, width))


@dataclass(frozen=True, eq=False)
class LiveData(Data):
    """Its items, their attributes and their statistics are current. Its `events` are still those of the fit."""

    fitted: Data
    recent: Recent
    shifts: Doubles
    """For each item, the change in its number of users, its number of ratings and their sum."""
    firsts: Doubles
    """The time of each item's first recorded event."""

    @staticmethod
    def of(data: Data) -> "LiveData":
        same, width = {part.name: getattr(data, part.name) for part in fields(data)}, len(data.items)
        return LiveData(
            **same, fitted=data, recent=Recent(), shifts=np.zeros((3, width)), firsts=np.full(width, np.inf)
        )

    def widened(self, ids: Sequence[Id]) -> "LiveData":
        """Without a table of items, every item that has an event is in the catalogue."""
        count, table = len(ids), self.item_attributes
        columns = {name: pa.concat_arrays([one, pa.nulls(count, one.type)]) for name, one in table.columns.items()}
        return replace(
            self,
            items=self.items.extended(ids),
            catalogue=frozen(np.append(self.catalogue, np.full(count, not self.has_item_table))),
            item_attributes=replace(table, columns=columns),
            shifts=np.pad(self.shifts, ((0, 0), (0, count))),
            firsts=np.append(self.firsts, np.full(count, np.inf)),
        )

    def shifted(self, before: Events, after: Events) -> "LiveData":
        """With the statistics that follow when some users' histories change."""
        width, firsts = len(self.items), self.firsts.copy()
        old, new = (
            np.vstack((np.bincount(events.liked(width).items, minlength=width), rating_totals(events, width)))
            for events in (before, after)
        )
        np.fmin.at(firsts, after.items, after.filled("times"))
        return replace(self, shifts=self.shifts + new - old, firsts=firsts)

    @cached_property
    def user_counts(self) -> Offsets:
        return np.asarray(self._padded(self.fitted.user_counts, 0) + self.shifts[0], np.int64)

    @cached_property
    def rating_totals(self) -> Doubles:
        return np.asarray(self._padded(self.fitted.rating_totals, 0) + self.shifts[1:])

    @cached_property
    def first_events(self) -> Doubles:
        return np.asarray(np.minimum(self._padded(self.fitted.first_events, np.inf), self.firsts))

    def _padded(self, values: Any, fill: float) -> Any:
        more = np.full((*values.shape[:-1], len(self.items) - values.shape[-1]), fill)
        return np.concatenate((values, more), axis=-1)
