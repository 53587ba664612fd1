import pandas as pd
import pytest

import shortlist
from tests.samples import chart, fit

HOME = "tests.engine.plugins"
LOG = chart(*"abcdefgh")
ITEMS = pd.DataFrame({"item": list("abcdefgh"), "price": range(1, 9)})


def test_a_plugin_of_each_kind_is_fitted_saved_and_loaded(tmp_path):
    engine = fit(
        LOG,
        f"{HOME}:Cheapest",
        items=ITEMS,
        filter=[{"type": f"{HOME}:Budget", "most": 7}],
        rank={"type": f"{HOME}:OddFirst", "signals": [{"type": f"{HOME}:Odd"}]},
        mix=[{"type": f"{HOME}:TwoOdd"}],
    )
    result = engine.recommend()
    assert result.items == list("bdeacg")
    assert result.notes[0] == "mix.TwoOdd: the list ends early to keep this cap"
    engine.save(tmp_path)
    assert shortlist.load(tmp_path, allow="tests").recommend().to_dict() == result.to_dict()


@pytest.mark.parametrize("allow", [(), ["tests.eng"]])
def test_loading_imports_no_code_without_leave(tmp_path, allow):
    fit(LOG, f"{HOME}:Cheapest", items=ITEMS).save(tmp_path)
    with pytest.raises(shortlist.ShortlistError, match=f"loading would import {HOME}"):
        shortlist.load(tmp_path, allow=allow)


def test_an_installed_entry_point_is_found_by_name_and_needs_no_leave(tmp_path, monkeypatch):
    (metadata := tmp_path / "bargains-1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: bargains\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(f"[shortlist.stages]\ncheapest = {HOME}:Cheapest\n")
    monkeypatch.syspath_prepend(tmp_path)
    fit(LOG, "cheapest", items=ITEMS).save(tmp_path / "model")
    assert shortlist.load(tmp_path / "model").recommend(n=2).items == ["a", "b"]


def test_a_plugin_cannot_get_an_item_past_the_filters():
    engine = fit(LOG, {"type": f"{HOME}:Careless", "codes": [0, 1]}, filter=[{"type": "blacklist", "items": "a"}])
    assert engine.recommend().items == ["b"]


@pytest.mark.parametrize(
    ("codes", "message"), [([0, -1], "not ids or padding"), ([8], "from 0 to 7"), ([0.5], "integer"), ([1, 1], "twice")]
)
def test_bad_codes_are_refused_before_any_kernel_reads_them(codes, message):
    with pytest.raises(shortlist.ShortlistError, match=rf"recall\.Careless: .*{message}"):
        fit(LOG, {"type": f"{HOME}:Careless", "codes": codes}).recommend()


def test_state_that_would_need_pickle_is_refused_and_leaves_nothing(tmp_path):
    with pytest.raises(shortlist.ShortlistError, match=r"recall\.Hoarder cannot be saved"):
        fit(LOG, {"type": f"{HOME}:Hoarder", "codes": [0]}).save(tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "message"), [("nowhere:Thing", "could not import"), (f"{HOME}:Prices", "is not a stage")]
)
def test_a_wrong_import_path_is_a_config_error(name, message):
    with pytest.raises(shortlist.ShortlistError, match=message):
        fit(LOG, name)
