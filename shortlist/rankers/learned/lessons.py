"""Requests whose answers are known, made by hiding part of the log from the stages before the ranker."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from shortlist.data.habits import is_dated, repeat_share, span
from shortlist.data.times import DAY
from shortlist.kernels.arrays import Codes, Doubles, Flags, Offsets
from shortlist.stages import Data, Events, Rows

OFTEN = 0.1
"""From this share of repeats on, people buy again."""

_TAIL = 0.25
"""At most this share of a user's history is asked for."""
_LONGEST_TAIL = 100
"""Or one bot would be most of the lessons."""
_HIDDEN = 0.06
"""About this share of the log is hidden at a time, so that the stages are nearly what they will be."""
_ROUNDS = 4
_PERIODS = 12
_ASIDE = 5
"""One in so many users, or periods."""


@dataclass(frozen=True)
class Lesson:
    known: Data
    users: Codes
    """For each request."""
    sessions: Events | None
    """What each has done since `known` ends for them."""
    wanted: Rows
    aside: Flags
    """The requests that trees may be tested on, having learnt from the others."""
    times: Doubles | None = None
    """When each is made, if not at the end of `known`."""


def usual_horizon(data: Data, repeats: bool | None = None) -> float | None:
    """Where people buy again or fill baskets, the next event says less than the next days do."""
    if not is_dated(data) or span(data) < _PERIODS * DAY:
        return None
    if data.baskets is None and not (repeat_share(data) >= OFTEN if repeats is None else repeats):
        return None
    return min(14, span(data) // (_PERIODS * DAY)) * DAY


def course(data: Data, horizon: float | None, requests: int) -> Iterator[Lesson]:
    if data.events.times is None:
        return _other_items(data, requests)
    return _next_periods(data, horizon, requests) if horizon else _next_items(data, requests)


def _next_items(data: Data, requests: int) -> Iterator[Lesson]:
    """Each of a user's last liked events is asked for in turn, with all before it as the history."""
    events, turns, rows = data.events, _turns(data), data.events.row_of
    liked = np.flatnonzero((events.filled("weights") > 0) & (rows < len(data.users)))
    counts = np.bincount(rows[liked], minlength=len(events))
    from_end = counts.cumsum()[rows[liked]] - np.arange(len(liked))
    eligible = from_end <= np.minimum(counts - 1, np.ceil(counts * _TAIL).clip(max=_LONGEST_TAIL))[rows[liked]]
    priorities = from_end[eligible] * len(turns) + turns[rows[liked[eligible]]]
    chosen = np.sort(liked[eligible][np.argsort(priorities)[:requests]])
    for asked in _in_rounds(chosen, turns[rows[chosen]], len(rows)):
        users, starts = rows[asked], events.offsets[1:].copy()
        np.minimum.at(starts, users, asked)
        offsets = np.append(0, (asked - starts[users]).cumsum())
        sessions = events.at(offsets, np.arange(offsets[-1]) - (offsets[1:] - asked).repeat(np.diff(offsets)))
        known = data.knowing(np.arange(len(rows)) < starts[rows])
        wanted = Rows(np.arange(len(asked) + 1), events.items[asked])
        yield Lesson(known, users, sessions, wanted, users % _ASIDE == 0, events.filled("times")[asked])


def _next_periods(data: Data, horizon: float, requests: int) -> Iterator[Lesson]:
    """From the last period backwards, users are asked for what they went on to like in it.

    Trees can memorise what sold in a period, so the latest are set aside whole.
    """
    times, most = data.events.filled("times"), -(-requests // 8)
    cuts = [cut for cut in data.newest - np.arange(1, _PERIODS + 1) * horizon if (times <= cut).mean() >= 0.2]
    for period, cut in enumerate(map(float, cuts)):
        if requests <= 0:
            return
        answers = (times > cut) & (times <= cut + horizon)
        lesson = _asking_for(data, data.knowing(times <= cut, cut), answers, min(most, requests))
        requests -= len(lesson.users)
        yield replace(lesson, aside=np.full(len(lesson.users), period < max(len(cuts) // _ASIDE, 1)))


def _other_items(data: Data, requests: int) -> Iterator[Lesson]:
    """Without times, users are asked for some of their events, at random."""
    turns = _turns(data)[data.events.row_of]
    drawn = np.flatnonzero((np.random.default_rng(data.seed).random(len(turns)) < _TAIL) & (turns < requests))
    for asked in _in_rounds(drawn, turns[drawn], len(turns)):
        hidden = np.bincount(asked, minlength=len(turns)) > 0
        yield _asking_for(data, data.knowing(~hidden), hidden, requests)


def _asking_for(data: Data, known: Data, answers: Flags, most: int) -> Lesson:
    wanted = data.events.where(answers).liked(len(data.items))
    users = np.flatnonzero(((wanted.lengths > 0) & (known.seeds.lengths > 0))[: len(data.users)])
    asked = np.sort(users[np.argsort(_turns(data)[users])[:most]]).astype(np.int32)
    return Lesson(known, asked, None, wanted.pick(asked), asked % _ASIDE == 0)


def _turns(data: Data) -> Offsets:
    """For each row of the log, its place in a random order."""
    return np.random.default_rng(data.seed).permutation(len(data.events))


def _in_rounds(positions: Offsets, turns: Offsets, size: int) -> list[Offsets]:
    """Part the events to hide by their users."""
    rounds = min(math.ceil(len(positions) / size / _HIDDEN), _ROUNDS)
    return [part for turn in range(rounds) if len(part := positions[turns % rounds == turn])]
