import numpy as np
import pytest
from scipy import stats

from shortlist.metrics.uncertainty import BUCKETS, interval, resampled, swap_test, tally


def tallied(values):
    return tally(values, np.arange(len(values)) % BUCKETS)


@pytest.mark.parametrize("users", [300, 20_000])
def test_an_interval_is_as_wide_as_theory_says(users):
    values = np.random.default_rng(0).random(users) ** 3
    low, high = interval(resampled(tallied(values), 0))
    assert low < values.mean() < high
    assert high - low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.1)


@pytest.mark.parametrize("shift", [0, 0.005, 0.012, 0.1])
def test_the_paired_test_agrees_with_students(shift):
    random = np.random.default_rng(1)
    one = random.random(500)
    other = one + random.normal(shift, 0.1, 500)
    assert swap_test(tallied(one), tallied(other), 0) == pytest.approx(stats.ttest_rel(one, other).pvalue, abs=0.03)


def test_equal_results_do_not_differ():
    same = tallied(np.arange(50.0))
    assert swap_test(same, same, 0) == 1
