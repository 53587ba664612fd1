import pytest

import shortlist
from benchmarks import references
from tests.conftest import ROOT

REQUESTS = {
    "textbook": {"user": 1},
    "content": {"item": 1},
    "hybrid": {"user": 1, "item": 862},
    "basket": {"item": ["yogurt", "tropical fruit"]},
    "anime": {"history": [1, 5]},
    "cold_start": {"context": {"interests": "camping", "country": "DE"}},
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_recipe_gives_a_full_list(public_data, name):
    path = ROOT / f"configs/{name}.yaml"
    assert shortlist.check(path) == []
    result = shortlist.fit(path).recommend(**REQUESTS[name])
    assert (len(result), result.notes) == (10, [])


@pytest.mark.parametrize("cases", references.QUICK)
def test_reference_figures_are_reproduced(public_data, cases):
    figures = list(cases())
    assert figures
    assert [str(figure) for figure in figures if not figure.agrees] == []


def test_a_catalogue_of_other_ids_is_suspected(public_data):
    folder = public_data / "the-movies-dataset"
    engine = shortlist.fit(
        {"recall": [{"type": "popular"}]}, events=folder / "ratings_small.csv", items=folder / "movies.csv"
    )
    assert any(line.startswith("Under half of the events' items") for line in engine.report)
