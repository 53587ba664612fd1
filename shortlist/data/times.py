"""Times, as Unix seconds. A time without a zone is UTC."""

import math
from datetime import UTC, date, datetime
from typing import Any

import numpy as np

from shortlist.errors import ShortlistError

DAY = 86_400
PAUSE = DAY / 4
"""Events that follow each other more closely are one occasion."""


def unix_seconds(numbers: Any) -> Any:
    """Tell seconds from milli-, micro- and nanoseconds by size: 1e11 seconds would be the year 5138."""
    size = abs(numbers)
    return numbers / 1000.0 ** (1 * (size > 1e11) + (size > 1e14) + (size > 1e17))


def is_packed_date(numbers: Any) -> Any:
    """Whether each number reads like 20240131."""
    return (numbers > 1900_00_00) & (numbers < 2200_00_00) & (numbers % 10_000 < 1232) & (numbers % 1 == 0)


def moment(value: object, name: str) -> float:
    """Read a datetime, a date, ISO 8601 text or a Unix time."""
    given = value.astype("datetime64[us]").item() if isinstance(value, np.datetime64) else value
    try:
        if isinstance(given, int | float | np.number) or str(given).replace(".", "", 1).isdigit():
            number = float(str(given))
            if math.isfinite(number) and not is_packed_date(number):
                return float(unix_seconds(number))
            given = f"{number:.0f}"
        if isinstance(given, str):
            given = datetime.fromisoformat(given.strip())
        elif isinstance(given, date) and not isinstance(given, datetime):
            given = datetime(given.year, given.month, given.day)
        if isinstance(given, datetime):
            return (given if given.tzinfo else given.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        pass
    raise ShortlistError(f"{name}: {value!r:.60} is not a time; write one like 2026-01-31T12:00, or give Unix seconds")


def is_date(seconds: float) -> bool:
    """A log may count steps instead."""
    return 1e7 < abs(seconds) < 1e10
