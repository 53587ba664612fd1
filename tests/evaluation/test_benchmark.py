import pytest
import yaml

import shortlist
from shortlist import ShortlistError
from tests.conftest import ROOT
from tests.evaluation.logs import BLEND, EVENTS, TEST, TRAIN, untimed

PLAN = """
datasets:
  rated: {data: {events: events.csv}}
  plain:
    data: {events: {path: train.csv, columns: {rating: null}}}
    test: test.csv
    set: {filter: []}
    k: 3
splits: [leave_last, {type: kfold, folds: 2}]
k: 5
pipelines:
  blend: blend.yaml
  svd: {recall: [{type: rating}]}
"""


@pytest.fixture
def plan(tmp_path):
    for name, frame in {"events": EVENTS, "train": TRAIN, "test": TEST}.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "blend.yaml").write_text(yaml.dump(BLEND | {"data": {"events": "elsewhere.csv"}}))
    (tmp_path / "plan.yaml").write_text(PLAN)
    return tmp_path / "plan.yaml"


def test_each_cell_is_an_evaluation_and_a_failure_stops_no_other(plan):
    results = shortlist.benchmark(plan)
    expected = {
        ("rated", "leave_last"): shortlist.evaluate(BLEND, events=EVENTS, split="leave_last", k=5),
        ("rated", "kfold folds=2"): shortlist.evaluate(BLEND, events=EVENTS, split={"type": "kfold", "folds": 2}, k=5),
        ("plain", "test"): shortlist.evaluate(BLEND | {"filter": []}, events=TRAIN, test=TEST, k=3),
    }
    assert list(results.reports) == list(expected)
    for run, report in expected.items():
        assert untimed(results.reports[run]["blend"].metrics) == untimed(report.metrics)
    assert "have no rating" in results.reports["plain", "test"].failures["svd"]
    assert str(results).splitlines()[-2].split()[::3] == ["svd", "failed"]
    assert len(results.to_frame()) == 8


def test_a_second_run_measures_only_what_changed(plan):
    def run():
        return shortlist.benchmark(plan, datasets="rated", journal=plan.with_name("journal")).to_frame()

    first = run()
    assert run().equals(first)
    plan.write_text(PLAN.replace("type: rating", "type: rating, model: baseline"))
    assert (run()["fit_seconds"] == first["fit_seconds"]).tolist() == [True, False, True] * 2
    EVENTS[1:].to_csv(plan.with_name("events.csv"), index=False)
    assert (run()[["fit_seconds", "events_checksum"]] != first[["fit_seconds", "events_checksum"]]).all(axis=None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("type: rating", "type: ratin", r"plan.yaml:13: recall.ratin.type: .*did you mean 'rating'"),
        ("k: 3", "pipelines: [sdv]", r"plan.yaml:8: datasets.plain.pipelines: .*did you mean 'svd'"),
        ("{events: events.csv}", "{event: events.csv}", r"plan.yaml:3: data.event: unknown key"),
        ("k: 3", "split: random", "give"),
    ],
)
def test_mistakes_are_found_before_any_work(plan, old, new, message):
    plan.write_text(PLAN.replace(old, new))
    plan.with_name("events.csv").unlink()
    with pytest.raises(ShortlistError, match=message):
        shortlist.benchmark(plan)


def test_a_file_that_is_no_journal_is_left_alone(plan):
    with pytest.raises(ShortlistError, match="is not a journal"):
        shortlist.benchmark(plan, journal=plan)
    assert plan.read_text() == PLAN


def test_the_shipped_tasks_are_the_independent_scorers(quality_tasks):
    overrides = {f"datasets.{name}.pipelines": ["item_cf"] for name in quality_tasks.TASKS}
    results = shortlist.benchmark(ROOT / "configs/benchmarks/quality.yaml", overrides=overrides)
    assert [name for name, _ in results.reports] == list(quality_tasks.TASKS)
    for (name, _), report in results.reports.items():
        train, test, *_ = quality_tasks.TASKS[name]()
        sizes = f"{len(train):,} events train, and {test['user'].nunique():,} users with {len(test):,} relevant"
        assert sizes in str(report)


def test_the_shipped_folds_give_surprises_published_error(public_data):
    overrides = {"datasets.ml-100k.pipelines": ["baseline"]}
    results = shortlist.benchmark(ROOT / "configs/benchmarks/ml-100k.yaml", overrides=overrides)
    assert results.to_frame()["rmse"][0] == pytest.approx(0.944, abs=0.002)


def test_neither_a_broken_data_set_nor_a_broken_first_pipeline_stops_the_rest(plan):
    plan.with_name("blend.yaml").write_text(yaml.dump(BLEND | {"filter": [{"type": "require", "where": {"size": 1}}]}))
    results = shortlist.benchmark(plan, overrides={"datasets.plain.test": "absent.csv"})
    assert list(results.failures) == [("plain", "test")]
    assert [scores.name for scores in results.reports["rated", "leave_last"].pipelines] == ["svd", "popularity"]
