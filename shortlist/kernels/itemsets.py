"""Frequent itemsets: mining them, and finding them again in baskets and histories."""

import numpy as np
from numpy.typing import NDArray

from shortlist.kernels.arrays import Codes, Lists, Offsets, Scratch
from shortlist.kernels.jit import allocating, code, inner, kernel, unsigned, whole

Bits = NDArray[np.uint64]


@inner
def _ones(word: np.uint64) -> int:
    """Count set bits. LLVM knows this idiom, and uses the processor's instruction for it."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return whole((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@allocating
def _partners(
    baskets: Lists, holders: Codes, root: int, least: int, tally: Codes, touched: Codes
) -> tuple[Codes, Codes, Bits]:
    """The later items that share `least` baskets with the root, their counts, and bitsets over those baskets."""
    (offsets, items), met = baskets, 0
    for basket in holders:
        for position in range(unsigned(offsets[basket]), unsigned(offsets[basket + 1])):
            touched[unsigned(met)] = item = items[position]
            met += tally[code(item)] == 0
            tally[code(item)] += 1
    partners, counts, found = np.empty(met, np.int32), np.empty(met, np.int32), 0
    for item in touched[:met]:
        partners[found], counts[found] = item, tally[item]
        frequent = item > root and tally[item] >= least
        found += frequent
        tally[item] = found if frequent else 0
    bits = np.zeros((found + 1, (len(holders) + 63) // 64), np.uint64)  # row 0 takes the other items
    for index, basket in enumerate(holders):
        word, bit = unsigned(index // 64), np.uint64(1) << np.uint64(index % 64)
        for position in range(unsigned(offsets[basket]), unsigned(offsets[basket + 1])):
            bits[code(tally[code(items[position])]), word] |= bit
    for item in touched[:met]:
        tally[item] = 0
    return partners[:found], counts[:found], bits[1:]


@allocating
def _extend(items: Codes, bits: Bits, chosen: int, least: int) -> tuple[Codes, Codes, Bits]:
    """The same, one level down: the later items that stay frequent beside the `chosen` one."""
    room, words, found = len(items) - chosen - 1, bits.shape[1], 0
    partners, counts, shared = np.empty(room, np.int32), np.empty(room, np.int32), np.empty((room, words), np.uint64)
    for other in range(chosen + 1, len(items)):
        count = 0
        for word in range(unsigned(words)):
            both = bits[unsigned(chosen), word] & bits[unsigned(other), word]
            shared[unsigned(found), word] = both
            count += _ones(both)
        partners[found], counts[found] = items[other], count
        found += count >= least
    return partners[:found], counts[:found], shared[:found]


@kernel
def mine(baskets: Lists, holders: Lists, roots: Codes, least: int, max_size: int, budget: int) -> Codes:
    """Eclat: the itemsets in `least` baskets or more whose first item is one of `roots`.

    `holders` lists the baskets of each item. Returns a tree, an itemset a row: its parent (the row of the
    itemset without its last item, or -1), its last item and its count. Stops soon after `budget` rows.
    """
    tree = [np.int32(0)][:0]
    tally, touched = np.zeros(len(holders[0]), np.int32), np.empty(len(holders[0]), np.int32)
    for root in roots:
        held = holders[1][holders[0][root] : holders[0][root + 1]]
        for field in (np.int32(-1), root, np.int32(len(held))):
            tree.append(field)
        if max_size == 1:
            continue
        parent, size, level = len(tree) // 3 - 1, 2, _partners(baskets, held, root, least, tally, touched)
        stack = [(0, 0, 0, level[0], level[2])][:0]
        while len(tree) <= 3 * budget:
            items, counts, bits = level
            if len(items) > 1 and size < max_size:
                stack.append((len(tree) // 3, size, 0, items, bits))
            for index in range(len(items)):
                for field in (np.int32(parent), items[index], counts[index]):
                    tree.append(field)
            if not stack:
                break
            first, size, chosen, items, bits = stack.pop()
            if chosen + 2 < len(items):
                stack.append((first, size, chosen + 1, items, bits))
            parent, size, level = first + chosen, size + 1, _extend(items, bits, chosen, least)
    return np.array(tree, np.int32).reshape(-1, 3)


@kernel
def holders_of(itemsets: Lists, holders: Lists, room: int, scratch: Scratch) -> Lists:
    """The baskets that hold the whole of each itemset; `room` is how many that makes in all."""
    (bounds, items), (starts, baskets), tally = itemsets, holders, scratch[0].view(np.int32)
    offsets, found, count = np.zeros(len(bounds), np.int64), np.empty(room + 1, np.int32), 0
    for row in range(len(bounds) - 1):
        members = items[bounds[row] : bounds[row + 1]]
        for item in members:
            for basket in baskets[starts[item] : starts[item + 1]]:
                tally[code(basket)] += 1
                found[count] = basket
                count += tally[code(basket)] == len(members)
        for item in members:
            for basket in baskets[starts[item] : starts[item + 1]]:
                tally[code(basket)] = 0
        offsets[row + 1] = count
    return offsets, found[:count]


@kernel
def itemsets_within(histories: Lists, children: Lists, last_items: Codes, scratch: Scratch) -> tuple[Offsets, Codes]:
    """The nodes of an itemset tree that lie within each history. A single item's node is its code."""
    (bounds, items), (starts, nodes), marks = histories, children, scratch[1]
    offsets, found = np.zeros(len(bounds), np.int64), [np.int32(0)][:0]
    for row in range(len(bounds) - 1):
        history, visited = items[bounds[row] : bounds[row + 1]], len(found)
        for item in history:
            marks[item] = True
            found.append(item)
        while visited < len(found):
            for child in nodes[starts[found[visited]] : starts[found[visited] + 1]]:
                if marks[last_items[child]]:
                    found.append(child)
            visited += 1
        for item in history:
            marks[item] = False
        offsets[row + 1] = len(found)
    return offsets, np.array(found, np.int32)
