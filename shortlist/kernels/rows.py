"""Rows of unequal length, held as flat arrays with offsets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist.kernels.arrays import Codes, Flags, Lists, Matrix, Offsets, Scores, frozen, scratch
from shortlist.kernels.grouping import among, append_rows, flagged_rows, group_by, take_rows, transpose_rows


@dataclass(slots=True, eq=False)
class Rows:
    """Row r holds `items[offsets[r]:offsets[r + 1]]`."""

    offsets: Offsets
    items: Codes

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lists(self) -> Lists:
        return self.offsets, self.items

    @property
    def lengths(self) -> Offsets:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def row_of(self) -> Codes:
        """The row of each entry."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @staticmethod
    def empty(rows: int) -> "Rows":
        return Rows(np.zeros(rows + 1, np.int64), np.empty(0, np.int32))

    @staticmethod
    def tiled(items: Codes, rows: int) -> "Rows":
        """The same items in each of `rows` rows."""
        return Rows(np.arange(rows + 1) * len(items), np.tile(items, rows))

    @staticmethod
    def grouped(row_of: Codes, items: Codes, rows: int) -> "Rows":
        """Put each item in its row, keeping their order."""
        offsets, order = group_by(row_of, rows)
        return Rows(offsets, items[order])

    @staticmethod
    def joined(rows: Sequence[Codes]) -> "Rows":
        return Rows(np.cumsum([0, *map(len, rows)]), np.concatenate(rows))

    @staticmethod
    def flagged(flags: Flags) -> "Rows":
        """A row for each flag, which holds the code 0 if it is set."""
        return Rows(*flagged_rows(np.ascontiguousarray(flags, np.bool_)))

    def offsets_of(self, keep: Flags) -> Offsets:
        """What the offsets become when only the flagged entries stay."""
        return np.concatenate(([0], np.cumsum(keep)))[self.offsets]

    def keeping(self, keep: Flags) -> "Rows":
        return Rows(self.offsets_of(keep), self.items[keep])

    def first(self, count: int) -> "Rows":
        """The first `count` items of each row."""
        return self.keeping(np.arange(len(self.items)) < np.repeat(self.offsets[:-1] + count, self.lengths))

    def within(self, others: "Rows", width: int) -> Flags:
        """For each entry, whether the same row of `others` has it. Of repeated entries only the first is flagged."""
        return among(self.lists, others.lists, scratch(width))

    def pick(self, rows: Codes) -> "Rows":
        """These rows' items, in this order. A row of -1 is empty."""
        return Rows(*take_rows(self.offsets, self.items, rows))

    def followed_by(self, other: "Rows") -> "Rows":
        """Each row, with the same row of `other` appended."""
        offsets, order = append_rows(self.offsets, other.offsets)
        return Rows(offsets, np.concatenate((self.items, other.items))[order])

    def scored(self, scores: Scores | None = None) -> "Ragged":
        return Ragged(self.offsets, self.items, np.empty(0, np.float32) if scores is None else scores)


@dataclass(slots=True, eq=False)
class Ragged(Rows):
    """Rows with a score for each item: what a recaller returns, and the sparse matrix of the kernels.

    A binary matrix leaves `scores` empty.
    """

    scores: Scores

    @property
    def matrix(self) -> Matrix:
        return self.offsets, self.items, self.scores

    @property
    def values(self) -> Scores:
        """The scores, spelt out for a binary matrix too."""
        return self.scores if len(self.scores) else np.ones(len(self.items), np.float32)

    def to_scipy(self, width: int) -> Any:
        from scipy import sparse

        return sparse.csr_matrix((self.values, self.items, self.offsets), (len(self), width)).sorted_indices()

    @staticmethod
    def from_scipy(matrix: Any) -> "Ragged":
        return Ragged(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32))

    @staticmethod
    def single(items: Codes, scores: Scores) -> "Ragged":
        """One row."""
        return Ragged(np.array([0, len(items)]), items, scores)

    @staticmethod
    def stacked(parts: Iterable["Ragged"]) -> "Ragged":
        """The rows of all the parts, one part after another."""
        listed: Sequence[Ragged] = list(parts)
        return Ragged(
            np.concatenate([[0], *(part.lengths for part in listed)]).cumsum(),
            np.concatenate([part.items for part in listed]),
            np.concatenate([part.scores for part in listed]),
        )

    def take(self, rows: Codes) -> "Ragged":
        """Like `pick`, with the scores."""
        scores = take_rows(self.offsets, self.scores, rows)[1] if len(self.scores) else None
        return self.pick(rows).scored(scores)

    def column(self, rows: Codes, item: int) -> Scores:
        """For each of these rows, its score for one item, or 0."""
        taken, values = self.take(rows), np.zeros(len(rows), np.float32)
        at = taken.items == item
        values[taken.row_of[at]] = taken.values[at]
        return values

    def transposed(self, width: int) -> "Ragged":
        """A row for each of `width` items, which lists in order the rows that held it. Both end up read-only."""
        return Ragged(*transpose_rows(self.frozen().matrix, width)).frozen()

    def frozen(self) -> "Ragged":
        return Ragged(frozen(self.offsets), frozen(self.items), frozen(self.scores))
