import pandas as pd
import pytest

from tests.samples import chart, fit

TITLES = [
    "Toy Story 2 (1999)",
    "Toy Story (1995)",
    "Matrix, The (1999)",
    "Emma (1996)",
    "Emma (1996)",
    "Amélie",
    "千与千寻",
    "Ocean's Eleven",
    None,
    "WALL·E",
    "काला",
    "Fast & Furious",
    "The Shawshank Redemption",
]


@pytest.mark.parametrize(
    ("text", "items", "match"),
    [
        ("toy story", [1, 0], "name"),
        ("TOY STORY (1995)", [1], "exact"),
        ("The Matrix", [2], "name"),
        ("emma", [3, 4], "name"),
        ("amelie", [5], "exact"),
        ("千寻", [6], "words"),
        ("oceans", [7], "words"),
        ("tyo stroy", [1, 0], "near"),
        ("walle", [9], "name"),
        ("fast and furious", [11], "exact"),
        ("shawshenk", [12], "near"),
        ("story 1", [0, 1], "near"),
        ("(1995)", [1], "words"),
        ("कुल", [], None),
        ("zebra", [], None),
        (".*", [], None),
    ],
)
def test_titles_are_found_as_people_type_them(text, items, match):
    found = fit(chart(*range(13)), items=pd.DataFrame({"item": range(13), "title": TITLES})).find(text)
    assert (found["item"].tolist(), next(iter(found["match"]), None)) == (items, match)
