"""Ids as people write them, and the dense codes that stand for them inside."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import Codes

Id = int | str

_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,19})(?:\.0+)?")


def canonical(value: object) -> Id | None:
    """The one spelling of an id: 42, "42" and 42.0 give 42, other text stays as typed, and blank is None."""
    if type(value) is int:
        return value
    if isinstance(value, str):
        text = value.strip()
        whole = _WHOLE_NUMBER.fullmatch(text)
        return int(whole[1]) if whole else text or None
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, float | np.floating):
        return _from_float(value)
    if isinstance(value, Decimal | UUID):
        return canonical(str(value))
    if value is None:
        return None
    raise ShortlistError(f"an id is a number or text, not {type(value).__name__} {value!r:.60}")


def _from_float(value: float | np.floating[Any]) -> Id | None:
    if math.isnan(value):
        return None
    if not np.spacing(np.abs(value)) <= 1:
        raise ShortlistError(
            f"the id {value} is too large for a float to hold exactly; keep such ids as integers or text"
        )
    return int(value) if value == int(value) else str(value)


def each(values: Any) -> list[Any]:
    """The values of a collection, or a single value as a list of one."""
    single = isinstance(values, str | bytes | dict) or not isinstance(values, Iterable)
    return [values] if single else values.tolist() if hasattr(values, "tolist") else list(values)


@dataclass(frozen=True, eq=False)
class Ids:
    """Every known id, sorted. An id's code is its position."""

    values: pa.Array
    """int64 or uint64 if every id is a whole number of that size, and else text."""

    @staticmethod
    def of(ids: Sequence[Id] | NDArray[np.integer[Any]]) -> "Ids":
        """Sort canonical ids, and drop repeats."""
        if isinstance(ids, np.ndarray) or all(type(value) is int for value in ids):
            numbers: Any = np.sort(ids) if isinstance(ids, np.ndarray) else sorted(ids)
            for dtype in (np.int64, np.uint64):
                bounds = np.iinfo(dtype)
                if len(numbers) == 0 or (bounds.min <= numbers[0] and numbers[-1] <= bounds.max):
                    return Ids(pa.array(np.asarray(numbers, dtype)).unique())
        return Ids(pa.array(sorted({str(value) for value in ids}), pa.large_string()))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def array(self) -> NDArray[Any]:
        """Arrow's own `to_numpy` imports pandas, which would add a quarter to a new process's first answer."""
        return np.array(self.values.to_pylist(), object) if self._is_text else np.from_dlpack(self.values)

    @cached_property
    def _sorted(self) -> Sequence[Any]:
        """The ids as Python values, without a copy of them."""
        return self.array.tolist() if self._is_text else self.array.data

    @cached_property
    def _is_text(self) -> bool:
        return not pa.types.is_integer(self.values.type)

    def code(self, value: object) -> int:
        """The code of an id in any of its spellings, or -1."""
        key = canonical(value)
        if key is not None and self._is_text:
            key = str(key)
        elif type(key) is not int:
            return -1
        known = self._sorted
        position = bisect_left(known, key)
        return position if position < len(known) and known[position] == key else -1

    def codes(self, values: Sequence[object] | NDArray[Any]) -> Codes:
        """The same for many. Integers of the known ids' own type need no respelling, so numpy looks them up."""
        if self._is_text or len(self) == 0 or getattr(values, "dtype", None) != self.array.dtype:
            return np.array([self.code(value) for value in each(values)], np.int32)
        positions = self.array.searchsorted(np.asarray(values)).clip(max=len(self) - 1)
        return np.where(self.array[positions] == values, positions, -1).astype(np.int32)

    def ids(self, codes: Codes) -> list[Id]:
        ids: list[Id] = self.array.take(codes).tolist()
        return ids
