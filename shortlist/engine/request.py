"""The arguments of a call, checked and turned into codes."""

import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from shortlist.data.data import Data
from shortlist.data.ids import each
from shortlist.data.times import moment
from shortlist.engine.config import MAX_LENGTH
from shortlist.errors import ShortlistError, nearest, some
from shortlist.kernels.arrays import Codes
from shortlist.stages import Batch, Events, Rows

_EVENT_KEYS = ("item", "time", "rating", "weight")


class Request:
    """All that a call says apart from its users."""

    __slots__ = ("context", "data", "depth", "exclude", "item", "n", "notes", "now", "offset", "only", "session")

    def __init__(
        self,
        data: Data,
        depth: int,
        n: int,
        offset: int,
        history: Any,
        item: Any,
        context: Any,
        exclude: Any,
        only: Any,
        now: Any,
    ) -> None:
        self.data = data
        self.notes: list[str] = []
        self.n, self.offset = _whole("n", n, 1), _whole("offset", offset, 0)
        self.depth = depth
        if self.offset + self.n > depth:
            self.depth = self.offset + self.n
            self.notes.append(
                f"offset + n is past the depth of {depth:,}, so the order may differ from a shorter list's"
            )
        if context is not None and not isinstance(context, Mapping):
            raise ShortlistError(f"context is a dict, not {type(context).__name__}")
        self.context = context or {}
        self.now = time.time() if now is None else moment(now, "now")
        self.session = None if history is None else self._session(each(history))
        self.item = self._known("item", page) if item is not None and (page := each(item)) else None
        self.exclude = None if exclude is None else self._known("exclude", each(exclude))
        self.only = None if only is None else self._known("only", each(only))

    def batch(self, users: Codes) -> Batch:
        data, fitted = self.data, users
        events = data.events.take(users)
        if self.session is not None:
            events = events.then(self.session)
        if self.item is not None:
            pages = Rows.tiled(self.item, len(users))
            seeds, fitted = Events(pages.offsets, pages.items), np.full_like(users, -1)
        elif self.session is not None:
            seeds, fitted = events.liked(len(data.items)), np.full_like(users, -1)
        else:
            seeds = events if data.seeds is data.events else data.seeds.take(users)
        return Batch(users, fitted, events, seeds, [self.context] * len(users), self.now)

    def closed(self, rows: int) -> Rows | None:
        """What the call itself rules out: `exclude`, and the items of the page."""
        if self.exclude is None and self.item is None:
            return None
        return Rows.tiled(np.concatenate([codes for codes in (self.exclude, self.item) if codes is not None]), rows)

    def _codes(self, argument: str, ids: list[Any]) -> Codes:
        try:
            codes = self.data.items.codes(ids)
        except ShortlistError as error:
            raise ShortlistError(f"{argument}: {error}") from None
        if unknown := [value for value, code in zip(ids, codes.tolist(), strict=True) if code < 0]:
            self.notes.append(f"{argument}: passed over unknown {some(unknown)}")
        return codes

    def _known(self, argument: str, ids: list[Any]) -> Codes:
        return np.array([code for code in dict.fromkeys(self._codes(argument, ids).tolist()) if code >= 0], np.int32)

    def _session(self, history: list[Any]) -> Events | None:
        """An event that gives no time is happening now."""
        size, ids = len(history), list(history)
        times, ratings, weights = np.full(size, self.now), np.full(size, np.nan, np.float32), np.ones(size, np.float32)
        for index, event in enumerate(history):
            if isinstance(event, dict):
                for key in event.keys() - _EVENT_KEYS:
                    raise ShortlistError(f"history: an event has no key {key!r}; {nearest(key, _EVENT_KEYS)}")
                if "item" not in event:
                    raise ShortlistError(f"history: the event {event!r:.80} has no `item`")
                ids[index] = event["item"]
                ratings[index], weights[index] = _number(event, "rating", math.nan), _number(event, "weight", 1)
                if event.get("time") is not None:
                    times[index] = moment(event["time"], "history: time")
        codes = self._codes("history", ids)
        session = Events(np.array([0, size]), codes, times, ratings, weights)
        if (codes < 0).any():
            session = session.where(codes >= 0)
        return session if len(session.items) else None


def _whole(name: str, value: Any, least: int) -> int:
    if (type(value) is int or isinstance(value, np.integer)) and least <= value <= MAX_LENGTH:
        return int(value)
    raise ShortlistError(f"{name} is a whole number from {least} to {MAX_LENGTH:,}, not {value!r}")


def _number(event: dict[str, Any], key: str, default: float) -> float:
    try:
        number = default if event.get(key) is None else float(event[key])
    except (TypeError, ValueError, OverflowError):
        number = math.inf
    if abs(number) > 1e30:
        raise ShortlistError(f"history: the {key} {event[key]!r:.60} is not a usable number")
    return default if math.isnan(number) else number
