import gc
import weakref

import pandas as pd
import pytest

import shortlist
from shortlist.data.demo import demo
from tests.samples import EVERY_STAGE, chart, fit, random_log

NEW_RULES = EVERY_STAGE | {
    "recall": [stage | {"limit": 30, "when": {"now": {"gt": 2000}}} for stage in EVERY_STAGE["recall"]],
    "filter": [{"type": "require", "where": {"stats.mean_rating": {"gte": 3}, "price": {"lt": "$context.budget"}}}],
    "rank": {"weights": {"item_cf": 1, "user_cf": 2, "apriori": 0, "popular": 1}},
    "mix": [{"type": "spread", "by": "brand", "max": 2}],
    "defaults": {"context.budget": 50},
}


def fitted(source, **arguments):
    """The engine that a reconfiguration gives, and the jobs that it ran."""
    jobs = set()
    engine = source(progress=lambda job, *_: jobs.add(job))
    jobs.clear()
    return engine.reconfigure(**arguments), jobs


def assert_same_lists(first, second):
    pd.testing.assert_frame_equal(first.recommend_batch(), second.recommend_batch(), check_exact=True)


@pytest.mark.parametrize("loaded", [False, True])
def test_a_change_of_rules_and_weights_refits_nothing(shop, tmp_path, loaded):
    shop.save(tmp_path)
    source = (
        (lambda **options: shortlist.load(tmp_path, **options))
        if loaded
        else lambda **options: shortlist.fit(EVERY_STAGE, **options)
    )
    engine, jobs = fitted(source, config=NEW_RULES)
    assert not jobs
    assert_same_lists(engine, shortlist.fit(NEW_RULES))


def test_only_the_changed_recaller_is_refitted():
    change = {"recall.item_cf.neighbors": 5}
    engine, jobs = fitted(lambda **options: shortlist.fit(EVERY_STAGE, **options), overrides=change)
    assert jobs == {"Fitting item_cf"}
    assert_same_lists(engine, shortlist.fit(EVERY_STAGE, overrides=change))


def test_frames_in_a_config_are_told_by_their_content():
    config = {"data": {"events": random_log()}, "recall": [{"type": "item_cf"}]}
    assert "Fitting item_cf" not in fitted(lambda **options: shortlist.fit(config, **options), config=config)[1]
    other = config | {"data": {"events": random_log(seed=1)}}
    assert_same_lists(shortlist.fit(config).reconfigure(other), shortlist.fit(other))


def test_a_new_seed_is_as_a_new_fit():
    events, config = demo(50, 60, 900)[2], {"recall": [{"type": "item_cf", "history": 1}], "seed": 3}
    assert_same_lists(
        shortlist.fit(config | {"seed": 0}, events=events).reconfigure(config), shortlist.fit(config, events=events)
    )


def test_changed_data_is_read_again_but_never_in_place_of_a_table_that_was_given(tmp_path):
    chart("file").to_csv(tmp_path / "e.csv")
    config = {"data": {"events": {"path": tmp_path / "e.csv"}}, "recall": [{"type": "popular"}]}
    engine, change = shortlist.fit(config, events=chart("a", "b")), {"data.events.min_item_events": 2}
    assert engine.reconfigure(config).recommend().items == ["a", "b"]
    with pytest.raises(shortlist.ShortlistError, match="pass `events=`"):
        engine.reconfigure(config, overrides=change)
    assert engine.reconfigure(config, overrides=change, events=chart("a", "b")).recommend().items == ["a"]


def test_a_config_reads_its_lists_again_and_overrides_need_no_file(tmp_path):
    (path := tmp_path / "blocked.csv").write_text("a\n")
    config = {"recall": [{"type": "popular"}], "filter": [{"type": "blacklist", "path": path}]}
    engine = shortlist.fit(config, events=chart(*"abc"))
    path.write_text("b\n")
    assert engine.reconfigure(config).recommend().items == ["a", "c"]
    path.unlink()
    assert engine.reconfigure(overrides={"recall.popular.limit": 1}).recommend().items == ["b"]
    assert engine.recommend().items == ["b", "c"]


def test_a_dropped_engine_frees_its_data_at_once():
    gc.disable()
    try:
        engine = fit(chart("a"), filter=[{"type": "blacklist", "items": "$", "when": {"context.x": 1}}])
        engine.recommend()
        data = weakref.ref(engine._model.data)
        del engine
        assert data() is None
    finally:
        gc.enable()


def test_diff_counts_what_a_rule_changes():
    old = fit(chart(*"abcd"), filter=[{"type": "blacklist", "items": []}])
    new = old.reconfigure(overrides={"filter.blacklist.items": ["b"], "filter.blacklist.when": {"user": [0, 1, 2]}})
    diff = shortlist.diff(old, new, n=2)
    assert (diff.users, diff.changed, diff.overlap) == (4, 3, 1 - 3 * 0.5 / 4)
    assert diff.gains.to_numpy().tolist() == [["c", None, 0, 3]]
    assert diff.losses.to_numpy().tolist() == [["b", None, 4, 1]]
    assert [row["item"] for row in diff.examples[0]["new"]] == ["a", "c"]
    assert shortlist.diff(old, old, sample=2).to_dict() == {
        "users": 2,
        "changed": 0,
        "overlap": 1,
        "gains": [],
        "losses": [],
        "examples": [],
    }


def test_the_same_words_in_another_folder_are_other_data(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        chart(name).to_csv(tmp_path / name / "e.csv")
        (tmp_path / name / "p.yaml").write_text("{data: {events: e.csv}, recall: [{type: popular}]}")
    engine = shortlist.fit(tmp_path / "a/p.yaml")
    assert engine.reconfigure(tmp_path / "b/p.yaml").recommend().items == ["b"]
    (tmp_path / "b/e.csv").unlink()
    assert engine.reconfigure(tmp_path / "b/p.yaml").recommend().items == ["a"]
    with pytest.raises(shortlist.ShortlistError, match="give the config too"):
        engine.reconfigure(events=chart("c"))
