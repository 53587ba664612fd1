"""The arguments of a call, checked and turned into codes."""

import time
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from shortlist.data.data import Data
from shortlist.data.ids import Id, each
from shortlist.data.recent import LiveData
from shortlist.data.sessions import checked, event_keys, weighed
from shortlist.data.times import moment
from shortlist.engine.limits import MAX_HISTORY, MAX_LENGTH
from shortlist.engine.steps import Config
from shortlist.errors import ShortlistError, nearest, some
from shortlist.kernels.arrays import Codes
from shortlist.stages import Batch, Events, Rows

_NO_ITEMS = np.empty(0, np.int32)


class Request:
    """All that a call says apart from its user."""

    __slots__ = (
        *("config", "context", "data", "depth", "exclude", "item", "n", "notes"),
        *("now", "offset", "only", "scene", "session"),
    )

    def __init__(
        self,
        config: Config,
        data: Data,
        n: Any = 10,
        offset: Any = 0,
        scene: Any = None,
        history: Any = None,
        item: Any = None,
        context: Any = None,
        exclude: Any = None,
        only: Any = None,
        now: Any = None,
    ) -> None:
        self.config, self.data, self.depth = config, data, config.depth
        self.notes: list[str] = []
        self.n, self.offset = _whole("n", n, 1), _whole("offset", offset, 0)
        if self.offset + self.n > config.depth:
            self.depth = self.offset + self.n
            self.notes.append(
                f"offset + n is past the depth of {config.depth:,}, so the order may differ from a shorter list's"
            )
        self.scene = None if scene is None else str(scene)
        if self.scene not in config.scenes:
            raise ShortlistError(f"there is no scene {scene!r}; {nearest(scene, filter(None, config.scenes))}")
        if context is not None and not isinstance(context, Mapping):
            raise ShortlistError(f"context is a dict, not {type(context).__name__}")
        self.context = lasting(context) if context else {}
        self.now = time.time() if now is None else moment(now, "now")
        self.session = None if history is None else self._session(listed("history", history))
        self.item = self._known("item", page) if item is not None and (page := listed("item", item)) else None
        self.exclude = _NO_ITEMS if exclude is None else self._known("exclude", listed("exclude", exclude))
        self.only = None if only is None else self._known("only", listed("only", only))

    @property
    def shape(self) -> Hashable:
        """What requests must have in common to run as one batch."""
        only = None if self.only is None else self.only.tobytes()
        return self.scene, self.n, self.offset, self.now, only, self.item is None, self.session is None

    def _codes(self, argument: str, ids: list[Any]) -> Codes:
        try:
            codes = self.data.items.codes(ids)
        except ShortlistError as error:
            raise error.at(argument) from None
        if unknown := [value for value, code in zip(ids, codes.tolist(), strict=True) if code < 0]:
            self.notes.append(f"{argument}: passed over unknown {some(unknown)}")
        return codes

    def _known(self, argument: str, ids: list[Any]) -> Codes:
        return np.array([code for code in dict.fromkeys(self._codes(argument, ids).tolist()) if code >= 0], np.int32)

    def _session(self, history: list[Any]) -> Events | None:
        """Events that give no time are happening now, a millisecond apart."""
        ids, interest, described = list(history), self.data.interest, []
        if dicts := [index for index, event in enumerate(history) if isinstance(event, dict)]:
            keys = event_keys(interest)
            try:
                described = [(index, checked(history[index], keys)) for index in dicts]
            except ShortlistError as error:
                raise error.at("history") from None
        for index, event in described:
            ids[index] = event.get("item")
            if "event" in event and interest.kinds.code(kind := event["event"]) < 0:
                self.notes.append(f"history: the kind of event {kind!r} is unknown, and counted as none")
        codes, times = self._codes("history", ids), self.now + np.arange(1 - len(ids), 1) / 1000
        session = weighed(codes, times, described, interest, self.now, strict=True)
        if (codes < 0).any():
            session = session.where(codes >= 0)
        return session if len(session.items) else None


def listed(argument: str, values: Any) -> list[Any]:
    most = MAX_HISTORY if argument in ("history", "item") else MAX_LENGTH
    if len(found := each(values, most + 1)) > most:
        raise ShortlistError(f"{argument} holds at most {most:,} values")
    return found


def lasting(context: Mapping[str, Any]) -> Mapping[str, Any]:
    """A value is read many times, and an iterator would be empty after the first."""
    return {key: list(value) if hasattr(value, "__next__") else value for key, value in context.items()}


def batch_of(requests: list[Request], users: Codes, user_ids: Sequence[Id | None]) -> Batch:
    """The requests, one for each user, have the same `shape`."""
    first, pages, recorded, impressions = requests[0], None, None, None
    if isinstance(data := first.data, LiveData):
        recent, width = data.recent, len(data.items)
        recorded, users = recent.rows(recent.events, user_ids, width), recent.codes(users, user_ids)
        impressions = recent.rows(recent.impressions, user_ids, width) if recent.impressions else None
    events = data.events.take(users)
    fitted = np.where(np.isin(users, data.bots), -1, users) if len(data.bots) else users
    if recorded is not None:
        events, fitted = events.then(recorded), np.where(recorded.lengths > 0, -1, fitted)
    if first.session is not None:
        sessions: Any = [request.session for request in requests]
        events = events.then(first.session if len(sessions) == 1 else Events.stacked(sessions))
    if first.item is not None:
        pages = Rows.joined([request.item for request in requests])  # type: ignore[misc]
        seeds, fitted = Events(pages.offsets, pages.items), np.full_like(users, -1)
    elif first.session is not None:
        seeds, fitted = events.liked(len(data.items)), np.full_like(users, -1)
    elif recorded is not None:
        seeds = events.liked(len(data.items))
    else:
        seeds = events if data.seeds is data.events else data.seeds.take(users)
    contexts = [request.context for request in requests]
    return Batch(
        users,
        user_ids,
        fitted,
        events,
        seeds,
        first.session is not None or recorded is not None,
        pages,
        contexts,
        first.now,
        first.depth,
        data,
        first.config.defaults,
        impressions,
    )


def closed_by(requests: list[Request], batch: Batch) -> Rows | None:
    """What the calls themselves rule out: `exclude`, and the items of the page."""
    for request in requests:
        if len(request.exclude):
            excluded = Rows.joined([request.exclude for request in requests])
            return excluded if batch.pages is None else excluded.followed_by(batch.pages)
    return batch.pages


def _whole(name: str, value: Any, least: int) -> int:
    if (type(value) is int or isinstance(value, np.integer)) and least <= value <= MAX_LENGTH:
        return int(value)
    raise ShortlistError(f"{name} is a whole number from {least} to {MAX_LENGTH:,}, not {value!r}")
