import numpy as np
import pandas as pd
import pytest

import shortlist
from shortlist.data.ids import Ids, canonical
from tests.samples import fit

CASES = {
    "whole numbers": (["42", "7.0", "-3"], [-3, 7, 42]),
    "text": (["007", "NA", "no", "1e3", "商品2", "null", "7"], ["007", "1e3", "7", "NA", "no", "null", "商品2"]),
    "64 bits": (["9007199254740993", "9007199254740992"], [9007199254740992, 9007199254740993]),
    "unsigned": (["18446744073709551615", "1"], [1, 18446744073709551615]),
    "past 64 bits": (["18446744073709551616", "1"], ["1", "18446744073709551616"]),
    "missing among numbers": (["1", "NULL", "\\N"], [1]),
    "one id thrice": (["42", "42.0", " 42"], [42]),
}


@pytest.mark.parametrize("source", ["frame", "csv", "parquet"])
@pytest.mark.parametrize(("typed", "expected"), CASES.values(), ids=CASES)
def test_ids_follow_the_same_rules_from_any_source(tmp_path, typed, expected, source):
    events = pd.DataFrame({"user": 1, "item": typed})
    if source != "frame":
        getattr(events, f"to_{source}")(events := tmp_path / f"events.{source}", index=False)
    engine = fit(events)
    assert engine.recommend().items == engine.recommend_batch()["item"].tolist() == expected


def test_tables_match_whatever_their_types():
    events = pd.DataFrame({"user": [1.0, 2.0, np.nan], "item": pd.Categorical([10, 20, 20])})
    engine = fit(events, items=pd.DataFrame({"item": ["10", 20.0, "x"]}), filter=[{"type": "seen"}])
    assert engine.recommend(1).items == ["20", "x"]


def test_a_float_that_has_lost_its_digits_is_refused():
    with pytest.raises(shortlist.ShortlistError, match="too large for a float"):
        fit(pd.DataFrame({"user": [2.0**60], "item": [1]}))


@pytest.mark.parametrize("blank", [None, "", "  ", float("nan")])
def test_a_blank_is_no_id(blank):
    assert canonical(blank) is None
    assert Ids.of([1])[0].code(blank) == Ids.of(["a"])[0].code(blank) == -1
