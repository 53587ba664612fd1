"""The mixer: fill each list's slots from the top in one pass, under all constraints at once."""

import numpy as np

from shortlist.kernels.arrays import Bytes, Codes, Flags, Offsets, Scores, Scratch
from shortlist.kernels.constraints import (
    AMOUNT,
    CAP,
    CODES_AT,
    FLOOR,
    KIND,
    PIN,
    RELAX,
    REPEL,
    SCALE,
    Constraints,
    block_end,
    clashes,
    is_due,
    number,
    scaled,
    shortfall,
    tally,
)
from shortlist.kernels.jit import code, inner, kernel, unsigned, whole
from shortlist.kernels.pool import MAIN, NOMINATED
from shortlist.kernels.select import sort_key

UNFILLED, MOVED, SHORTENED, EXCEEDED, UNMET = (1 << bit for bit in range(5))
"""What a constraint could not have in a list. Several may hold at once."""

_Pool = tuple[Codes, Scores, Bytes, Flags, Codes]
"""For each candidate: item, score after scaling, tier, whether it has a slot, and the verdict on it."""
_Desk = tuple[Offsets, Codes, Codes, Flags]
"""Work space for one list: the keys and candidates of a heap, the groups' counts, and which floors are due."""


@inner
def _priority(score: np.float32, item: np.int32, tier: np.uint8) -> int:
    return sort_key(score, item) + (1 << 62 if tier == MAIN else -(1 << 62))


@inner
def _sift(keys: Offsets, queue: Codes, parent: int, size: int) -> None:
    """Sink one entry of a max-heap of `keys`, which `queue` follows."""
    key, candidate = keys[unsigned(parent)], queue[unsigned(parent)]
    while 2 * parent + 1 < size:
        child = 2 * parent + 1
        child += keys[unsigned(min(child + 1, size - 1))] > keys[unsigned(child)]
        if keys[unsigned(child)] < key:
            break
        keys[unsigned(parent)], queue[unsigned(parent)] = keys[unsigned(child)], queue[unsigned(child)]
        parent = child
    keys[unsigned(parent)], queue[unsigned(parent)] = key, candidate


@inner
def _pin(
    constraints: Constraints, pool: _Pool, first: int, last: int, slots: Codes, length: int, outcomes: Bytes
) -> None:
    """Give each pinned slot its item. An earlier pin keeps its slot and its item, and the later one gives way."""
    table, _, _, codes = constraints
    items, _, _, taken, verdicts = pool
    for index in range(len(table)):
        for pin in range(int(table[index, AMOUNT]) if table[index, KIND] == PIN else 0):
            wanted, best, best_key = codes[int(table[index, CODES_AT]) + pin] - 1, -1, 0
            for candidate in range(first, last):
                preference = number(constraints, index, candidate)
                if not np.isnan(preference) and not taken[candidate]:
                    key = sort_key(preference, items[candidate])
                    if best < 0 or key > best_key:
                        best, best_key = candidate, key
            if best < 0:
                outcomes[index] |= UNFILLED if wanted < length else 0
                continue
            slot = wanted
            while slots[slot] >= 0:
                slot += 1
            slots[slot], taken[best], verdicts[best] = best, True, index
            outcomes[index] |= MOVED if slot != wanted and min(slot, wanted) < length else 0


@inner
def _choose(
    constraints: Constraints, pool: _Pool, desk: _Desk, size: int, waiting: int, slots: Codes, slot: int
) -> tuple[int, int]:
    """The best candidate for a free slot, or -1, and what is left of the heap.

    The heap has `size` entries, and a sorted run follows it up to `waiting`. Candidates move there only when they
    are needed. Constraints can only lower one, so the search ends at the first that could not win untouched.
    """
    table, (keys, queue, counts, due), (items, scores, tiers, taken, verdicts) = constraints[0], desk, pool
    for index in range(len(table)):
        due[index] = table[index, KIND] == FLOOR and is_due(constraints, index, slots, slot)
    best, best_faults, best_key = -1, 0, 0
    for place in range(waiting - 1, -1, -1):
        if place < size:
            size -= 1
            keys[0], keys[size], queue[0], queue[size] = keys[size], keys[0], queue[size], queue[0]
            _sift(keys, queue, whole(0), size)
        if best >= 0 and best_faults == 0 and keys[unsigned(place)] < best_key:
            break
        candidate = whole(queue[unsigned(place)])
        if taken[code(candidate)]:
            continue
        score, faults, blocked = scores[code(candidate)], 0, False
        for index in range(len(table)):
            kind = table[index, KIND]
            if due[index]:
                faults += number(constraints, index, candidate) == 0
            elif kind in (CAP, REPEL) and clashes(constraints, index, candidate, slots, slot, counts):
                if kind == REPEL:
                    score = scaled(score, np.float32(table[index, AMOUNT]))
                elif table[index, RELAX]:
                    faults += len(table)  # any cap outranks all floors
                else:
                    blocked, verdicts[candidate] = True, index
        key = _priority(score, items[code(candidate)], tiers[code(candidate)])
        if not blocked and (best < 0 or faults < best_faults or (faults == best_faults and key > best_key)):
            best, best_faults, best_key = candidate, faults, key
    if best >= 0:
        verdicts[best] = -1
        for index in range(len(table)):
            if due[index] and number(constraints, index, best) > 0:
                verdicts[best] = index
    return best, size


@inner
def _fill_row(
    constraints: Constraints,
    pool: _Pool,
    desk: _Desk,
    first: int,
    last: int,
    slots: Codes,
    length: int,
    outcomes: Bytes,
) -> int:
    """Fill up to `length` of the slots that the pins have left, and return how long the list is."""
    table, (keys, queue, counts, _), (items, scores, tiers, taken, verdicts) = constraints[0], desk, pool
    size = 0
    for candidate in range(unsigned(first), unsigned(last)):
        keys[unsigned(size)] = _priority(scores[candidate], items[candidate], tiers[candidate])
        queue[unsigned(size)] = candidate
        size += tiers[candidate] != NOMINATED
    for parent in range(size // 2 - 1, -1, -1):
        _sift(keys, queue, parent, size)

    filled, waiting = 0, size
    while filled < min(length, len(slots)):
        slot = whole(filled)
        tally(constraints, slots, slot, counts, whole(1))
        if slots[slot] < 0:
            while waiting > size and taken[queue[waiting - 1]]:
                waiting -= 1
            slots[slot], size = _choose(constraints, pool, desk, size, waiting, slots, slot)
        chosen = whole(slots[slot])
        for index in range(len(table)):
            if chosen >= 0 and table[index, KIND] == CAP and clashes(constraints, index, chosen, slots, slot, counts):
                outcomes[index] |= EXCEEDED
        tally(constraints, slots, slot, counts, whole(-1))
        if chosen >= 0:
            taken[chosen] = True
            filled += 1
        elif not _move_pin_up(slots, slot, verdicts, outcomes):
            break
    return filled


@inner
def _review(
    constraints: Constraints, pool: _Pool, first: int, last: int, slots: Codes, short: bool, outcomes: Bytes
) -> None:
    """Note the caps that left a finished list `short`, and the floors that it does not meet."""
    table, (_, _, _, taken, verdicts) = constraints[0], pool
    for candidate in range(first, last if short else first):
        if not taken[candidate] and verdicts[candidate] >= 0:
            outcomes[verdicts[candidate]] |= SHORTENED
    for index in range(len(table)):
        start = whole(0)
        while table[index, KIND] == FLOOR and start < len(slots):
            end = block_end(table, index, start)
            if (end <= len(slots) or short) and shortfall(constraints, index, slots, start):
                outcomes[index] |= UNMET
            start = end


@inner
def _move_pin_up(slots: Codes, slot: int, verdicts: Codes, outcomes: Bytes) -> bool:
    """Fill a slot that nothing else can take with the next pinned item, if there is one."""
    for later in range(slot + 1, len(slots)):
        if slots[later] >= 0:
            slots[slot], slots[later] = slots[later], -1
            outcomes[verdicts[slots[slot]]] |= MOVED
            return True
    return False


@kernel
def fill_slots(
    offsets: Offsets,
    items: Codes,
    tiers: Bytes,
    scores: Scores,
    constraints: Constraints,
    skip: int,
    length: int,
    scratch: Scratch,
) -> tuple[Offsets, Offsets, Codes, Bytes]:
    """Make each row's list, up to `length` slots, and return it without the first `skip`.

    Returns the lists' offsets; the candidates in them; for each candidate the constraint that placed or
    last blocked it, or -1; and the rows × constraints outcomes.
    """
    table, rows = constraints[0], len(offsets) - 1
    adjusted, pins, furthest, widest = scores.copy(), 0, 0, 0
    for index in range(len(table)):
        for pin in range(int(table[index, AMOUNT]) if table[index, KIND] == PIN else 0):
            pins, furthest = pins + 1, max(furthest, constraints[3][int(table[index, CODES_AT]) + pin])
        for candidate in range(len(items) if table[index, KIND] == SCALE else 0):
            adjusted[candidate] = scaled(adjusted[candidate], number(constraints, index, candidate))
    for row in range(rows):
        widest = max(widest, offsets[row + 1] - offsets[row])
    verdicts, outcomes = np.full(len(items), -1, np.int32), np.zeros((rows, len(table)), np.uint8)
    pool = items, adjusted, tiers, np.zeros(len(items), np.bool_), verdicts
    counts, spare = scratch[0].view(np.int32), np.empty(max(widest, furthest) + pins, np.int32)
    desk = np.empty(widest, np.int64), np.empty(widest, np.int32), counts, np.zeros(len(table), np.bool_)
    ends, picks, count = np.zeros(rows + 1, np.int64), np.empty(min(rows * length, len(items)), np.int64), 0
    for row in range(rows):
        first, last, outcome = offsets[row], offsets[row + 1], outcomes[row]
        slots = spare[: max(last - first, furthest) + pins]
        slots.fill(-1)
        _pin(constraints, pool, first, last, slots, length, outcome)
        filled = _fill_row(constraints, pool, desk, first, last, slots, length, outcome)
        _review(constraints, pool, first, last, slots[:filled], filled < length, outcome)
        for slot in range(skip, filled):
            picks[count] = slots[slot]
            count += 1
        ends[row + 1] = count
    return ends, picks[:count], verdicts, outcomes
