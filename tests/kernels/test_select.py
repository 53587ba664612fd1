import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from shortlist.kernels.arrays import frozen, scratch
from shortlist.stages import Gate, Ragged, Rows

ROWS = 3
SHAPES = {
    "seed": st.integers(0, 2**32),
    "width": st.sampled_from([1, 7, 130, 700, 5000]),
    "limit": st.sampled_from([1, 2, 10, 100, 6000]),
    "shut": st.sampled_from([0, 0.3, 0.97]),
}


def random_gate(random, width, shut):
    """A gate, and the same as a table."""
    mask, closed = frozen(random.random(width) >= shut / 2), random.random((ROWS, width)) < shut
    rows, items = (axis.astype(np.int32) for axis in closed.nonzero())
    return Gate(mask, Rows.grouped(rows, items, ROWS)), mask & ~closed


def assert_best(found, scores, admitted, limit):
    for row in range(ROWS):
        order = [item for item in np.argsort(-scores[row], kind="stable") if admitted[row, item]][:limit]
        span = slice(*found.offsets[row : row + 2])
        assert sorted(zip(found.items[span], found.scores[span], strict=True)) == [
            (item, scores[row, item]) for item in sorted(order)
        ]
    assert not any(space.any() for space in scratch(1))


def ragged(table):
    matrix = sparse.csr_array(table)
    return Ragged(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32))


@given(**SHAPES, levels=st.sampled_from([2, 50, 10**6]))
def test_top_equals_a_sort(seed, width, limit, shut, levels):
    random = np.random.default_rng(seed)
    gate, admitted = random_gate(random, width, shut)
    scores = random.integers(-levels, levels, (ROWS, width)).astype(np.float32)
    scores[random.random(scores.shape) < 0.05] = random.choice([np.nan, -np.inf, -0.0])
    assert_best(gate.top(scores, limit), scores, admitted & (scores > -np.inf), limit)


@given(**SHAPES)
def test_first_equals_a_sort(seed, width, limit, shut):
    random = np.random.default_rng(seed)
    gate, admitted = random_gate(random, width, shut)
    scores = random.permutation(width).astype(np.float32)
    order = np.argsort(-scores).astype(np.int32)
    found = gate.first(Ragged.single(order, scores[order]).frozen(), limit)
    assert_best(found, np.tile(scores, (ROWS, 1)), admitted, limit)


@given(**SHAPES, density=st.sampled_from([0.002, 0.05, 0.9]), largest=st.booleans())
def test_product_equals_a_dense_product(seed, width, limit, shut, density, largest):
    random = np.random.default_rng(seed)
    gate, admitted = random_gate(random, width, shut)
    left = random.integers(-1, 4, (ROWS, 12)) * (random.random((ROWS, 12)) < 0.5)
    right = random.integers(-2, 9, (12, width)) * (random.random((12, width)) < density)
    totals = (left[:, :, None] * right).max(axis=1) if largest else left @ right
    found = gate.product(ragged(left), ragged(right).frozen(), limit, largest)
    assert_best(found, totals, admitted & (totals > 0), limit)
