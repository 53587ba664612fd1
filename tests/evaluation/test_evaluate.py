from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import surprise

import shortlist
from shortlist import ShortlistError
from tests.evaluation.logs import AT, BLEND, CUT, EVENTS, ITEMS, TEST, TRAIN, sets, untimed
from tests.samples import log_of

MIXED = BLEND | {
    "filter": [{"type": "seen"}, {"type": "require", "where": {"price": {"lt": 60}}}],
    "mix": [{"type": "promote", "items": [139], "positions": [2]}, {"type": "diversify", "by": "category"}],
}
CATALOGUE = ITEMS[ITEMS["added"] < CUT]
TESTERS = sorted(set(TEST["user"]))


def served(config, n=10):
    return shortlist.fit(config, events=TRAIN, items=CATALOGUE).recommend_batch(TESTERS, n)


@pytest.fixture(scope="module")
def report():
    return shortlist.evaluate(MIXED, events=EVENTS, items=ITEMS, split=AT, k=[10, 3], diversity_by="category")


def test_accuracy_is_that_of_the_lists_that_a_fit_on_training_serves(report):
    expected = shortlist.metrics.score(served(MIXED), TEST, [10, 3])
    assert {name: report.metrics[name] for name in expected} == pytest.approx(expected, abs=1e-12)


def test_the_baseline_is_popularity_behind_the_same_filters(report):
    lists = served({"recall": [{"type": "popular"}], "filter": MIXED["filter"]})
    assert report["popularity"].metrics["ndcg@10"] == pytest.approx(shortlist.metrics.score(lists, TEST)["ndcg@10"])


def test_variety_equals_its_definitions(report):
    lists, category = served(MIXED), ITEMS.set_index("item")["category"]
    shown = lists["item"].value_counts().reindex(CATALOGUE["item"], fill_value=0).to_numpy()
    fans = lists["item"].map(TRAIN.groupby("item")["user"].nunique()).fillna(0)
    pairs = [[category[a] != category[b] for a, b in combinations(own, 2)] for own in sets(lists).values()]
    expected = {
        "coverage@10": (shown > 0).mean(),
        "gini@10": abs(shown[:, None] - shown).mean() / (2 * shown.mean()),
        "novelty@10": -np.log2((fans + 1) / (TRAIN["user"].nunique() + 1)).mean(),
        "diversity@10": np.mean(pairs),
    }
    assert {name: report.metrics[name] for name in expected} == pytest.approx(expected)


def test_segments_score_their_own_users_and_items(report):
    lists, history = served(MIXED), TEST["user"].map(TRAIN.groupby("user").size()).fillna(0)
    median = history.groupby(TEST["user"]).first().loc[lambda events: events > 0].median()
    fans = TRAIN.groupby("item")["user"].nunique().sort_values(ascending=False, kind="stable")
    head = TEST["item"].isin(fans.index[: round(len(fans) / 5)])
    parts = {"new users": history == 0, "light users": history.between(1, median), "heavy users": history > median}
    for name, rows in (parts | {"head items": head, "tail items": ~head}).items():
        assert report.pipelines[0].segments[name] == pytest.approx(shortlist.metrics.score(lists, TEST[rows])), name


def test_the_funnel_agrees_with_explain(report):
    engine, funnel = shortlist.fit(MIXED, events=TRAIN, items=CATALOGUE), report.pipelines[0].funnel
    names = {"unknown": "not in the catalogue", "catalogue": "not in the catalogue", "recall": "not recalled"}
    names |= {"seen": "filter.seen", "require": "filter.require", "shown": "shown"}
    names |= {"rank": "ranked too low", "mix": "displaced by mix rules"}
    reasons = [reason for user, own in sets(TEST).items() for reason in map(engine.explain(user).why, own)]
    fates = pd.Series([names[why.by if why.stage == "filter" else why.stage] for why in reasons]).value_counts(True)
    assert funnel["fates"] == pytest.approx(dict.fromkeys(funnel["fates"], 0) | dict(fates))


def test_the_funnel_knows_what_recallers_find_and_what_rules_cost(report):
    funnel, wanted = report.pipelines[0].funnel, set(zip(TEST["user"], TEST["item"], strict=True))
    alone = [served({"recall": [stage], "filter": MIXED["filter"]}, 20) for stage in MIXED["recall"]]
    similar, popular = (wanted & set(zip(lists["user"], lists["item"], strict=True)) for lists in alone)
    expected = {"recall": len(similar) / len(wanted), "alone": len(similar - popular) / len(wanted)}
    assert funnel["recallers"]["item_cf"] == pytest.approx(expected)
    promoted = {pair for pair in wanted if pair[1] == 139} & set(served(MIXED)[["user", "item"]].itertuples(False))
    best = pd.DataFrame(list(similar | popular | promoted), columns=["user", "item"])
    assert funnel["ceiling"] == pytest.approx(shortlist.metrics.score(best, TEST))
    for address, rest in {"mix.promote": MIXED["mix"][1:], "mix.diversify": MIXED["mix"][:1]}.items():
        without = shortlist.metrics.score(served(MIXED | {"mix": rest}), TEST)["ndcg@10"]
        assert funnel["rules"][address]["ndcg@10"] == pytest.approx(report.metrics["ndcg@10"] - without)
    assert funnel["rules"]["mix.diversify"]["diversity@10"] > 0


def test_an_empty_list_is_a_miss():
    train, test = log_of(ann="a", bob="a b"), log_of(ann="b", eve="b").drop(columns="time")
    run = {"events": train, "test": test, "k": 1}
    config = {"recall": [{"type": "item_cf"}], "filter": [{"type": "seen"}]}
    metrics = shortlist.evaluate(config, **run).metrics
    assert (metrics["ndcg@1"], metrics["empty_lists"]) == (0.5, 0.5)
    assert shortlist.evaluate(config, **run, new_users=False).metrics["ndcg@1"] == 1


def test_item_pages_start_from_the_last_item_of_training():
    train = log_of(ann="a x", bob="x y", cat="x y", dan="a b", eve="a b", fay="a b")
    run = {"events": train, "test": log_of(ann="y").drop(columns="time").assign(time=2e9), "k": 1}
    config = {"recall": [{"type": "item_cf", "similarity": "jaccard"}]}
    assert shortlist.evaluate(config, **run, request="item").metrics["hit_rate@1"] == 1
    assert (
        shortlist.evaluate(config, **run | {"events": train.assign(time=-train["time"])}, request="item").metrics[
            "hit_rate@1"
        ]
        == 0
    )


def test_repeats_can_be_left_out_of_what_is_relevant():
    fresh = TEST.merge(TRAIN[["user", "item"]].drop_duplicates(), how="left_anti")
    metrics = shortlist.evaluate(BLEND, events=EVENTS, items=ITEMS, split=AT, repeats=False).metrics
    assert metrics["recall@10"] == pytest.approx(shortlist.metrics.score(served(BLEND), fresh)["recall@10"])


def test_a_scene_and_a_context_are_served():
    rule = {"type": "require", "where": {"category": "$context.aisle"}}
    config, request = (
        BLEND | {"scenes": {"aisle": {"filter": [rule]}}},
        {"scene": "aisle", "context": {"aisle": "Coffee"}},
    )
    lists = shortlist.fit(config, events=TRAIN, items=CATALOGUE).recommend_batch(TESTERS, **request)
    metrics = shortlist.evaluate(config, events=EVENTS, items=ITEMS, split=AT, **request).metrics
    assert metrics["ndcg@10"] == pytest.approx(shortlist.metrics.score(lists, TEST)["ndcg@10"])


def test_results_depend_on_neither_row_order_nor_threads():
    def run(events, threads):
        return untimed(
            shortlist.evaluate(BLEND, events=events, split="leave_last", sample=100, threads=threads).metrics
        )

    assert run(EVENTS, 1) == run(EVENTS.sample(frac=1, random_state=0), 3)


def test_pipelines_side_by_side_score_as_they_do_alone():
    configs = {"blend": BLEND, "liked": BLEND | {"data": {"events": {"frame": EVENTS, "min_item_events": 20}}}}
    configs["blend"] = BLEND | {"data": {"events": EVENTS}}
    report = shortlist.evaluate(configs, split=AT)
    for name, config in configs.items():
        assert report[name].metrics["ndcg@10"] == shortlist.evaluate(config, split=AT).metrics["ndcg@10"]
    ahead = report.compare("blend")
    assert 0 < ahead.low < ahead.difference < ahead.high
    assert ahead.p < 0.01
    configs["liked"] = BLEND | {"data": {"events": EVENTS[1:]}}
    with pytest.raises(ShortlistError, match="liked reads other events than blend"):
        shortlist.evaluate(configs)


def test_errors_and_precision_on_held_out_items_equal_surprises(public_data):
    names = ["user", "item", "rating", "time"]
    base, test = (pd.read_csv(public_data / f"ml-100k/u1.{part}", sep="\t", names=names) for part in ("base", "test"))
    trainset = surprise.Dataset.load_from_df(base[names[:3]], surprise.Reader()).build_full_trainset()
    guesses = surprise.BaselineOnly(verbose=False).fit(trainset).test(test[names[:3]].itertuples(index=False))
    config = {"recall": [{"type": "rating", "model": "baseline"}]}
    catalogue = pd.DataFrame({"item": range(1, 1683)})
    metrics = shortlist.evaluate(
        config, events=base, items=catalogue, test=test, candidates="test", threshold=4
    ).metrics
    assert metrics["rmse"] == pytest.approx(surprise.accuracy.rmse(guesses, verbose=False), abs=1e-6)
    assert metrics["mae"] == pytest.approx(surprise.accuracy.mae(guesses, verbose=False), abs=1e-6)
    lists = test.assign(score=[guess.est for guess in guesses])[["user", "item", "score"]]
    expected = shortlist.metrics.score(lists, test, threshold=4)["precision@10"]
    assert metrics["precision@10"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("task", ["ml100k", "retail"])
def test_ndcg_equals_the_independent_scorers(quality_tasks, task):
    train, test, _, repeat = quality_tasks.TASKS[task]()
    config = {"recall": [{"type": "item_cf"}], "filter": [] if repeat else [{"type": "seen"}]}
    lists = shortlist.fit(config, events=train).recommend_batch().groupby("user")["item"].agg(list).to_dict()
    found = shortlist.evaluate(config, events=train, test=test).metrics["ndcg@10"]
    assert found == pytest.approx(quality_tasks.ndcg(lists, test), abs=1e-9)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"split": "leave_one"}, "did you mean 'leave_last'"),
        ({"split": {"type": "random", "last": "7d"}}, "a random split has no option `last`"),
        ({"split": "time", "events": EVENTS.drop(columns="time")}, "the events have no time"),
        ({"split": {"type": "time", "last": "9999d"}}, "leaves no event for training"),
        ({"split": "time", "test": TEST}, "not both"),
        ({"test": TEST.assign(user=TEST["user"] + 10_000)}, "same kind of id"),
        ({"treshold": 4}, "did you mean 'threshold'"),
        ({"threshold": 9}, "no user to test"),
        ({"k": 0}, "k.0: should be greater"),
        ({"scene": "cart"}, "no scene 'cart'"),
    ],
)
def test_mistakes_are_named(terms, message):
    with pytest.raises(ShortlistError, match=message):
        shortlist.evaluate(BLEND, **{"events": EVENTS} | terms)


def test_a_cutoff_scores_the_same_beside_a_deeper_one():
    def run(k):
        return shortlist.evaluate(
            {"recall": [{"type": "item_cf"}, {"type": "popular"}], "depth": 20}, events=EVENTS, k=k
        )

    both, short, long = run([5, 90]), run(5), run(90)
    assert untimed(both.metrics) == untimed(long.metrics) | untimed(short.metrics)
    assert both.pipelines[0].funnel == short.pipelines[0].funnel


def test_a_test_file_is_read_as_the_events_are(public_data):
    config = {"data": {"dataset": "ml-100k"}, "recall": [{"type": "popular"}]}
    assert "80,000 events train" in str(shortlist.evaluate(config, test=public_data / "ml-100k/u1.test"))
