"""Numbers, ids and times as people and spreadsheets write them."""

import math

import pandas as pd
import pyarrow as pa
import pytest

import shortlist
from shortlist.data.column import Column, encode
from shortlist.data.numbers import Marks

COMMAS, SEMICOLONS, TABS = Marks(doubtful=""), Marks(doubtful=".,"), Marks()


def column(cells, marks=TABS):
    return Column(pa.chunked_array([cells]), "t", "c", [("t, row", range(len(cells)))], marks=marks)


@pytest.mark.parametrize(
    ("cells", "marks", "numbers"),
    [
        (["4,5", "3"], COMMAS, [4.5, 3]),
        (["1,500", "2"], COMMAS, [1500, 2]),
        (["1.500", "2"], TABS, [1.5, 2]),
        (["1.500", "2,5"], SEMICOLONS, [1500, 2.5]),
        (["1.500", "2.5"], SEMICOLONS, [1.5, 2.5]),
        (["1,500", "0,125"], COMMAS, [1.5, 0.125]),
        (["1.500"], Marks(","), [1500]),
        (["1.234.567,89", "1 234,5 €"], TABS, [1234567.89, 1234.5]),
        (["$1,234.50", "12,34,567", "1'000'000"], TABS, [1234.5, 1234567, 1e6]),
        (["(5)", "\u22125", "5-", "+5", "\uff15", "1e3"], TABS, [-5, -5, -5, 5, 5, 1000]),
        (["#DIV/0!", "Unknown", " "], TABS, [math.nan] * 3),
    ],
)
def test_numbers(cells, marks, numbers):
    assert column(cells, marks).numbers().tolist() == pytest.approx(numbers, nan_ok=True)


@pytest.mark.parametrize(
    ("cells", "marks", "message"),
    [
        (["2", "1,500"], TABS, "row 1.*`decimal`"),
        (["1.500"], SEMICOLONS, "`decimal`"),
        (["4,5", "4.5"], TABS, "row 1.*not a number"),
        (["4.5"], Marks(","), "not a number whose `decimal` mark is ','"),
        (["1 2"], TABS, "not a number"),
    ],
)
def test_a_number_is_never_guessed(cells, marks, message):
    with pytest.raises(shortlist.ShortlistError, match=message):
        column(cells, marks).numbers()


@pytest.mark.parametrize(
    ("cells", "marks", "ids"),
    [
        (["7", "1,000", "25,000"], COMMAS, [7, 1000, 25000]),
        (["7", "1.000", "1.234"], SEMICOLONS, [7, 1000, 1234]),
        (["7,0", "17850,0"], SEMICOLONS, [7, 17850]),
        (["7.0", "17850.0"], SEMICOLONS, [7, 17850]),
        (["1.234", "7"], COMMAS, ["1.234", "7"]),
        (["1,000", "a"], COMMAS, ["1,000", "a"]),
        (["1,2", "007"], COMMAS, ["1,2", "007"]),
    ],
)
def test_ids_lose_only_a_number_format(cells, marks, ids):
    known, (codes,) = encode(column(cells, marks))
    assert known.ids(codes) == ids


@pytest.mark.parametrize(
    "cells",
    [
        ["2021-04-03 16:05", "2021-04-23T02:00+02:00"],
        ["03/04/2021 16:05", "23/04/2021"],
        ["4/3/21 4:05 PM", "4/23/21 12:00 AM"],
        ["03.04.2021 16:05:00", "23.04.2021 00:00:00"],
        ["2021/04/03 16:05", "2021年4月23日"],
        ["Apr 3rd, 2021 4:05pm", "23 April 2021"],
        ["Sat, 03 Apr 2021 16:05:00 GMT", "23-Apr-21"],
        ["2021-04-03 16:05:00 UTC", "2021-04-23"],
        ["44289.670138889", "44309"],
        ["20210403160500", "20210423000000"],
        ["1617465900000", "1.619136E+09"],
    ],
    ids=str,
)
def test_times(cells):
    expected = [pd.Timestamp(text, tz="UTC").timestamp() for text in ("2021-04-03 16:05", "2021-04-23")]
    assert column([*cells, ""]).times(None).tolist() == pytest.approx([*expected, math.nan], abs=1e-3, nan_ok=True)


def test_days_and_months_that_contradict_each_other_are_refused():
    with pytest.raises(shortlist.ShortlistError, match=r"row 1.*not a time like the others"):
        column(["23/04/2021", "04/23/2021"]).times(None)


def test_a_format_settles_the_doubt():
    assert column(["03/04/2021"]).times("%m/%d/%Y").tolist() == [pd.Timestamp("2021-03-04", tz="UTC").timestamp()]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["4,99 €", "12"], [4.99, 12]),
        (["Yes", "no", ""], [True, False, None]),
        (["NO", "NO"], ["NO", "NO"]),
        (["23.04.2021"], [pd.Timestamp("2021-04-23", tz="UTC")]),
        (["03/04/2021"], ["03/04/2021"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["10-12", "4/5"], ["10-12", "4/5"]),
        (["+49 170 123 456"], ["+49 170 123 456"]),
    ],
    ids=str,
)
def test_attributes(cells, values):
    assert column(cells).attribute().to_pylist() == values
