import io
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import shortlist
from tests.samples import EVERY_STAGE, chart, fit


def test_a_file_a_saved_model_and_python_give_one_answer(run, shop):
    code, out, err = run("fit pipeline.yaml --out model")
    assert (code, out) == (0, "")
    assert "Read 6,000 events" in err
    expected = shop.recommend(7, 4, history=[101, 102], exclude=[139, 150], context={"country": "DE"}, offset=1)
    for target in ("pipeline.yaml", "model"):
        request = "--user 7 -n 4 --history 101,102 --exclude 139 --exclude 150 --context country=DE --offset 1"
        assert json.loads(run(f"recommend {target} {request} --format json")[1]) == expected.to_dict()


def test_the_table_and_csv_show_titles_and_sources(run, shop):
    expected = shop.recommend(1)
    rows = run("recommend pipeline.yaml --user 1")[1].splitlines()[2:]
    for row, title, sources in zip(rows, expected.titles, expected.sources, strict=True):
        assert title in row
        assert row.endswith(", ".join(sources))
    frame = pd.read_csv(io.StringIO(run("recommend pipeline.yaml --user 1 --format csv")[1]))
    assert frame["title"].tolist() == expected.titles
    assert frame["sources"].str.split("|").tolist() == expected.sources


@pytest.mark.parametrize("output_format", ["table", "csv", "json"])
def test_an_empty_list_is_no_error(run, output_format):
    code, out, err = run(f"recommend pipeline.yaml --only 113 --format {output_format}")
    assert code == 0
    assert "the list has 0 of 10 items" in out + err


@pytest.mark.parametrize("name", ["lists.parquet", "lists.csv", "lists.tsv", ""])
def test_batch_writes_everyones_lists(run, shop, name):
    code, out, _ = run(f"batch pipeline.yaml -n 3 --attributes title,price {name and '--out'} {name}")
    source, separator = name or io.StringIO(out), "\t" if name.endswith("tsv") else ","
    frame = pd.read_parquet(name) if name.endswith("parquet") else pd.read_csv(source, sep=separator)
    assert code == 0
    pd.testing.assert_frame_equal(frame, shop.recommend_batch(n=3, attributes=["title", "price"]), check_dtype=False)


def test_set_changes_an_option(run):
    out = run("recommend pipeline.yaml --set mix.promote.items=[200] --set mix.promote.positions=1 --format json")[1]
    assert json.loads(out)["items"][0]["item"] == 200


def test_titles_stay_text_in_terminals_and_spreadsheets(run):
    titles = ["=1+1", "[bold]x[/]\x1b[2J", 'a "b", c\nd']
    fit(chart(1, 2, 3), items=pd.DataFrame({"item": [1, 2, 3], "title": titles})).save("model")
    table = run("recommend model")[1]
    assert "[bold]x[/]" in table
    assert "\x1b" not in table
    for command in ("recommend model --format csv", "batch model --users 0 --attributes title"):
        assert pd.read_csv(io.StringIO(run(command)[1]))["title"].tolist() == ["'=1+1", *titles[1:]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("recommend nowhere.yaml", "nowhere.yaml: No such file"),
        ("recommend .", "is not a saved model"),
        ("recommend pipeline.yaml -n 0", "n is a whole number"),
        ("recommend pipeline.yaml --context DE", "--context takes NAME=VALUE"),
        ("recommend pipeline.yaml --set recall.item_cf.neighbours=5", "did you mean 'neighbors'"),
        ("recommend pipeline.yaml --threads 0", "threads must be"),
        ("batch pipeline.yaml --out lists.doc", "must end in .parquet"),
        ("batch pipeline.yaml --attributes titel", "did you mean 'title'"),
        ("fit pipeline.yaml --out .", "neither empty nor a saved model"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(run, line, message):
    code, out, err = run(line)
    assert (code, out) == (2, "")
    assert message in err


def test_help_imports_no_heavy_library():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "shortlist", "--help"], capture_output=True)
    assert b"recommend" in done.stdout
    assert b"numpy" not in done.stderr


def test_only_a_first_run_says_that_it_compiles(tmp_path):
    program = "import numpy as n, shortlist.kernels.grouping as g; g.append_rows(n.zeros(1, int), n.zeros(1, int))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True) for _ in range(2)]
    assert [done.stderr.count(b"Compiling the kernels") for done in runs] == [1, 0]


def test_progress_is_reported_for_long_work():
    jobs = {}
    shortlist.fit(EVERY_STAGE, progress=lambda job, done, total: jobs.update({job: done / total})).recommend_batch()
    assert jobs["Fitting item_cf"] == jobs["Recommending"] == 1


def test_batch_never_replaces_the_log(run, tmp_path):
    chart("a").to_csv("events.csv")
    (tmp_path / "p.yaml").write_text("{data: {events: events.csv}, recall: [{type: popular}]}")
    run("fit p.yaml")
    for target in ("p.yaml", "model"):
        assert run(f"batch {target} --out {tmp_path}/events.csv")[0] == 2
    assert "rank" not in pd.read_csv("events.csv")


def test_explain_shows_the_stages_and_answers_for_any_item(run, shop):
    out = run("explain pipeline.yaml --user 1 --why 113,139")[1]
    assert "recall.item_cf" in out
    assert all(shop.explain(1).why(item).text in out for item in (113, 139))
    report = json.loads(run("explain pipeline.yaml --user 1 --why 113 --format json")[1])
    assert [(why["stage"], why["by"]) for why in report["why"]] == [("filter", "blacklist")]


def test_check_exits_with_1_for_a_rule_that_cannot_work(run):
    assert run("check pipeline.yaml")[:2] == (0, "No problems found.\n")
    assert run("check pipeline.yaml --set mix.promote.items=113")[:2] == (
        1,
        "mix.promote: filter.blacklist blocks 113\n",
    )
    assert run("check pipeline.yaml --set mix.diversify.by=colour")[0] == 2


def test_diff_and_set_work_on_a_saved_model(run):
    run("fit pipeline.yaml --out model")
    assert run("diff model pipeline.yaml")[1].startswith("0 of 300 lists differ")
    report = json.loads(run("diff model model --set mix.promote.items=200 --users 1,2 --format json")[1])
    assert (report["gains"][0]["item"], report["losses"][0]["item"]) == (200, 139)
    assert "gains most" in run("diff pipeline.yaml pipeline.yaml --set mix.promote.items=200")[1]


def test_batch_takes_a_file_of_requests(run, shop, tmp_path):
    (tmp_path / "mailing.csv").write_text("user,context.country\n1,DE\n1,FR\n")
    frame = pd.read_csv(io.StringIO(run("batch pipeline.yaml --requests mailing.csv")[1]))
    expected = [shop.recommend(1, context={"country": country}).items for country in ("DE", "FR")]
    assert frame.groupby("request")["item"].agg(list).tolist() == expected
    assert run("batch pipeline.yaml --requests mailing.csv --out mailing.csv")[0] == 2


def test_schema_prints_json(run):
    assert json.loads(run("schema")[1]) == shortlist.schema()


def test_a_title_names_an_item_or_offers_a_choice(run):
    titles = ["Emma (1996)", "Emma (2020)", "Heat (1995)"]
    fit(chart(1, 2, 3), items=pd.DataFrame({"item": [1, 2, 3], "title": titles})).save("model")
    assert [row["item"] for row in json.loads(run("recommend model --title heat --format json")[1])["items"]] == [1, 2]
    for title, offered in {"emma": "--item 2  Emma (2020)", "haet": "--item 3  Heat (1995)", "zzz": "no title"}.items():
        code, _, err = run(f"recommend model --title {title}")
        assert (code, offered in err) == (2, True)


def test_baskets_prints_exports_and_plots(run, tmp_path):
    (tmp_path / "till.txt").write_text("tea,milk\ntea,milk,=jam\ncoffee\ntea,=jam\n")
    code, out, err = run(
        "baskets till.txt --layout baskets --min-support 2 --item milk --out rules.csv --plot rules.png"
    )
    assert (code, out.splitlines()[2].split()[:4]) == (0, ["milk", "tea", "0.5", "1"])
    assert "1 rule in 4 baskets" in err
    assert pd.read_csv("rules.csv")[["antecedents", "consequents", "confidence"]].to_numpy().tolist() == [
        ["milk", "tea", 1]
    ]
    assert (tmp_path / "rules.png").read_bytes().startswith(b"\x89PNG")
    assert run("baskets till.txt --layout baskets --min-support 4 --out none.csv --plot none.svg")[0] == 0
    assert "Classic" in run("baskets pipeline.yaml --itemsets")[1]


def test_a_folder_of_parts_is_replaced_whole_and_holds_nothing_else(run, tmp_path, monkeypatch):
    monkeypatch.setattr("shortlist.data.export._ROW_GROUP", 100)
    assert run("batch pipeline.yaml --out lists")[0] == 0
    assert len(list((tmp_path / "lists").iterdir())) > 1
    assert run("batch pipeline.yaml --out lists --users 1")[0] == 0
    assert pd.read_parquet(tmp_path / "lists")["user"].tolist() == [1] * 10
    (tmp_path / "lists/notes.txt").touch()
    code, _, error = run("batch pipeline.yaml --out lists")
    assert (code, "holds more than earlier lists" in error) == (2, True)
