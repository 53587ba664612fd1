import json

import pandas as pd
import pytest

from tests.samples import chart, fit, log_of, random_log, raw_scores

ITEMS = pd.DataFrame({"item": [*"abcdefghij", "unsold"], "brand": list("xxyyzzvvwwu")})


@pytest.fixture(scope="module")
def explanation():
    rules = [
        {"type": "spread", "name": "one_each", "by": "brand", "max": 1},
        {"type": "promote", "items": ["j"], "positions": [2]},
    ]
    filters = [{"type": "blacklist", "name": "recalled", "items": ["c"]}, {"type": "seen", "when": {"context.x": 1}}]
    engine = fit(chart(*"abcdefghij", "gone"), {"type": "popular", "limit": 5}, items=ITEMS, filter=filters, mix=rules)
    return engine.explain(n=3, exclude=["d"])


@pytest.mark.parametrize(
    ("item", "stage", "by", "words"),
    [
        ("a", "shown", "popular", "number 1. Found by popular. Its score is 1 (popular 1)"),
        ("j", "shown", "promote", "Placed by mix.promote"),
        (
            "e",
            "shown",
            "popular",
            "Without mix.one_each it would not be shown. Without mix.promote it would be number 2",
        ),
        ("b", "mix", "one_each", "ranked 2"),
        ("g", "rank", "weighted", "ranked 5"),
        ("h", "recall", "popular", "popular scores it 4, where its best 5 end at 5"),
        ("c", "filter", "recalled", "removed by filter.recalled"),
        ("d", "filter", "exclude", "`exclude`"),
        ("gone", "filter", "catalogue", "not in the catalogue"),
        ("what", "unknown", None, "neither"),
    ],
)
def test_any_id_has_the_stage_and_the_name_that_decided_it(explanation, item, stage, by, words):
    why = explanation.why(item)
    assert (why.stage, why.by) == (stage, by)
    assert words in why.text


def test_each_stage_has_its_count_and_time(explanation):
    assert {stage.address: stage.outcome for stage in explanation.stages} == {
        "filter.recalled": "1 removed",
        "filter.seen": "off",
        "recall.popular": "5 found",
        "rank": "6 scored",
        "mix.one_each": "1 moved",
        "mix.promote": "2 moved",
        "mix": "3 listed",
    }
    assert [stage.address for stage in explanation.stages if stage.seconds <= 0] == ["filter.seen"]
    assert json.loads(json.dumps(explanation.to_dict()))["why"][1]["by"] == "promote"
    assert "mix.promote: 2 moved" in str(explanation)


def test_item_cf_names_the_seeds_that_gave_most():
    log, recaller = random_log(), {"type": "item_cf", "neighbors": 8}
    explanation, scores = fit(log, recaller).explain(1000), raw_scores(log, recaller)
    for item in explanation.result.items:
        votes = pd.Series({seed: scores(item=seed).get(item, 0) for seed in log["item"][log["user"] == 1000]})
        assert votes[explanation.why(item).because["item_cf"]].tolist() == votes[votes > 0].nlargest(3).tolist()


@pytest.mark.parametrize(
    "recaller", [{"type": "apriori", "min_support": 1, "max_size": 3}, {"type": "user_cf", "neighbors": 2}]
)
def test_rules_and_neighbours_name_the_seeds_that_matter(recaller):
    log = log_of(ann="gin tonic lime", bob="gin tonic lime", cy="gin olive rum ice", dan="tonic ice rum", eve="soap")
    why = fit(log, recaller).explain(history=["soap", "gin", "tonic"]).why("lime")
    assert sorted(why.because[recaller["type"]]) == ["gin", "tonic"]
    assert "because you had" in why.text


def test_an_item_of_an_earlier_page_is_said_to_be():
    assert fit(chart(*"abc")).explain(offset=1).why("a").by == "offset"
