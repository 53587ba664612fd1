import json
from pathlib import Path

import pandas as pd
import pytest

import shortlist
from tests.evaluation.logs import EVENTS
from tests.samples import EVERY_STAGE


def test_evaluate_gives_pythons_figures(run):
    terms = "--split leave_last -k 5,20 --no-repeats --sample 50 --seed 3 --context country=DE --diversity-by brand"
    code, out, _ = run(f"evaluate pipeline.yaml {terms} --format json --out r.html --out r.csv")
    terms = {"k": [5, 20], "repeats": False, "sample": 50, "seed": 3, "context": {"country": "DE"}}
    expected = shortlist.evaluate(EVERY_STAGE, split="leave_last", diversity_by="brand", **terms).metrics
    assert code == 0
    for name in "ndcg@5", "diversity@20":
        assert json.loads(out)["pipelines"]["pipeline"]["metrics"][name] == expected[name]
        assert pd.read_csv("r.csv")[name][0] == pytest.approx(expected[name])
    assert f"{expected['ndcg@5']:.4f}" in Path("r.html").read_text("utf-8")


def test_tune_writes_a_pipeline_and_replaces_none_unasked(run):
    line = "tune pipeline.yaml --search recall.item_cf.neighbors=2,50 --search mix.diversify.penalty=[0.5,1]"
    code, out, _ = run(line)
    assert (code, "4 trials by a grid" in out) == (0, True)
    assert sorted(path.name for path in Path().iterdir()) == ["pipeline.tuned.yaml", "pipeline.yaml"]
    assert run("recommend pipeline.tuned.yaml")[0] == 0
    assert "pipeline.tuned.yaml exists" in run(line)[2]
    assert "would replace" in run(f"{line} --out pipeline.yaml")[2]


def test_the_events_are_never_written_over(run):
    EVENTS.to_csv("events.csv", index=False)
    Path("own.yaml").write_text("{data: {events: events.csv}, recall: [{type: popular}]}")
    assert run("evaluate own.yaml --out events.csv")[0] == 2
    assert len(pd.read_csv("events.csv")) == len(EVENTS)


def test_benchmark_says_by_its_exit_code_that_a_pipeline_failed(run):
    pipelines = "{all: pipeline.yaml, text: {recall: [{type: content, fields: [plot]}]}}"
    Path("plan.yaml").write_text(f"datasets: {{shop: {{data: {{dataset: demo}}}}}}\npipelines: {pipelines}")
    code, out, _ = run("benchmark plan.yaml")
    assert (code, "text could not run" in out) == (1, True)
    assert run("benchmark plan.yaml --set datasets.shop.pipelines=all")[0] == 0
