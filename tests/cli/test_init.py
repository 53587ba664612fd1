from pathlib import Path

import shortlist
from shortlist.engine.document import Document
from tests.evaluation.logs import EVENTS, ITEMS
from tests.samples import random_log


def test_init_writes_what_suggest_returns_with_reasons(run):
    EVENTS.to_csv("events.csv", index=False)
    ITEMS.drop(columns="tags").rename(columns={"brand": "a: #b\n"}).to_csv("items.csv", index=False)
    assert run("init events.csv --items items.csv --out own.yaml")[0] == 0
    assert Document.read("own.yaml").content == shortlist.suggest("events.csv", "items.csv")
    assert "# fills what is left" in Path("own.yaml").read_text("utf-8")


def test_init_replaces_no_file_and_writes_paths_from_its_folder(run):
    EVENTS.rename(columns={"user": "who"}).to_csv("events.csv", index=False)
    assert "pipeline.yaml exists" in run("init events.csv")[2]
    assert "name the user column" in run("init events.csv --out new.yaml")[2]
    Path("configs").mkdir()
    assert run("init events.csv --fast --set data.events.columns.user=who --out configs/new.yaml")[0] == 0
    assert run("recommend configs/new.yaml --user 1")[0] == 0


def test_a_file_without_headers_is_read_by_position(run):
    random_log().round().astype(int).iloc[:, :4].to_csv("log.tsv", sep="\t", header=False, index=False)
    code, out, _ = run("init log.tsv --out -")
    assert code == 0
    assert "columns: {user: 0, item: 1, time: 2, rating: 3}" in out
    assert "liked: {rating: {gte: 4}}" in out
