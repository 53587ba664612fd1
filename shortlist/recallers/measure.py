"""Sparse products whose totals become similarities, or the strengths of rules."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shortlist import workers
from shortlist.kernels.arrays import Codes, Doubles, frozen, scratch
from shortlist.kernels.product import DOT, PEARSON, top_shared, top_similar
from shortlist.stages import Gate, Ragged


@dataclass(frozen=True)
class Measure:
    kind: int
    min_common: int = 1
    shrink: float = 0
    min_confidence: float = 0
    min_lift: float = 0

    def top(
        self, left: Ragged, right: Ragged, gate: Gate, limit: int, sizes: tuple[Doubles, Doubles] | None = None
    ) -> Ragged:
        """The best admitted columns for each row of `left` × `right`. `sizes` are the rows' and the columns'."""
        own, others = sizes or (np.empty(0), frozen(np.empty(0)))
        needs_count = self.min_common > 1 or (self.kind == DOT and self.shrink > 0)
        binary = len(left.scores) == len(right.scores) == 0
        kernel = top_shared if self.kind == PEARSON or sizes is None or (needs_count and not binary) else top_similar
        least = self.min_common if needs_count else 0
        numbers = (
            self.kind,
            float(least),
            float(self.shrink),
            float(self.min_confidence),
            float(self.min_lift),
            float(len(right)),
        )
        return Ragged(
            *kernel(left.matrix, own, right.matrix, others, numbers, gate.arrays, limit, scratch(len(gate.mask)))
        )


def by_blocks(rows: int, find: Callable[[Codes], Ragged], job: str | None = None) -> Ragged:
    """Find something for every row, on the fit's workers."""
    return Ragged.stacked(
        workers.current().map(lambda block: find(np.array(block, np.int32)), workers.blocks(rows), job)
    )
