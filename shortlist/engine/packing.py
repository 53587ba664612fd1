"""Laying constraints out as the slot-filling kernel reads them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from shortlist.kernels import constraints as layout
from shortlist.kernels.arrays import Codes
from shortlist.stages import Cap, Constraint, Floor, Pin, Repel, Scale

_WHOLE_LIST = 2**40
_EMPTY: layout.Store = np.empty(0, np.float32), np.empty(0, np.int64), np.empty(0, np.int32)
_NO_TABLE = np.empty((0, layout.COUNTS_AT + 1))


class Packed(NamedTuple):
    """A constraint that has a value for each item, and so is laid out once for all requests."""

    row: Sequence[float]
    groups: int
    store: layout.Store


def pack_by_item(constraints: Sequence[Constraint]) -> list[Packed]:
    """Constraints that are used together must be packed together, because they share their store."""
    rows, store = _lay_out(constraints, by_item=True)
    return [Packed(row, groups, store) for row, groups in rows]


def pack(constraints: Sequence[Constraint | Packed], items: Codes) -> tuple[layout.Constraints, int]:
    """The constraints on these candidates, and how many groups they have in all."""
    if not constraints:
        return (_NO_TABLE, _EMPTY, _EMPTY, items), 0
    rows, by_candidate = _lay_out([each for each in constraints if not isinstance(each, Packed)], by_item=False)
    table, by_item, counts_at, fresh = list[float](), _EMPTY, 0, iter(rows)
    for constraint in constraints:
        if isinstance(constraint, Packed):
            row, groups, by_item = constraint
        else:
            row, groups = next(fresh)
        table += row
        table.append(counts_at)
        counts_at += groups
    return (np.array(table, np.float64).reshape(len(constraints), -1), by_candidate, by_item, items), counts_at


def _lay_out(constraints: Iterable[Any], by_item: bool) -> tuple[list[tuple[Sequence[float], int]], layout.Store]:
    """For each constraint its row of the table, but for the last column, and its number of groups. Then their store."""
    rows: list[tuple[Sequence[float], int]] = []
    numbers, offsets, codes = [_EMPTY[0]], [_EMPTY[1]], [_EMPTY[2]]
    numbers_at = offsets_at = codes_at = 0
    for constraint in constraints:
        settings, array = _SETTINGS[type(constraint)](constraint)
        rows.append(((*settings, numbers_at, offsets_at, codes_at, int(by_item)), getattr(constraint, "count", 0)))
        if isinstance(array, np.ndarray):
            numbers.append(array)
            numbers_at += len(array)
            codes += [np.array(constraint.positions, np.int32)] if getattr(constraint, "positions", None) else ()
            codes_at += settings[1] if isinstance(constraint, Pin) else 0
        else:
            offsets.append(array.offsets)
            codes.append(array.items)
            offsets_at += len(array.offsets)
            codes_at += len(array.items)
    return rows, (_joined(numbers), _joined(offsets), _joined(codes))


def _joined(arrays: list[Any]) -> Any:
    return np.concatenate(arrays) if len(arrays) > 1 else arrays[0]


_Settings = tuple[tuple[int, Any, int, int, int], Any]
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
