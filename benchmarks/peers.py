"""The peers, called as their manuals say. They return row numbers, and are not asked to turn those into ids."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import similaripy
from implicit.nearest_neighbours import CosineRecommender
from implicit.utils import ParameterWarning
from mlxtend import frequent_patterns
from scipy import sparse

NEIGHBORS = 101
"""Both count an item among its own neighbours."""

warnings.simplefilter("ignore", ParameterWarning)  # implicit warns about a matrix that it made itself


def binary_matrix(frame: pd.DataFrame, dtype: type) -> tuple[sparse.csr_matrix, Any, Any]:
    """The first column × the second, and the ids of the rows and of the columns."""
    (rows, users), (columns, items) = (pd.factorize(frame[name]) for name in frame.columns)
    matrix = sparse.csr_matrix((np.ones(len(frame), dtype), (rows.astype(np.int32), columns.astype(np.int32))))
    matrix.data[:] = 1
    return matrix, users, items


class Similaripy:
    def __init__(self, events: pd.DataFrame, threads: int) -> None:
        self.options = {"num_threads": threads, "verbose": False, "format_output": "csr"}
        self.matrix, self.users, self.items = binary_matrix(events, np.float32)
        self.similarity = similaripy.cosine(self.matrix.T, k=NEIGHBORS, **self.options)

    def all_lists(self) -> sparse.csr_matrix:
        return similaripy.dot_product(self.matrix, self.similarity, k=10, filter_cols=self.matrix, **self.options)


class Implicit:
    def __init__(self, events: pd.DataFrame, threads: int) -> None:
        self.matrix, self.users, self.items = binary_matrix(events, np.float64)
        self.model = CosineRecommender(K=NEIGHBORS, num_threads=threads)
        self.model.fit(self.matrix, show_progress=False)

    def all_lists(self) -> Any:
        return self.model.recommend(np.arange(len(self.users)), self.matrix, N=10)

    def one_list(self, user: int) -> Any:
        return self.model.recommend(user, self.matrix[user], N=10)


def mlxtend_itemsets(algorithm: str, baskets: pd.DataFrame, min_support: float, **options: Any) -> pd.DataFrame:
    """Rare items are dropped first, which spares mlxtend most of its table."""
    matrix, _, items = binary_matrix(baskets, np.int32)
    frequent = np.flatnonzero(matrix.getnnz(axis=0) / matrix.shape[0] >= min_support)
    table = pd.DataFrame(matrix[:, frequent].astype(bool).toarray(), columns=items[frequent])
    return getattr(frequent_patterns, algorithm)(table, min_support, use_colnames=True, **options)
