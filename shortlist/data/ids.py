"""Ids as people write them, and the dense codes that stand for them inside."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache, partial
from itertools import islice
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
        text = value.strip().encode(errors="replace").decode()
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
    if value is None or type(value).__name__ == "NAType":  # serving does not import pandas
        return None
    raise ShortlistError(f"an id is a number or text, not a {type(value).__name__}")


def _from_float(value: float | np.floating[Any]) -> Id | None:
    if math.isnan(value):
        return None
    if not np.spacing(np.abs(value)) <= 1:
        raise ShortlistError(
            f"the id {value} is too large for a float to hold exactly; keep such ids as integers or text"
        )
    return int(value) if value == int(value) else str(value)


def is_blank(value: Any) -> bool:
    """None, empty text, or one of the missing values of numpy and pandas, which do not equal themselves."""
    if isinstance(value, str):
        return not value.strip()
    same = value == value
    return value is None or (same is not True and same is not np.True_ and not isinstance(same, np.ndarray))


def each(values: Any, most: int | None = None) -> list[Any]:
    """The values of a collection, or a single value as a list of one."""
    if isinstance(values, np.ndarray):
        return each(values.tolist(), most)
    if isinstance(values, str | bytes | dict) or not isinstance(values, Iterable) or hasattr(values, "columns"):
        return [values]
    return list(islice(values, most))


def _as_one_type(ids: list[Id]) -> NDArray[Any]:
    if all(type(value) is int for value in ids):
        for dtype in (np.int64, np.uint64):
            with suppress(OverflowError):
                return np.array(ids, dtype)
    return np.array([str(value) for value in ids], object)


@dataclass(frozen=True, eq=False)
class Ids:
    """Every known id, sorted. An id's code is its position."""

    values: pa.Array
    """int64 or uint64 if every id is a whole number of that size, and else text."""

    @staticmethod
    def of(ids: Sequence[Id | None] | NDArray[np.integer[Any]]) -> tuple["Ids", Codes]:
        """The distinct ones of some canonical ids, and the code of each that was given. A blank's is -1."""
        if isinstance(ids, np.ndarray) and ids.dtype == object:  # numpy would compare them in Python
            encoded = pa.array(ids, pa.large_string()).dictionary_encode()
            known = Ids(encoded.dictionary.sort())
            return known, known.codes_of(Ids(encoded.dictionary))[encoded.indices.to_numpy()]
        if isinstance(ids, np.ndarray):
            values, places = np.unique(ids, return_inverse=True)
            return Ids(pa.array(values)), places.astype(np.int32)
        codes, given = np.full(len(ids), -1, np.int32), np.array([value is not None for value in ids], np.bool_)
        known, codes[given] = Ids.of(_as_one_type([value for value in ids if value is not None]))
        return known, codes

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
    def _position(self) -> Callable[[Any], int]:
        """Requests keep naming the same few thousand items."""
        return lru_cache(2**15)(partial(bisect_left, self._sorted))

    @cached_property
    def _is_text(self) -> bool:
        return not pa.types.is_integer(self.values.type)

    def code(self, value: object) -> int:
        """The code of an id in any of its spellings, or -1."""
        key = value if type(value) is int else canonical(value)
        if key is not None and self._is_text:
            key = str(key)
        elif type(key) is not int:
            return -1
        known, position = self._sorted, self._position(key)
        return position if position < len(known) and known[position] == key else -1

    def codes(self, values: Sequence[object] | NDArray[Any]) -> Codes:
        return np.array(list(map(self.code, each(values))), np.int32)

    def codes_of(self, other: "Ids") -> Codes:
        """For each of another set's codes, the code of its id here, or -1."""
        import pyarrow.compute as pc

        mine, theirs = self.values, other.values
        if mine.type != theirs.type:
            mine, theirs = mine.cast(pa.large_string()), theirs.cast(pa.large_string())
        return np.array(pc.index_in(theirs, mine).fill_null(-1))

    def containing(self, texts: Sequence[str]) -> Codes:
        """The codes of the ids in which one of these texts occurs, in any case."""
        import pyarrow.compute as pc

        found = np.zeros(len(self), np.bool_)
        for text in texts:
            found |= pc.match_substring(self._folded, text.casefold()).to_numpy(zero_copy_only=False)
        return np.flatnonzero(found).astype(np.int32)

    @cached_property
    def _folded(self) -> pa.Array:
        return pa.array([str(value).casefold() for value in self.array.tolist()], pa.large_string())

    def extended(self, later: Sequence[Id]) -> "Ids":
        """With further ids, whose codes follow."""
        return _ExtendedIds(self, {value: len(self) + at for at, value in enumerate(later)})

    def ids(self, codes: Codes) -> list[Id]:
        ids: list[Id] = self.array.take(codes).tolist()
        return ids


class _ExtendedIds(Ids):
    """An id that is text does not turn the earlier ones into text, except in `values`, which has one type."""

    def __init__(self, first: Ids, later: dict[Id, int]) -> None:
        vars(self).update(_first=first, _later=later)

    _first: Ids
    _later: dict[Id, int]

    def __len__(self) -> int:
        return len(self._first) + len(self._later)

    @cached_property
    def values(self) -> pa.Array:
        first = self._first.values
        with suppress(pa.ArrowException, OverflowError):
            return pa.concat_arrays([first, pa.array(self._spelt, first.type)])
        return pa.concat_arrays([first.cast(pa.large_string()), pa.array(map(str, self._later), pa.large_string())])

    @cached_property
    def array(self) -> NDArray[Any]:
        kind = self._first.array.dtype if pa.types.is_integer(self.values.type) else object
        return np.concatenate((self._first.array, np.array(self._spelt, kind)), dtype=kind)

    @property
    def _spelt(self) -> list[Id]:
        return [str(value) if self._first._is_text else value for value in self._later]

    def code(self, value: object) -> int:
        return code if (code := self._first.code(value)) >= 0 else self._later.get(canonical(value), -1)  # type: ignore[arg-type]

    def extended(self, later: Sequence[Id]) -> Ids:
        return self._first.extended([*self._later, *later])
