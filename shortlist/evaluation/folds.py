"""Parting the rows of the events table. Training data is made from its rows alone, as a fit would make it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from shortlist.data.column import encode
from shortlist.data.config import EventTable
from shortlist.data.data import Data
from shortlist.data.loading import data_of
from shortlist.data.log import read_events, settle_times
from shortlist.data.splits import Log, Split
from shortlist.data.tables import Bound, open_table
from shortlist.data.times import DAY
from shortlist.engine.document import Document
from shortlist.engine.sources import given_tables, replaced
from shortlist.engine.validation import validated
from shortlist.errors import ShortlistError, counted
from shortlist.evaluation.entrants import Entrant, checksum
from shortlist.evaluation.protocol import Protocol
from shortlist.kernels.arrays import Doubles, Flags, Offsets

_ENOUGH_TO_TELL = 50


@dataclass(eq=False)
class Fold:
    training: Flags
    """For each row of the events table."""
    test: Log
    cut: float | None
    """Where time parts the two."""
    description: str
    _last: tuple[Any, Data] | None = field(default=None, init=False)

    def data(self, entrant: Entrant) -> Data:
        """What a pipeline may know."""
        key = entrant.opened.identity, entrant.config.seed
        if self._last is None or self._last[0] != key:
            log = entrant.opened.tables["events"]
            tables = {
                name: self._known(table, log) for name, table in entrant.opened.tables.items() if table is not log
            }
            self._last = key, data_of(tables | {"events": _with_users(log).where(self.training)}, entrant.config.seed)
        return self._last[1]

    def _known(self, table: Bound, log: Bound) -> Bound:
        """The catalogue or the users, without what only the held-out period says of them."""
        keep = np.ones(len(table), np.bool_)
        if _has_rows_of(table, log):
            keep &= ~np.isin(_row_numbers(table), _row_numbers(log)[~self.training])
            if self.cut is not None:
                keep &= ~self._late(table, log)
        if self.cut is not None and "added" in table.roles:
            keep &= ~(table.roles["added"].times(table.options.time_format, years=True) > self.cut)
        return table if keep.all() else table.where(keep)

    def _late(self, table: Bound, log: Bound) -> Any:
        """The rows after the cut, also those that the events' `where` leaves out."""
        column = (table.roles | table.attributes).get(log.roles["time"].header)
        return np.False_ if column is None else column.times(log.options.time_format) > (self.cut or 0)


class Splitter:
    """The events of the first pipeline, which also says what is liked."""

    def __init__(self, first: Entrant, protocol: Protocol) -> None:
        self.first, self.protocol, self.table = first, protocol, first.opened.tables["events"]
        self.log = _flat(self.table)
        self.seed = first.config.seed if protocol.seed is None else protocol.seed
        # Where each basket is a user, a later one is always a stranger.
        self.usual_split = Split(
            type="time" if self.log.events.times is not None and "user" in self.table.roles else "random"
        )
        self.split = protocol.split or self.usual_split
        self.given = None if protocol.test is None else _open_test(self.table, protocol.test)
        self.checksums = first.opened.checksums | ({"test": checksum(self.given)} if self.given else {})
        self.identity = [protocol.terms, self.seed, self.checksums, first.opened.identity, first.config.seed]

    def folds(self) -> Iterator[Fold]:
        if self.given is None:
            yield from self.within(Fold(np.ones(len(self.table), np.bool_), self.log, None, ""), self.split)
            return
        copies = _copies(self.log, test := _flat(self.given))
        removed = f" The {counted(int(copies.sum()), 'event')} that it repeats are not in training."
        yield _checked(Fold(~copies, test, None, "Held out: the given test table." + removed * bool(copies.any())))

    def within(self, outer: Fold, split: Split) -> Iterator[Fold]:
        """Part the training rows of a fold."""
        log = self.log.where(outer.training)
        if log.events.times is not None:
            log = replace(log, newest=log.events.times.max(initial=-np.inf, where=log.events.times <= log.newest))
        cut = split.cut(log)
        for held in split.held_out(log, self.seed):
            training = outer.training.copy()
            training[outer.training] = ~held
            yield _checked(Fold(training, log.where(held), outer.cut if cut is None else cut, split.describe(log)))


def _checked(fold: Fold) -> Fold:
    if not fold.training.any() or not fold.test.whole.any():
        lack = "holds out no event of a user" if fold.training.any() else "leaves no event for training"
        raise ShortlistError(f"the split {lack}")
    return fold


def _with_users(log: Bound) -> Bound:
    """In a log of nothing but baskets, each is a user."""
    return log if "user" in log.roles else replace(log, roles=log.roles | {"user": log.roles["basket"]})


def _flat(table: Bound) -> Log:
    has_baskets, table = {"user", "basket"} <= table.roles.keys(), replace(_with_users(table), warnings=[])
    baskets = encode(table.roles["basket"])[1][0] if has_baskets else None
    (users, (owners,)), (items, (codes,)) = encode(table.roles["user"]), encode(table.roles["item"])
    if not len(owners):
        raise ShortlistError(f"{table.name} has no rows")
    events, _ = read_events(table, codes)
    return Log(users, items, owners, events, settle_times(table, events, []), baskets)


def _row_numbers(table: Bound) -> Offsets:
    rows = next(iter(table.roles.values())).rows
    return np.arange(len(table)) if rows is None else rows


def _has_rows_of(table: Bound, log: Bound) -> bool:
    """Whether the catalogue, or the table of users, is the log itself or some of its columns."""
    if (table.options.path and table.files[0] in log.files[:1]) or (
        table.options.frame is log.options.frame is not None
    ):
        return True
    role, rows = table.options.required_roles[0], _row_numbers(log)
    own = table.roles[role].values
    same = role in log.roles and len(own) > rows[-1] and own.take(rows).equals(log.roles[role].values)
    return same and len(own.unique()) < len(own)


def _open_test(events: Bound, test: Any) -> Bound:
    written = {name: getattr(events.options, name) for name in events.options.model_fields_set}
    document = Document({"test": replaced(written, given_tables(test=test)["test"])})
    options = validated(document, ("test",), EventTable, document.content["test"])
    if options and not options.has_rows:
        document.report(("test",), "give a path or a DataFrame")
    document.raise_problems("the evaluation")
    assert options is not None
    return open_table("test", options, events.base)


def _copies(log: Log, test: Log) -> Flags:
    """The events that the test table has too.

    Without times a copy looks like a repeated purchase, so they count as copies only if all of the test is there.
    """
    users, items = (
        np.append(mine.codes_of(theirs), -1) for mine, theirs in ((log.users, test.users), (log.items, test.items))
    )
    held = replace(log, owners=users[test.owners], events=replace(test.events, items=items[test.events.items]))
    if not (held.owners >= 0).any():
        raise ShortlistError("no user of `test` is in the events; do both hold the same kind of id?")
    if not (held.events.items >= 0).any():
        raise ShortlistError("no item of `test` is in the events; do both hold the same kind of id?")
    timed = log.events.times is not None and test.events.times is not None
    held, pairs = held.where(test.whole), log.draws(0)
    wanted = np.where(held.whole, held.draws(0), 0)
    copies = np.isin(log.moments, held.moments) if timed else np.isin(pairs, wanted) & np.isin(wanted, pairs).all()
    _check_overlap(pd.Series(log.events.filled("times")[~copies], pairs[~copies]), wanted, held.events.filled("times"))
    return copies


def _check_overlap(training: "pd.Series[float]", pairs: Any, times: Doubles) -> None:
    """Copies whose times are written otherwise would pass for repeats, but are too many for that."""
    latest = training.groupby(level=0).max()
    known = np.isin(pairs, latest.index) & ~(times > latest.reindex(pairs).to_numpy() + DAY)
    if len(pairs) >= _ENOUGH_TO_TELL and known.mean() > 1 - len(latest) / max(len(training), 1) / 2:
        raise ShortlistError(
            f"for {known.mean():.0%} of the rows of `test`, the events have the same user and item, so the models "
            "would know the answers; take those rows out of the events, or give both tables the same times"
        )
