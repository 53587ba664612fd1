"""The mixer: fill each list's slots from the top in one pass, under all constraints at once."""

import numpy as np

from shortlist.kernels.arrays import Bytes, Codes, Flags, Offsets, Scores, Scratch
from shortlist.kernels.constraints import (
    AMOUNT,
    CAP,
    FLOOR,
    KIND,
    MMR,
    PIN,
    PIN_BY_SCORE,
    RELAX,
    REPEL,
    SCALE,
    Constraints,
    block_end,
    clashes,
    code_at,
    is_due,
    likeness,
    number,
    scaled,
    shortfall,
    tally,
)
from shortlist.kernels.heap import heapify, pop
from shortlist.kernels.jit import code, inner, kernel, unsigned, whole
from shortlist.kernels.pool import NOMINATED
from shortlist.kernels.select import sort_key

UNFILLED, MOVED, SHORTENED, EXCEEDED, UNMET = (1 << bit for bit in range(5))
"""What a constraint could not have in a list. Several may hold at once."""

_Pool = tuple[Codes, Scores, Bytes, Flags, Codes]
"""For each candidate: item, score after scaling, tier, whether it has a slot, and the verdict on it."""
_Desk = tuple[Offsets, Codes, Codes, Bytes]
"""Work space for one list: the keys and candidates of a heap, the groups' counts, and each floor's need."""
_MET, _LACKING, _DUE = range(3)


@inner
def _priority(pool: _Pool, candidate: int, first: int, score: np.float32) -> int:
    """Greater for a higher tier, then a higher score, then a lower item or, of nominees, the one named first."""
    tier = whole(pool[2][unsigned(candidate)])
    tie = np.int32(candidate - first) if tier == NOMINATED else pool[0][unsigned(candidate)]
    return (sort_key(score, np.int32(2 * tie)) >> 1) + ((1 - tier) << 62)


@inner
def _pin(
    constraints: Constraints,
    pool: _Pool,
    desk: _Desk,
    first: int,
    last: int,
    slots: Codes,
    length: int,
    outcomes: Bytes,
) -> int:
    """Give each pinned slot its item, and return how far down they reach. A later pin gives way to an earlier one."""
    table, (keys, queue, _, _), (items, scores, _, taken, verdicts), reach = constraints[0], desk, pool, 0
    for index in range(len(table)):
        if table[index, KIND] not in (PIN, PIN_BY_SCORE):
            continue
        size, count, slot = whole(0), int(table[index, AMOUNT]), 0
        for candidate in range(first, last):
            preference = number(constraints, index, candidate)
            if not np.isnan(preference) and not taken[candidate]:
                by_score = _priority(pool, candidate, first, scores[candidate])
                keys[size] = sort_key(preference, items[candidate]) if table[index, KIND] == PIN else by_score
                queue[size] = candidate
                size += 1
        heapify(keys, queue, size)
        for pin in range(count if count else max(size, 1)):
            wanted = code_at(constraints, index, pin) - 1 if count else pin
            if size == 0:
                outcomes[index] |= UNFILLED if wanted < length else 0
                continue
            size, slot = pop(keys, queue, size), wanted if count else slot
            while slots[slot] >= 0:
                slot += 1
            slots[slot], taken[queue[size]], verdicts[queue[size]] = queue[size], True, index
            outcomes[index] |= MOVED if slot != wanted and wanted < length else 0
            reach = max(reach, slot + 1)
    return reach


@inner
def _judge(
    constraints: Constraints, pool: _Pool, desk: _Desk, candidate: int, slots: Codes, slot: int, spread: float
) -> tuple[np.float32, int, int]:
    """A candidate's score in this slot, its faults (-1 if a cap forbids it), and the greatest need that it meets."""
    table, (_, _, counts, needs), verdicts = constraints[0], desk, pool[4]
    score, faults, meets = pool[1][unsigned(candidate)], 0, _MET
    for index in range(len(table)):
        kind = table[index, KIND]
        if needs[index]:
            is_member = number(constraints, index, candidate) > 0
            faults += needs[index] == _DUE and not is_member
            meets = max(meets, needs[index] * is_member)
        elif kind == MMR:
            score -= np.float32(table[index, AMOUNT] * spread * likeness(constraints, index, candidate, slots, slot))
        elif kind in (CAP, REPEL) and clashes(constraints, index, candidate, slots, slot, counts):
            if kind == REPEL:
                score = scaled(score, np.float32(table[index, AMOUNT]))
            elif table[index, RELAX]:
                faults += len(table)  # any cap outranks all floors
            else:
                verdicts[candidate] = index
                return score, -1, meets
    return score, faults, meets


@inner
def _choose(
    constraints: Constraints,
    pool: _Pool,
    desk: _Desk,
    heap: tuple[int, int],
    first: int,
    slots: Codes,
    slot: int,
    spread: float,
) -> tuple[int, int]:
    """The best candidate for a free slot, or -1, and the new size of the heap.

    The heap has `size` entries, and a sorted run follows it up to `waiting`. Candidates move there only when they
    are needed. Constraints can only lower one, so the search ends at the first that could not win untouched.
    """
    table, (keys, queue, _, needs), (_, _, tiers, taken, verdicts), (size, waiting) = constraints[0], desk, pool, heap
    best, best_faults, best_key, greatest_need = -1, 0, 0, _MET
    for index in range(len(table)):
        greatest_need = max(greatest_need, needs[index])
    for place in range(waiting - 1, -1, -1):
        if place < size:
            size = pop(keys, queue, size)
        candidate = whole(queue[unsigned(place)])
        # A nominee is shown only for a floor: one that is due, or any that lacks items when the list would end.
        wanted = _MET if tiers[code(candidate)] != NOMINATED else _DUE if best >= 0 else _LACKING
        if wanted > greatest_need or (best >= 0 and best_faults == 0 and keys[unsigned(place)] < best_key):
            break
        if not taken[code(candidate)]:
            score, faults, meets = _judge(constraints, pool, desk, candidate, slots, slot, spread)
            key = _priority(pool, candidate, first, score)
            better = best < 0 or faults < best_faults or (faults == best_faults and key > best_key)
            if faults >= 0 and meets >= wanted and better:
                best, best_faults, best_key = candidate, faults, key
    if best >= 0:
        verdicts[best] = -1
        for index in range(len(table)):
            if (
                needs[index] >= (_LACKING if tiers[best] == NOMINATED else _DUE)
                and number(constraints, index, best) > 0
            ):
                verdicts[best] = index
    return best, size


@inner
def _line_up(pool: _Pool, desk: _Desk, first: int, last: int) -> float:
    """Make a heap of a row's candidates, and return the range of the scores in its highest tier."""
    (_, scores, tiers, _, _), (keys, queue, _, _) = pool, desk
    low, high = np.float32(np.inf), np.float32(-np.inf)
    for candidate in range(first, last):
        score = scores[unsigned(candidate)]
        keys[unsigned(candidate - first)] = _priority(pool, candidate, first, score)
        queue[unsigned(candidate - first)] = candidate
        if tiers[unsigned(candidate)] == tiers[unsigned(first)]:
            low, high = score if score < low else low, score if score > high else high
    heapify(keys, queue, last - first)
    return float(high - low) if high > low else 1.0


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
    """Fill up to `length` slots, and return how long the list is."""
    table, (_, queue, counts, needs), (_, _, _, taken, verdicts) = constraints[0], desk, pool
    reach = _pin(constraints, pool, desk, first, last, slots, length, outcomes)
    spread = _line_up(pool, desk, first, last)
    filled, size, waiting, ending = 0, last - first, last - first, False
    while filled < min(length, len(slots)):
        slot = whole(filled)
        near = slots[: max(reach, slot + 1)]  # all that are taken
        tally(constraints, near, slot, counts, whole(1))
        if slots[slot] < 0 and not ending:  # once a slot finds nothing, only pins follow
            while waiting > size and taken[queue[waiting - 1]]:
                waiting -= 1
            for index in range(len(table)):
                lacking = table[index, KIND] == FLOOR and shortfall(constraints, index, near, slot) > 0
                needs[index] = _MET if not lacking else _DUE if is_due(constraints, index, slots, slot) else _LACKING
            slots[slot], size = _choose(constraints, pool, desk, (size, waiting), first, near, slot, spread)
            ending = slots[slot] < 0
        chosen = whole(slots[slot])
        for index in range(len(table)):
            if chosen >= 0 and table[index, KIND] == CAP and clashes(constraints, index, chosen, near, slot, counts):
                outcomes[index] |= EXCEEDED
        tally(constraints, near, slot, counts, whole(-1))
        if chosen >= 0:
            taken[chosen] = True
            filled += 1
        elif not _move_pin_up(near, slot, verdicts, outcomes):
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
    """Fill a slot that nothing else can take with the first pin that lies past the end of the list, if there is one."""
    end = slot
    for later in range(slot + 1, len(slots)):
        end += slots[later] >= 0
    for later in range(end, len(slots)):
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
        for pin in range(int(table[index, AMOUNT]) if table[index, KIND] in (PIN, PIN_BY_SCORE) else 0):
            pins, furthest = pins + 1, max(furthest, code_at(constraints, index, pin))
        for candidate in range(len(items) if table[index, KIND] == SCALE else 0):
            adjusted[candidate] = scaled(adjusted[candidate], number(constraints, index, candidate))
    for row in range(rows):
        widest = max(widest, offsets[row + 1] - offsets[row])
    verdicts, outcomes = np.full(len(items), -1, np.int32), np.zeros((rows, len(table)), np.uint8)
    pool = items, adjusted, tiers, np.zeros(len(items), np.bool_), verdicts
    counts, spare = scratch[0].view(np.int32), np.empty(max(widest, furthest) + pins, np.int32)
    desk = np.empty(widest, np.int64), np.empty(widest, np.int32), counts, np.zeros(len(table), np.uint8)
    ends, picks, count = np.zeros(rows + 1, np.int64), np.empty(min(rows * length, len(items)), np.int64), 0
    for row in range(rows):
        first, last, outcome = offsets[row], offsets[row + 1], outcomes[row]
        slots = spare[: max(last - first, furthest) + pins]
        slots.fill(-1)
        filled = _fill_row(constraints, pool, desk, first, last, slots, length, outcome)
        _review(constraints, pool, first, last, slots[:filled], filled < length, outcome)
        for slot in range(skip, filled):
            picks[count] = slots[slot]
            count += 1
        ends[row + 1] = count
    return ends, picks[:count], verdicts, outcomes
