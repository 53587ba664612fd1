"""What the mixer's constraints say about one candidate in one slot.

A list in the making is `slots`: the candidate in each, or -1. Pinned slots are filled before the others.
"""

import numpy as np

from shortlist.kernels.arrays import Codes, Doubles, Offsets, Scores
from shortlist.kernels.jit import code, inner, unsigned, whole

SCALE, PIN, PIN_BY_SCORE, CAP, FLOOR, REPEL, MMR = range(7)

KIND, AMOUNT, WINDOW, SLIDING, RELAX, NUMBERS_AT, OFFSETS_AT, CODES_AT, BY_ITEM, COUNTS_AT = range(10)
"""The columns of the table of constraints. AMOUNT is a maximum, a minimum, a penalty or a count of
positions, of which none means the top."""

Store = tuple[Scores, Offsets, Codes]
"""The arrays of some constraints, end to end: numbers (factors, preferences or memberships), and offsets and codes
(groups, or a pin's positions)."""
Constraints = tuple[Doubles, Store, Store, Codes]
"""The table, a store with an entry for each candidate, one with an entry for each item, and the candidates' items.
The table says which store a constraint is in, where, and where it counts its groups in the scratch space."""


@inner
def scaled(score: np.float32, factor: np.float32) -> np.float32:
    """A factor below 1 lowers a score and one above raises it, whatever the score's sign."""
    return score * factor if score >= 0 else score / factor


@inner
def _groups(constraints: Constraints, index: int, candidate: int) -> range:
    """The positions of a candidate's groups, for `code_at`."""
    table, by_candidate, by_item, items = constraints
    row, store = int(table[index, OFFSETS_AT]), by_item if table[index, BY_ITEM] else by_candidate
    row += items[unsigned(candidate)] if table[index, BY_ITEM] else candidate
    return range(store[1][unsigned(row)], store[1][unsigned(row + 1)])


@inner
def code_at(constraints: Constraints, index: int, position: int) -> int:
    table, by_candidate, by_item, _ = constraints
    at = unsigned(int(table[index, CODES_AT]) + position)
    return whole(by_item[2][at] if table[index, BY_ITEM] else by_candidate[2][at])


@inner
def _reach(table: Doubles, index: int, slot: int, size: int) -> tuple[int, int]:
    """The slots that bear on this one."""
    window = int(table[index, WINDOW])
    if table[index, SLIDING]:
        return max(slot - window + 1, 0), slot if table[index, KIND] == REPEL else min(slot + window, size)
    start = slot - slot % window
    return start, min(start + window, size)


@inner
def tally(constraints: Constraints, slots: Codes, slot: int, counts: Codes, step: int) -> None:
    """Count the groups within reach of a slot, for caps and repels. A `step` of -1 undoes it."""
    table = constraints[0]
    for index in range(len(table)):
        if table[index, KIND] == CAP or table[index, KIND] == REPEL:
            start, stop = _reach(table, index, slot, len(slots))
            for other in range(start, stop):
                if other != slot and slots[other] >= 0:
                    for position in _groups(constraints, index, whole(slots[other])):
                        counts[int(table[index, COUNTS_AT]) + code_at(constraints, index, position)] += step


@inner
def _holds(constraints: Constraints, index: int, candidate: int, group: int) -> int:
    held = 0
    if candidate >= 0:
        for position in _groups(constraints, index, candidate):
            held += code_at(constraints, index, position) == group
    return held


@inner
def _busiest_window(constraints: Constraints, index: int, slots: Codes, slot: int, group: int) -> int:
    """The most items of a group in any sliding window around a slot, that slot aside."""
    start, stop = _reach(constraints[0], index, slot, len(slots))
    window, held, most = int(constraints[0][index, WINDOW]), 0, 0
    for other in range(start, stop):
        if other != slot:
            held += _holds(constraints, index, whole(slots[other]), group)
        if other - window >= start:
            held -= _holds(constraints, index, whole(slots[other - window]), group)
        most = max(most, held)
    return most


@inner
def clashes(constraints: Constraints, index: int, candidate: int, slots: Codes, slot: int, counts: Codes) -> bool:
    """Whether a candidate in this slot would exceed a cap, or be repelled. `counts` come from `tally`."""
    table = constraints[0]
    repels = table[index, KIND] == REPEL
    most, base = 1 if repels else int(table[index, AMOUNT]), unsigned(table[index, COUNTS_AT])
    for position in _groups(constraints, index, candidate):
        group = code_at(constraints, index, position)
        if counts[base + code(group)] >= most and (
            repels or not table[index, SLIDING] or _busiest_window(constraints, index, slots, slot, group) >= most
        ):
            return True
    return False


@inner
def likeness(constraints: Constraints, index: int, candidate: int, slots: Codes, slot: int) -> float:
    """The highest Jaccard similarity of a candidate's groups to those of an item in the window before a slot."""
    most, own = 0.0, _groups(constraints, index, candidate)
    for earlier in range(max(slot - int(constraints[0][index, WINDOW]) + 1, 0), slot):
        other, shared = whole(slots[earlier]), 0
        for position in own:
            shared += _holds(constraints, index, other, code_at(constraints, index, position))
        if shared:
            most = max(most, shared / (whole(len(own)) + whole(len(_groups(constraints, index, other))) - shared))
    return most


@inner
def number(constraints: Constraints, index: int, candidate: int) -> np.float32:
    table, by_candidate, by_item, items = constraints
    if table[index, BY_ITEM]:
        return np.float32(by_item[0][unsigned(int(table[index, NUMBERS_AT]) + items[unsigned(candidate)])])
    return np.float32(by_candidate[0][unsigned(int(table[index, NUMBERS_AT]) + candidate)])


@inner
def shortfall(constraints: Constraints, index: int, slots: Codes, slot: int) -> int:
    """How many members a floor still lacks in the block of this slot."""
    start, stop = _reach(constraints[0], index, slot, len(slots))
    lacking = int(constraints[0][index, AMOUNT])
    for other in range(start, stop):
        lacking -= whole(slots[other] >= 0 and number(constraints, index, whole(slots[other])) > 0)
    return max(lacking, 0)


@inner
def block_end(table: Doubles, index: int, slot: int) -> int:
    window = int(table[index, WINDOW])
    return slot - slot % window + window


@inner
def is_due(constraints: Constraints, index: int, slots: Codes, slot: int) -> bool:
    """Whether a floor that falls short needs this slot: with the others, it wants all free slots of some block."""
    table = constraints[0]
    for last in range(len(table)):
        if table[last, KIND] == FLOOR and block_end(table, last, slot) >= block_end(table, index, slot):
            end = block_end(table, last, slot)
            spare = min(end, len(slots)) - slot
            for other in range(slot, min(end, len(slots))):
                spare -= slots[other] >= 0
            for floor in range(len(table)):
                if table[floor, KIND] == FLOOR and block_end(table, floor, slot) <= end:
                    later_blocks = (end - block_end(table, floor, slot)) // int(table[floor, WINDOW])
                    spare -= shortfall(constraints, floor, slots, slot) + later_blocks * int(table[floor, AMOUNT])
            if spare <= 0:
                return True
    return False
