import lightgbm
import numpy as np
import pytest

from shortlist.rankers.learned.trees import Examples, Forest, grow


def table_of(rows, seed, missing):
    """Of its six features, the first three may be missing, and two take few values."""
    random = np.random.default_rng(seed)
    table = random.normal(size=(rows, 6)).astype(np.float32)
    table[:, 2:4] = table[:, 2:4].round()
    table[:, :missing][random.random((rows, missing)) < 0.3] = np.nan
    return table


@pytest.fixture(scope="module", params=[2, 15, 32])
def booster(request):
    table = table_of(20_000, 0, missing=3)
    filled = np.nan_to_num(table, nan=0.7)
    labels = np.sin(3 * filled).sum(axis=1) + filled[:, 0] * filled[:, 4] > 1
    options = {"num_iterations": 60, "num_leaves": request.param, "min_data_in_leaf": 5}
    return grow([Examples(table, labels, np.full(400, 50))], 0, options)


@pytest.mark.parametrize("rows", [1, 33, 1500])
def test_scores_equal_lightgbms_also_where_training_had_no_missing_value(booster, rows):
    table = table_of(rows, 1, missing=6)
    assert Forest.of(booster).scores(table.T.copy()) == pytest.approx(booster.predict(table), abs=1e-5)


def test_a_value_beside_a_threshold_goes_the_same_way(booster):
    splits = booster.trees_to_dataframe().dropna(subset="threshold")
    near = splits["threshold"].clip(-1e30, 1e30).to_numpy(np.float32)
    values = np.concatenate([near, np.nextafter(near, np.float32(np.inf)), np.nextafter(near, np.float32(-np.inf))])
    table = np.tile(values[abs(values) > 1e-30, None], 6)
    assert Forest.of(booster).scores(table.T.copy()) == pytest.approx(booster.predict(table), abs=1e-5)


def test_shares_add_up_and_for_stumps_are_shapley_values(booster):
    table, forest = table_of(200, 2, missing=3), Forest.of(booster)
    shares = np.array(list(forest.shares(table.T.copy())))
    assert forest.base + shares.sum(axis=0) == pytest.approx(booster.predict(table), abs=1e-5)
    if booster.params["num_leaves"] == 2:
        assert shares == pytest.approx(booster.predict(table, pred_contrib=True)[:, :-1].T, abs=1e-5)


def test_trees_with_no_split_score_all_alike():
    booster = lightgbm.train({"verbosity": -1}, lightgbm.Dataset(np.zeros((50, 2)), np.full(50, 3.0)), 2)
    assert Forest.of(booster).scores(np.zeros((2, 3), np.float32)).tolist() == [3, 3, 3]


def test_a_request_may_have_more_candidates_than_lightgbm_takes():
    table = table_of(25_000, 0, missing=0)
    assert grow([Examples(table, table[:, 0] > 2, np.array([24_000, 1000]))], 0, {"num_iterations": 2}).num_trees() == 2
