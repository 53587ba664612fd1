import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import pandas as pd
import pytest

import shortlist
from tests.samples import EVERY_STAGE, chart, fit


@pytest.fixture
def model(tmp_path):
    fit(chart("old", "older")).save(tmp_path / "model")
    return tmp_path / "model"


def test_a_loaded_model_gives_the_same_lists(shop, tmp_path):
    shop.save(tmp_path)
    loaded = shortlist.load(tmp_path)
    assert loaded.report == shop.report
    for request in ({}, {"history": [101, 150]}, {"item": 102, "context": {"country": "DE"}}):
        frames = [engine.recommend_batch(sources=True, attributes=["price"], **request) for engine in (shop, loaded)]
        pd.testing.assert_frame_equal(*frames, check_exact=True)


def test_a_loaded_model_needs_no_kernel_that_the_fitted_one_did_not(shop, tmp_path):
    def signatures(engine):
        for request in ({}, {"history": [101]}, {"item": 102, "only": [105, 106]}):
            engine.recommend(1, **request)
        modules = [module for name, module in sys.modules.items() if name.startswith("shortlist.kernels.")]
        kernels = [value for module in modules for value in vars(module).values() if numba.extending.is_jitted(value)]
        return sum(len(kernel.signatures) for kernel in kernels)

    shop.save(tmp_path)
    assert signatures(shop) == signatures(shortlist.load(tmp_path)) > 0


def test_a_model_needs_neither_its_source_files_nor_pandas(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPORTS", str(tmp_path))
    chart("a", "b").to_csv(tmp_path / "events.csv", index=False)
    shortlist.fit({"data": {"events": "${EXPORTS}/events.csv"}, "recall": [{"type": "popular"}]}).save(tmp_path / "m")
    (tmp_path / "events.csv").unlink()
    assert str(tmp_path) not in (tmp_path / "m/manifest.json").read_text()
    program = "import shortlist, sys; print(shortlist.load(sys.argv[1]).recommend().items, 'pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "m"], text=True) == "['a', 'b'] False\n"


def test_a_save_replaces_the_model_and_one_in_use_keeps_serving(model):
    in_use = shortlist.load(model)
    fit(chart("new")).save(model)
    assert shortlist.load(model).recommend().items == ["new"]
    assert in_use.recommend().items == ["old", "older"]
    assert len(list(model.iterdir())) == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_save_that_is_killed_at_any_write_leaves_a_whole_model(model):
    new, answers = fit(chart("new")), []
    while ["new"] not in answers:
        if os.fork() == 0:
            allowed = iter(answers)
            os.fsync = lambda _, allowed=allowed: next(allowed, None) or os._exit(1)
            new.save(model)
            os._exit(0)
        os.wait()
        answers.append(shortlist.load(model).recommend().items)
    assert answers[:-1] == [["old", "older"]] * (len(answers) - 1)
    assert len(answers) > 5


def test_loads_see_a_whole_model_while_saves_go_on(model):
    engines = [fit(chart("old", "older")), fit(chart("new"))]
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(lambda: [engines[turn % 2].save(model) for turn in range(40)])
        while not saving.done():
            assert shortlist.load(model).recommend().items in (["old", "older"], ["new"])
        saving.result()


@pytest.mark.parametrize("damage", ["flipped", "cut", "emptied", "deleted"])
def test_damage_to_any_file_is_refused(tmp_path, damage):
    shortlist.fit(EVERY_STAGE).save(tmp_path)
    for path in [path for path in tmp_path.rglob("*") if path.is_file()]:
        whole = path.read_bytes()
        flipped = whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]
        path.write_bytes({"flipped": flipped, "cut": whole[:-8]}.get(damage, b""))
        if damage == "deleted":
            path.unlink()
        with pytest.raises(shortlist.ShortlistError, match=r"is damaged|has no manifest"):
            shortlist.load(tmp_path)
        path.write_bytes(whole)


def test_a_newer_format_is_refused(model):
    manifest = json.loads((model / "manifest.json").read_text())
    (model / "manifest.json").write_text(json.dumps(manifest | {"version": 2}))
    with pytest.raises(shortlist.ShortlistError, match="format 2 by a newer Shortlist"):
        shortlist.load(model)


def test_a_copy_of_a_model_opens(model, tmp_path):
    assert shortlist.load(shutil.copytree(model, tmp_path / "copy")).recommend().items == ["old", "older"]


def test_a_save_never_writes_among_other_files(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "a web app"}')
    with pytest.raises(shortlist.ShortlistError, match="neither empty nor a saved model"):
        fit(chart("a")).save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["manifest.json"]
