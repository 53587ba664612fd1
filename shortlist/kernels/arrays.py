"""The array types that kernels take, and the scratch space that they work in."""

import threading
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int32]
Offsets = NDArray[np.int64]
Scores = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

Lists = tuple[Offsets, Codes]
"""Row r holds `codes[offsets[r]:offsets[r + 1]]`."""
Matrix = tuple[Offsets, Codes, Scores]
"""Lists with a value for each code. No values at all means that each is 1."""
Check = tuple[Offsets, Offsets, Doubles, Offsets, Doubles]
"""A compiled condition: its steps, the offsets and values of the columns that they read, and for each row and step a
span of the ranges that follow."""
GateArrays = tuple[Flags, Offsets, Codes, Check]
"""The items that are open to every row, lists of those that are closed to each, and a condition that closes more."""
Scratch = tuple[Scores, Flags]
"""Totals and marks, one of each per code. A kernel finds them all zero and leaves them so."""

Array = TypeVar("Array", bound=NDArray[Any])


def frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array


class _PerThread(threading.local):
    scratch: Scratch = np.zeros(0, np.float32), np.zeros(0, np.bool_)


_thread = _PerThread()


def scratch(width: int) -> Scratch:
    """This thread's scratch space. It is kept, so that a request costs no more in a wider catalogue."""
    if len(_thread.scratch[0]) < width:
        _thread.scratch = np.zeros(width, np.float32), np.zeros(width, np.bool_)
    return _thread.scratch
