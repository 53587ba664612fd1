"""A max-heap of `keys`, with a `queue` of what they stand for."""

from shortlist.kernels.arrays import Codes, Offsets
from shortlist.kernels.jit import inner, unsigned, whole


@inner
def _sift(keys: Offsets, queue: Codes, parent: int, size: int) -> None:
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
def heapify(keys: Offsets, queue: Codes, size: int) -> None:
    for parent in range(size // 2 - 1, -1, -1):
        _sift(keys, queue, parent, size)


@inner
def pop(keys: Offsets, queue: Codes, size: int) -> int:
    """Move the top of a heap to just past its new end, and return that place."""
    size -= 1
    keys[0], keys[size], queue[0], queue[size] = keys[size], keys[0], queue[size], queue[0]
    _sift(keys, queue, whole(0), size)
    return size
