"""Similarities from their definitions, on dense tables in which NaN is an absent entry."""

import numpy as np
import pandas as pd
import pytest


def table(log, values="binary"):
    """Users × items."""
    return log.assign(binary=1.0).pivot(index="user", columns="item", values=values)


def similarities(queries, vectors, similarity="cosine", shrink=0, min_common=1):
    """Each row of `queries` against each row of `vectors`."""
    x, y = queries.fillna(0).to_numpy(), vectors.fillna(0).to_numpy()
    common = queries.notna().to_numpy(float) @ vectors.notna().to_numpy(float).T
    xx, yy, xy = (x * x).sum(axis=1)[:, None], (y * y).sum(axis=1), x @ y.T
    with np.errstate(invalid="ignore", divide="ignore"):
        if similarity == "cosine":
            scores = xy / (np.sqrt(xx * yy) + shrink)
        elif similarity == "jaccard":
            scores = xy / (xx + yy - xy + shrink)
        elif similarity == "pearson":
            pairs = [[_pearson(query, vector) for vector in vectors.to_numpy()] for query in queries.to_numpy()]
            scores = np.array(pairs) * common / (common + shrink)
        else:
            scores = _bm25(x, y) @ _bm25(y, y).T * common / (common + shrink)
    return pd.DataFrame(np.where(common >= min_common, scores, 0), queries.index, vectors.index)


def _pearson(x, y):
    both = ~np.isnan(x + y)
    return np.corrcoef(x[both], y[both])[0, 1] if both.sum() > 1 and x[both].std() > 0 and y[both].std() > 0 else 0


def _bm25(counts, corpus, k1=1.2, b=0.75):
    idf = np.log(len(corpus) / (1 + (corpus != 0).sum(axis=0)))
    length = counts.sum(axis=1, keepdims=True) / corpus.sum(axis=1).mean()
    return idf * counts * (k1 + 1) / (counts + k1 * (1 - b + b * length))


def nearest(scores, count):
    """Keep each row's `count` highest positive scores, not its own, and of equal ones the first."""
    others = scores.where(scores.index.to_numpy()[:, None] != scores.columns.to_numpy(), 0)
    places = others.astype(np.float32).rank(axis=1, ascending=False, method="first")
    return others.where((places <= count) & (others > 0), 0)


def positive(scores):
    """What a recaller should find, given a score for every item."""
    return pytest.approx(scores[scores > 0].to_dict(), rel=2e-4)


SIMILARITIES = [
    {},
    {"values": "weight"},
    {"values": "rating", "shrink": 5},
    {"min_common": 4},
    {"values": "rating", "min_common": 4},
    {"similarity": "jaccard"},
    {"similarity": "jaccard", "values": "weight", "shrink": 2},
    {"similarity": "pearson", "values": "rating", "min_common": 3},
    {"similarity": "pearson", "values": "weight", "shrink": 10},
    {"similarity": "bm25", "values": "weight"},
    {"similarity": "bm25", "values": "rating", "shrink": 3, "min_common": 2},
]


def measure(options):
    return {key: value for key, value in options.items() if key != "values"}
