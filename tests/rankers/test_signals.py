import pandas as pd
import pytest

import shortlist
from tests.samples import chart, fit

ITEMS = pd.DataFrame(
    {
        "item": list("abc"),
        "margin": [0.1, None, 0.4],
        "brand": list("xyz"),
        "added": ["2020-01-01", "2020-01-21", "2020-01-11"],
        "updated": ["2020-03-01", "2020-02-20", None],
    }
)


def scores(signal):
    rank = {"signals": [signal | {"name": "it"}], "weights": {"it": 1, "popular": 0}, "normalize": "none"}
    result = fit(chart(*"abc"), items=ITEMS, rank=rank).recommend()
    return dict(zip(result.items, result.scores, strict=True))


def test_an_attribute_is_its_value():
    assert scores({"type": "attribute", "by": "margin"}) == pytest.approx({"a": 0.1, "b": 0, "c": 0.4})
    assert scores({"type": "attribute", "by": "stats.users"}) == {"a": 3, "b": 2, "c": 1}


def test_freshness_halves_with_each_half_life():
    assert scores({"type": "freshness", "half_life": "10d"}) == {"a": 0.25, "b": 1, "c": 0.5}
    assert scores({"type": "freshness", "half_life": "10d", "by": "updated"}) == {"a": 1, "b": 0.5, "c": 0}


@pytest.mark.parametrize("kind", ["attribute", "freshness"])
def test_text_is_no_signal(kind):
    with pytest.raises(shortlist.ShortlistError, match=r"rank\.signals\.it\.by: brand is not a"):
        scores({"type": kind, "by": "brand"})
