import pandas as pd
import pytest
import yaml

import shortlist
from shortlist import ShortlistError
from shortlist.recallers.item_cf import ItemCF
from tests.evaluation.logs import AT, BLEND, CUT, EVENTS, ITEMS, TEST, TRAIN

RUN = {"events": EVENTS, "items": ITEMS, "split": AT}


def test_each_trial_scores_as_an_evaluation_within_training_does():
    config = BLEND | {"mix": [{"type": "diversify", "by": "category"}]}
    search = {
        "mix.diversify.penalty": [0.2, 1],
        "rank.weights.popular": [0, 2],
        "filter": [[], [{"type": "seen"}]],
        "recall.item_cf.neighbors": [2, 50],
        "recall.item_cf.limit": [3, 30],
    }
    tuning = shortlist.tune(config, search, metric="recall@5", **RUN)
    assert len(tuning.trials) == 33
    for trial in tuning.trials:
        report = shortlist.evaluate(config, overrides=trial.changes, events=TRAIN, items=ITEMS, k=5)
        assert trial.value == pytest.approx(report.metrics["recall@5"]), trial
    assert tuning.best == max(tuning.trials, key=lambda trial: trial.value).changes
    assert tuning.report.metrics["recall@5"] == shortlist.evaluate(tuning.config, **RUN, k=5).metrics["recall@5"]


def test_the_test_events_have_no_say():
    other = pd.concat([TRAIN, TEST.assign(item=101)])
    one, two = (shortlist.tune(BLEND, trials=15, **RUN | {"events": events}) for events in (EVENTS, other))
    assert one.trials == two.trials
    assert one.report.metrics["ndcg@10"] != two.report.metrics["ndcg@10"]


@pytest.fixture
def fits(monkeypatch):
    """The `neighbors` of each fit of item_cf."""
    made, fit = [], ItemCF.fit
    monkeypatch.setattr(ItemCF, "fit", lambda stage, data: made.append(stage.neighbors) or fit(stage, data))
    return made


def test_only_what_a_trial_changes_is_fitted_again(fits):
    tuning = shortlist.tune(BLEND, {"rank.weights.popular": [0, 1, 2], "recall.item_cf.neighbors": [5, 7]}, **RUN)
    assert fits[:3] == [100, 5, 7]
    assert len(fits) == 4 + bool(tuning.best)


def test_an_interrupted_search_goes_on_as_if_it_had_not_been(tmp_path, fits):
    def interrupt(job, done, total):
        if (job, done) == ("Tuning", 13):
            raise KeyboardInterrupt

    run = RUN | {"search": {"recall.item_cf.neighbors": "1..200", "rank.weights.popular": "0..1"}, "trials": 16}
    whole = shortlist.tune(BLEND, **run)
    with pytest.raises(KeyboardInterrupt):
        shortlist.tune(BLEND, **run, journal=tmp_path / "journal", progress=interrupt)
    with (tmp_path / "journal").open("a") as file:
        file.write('\n{"cut off')
    fits.clear()
    assert shortlist.tune(BLEND, **run, journal=tmp_path / "journal").trials == whole.trials
    assert len(fits) <= 3 + 2
    changed = shortlist.tune(BLEND, **run | {"events": EVENTS[100:]}, journal=tmp_path / "journal")
    assert changed.trials[0].value != whole.trials[0].value


def test_ranges_give_whole_numbers_fractions_and_durations():
    search = {"recall.item_cf.neighbors": "1..200", "rank.weights.popular": "0..1", "recall.popular.within": "12h..4w"}
    for trial in shortlist.tune(BLEND, search, trials=8, **RUN).trials[1:]:
        neighbors, within, weight = trial.changes.values()
        assert type(neighbors) is int
        assert 0 < weight < 1
        assert 12 <= float(within.removesuffix("h")) <= 672


def test_one_weight_is_tuned_against_the_others_as_they_were():
    tuning = shortlist.tune(BLEND | {"rank": None}, {"rank.weights.popular": [1]}, **RUN)
    assert tuning.trials[0].value == tuning.trials[1].value
    assert tuning.best == {}


def test_an_error_is_made_small_over_folds():
    config = {"recall": [{"type": "rating", "model": "item_knn"}]}
    tuning = shortlist.tune(config, {"recall.rating.neighbors": "1,40"}, metric="rmse", events=EVENTS, split="kfold")
    assert tuning.ranked[0].value == min(trial.value for trial in tuning.trials) < tuning.trials[1].value


def test_data_options_are_tuned_and_a_trial_that_fails_is_passed_over():
    config = BLEND | {"data": {"events": {"frame": EVENTS}}}
    tuning = shortlist.tune(config, {"data.events.min_item_events": [10**6, 30]}, split=AT)
    alone = shortlist.evaluate(config, overrides={"data.events.min_item_events": 30}, events=TRAIN)
    assert tuning.trials[1].error
    assert tuning.trials[2].value == pytest.approx(alone.metrics["ndcg@10"])
    assert tuning.config["data"]["events"]["frame"] is EVENTS
    assert yaml.safe_load(tuning.to_yaml())["data"] == {"events": {"min_item_events": 30} if tuning.best else {}}


def test_the_best_pipeline_finds_its_files_from_another_folder(tmp_path):
    for folder in "in", "out":
        (tmp_path / folder).mkdir()
    EVENTS.to_csv(tmp_path / "in/events.csv", index=False)
    (tmp_path / "in/banned.csv").write_text("item\n101\n")
    filters = [{"type": "blacklist", "path": "banned.csv"}, {"type": "blacklist", "name": "b", "items": ["007", "1e3"]}]
    (source := tmp_path / "in/p.yaml").write_text(
        yaml.dump(BLEND | {"data": {"events": "events.csv"}, "filter": filters})
    )
    tuning = shortlist.tune(source, trials=5, split=AT)
    tuning.save(tmp_path / "out/best.yaml")
    assert shortlist.evaluate(tmp_path / "out/best.yaml", split=AT).metrics["map@10"] == tuning.report.metrics["map@10"]
    assert "[007, 1e3]" in (tmp_path / "out/best.yaml").read_text()
    for file in source, tmp_path / "in/events.csv", tmp_path / "in/banned.csv":
        with pytest.raises(ShortlistError, match="will not be replaced"):
            tuning.save(file)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"search": {"recall.item_cf.neighbours": [5]}}, "did you mean 'neighbors'"),
        ({"search": {"recall.item_cf.neighbors": "0..9"}}, "greater than or equal to 1"),
        ({"search": {"depth": "9..5"}}, "from low to high"),
        ({"search": {"depth": 5}}, "give a list of values"),
        ({"search": {"depth": "5..9"}, "method": "grid"}, "a grid needs a list"),
        ({"search": {"depth": [5, 6, 7]}, "method": "grid", "trials": 2}, "the grid has 3 points"),
        ({"metric": "ndgc@10"}, "did you mean 'ndcg'"),
        ({"metric": "rmse"}, "weights cannot change rmse"),
        ({"metric": "rmse", "search": {"depth": [5]}}, "needs a `rating` stage"),
        ({"validation": {"type": "time", "at": CUT}}, "validation: the split holds out no event"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ShortlistError, match=message):
        shortlist.tune(BLEND, **RUN | arguments)
