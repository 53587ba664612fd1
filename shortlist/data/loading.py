"""From the tables of a config to `Data`."""

import logging
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

from shortlist import workers
from shortlist.data.attributes import Attributes
from shortlist.data.column import encode
from shortlist.data.config import AttributeTable, DataConfig, Table
from shortlist.data.data import Data
from shortlist.data.events import Events
from shortlist.data.files import fingerprint, locate
from shortlist.data.histories import histories
from shortlist.data.ids import Ids
from shortlist.data.tables import Bound, open_table
from shortlist.errors import ShortlistError, counted, nearest, some
from shortlist.kernels.arrays import Codes, Flags, frozen
from shortlist.kernels.rows import Rows

_log = logging.getLogger("shortlist")
_CLOCK_SLACK = 86_400
"""Local times that were written without their zone may run ahead of the clock by most of a day."""


def load_data(config: DataConfig, base: Path = Path(), seed: int = 0) -> Data:
    """Read the tables, whose paths start from `base`. What is skipped or not matched is logged, and reported."""
    tables = {section: open_table(section, table, base) for section, table in _tables(config).items()}
    log, item_table, user_table = tables["events"], tables.get("items"), tables.get("users")
    warnings = [warning for table in tables.values() for warning in table.warnings]
    (users, (user_codes, listed_users)), (items, (item_codes, listed_items)), (_, (basket_codes,)) = (
        workers.current().map(
            lambda columns: encode(*columns),
            [
                (log.roles.get("user"), user_table.roles["user"] if user_table else None),
                (log.roles["item"], item_table.roles["item"] if item_table else None),
                (log.roles.get("basket"),),
            ],
        )
    )
    owners, rows = _with_visitors(
        user_codes if "user" in log.roles else np.full_like(item_codes, -1), len(users), basket_codes
    )
    flat = _read_events(log, item_codes)
    if not (usable := (owners >= 0) & (item_codes >= 0)).all():
        warnings += _count_blanks(log, "item", item_codes) + _count_blanks(log, "user", owners[item_codes >= 0])
        flat, owners = flat.where(usable), owners[usable]
        basket_codes = basket_codes[usable] if len(basket_codes) else basket_codes
    if len(owners) == 0:
        raise ShortlistError(f"{log.name} has no rows" + (" with both a user and an item" if len(usable) else ""))
    newest = _settle_times(log, flat, warnings)
    events, seeds = histories(flat, owners, rows, len(items), seed)
    contents = _baskets(log, flat, owners, basket_codes, len(items), warnings) if len(users) else None
    catalogue = _catalogue(item_table, listed_items, items, events, warnings)
    item_attributes = _attributes("items", item_table, listed_items, len(items), warnings)
    user_attributes = _attributes("users", user_table, listed_users, len(users), warnings)

    visitors = f", {counted(rows - len(users), 'one-off visitor')}" if rows > len(users) else ""
    summary = (
        f"Read {counted(len(owners), 'event')}, {counted(len(users), 'user')}{visitors} and "
        f"{counted(int(catalogue.sum()), 'item')} ("
        + ", ".join(role if column.header == role else f"{role}: {column.header}" for role, column in log.roles.items())
        + ")."
    )
    _log.info("%s", summary)
    for warning in warnings:
        _log.warning("%s", warning)
    return Data(
        users=users,
        items=items,
        events=events,
        seeds=seeds,
        baskets=contents,
        catalogue=frozen(catalogue),
        item_attributes=item_attributes,
        user_attributes=user_attributes,
        newest=newest,
        report=[summary, *warnings],
        files=[fingerprint(locate(table.options.path, base)) for table in tables.values() if table.options.path],
    )


def _tables(config: DataConfig) -> dict[str, Table]:
    if config.dataset is None:
        given = [config]
    elif config.dataset.name == "demo":
        from shortlist.data.demo import demo_tables

        given = [demo_tables(config.dataset), config]
    else:
        from shortlist.data.movielens import movielens_tables

        given = [movielens_tables(config.dataset.name), config]
    return {section: table for part in given for section, table in part if isinstance(table, Table)}


def _with_visitors(users: Codes, count: int, baskets: Codes) -> tuple[Codes, int]:
    """Give each basket with no user a row of its own after the users'. Returns each event's row, and their number."""
    if len(baskets) == 0:
        return users, count
    anonymous = (users < 0) & (baskets >= 0)
    visited = np.bincount(baskets[anonymous], minlength=1) > 0
    users[anonymous] = (count - 1 + visited.cumsum(dtype=np.int32))[baskets[anonymous]]
    return users, count + int(visited.sum())


def _read_events(log: Bound, items: Codes) -> Events:
    """The log as one row, in the order of the table."""
    time_column, ratings, weights = (log.roles.get(role) for role in ("time", "rating", "weight"))
    return Events(
        np.array([0, len(items)]),
        items,
        np.array(time_column.times(log.options.time_format)) if time_column else None,
        ratings.scores() if ratings else None,
        np.nan_to_num(weights.scores(), copy=False, nan=1) if weights else None,
    )


def _count_blanks(table: Bound, role: str, codes: Codes) -> list[str]:
    blank = int((codes < 0).sum())
    return [f"{table.name}: skipped {counted(blank, 'row')} with no {role}."] if blank else []


def _settle_times(log: Bound, events: Events, warnings: list[str]) -> float:
    """Count events that have no time as the oldest, and return the time of the newest."""
    if events.times is not None and np.isnan(events.times).all():
        warnings.append(f"{log.name}: the column {log.roles['time'].header} is empty, so the events have no order.")
        events.times = None
    if (times := events.times) is None:
        return 0.0
    if (undated := np.isnan(times)).any():
        warnings.append(f"{log.name}: {counted(int(undated.sum()), 'event')} with no time will count as the oldest.")
        times[undated] = np.nanmin(times)
    past = times <= time.time() + _CLOCK_SLACK
    if not past.all():
        warnings.append(
            f"{log.name}: {counted(int((~past).sum()), 'event')} dated in the future will count as the newest."
        )
    return float(times.max(where=past, initial=times.min()))


def _baskets(log: Bound, events: Events, owners: Codes, codes: Codes, width: int, warnings: list[str]) -> Rows | None:
    """Some shops number each user's baskets from 1, so two users never share one."""
    inside = codes >= 0
    if not inside.any():
        return None
    if not inside.all():
        warnings.append(f"{log.name}: {counted(int((~inside).sum()), 'event')} with no basket will be in none.")
    lines = Events(events.offsets, events.items, weights=events.weights).where(inside)
    baskets, numbers = Ids.of(owners[inside].astype(np.int64) << 32 | codes[inside])
    return Rows(*histories(lines, numbers, len(baskets), width, 0)[1].lists)


def _catalogue(table: Bound | None, listed: Codes, items: Ids, events: Events, warnings: list[str]) -> Flags:
    """The items of the table or, without one, those that have events."""
    logged = np.zeros(len(items), np.bool_)
    logged[events.items] = True
    if table is None:
        return logged
    catalogue = np.zeros(len(items), np.bool_)
    catalogue[listed[listed >= 0]] = True
    if not catalogue.any():
        raise ShortlistError(f"{table.name} lists no items")
    if unmatched := items.ids(np.flatnonzero(logged & ~catalogue).astype(np.int32)):
        if not (logged & catalogue).any():
            known = items.ids(np.flatnonzero(catalogue)[:3].astype(np.int32))
            raise ShortlistError(
                f"no event matches the catalogue: the events' items are like {some(unmatched[:3])}, and those of "
                f"{table.name} like {some(known)}; do both `item` columns hold the same kind of id?"
            )
        share = 1 - catalogue[events.items].mean()
        warnings.append(
            f"{table.name} lacks {counted(len(unmatched), 'item')} ({some(unmatched, 3)}) with {share:.1%} of the "
            "events, which will teach the models but never be recommended."
        )
    return catalogue


def _attributes(section: str, table: Bound | None, codes: Codes, count: int, warnings: list[str]) -> Attributes:
    """Put each attribute in the order of the codes. Of a repeated id, the last value that is not empty wins."""
    if table is None:
        return Attributes(section, {})
    assert isinstance(table.options, AttributeTable)
    warnings += _count_blanks(table, table.options.required_roles[0], codes)
    if repeated := int((np.bincount(codes[codes >= 0]) > 1).sum()):
        warnings.append(f"{table.name} repeats {counted(repeated, 'id')}; the last value that is not empty counts.")
    for name in () if table.options.inherited else table.options.lists.keys() - table.attributes.keys():
        raise ShortlistError(
            f"data.{section}.lists: {table.name} has no column {name!r}; {nearest(name, table.attributes)}"
        )
    columns = {name: column.attribute(table.options.lists.get(name)) for name, column in table.attributes.items()}
    if "title" in table.roles:
        columns["title"] = table.roles["title"].text()
    if "added" in table.roles:
        micros = pa.array(
            np.round(table.roles["added"].times(table.options.time_format, years=True) * 1e6), from_pandas=True
        )
        columns["added"] = pa.chunked_array([micros.cast(pa.int64(), safe=False).cast(pa.timestamp("us", "UTC"))])
    for name, column in columns.items():
        filled = np.flatnonzero(column.is_valid().to_numpy() & (codes >= 0))
        last = np.full(count, -1)
        last[codes[filled]] = filled
        columns[name] = column.take(pa.array(last, mask=last < 0)).combine_chunks()
    return Attributes(section, columns)
