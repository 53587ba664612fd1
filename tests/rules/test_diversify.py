import numpy as np
import pandas as pd
import pytest

from tests.samples import chart, fit, random_log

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


@pytest.mark.parametrize(("weight", "window"), [(0.9, None), (0.5, None), (0.6, 2), (0.1, 1)])
def test_mmr_equals_its_definition(weight, window):
    random, log = np.random.default_rng(1), random_log()
    genres = {item: set(random.choice(list("vwxyz"), 3)) for item in sorted(set(log["item"]))}
    items = pd.DataFrame({"item": list(genres), "genres": list(map(sorted, genres.values()))})
    recall, rank = {"type": "popular", "values": "weight"}, {"normalize": "none"}
    plain = fit(log, recall, rank=rank).recommend(n=30)
    relevance, chosen = pd.Series(plain.scores, plain.items) / np.ptp(plain.scores), []

    def marginal(item):
        alike = [len(genres[item] & genres[other]) / len(genres[item] | genres[other]) for other in chosen]
        return weight * relevance[item] - (1 - weight) * max(alike[-(window or 99) :], default=0)

    while len(chosen) < 15:
        chosen.append(max(relevance.index.difference(chosen), key=marginal))
    rule = {"type": "diversify", "by": "genres", "method": "mmr", "penalty": weight, "window": window}
    assert fit(log, recall, items=items, rank=rank, mix=[rule]).recommend(n=15).items == chosen != plain.items[:15]
