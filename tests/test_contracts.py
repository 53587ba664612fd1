"""Every built-in stage, and the example plugins once they are installed, under the tests that plugin authors get."""

import subprocess
import sys
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import shortlist
from shortlist.engine.registry import BUILT_IN
from shortlist.recallers.rating.stage import Rating
from shortlist.stages import Ragged, Recaller
from shortlist.testing import StageContract
from tests.conftest import ROOT

CHEAP = {"where": {"price": {"lt": "$context.budget"}}}
STAGES = [
    {"type": "item_cf", "half_life": "90d"},
    {"type": "user_cf"},
    {"type": "apriori", "min_support": 2, "max_size": 3},
    {"type": "popular", "by": "country"},
    {"type": "new_items"},
    {"type": "als", "factors": 10},
    {"type": "bpr", "factors": 10, "iterations": 20},
    {"type": "ease"},
    {"type": "rp3beta"},
    {"type": "covisit", "half_life": "60d", "gap": "30d"},
    {"type": "repeat"},
    {"type": "repeat", "by": "count", "half_life": "60d"},
    {"type": "learned", "trees": 10, "horizon": "next"},
    {"type": "auto", "trees": 10},
    {"type": "content"},
    {"type": "embedding", "path": "vectors.csv"},
    {"type": "social", "path": "friends.csv"},
    *({"type": "rating", "model": model} for model in get_args(Rating.model_fields["model"].annotation)),
    {"type": "list", **CHEAP},
    {"type": "seen", "events": ["purchase"]},
    {"type": "frequency_cap", "max": 1, "within": "7d"},
    {"type": "blacklist", "items": [101, 150]},
    {"type": "require", **CHEAP},
    {"type": "attribute", "by": "price"},
    {"type": "freshness"},
    {"type": "weighted", "normalize": "rank"},
    {"type": "promote", "positions": [2], **CHEAP},
    {"type": "boost", "factor": 2, **CHEAP},
    {"type": "diversify", "by": "tags", "method": "mmr"},
    {"type": "spread", "by": "brand", "max": 2},
    {"type": "quota", "min": 2, "max": 3, **CHEAP},
    {"type": "explore", "positions": [1, 5]},
]
PLUGINS = [
    {"type": "cheapest"},
    {"type": "affordable", "most": 50},
    {"type": "usual_price"},
    {"type": "best_signal"},
    {"type": "one_luxury", "above": 40},
]
CHECKS = [name for name in vars(StageContract) if name.startswith("test_")]


@pytest.fixture(scope="module", autouse=True)
def installed_example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", folder]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, ROOT / "examples/plugin"], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.chdir(folder)
        random = np.random.default_rng(0)
        pd.DataFrame(random.normal(size=(240, 5))).assign(item=range(101, 341)).to_csv("vectors.csv", index=False)
        pd.DataFrame(random.integers(1, 200, (600, 2)), columns=["user", "friend"]).to_csv("friends.csv", index=False)
        yield


def contract(stage):
    return type(
        "Contract",
        (StageContract,),
        {"stage": stage, "request": {"context": {"budget": 25}}, "contexts": [{"budget": 15}, {"budget": 60}]},
    )()


@pytest.mark.parametrize("stage", STAGES + PLUGINS, ids=lambda stage: stage.get("model", stage["type"]))
def test_a_stage_keeps_the_contract(stage):
    tests = contract(stage)
    for name in CHECKS:
        getattr(tests, name)()


def test_no_built_in_stage_is_left_out():
    assert {stage["type"] for stage in STAGES} == set(BUILT_IN)


def test_the_example_plugins_work_together_and_are_explained(tmp_path):
    recall, filters, signal, rank, rule = PLUGINS
    config = {"data": {"dataset": "demo"}, "recall": [recall, {"type": "popular"}], "filter": [filters], "mix": [rule]}
    shortlist.fit(config | {"rank": rank | {"signals": [signal]}}).save(tmp_path)
    engine = shortlist.load(tmp_path)
    prices = engine.recommend_batch([1], n=30, attributes=["price"])["price"]
    assert prices.max() <= 50
    assert (prices > 40).rolling(5).sum().max() == 1
    explanation = engine.explain(1, n=30)
    assert {why.by for why in map(explanation.why, engine.items)} >= {"affordable", "best_signal", "cheapest"}
    assert "one_luxury" in shortlist.schema()["$defs"]["mix"]["items"]["properties"]["type"]["anyOf"][0]["enum"]


class Heedless(Recaller):
    def recall(self, state, batch, gate, limit):
        return Ragged(np.arange(len(batch) + 1), np.zeros(len(batch), np.int32), np.ones(len(batch)))


class ByRow(Recaller):
    def recall(self, state, batch, gate, limit):
        return gate.top(np.sin(np.arange(len(batch) * len(gate.mask))).reshape(len(batch), -1), limit)


class Unseeded(Recaller):
    def fit(self, data):
        return np.random.default_rng().random(len(data.items))

    def recall(self, state, batch, gate, limit):
        return gate.top(state, limit)


@pytest.mark.parametrize(
    ("name", "check"), [("Heedless", "well_formed"), ("ByRow", "batch"), ("Unseeded", "another_fit")]
)
def test_the_contract_catches_a_faulty_stage(name, check):
    with pytest.raises(AssertionError):
        getattr(contract({"type": f"{__name__}:{name}"}), next(test for test in CHECKS if check in test))()
