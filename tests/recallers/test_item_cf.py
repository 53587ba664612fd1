import numpy as np
import pandas as pd
import pytest
from implicit.nearest_neighbours import CosineRecommender, bm25_weight
from scipy import sparse

from tests.recallers import dense
from tests.samples import DAY, fit, log_of, random_log, raw_scores

LOG = random_log()
USERS = sorted(set(LOG["user"]))


def neighbours(count, **options):
    by_item = dense.table(LOG, options.get("values", "binary")).T
    return dense.nearest(dense.similarities(by_item, by_item, **dense.measure(options)), count)


@pytest.mark.parametrize("neighbors_of", ["history", "candidate"])
@pytest.mark.parametrize("options", dense.SIMILARITIES, ids=str)
def test_scores_equal_the_dense_formula(options, neighbors_of):
    scores = raw_scores(LOG, {"type": "item_cf", "neighbors": 6, "neighbors_of": neighbors_of, **options})
    votes = neighbours(6, **options) if neighbors_of == "history" else neighbours(6, **options).T
    expected = dense.table(LOG, options.get("values", "binary")).fillna(0) @ votes
    for user in USERS:
        assert scores(user=user) == dense.positive(expected.loc[user])


def test_a_sparse_log_in_a_wide_catalogue_gives_the_same_scores():
    log = random_log(users=300, items=900, events=1200)
    by_item = dense.table(log).T
    expected = by_item.T.fillna(0) @ dense.nearest(dense.similarities(by_item, by_item), 4)
    scores = raw_scores(log, {"type": "item_cf", "neighbors": 4})
    for user in expected.index[:60]:
        assert scores(user=user) == dense.positive(expected.loc[user])


def test_sessions_pages_and_carts_start_from_their_items():
    scores, votes = raw_scores(LOG, {"type": "item_cf", "neighbors": 6}), neighbours(6)
    assert scores(history=[503, 512]) == dense.positive(votes.loc[[503, 512]].sum())
    assert scores(item=503, user=USERS[0]) == dense.positive(votes.loc[503])
    assert scores(item=[503, 512]) == dense.positive(votes.loc[[503, 512]].sum().drop([503, 512]))
    own = {*LOG["item"][LOG["user"] == USERS[0]], 503, 512}
    assert scores(history=[503, 512], user=USERS[0]) == dense.positive(votes.loc[list(own)].sum())


def test_history_and_half_life_favour_the_latest_items():
    scores = raw_scores(LOG, {"type": "item_cf", "neighbors": 6, "history": 4, "half_life": "20d"})
    latest = LOG.sort_values("time").groupby("user").tail(4)
    latest = latest.assign(decay=0.5 ** ((LOG["time"].max() - latest["time"]) / (20 * DAY)))
    votes = neighbours(6)
    expected = dense.table(latest, "decay").reindex(columns=votes.index).fillna(0) @ votes
    for user in USERS:
        assert scores(user=user) == dense.positive(expected.loc[user])


def test_a_history_of_thousands_of_half_lives_ago_still_counts():
    engine = fit(log_of(ann="a", bob="a b", cy="c d e f"), {"type": "item_cf", "half_life": "1m"})
    assert engine.recommend("ann").items == ["b"]


def test_neighbours_are_not_wasted_on_items_outside_the_catalogue():
    log = log_of(ann="a gone", bob="a gone", cy="a b")
    engine = fit(log, {"type": "item_cf", "neighbors": 1}, items=pd.DataFrame({"item": ["a", "b"]}))
    assert engine.recommend(item="a").items == ["b"]
    assert engine.recommend(item="gone").items == ["a"]


def test_cosine_and_bm25_agree_with_implicit():
    by_user = dense.table(LOG).fillna(0)
    matrix = sparse.csr_matrix(by_user.to_numpy())
    peer = CosineRecommender(K=len(by_user.columns))
    peer.fit(matrix, show_progress=False)
    weighted = bm25_weight(matrix.T, K1=1.2, B=0.75).toarray()
    for similarity, theirs in {"cosine": peer.similarity.toarray(), "bm25": weighted @ weighted.T}.items():
        np.fill_diagonal(theirs, 0)
        scores = raw_scores(LOG, {"type": "item_cf", "similarity": similarity})
        for item, row in zip(by_user.columns, theirs, strict=True):
            assert scores(item=item) == dense.positive(pd.Series(row, by_user.columns))
