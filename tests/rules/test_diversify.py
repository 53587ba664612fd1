import pandas as pd
import pytest

from tests.samples import chart, fit

LOG = chart(*"abcde")


def mixed(genres, **options):
    items = {"frame": pd.DataFrame({"item": list("abcde"), "genres": genres}), "lists": {"genres": "|"}}
    rules = [{"type": "diversify", "by": "genres", **options}]
    return "".join(fit(LOG, items=items, rank={"normalize": "none"}, mix=rules).recommend().items)


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ({"penalty": 1}, "abcde"),
        ({"penalty": 0.8}, "abcde"),  # 4 × 0.8 still beats 3
        ({"penalty": 0.7}, "acbde"),
        ({"penalty": 0.4, "window": 2}, "acdbe"),
        ({"penalty": 0, "window": 9}, "acdbe"),
    ],
)
def test_a_repeat_is_penalised_while_a_slot_is_filled(options, order):
    assert mixed(["x", "x", "y", "z", "z"], **options) == order


def test_lists_clash_on_any_shared_value():
    assert mixed(["x|y", "y|z", "w", "v", "u"], penalty=0.1) == "acbde"


def test_missing_values_are_not_alike():
    assert mixed([None, None, "", "", "x"], penalty=0.1) == "abcde"
