import numpy as np
import pandas as pd
import pytest
import pytrec_eval

from shortlist import ShortlistError
from shortlist.metrics import score

TREC = {"ndcg": "ndcg_cut", "precision": "P", "recall": "recall", "hit_rate": "success", "map": "map_cut"}


def random_lists(seed, most):
    """Some users have no list, and some no relevant item."""
    random = np.random.default_rng(seed)
    rows = [
        (f"u{user}", f"i{item}", rank)
        for user in range(200)
        for rank, item in enumerate(random.permutation(30)[: random.integers(most + 1)], 1)
    ]
    return pd.DataFrame(rows, columns=["user", "item", "rank"]).sample(frac=1, random_state=seed)


def trec_means(lists, test, k):
    qrels = {user: dict.fromkeys(rows["item"], 1) for user, rows in test.groupby("user")}
    top = lists[lists["rank"] <= k].groupby("user")
    run = {user: dict(zip(rows["item"], -1.0 * rows["rank"], strict=True)) for user, rows in top}
    measures = {name: f"{measure}_{k}" for name, measure in TREC.items()} | {"mrr": "recip_rank"}
    found = pytrec_eval.RelevanceEvaluator(qrels, set(measures.values())).evaluate(run).values()
    return {f"{name}@{k}": sum(user[measure] for user in found) / len(qrels) for name, measure in measures.items()}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("k", [1, 3, 10, 50])
def test_accuracy_equals_trec_eval(seed, k):
    lists, test = random_lists(seed, 15), random_lists(seed + 10, 12)[["user", "item"]]
    assert score(lists, test, k) == pytest.approx(trec_means(lists, test, k), abs=1e-9)


def test_ranks_scores_rows_and_files_give_one_answer(tmp_path):
    lists, test = random_lists(0, 15), random_lists(1, 12)[["user", "item"]]
    expected = score(lists, test, [3, 10])
    lists.to_csv(tmp_path / "lists.csv", index=False)
    by_score = lists.assign(score=1 / lists["rank"]).drop(columns="rank")
    for same in by_score, lists.sort_values("rank")[["user", "item"]], tmp_path / "lists.csv":
        assert score(same, pd.concat([test, test]), [3, 10]) == expected


def test_a_threshold_decides_what_is_relevant():
    lists = pd.DataFrame({"user": [1, 1, 2], "item": [7, 8, 7]})
    test = lists.assign(rating=[3, 4, 1])
    assert score(lists, test, 2, threshold=4)["mrr@2"] == 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": 0}, "k is a whole number"),
        ({"threshold": 4}, "no rating column"),
        ({"test": pd.DataFrame({"user": ["x"], "item": [1]})}, "same kind of id"),
        ({"lists": pd.DataFrame({"user": 1, "item": [7, 7]})}, "the list of 1 has 7 twice"),
        ({"lists": pd.DataFrame({"user": 1, "item": [7], "pred": 1})}, "`rank` or `score`; there are 'pred'"),
        ({"lists": pd.DataFrame({"user": 1, "item": range(100, 200)})}, "no item of `test` is in any list"),
        ({"lists": {1: [7]}}, "give a path or a DataFrame"),
        ({"lists": 5}, "give a path or a DataFrame"),
    ],
)
def test_mistakes_are_named(change, message):
    table = pd.DataFrame({"user": [1], "item": [1]})
    with pytest.raises(ShortlistError, match=message):
        score(**{"lists": table, "test": table} | change)
