import numpy as np
import pandas as pd
import pytest
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity
from threadpoolctl import threadpool_limits

import shortlist
from tests.recallers import dense
from tests.samples import chart, fit, random_log, raw_scores

LOG = random_log(users=60, items=700, events=4000)
HAD = dense.table(LOG, "weight").fillna(0)


def fitted(make, table):
    with threadpool_limits(1):
        (peer := make()).fit(sparse.csr_matrix(table.to_numpy(np.float32)), show_progress=False)
    return peer


def close(scores):
    return pytest.approx(dict(zip(HAD.columns, scores, strict=True)), abs=2e-4)


def test_als_equals_implicits_for_users_and_for_new_histories():
    peer = fitted(lambda: AlternatingLeastSquares(11, 0.5, 3, random_state=0), HAD)
    options = {"factors": 11, "regularization": 0.5, "alpha": 3, "values": "weight"}
    scores = raw_scores(LOG, {"type": "als", **options})
    for row, user in enumerate(HAD.index[:20]):
        assert scores(user=user) == close(peer.item_factors @ peer.user_factors[row])
        folded = peer.recalculate_user(0, sparse.csr_matrix(HAD.to_numpy(np.float32)[[row]]))
        assert scores(history=LOG[LOG["user"] == user][["item", "weight"]].to_dict("records")) == close(
            peer.item_factors @ folded
        )
    assert scores() == scores(user="new") == {}


def test_bpr_equals_implicits():
    peer = fitted(lambda: BayesianPersonalizedRanking(9, iterations=10, num_threads=1, random_state=0), HAD > 0)
    scores = raw_scores(LOG, {"type": "bpr", "factors": 9, "iterations": 10})
    assert scores(user=HAD.index[3]) == close(peer.item_factors @ peer.user_factors[3])


@pytest.mark.parametrize("model", ["als", "bpr"])
def test_a_visitor_gets_their_own_kind_of_item_and_a_reason(model):
    random = np.random.default_rng(0)
    users = random.integers(400, size=6000)
    log = pd.DataFrame({"user": users, "item": users % 4 * 100 + random.integers(25, size=6000)})
    engine = fit(
        log, {"type": model, "factors": 8}, items=pd.DataFrame({"item": range(400)}), filter=[{"type": "seen"}]
    )
    explanation = engine.explain(history=[201, 202, 203, 204, 5])
    assert {item // 100 for item in explanation.result.items} == {2}
    assert {seed // 100 for seed in explanation.why(explanation.result.items[0]).because[model]} == {2}
    assert engine.recommend(history=[399]).items == []


@pytest.mark.parametrize("name", ["vectors.csv", "vectors.parquet"])
def test_embeddings_give_cosines(tmp_path, name):
    vectors, path = np.random.default_rng(0).normal(size=(6, 5)), tmp_path / name
    table = pd.DataFrame({"sku": list("fedcbz")})
    table.join(pd.DataFrame(vectors)).to_csv(path, index=False) if name.endswith("csv") else table.assign(
        vector=list(vectors)
    ).to_parquet(path)
    scores = raw_scores(chart(*"abcdef"), {"type": "embedding", "path": path})
    assert scores(item="f") == pytest.approx(
        dict(zip("edcb", cosine_similarity(vectors)[0, 1:5], strict=True)), abs=1e-6
    )
    assert scores(item="a") == scores() == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,x\na,\n", "line 2, column item: 'a' has a vector with a missing"),
        ("item\na\n", "no vectors"),
        ("item,x\nq,1\n", "no item of"),
    ],
)
def test_a_bad_file_of_vectors_is_named(tmp_path, text, message):
    (tmp_path / "v.csv").write_text(text)
    with pytest.raises(shortlist.ShortlistError, match=message):
        fit(chart("a"), {"type": "embedding", "path": tmp_path / "v.csv"})


@pytest.mark.parametrize("name", ["gaps.parquet", "twice.csv", "lists.csv", "arrays.csv"])
def test_vectors_read_as_pandas_saves_them(tmp_path, name):
    table, path = pd.DataFrame({"item": ["a", "b", "c"], "x": [1, 3, 0], "y": [0, 4, 1]}, [7, 70, 9]), tmp_path / name
    vectors = table[["x", "y"]].to_numpy(float)
    {
        "gaps.parquet": table.to_parquet,
        "twice.csv": table.rename_axis("Unnamed: 0").reset_index().to_csv,
        "lists.csv": table[["item"]].assign(vector=vectors.tolist()).to_csv,
        "arrays.csv": table[["item"]].assign(vector=list(vectors)).to_csv,
    }[name](path)
    assert raw_scores(chart(*"abc"), {"type": "embedding", "path": path})(item="b") == pytest.approx(
        {"a": 0.6, "c": 0.8}
    )
