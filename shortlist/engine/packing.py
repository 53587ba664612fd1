"""Laying constraints out as the slot-filling kernel reads them."""

import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from shortlist.kernels import constraints as layout
from shortlist.kernels.arrays import Codes
from shortlist.stages import Cap, Constraint, Floor, Pin, Repel, Scale

_WHOLE_LIST = 2**40
_EMPTY: layout.Store = np.empty(0, np.float32), np.empty(0, np.int64), np.empty(0, np.int32)
_COLUMNS = layout.COUNTS_AT + 1
_ROW = struct.Struct(f"{_COLUMNS}d")
_NO_TABLE, _NONE_PACKED = np.empty((0, _COLUMNS)), (b"", 0, _EMPTY)


class Packed(NamedTuple):
    """A constraint that has a value for each item, and so is laid out once for all requests."""

    row: bytes
    groups: int
    """How many those that share its store have in all."""
    store: layout.Store


def pack_by_item(constraints: Sequence[Constraint]) -> list[Packed]:
    """Constraints that are used together must be packed together, because they share their store."""
    rows, groups, store = _lay_out(constraints, 0, by_item=True)
    return [Packed(row, groups, store) for row in rows]


def pack(constraints: Sequence[Constraint | Packed], items: Codes) -> tuple[layout.Constraints, int]:
    """The constraints on these candidates, and how many groups they have in all."""
    if not constraints:
        return (_NO_TABLE, _EMPTY, _EMPTY, items), 0
    _, groups, by_item = next((each for each in constraints if isinstance(each, Packed)), _NONE_PACKED)
    rows, groups, by_candidate = _lay_out(constraints, groups, by_item=False)
    table = np.ndarray((len(rows), _COLUMNS), np.float64, bytearray().join(rows))
    return (table, by_candidate, by_item, items), groups


def _lay_out(constraints: Iterable[Any], counts_at: int, by_item: bool) -> tuple[list[bytes], int, layout.Store]:
    """Each constraint's row of the table, where their groups' counts end, and the store of those not yet packed."""
    rows = []
    numbers, offsets, codes = [_EMPTY[0]], [_EMPTY[1]], [_EMPTY[2]]
    numbers_at = offsets_at = codes_at = 0
    for constraint in constraints:
        if type(constraint) is Packed:
            rows.append(constraint.row)
            continue
        settings, array = _SETTINGS[type(constraint)](constraint)
        rows.append(_ROW.pack(*settings, numbers_at, offsets_at, codes_at, by_item, counts_at))
        if isinstance(array, np.ndarray):
            numbers.append(array)
            numbers_at += len(array)
        else:
            offsets.append(array.offsets)
            codes.append(array.items)
            offsets_at, codes_at = offsets_at + len(array.offsets), codes_at + len(array.items)
            counts_at += constraint.count
        if type(constraint) is Pin and constraint.positions:
            codes.append(np.array(constraint.positions, np.int32))
            codes_at += len(constraint.positions)
    return rows, counts_at, (_joined(numbers), _joined(offsets), _joined(codes))


def _joined(arrays: list[Any]) -> Any:
    return np.concatenate(arrays) if len(arrays) > 1 else arrays[0]


_Settings = tuple[tuple[int, float, int, int, int], Any]
"""The table's first columns (kind, amount, window, sliding and relax), and the numbers or the groups."""


def _scale(scale: Scale) -> _Settings:
    return (layout.SCALE, 0, 0, 0, 0), scale.factors


def _pin(pin: Pin) -> _Settings:
    return (layout.PIN_BY_SCORE if pin.by_score else layout.PIN, len(pin.positions or ()), 0, 0, 0), pin.preferences


def _floor(floor: Floor) -> _Settings:
    return (layout.FLOOR, floor.least, floor.window, 0, 0), floor.members


def _cap(cap: Cap) -> _Settings:
    sliding = cap.sliding and cap.window is not None
    return (layout.CAP, cap.most, cap.window or _WHOLE_LIST, int(sliding), int(cap.relax)), cap.groups


def _repel(repel: Repel) -> _Settings:
    amount = (1 - repel.penalty) / max(repel.penalty, 1e-4) if repel.mmr else repel.penalty
    return (layout.MMR if repel.mmr else layout.REPEL, amount, (repel.window or _WHOLE_LIST) + 1, 1, 0), repel.groups


_SETTINGS: dict[type, Callable[[Any], _Settings]] = {Scale: _scale, Pin: _pin, Floor: _floor, Cap: _cap, Repel: _repel}
