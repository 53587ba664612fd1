"""Single times, as Unix seconds. A time without a zone is UTC."""

import math
from datetime import UTC, date, datetime

import numpy as np

from shortlist.errors import ShortlistError

_LATEST_IN_SECONDS = 1e11
"""The year 5138. A Unix time beyond it counts in a finer unit."""


def ticks_per_second(unix_time: float) -> int:
    """Tell seconds from milliseconds, microseconds and nanoseconds by the size of the number."""
    ticks = 1
    while abs(unix_time) / ticks > _LATEST_IN_SECONDS:
        ticks *= 1000
    return ticks


def moment(value: object, name: str) -> float:
    """Read a datetime, a date, ISO 8601 text or a Unix time."""
    given = value.astype("datetime64[us]").item() if isinstance(value, np.datetime64) else value
    try:
        if isinstance(given, str) and not (given.replace(".", "", 1).isdigit() and len(given) != len("20240131")):
            given = datetime.fromisoformat(given.strip())
        elif isinstance(given, date) and not isinstance(given, datetime):
            given = datetime(given.year, given.month, given.day)
        if isinstance(given, datetime):
            return (given if given.tzinfo else given.replace(tzinfo=UTC)).timestamp()
        if isinstance(given, str | int | float | np.number) and math.isfinite(number := float(given)):
            return number / ticks_per_second(number)
    except (ValueError, OverflowError):
        pass
    raise ShortlistError(f"{name}: {value!r} is not a time; write one like 2026-01-31T12:00, or give Unix seconds")
