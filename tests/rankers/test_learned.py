import re

import numpy as np
import pandas as pd
import pytest

import shortlist
from shortlist.data.times import PAUSE
from shortlist.rankers.learned.lessons import course
from shortlist.rankers.learned.stage import Learned
from shortlist.stages import Signal
from tests.evaluation.logs import EVENTS, ITEMS
from tests.samples import DAY, START, chart, fit, log_of, random_log

WEIGHTS = {"item_cf": 1, "popular": 0.2}
SHOP = {
    "recall": [{"type": "item_cf"}, {"type": "popular"}],
    "filter": [{"type": "seen", "within": "9999d"}],
    "rank": {"type": "learned", "trees": 30, "weights": WEIGHTS},
    "scenes": {"cart": {"recall": ["item_cf"]}, "again": {"without": ["seen"]}, "home": {}},
}
BLEND = SHOP | {"rank": {"weights": WEIGHTS}}


@pytest.fixture(scope="module")
def engine():
    return shortlist.fit(SHOP, events=EVENTS, items=ITEMS)


def features(engine, **request):
    """A row for each candidate."""
    (state, batch, candidates, signals), _ = engine.explain(**request)._run.calls["rank"]["rank"]
    table, names = (method(batch, candidates, signals) for method in (state.trees.facts.table, state.trees.facts.names))
    return pd.DataFrame(table.T, batch.data.items.ids(candidates.items), names), state.trees.facts.pace


class Hint(Signal):
    """Knows the rule by which `walks` goes."""

    def score(self, state, batch, candidates):
        last = np.append(0, batch.seeds.items)[batch.seeds.offsets[1:]]
        return (candidates.items - last[candidates.row_of]) % 40 == 7


def walks(users, steps=6):
    starts = np.random.default_rng(0).integers(40, size=users)
    rows = [(user, (start + 7 * step) % 40, step) for user, start in enumerate(starts) for step in range(steps)]
    return pd.DataFrame(rows, columns=["user", "item", "time"])


def test_a_plugins_signal_becomes_a_feature():
    rank = {"type": "learned", "trees": 30, "signals": [{"type": f"{__name__}:Hint"}]}
    engine = fit(walks(200), "popular", filter=[{"type": "seen"}], rank=rank)
    assert [engine.recommend(history=[item], n=1).items for item in range(40)] == [[(i + 7) % 40] for i in range(40)]
    shares = engine.explain(history=[3]).why(10).shares
    assert max(shares.keys() - {"base"}, key=shares.get).startswith("Hint")


def test_it_beats_the_blend_on_later_events():
    configs = {"learned": SHOP | {"rank": {"type": "learned", "trees": 60}}, "blend": SHOP | {"rank": None}}
    report = shortlist.evaluate(configs, events=walks(600).query("time < 3 + user % 4"), split="leave_last")
    assert report.compare("learned", "blend").low > 0


def test_other_kinds_of_request_get_the_blend(engine):
    blend = shortlist.fit(BLEND, events=EVENTS, items=ITEMS)
    for request in (
        {},
        {"item": 101},
        {"user": 1, "item": 101},
        {"user": 1, "scene": "cart"},
        {"user": 1, "scene": "again"},
    ):
        assert engine.recommend(**request).to_dict() == blend.recommend(**request).to_dict(), request
    assert engine.recommend(1, scene="home").scores == engine.recommend(1).scores != blend.recommend(1).scores
    assert engine.recommend_batch([1, -1])["score"].tolist() == engine.recommend(1).scores + blend.recommend().scores


def test_shares_add_up_to_the_score(engine):
    explanation = engine.explain(1)
    for item, score in zip(explanation.result.items, explanation.result.scores, strict=True):
        assert sum(explanation.why(item).shares.values()) == pytest.approx(score, abs=1e-5)
    assert " others " in explanation.why(item).text


def test_a_promotion_changes_no_other_score(engine):
    plain = engine.recommend(1, 20)
    pinned = next(item for item in engine.items if engine.explain(1).why(item).stage == "recall")
    promoted = engine.reconfigure(overrides={"mix": [{"type": "promote", "items": [pinned]}]}).recommend(1, 21)
    assert (promoted.items[1:], promoted.scores[1:]) == (plain.items, plain.scores)


def test_rules_and_weights_refit_nothing_but_recallers_do(engine, monkeypatch):
    fits, real = [], Learned.fit
    monkeypatch.setattr(Learned, "fit", lambda *arguments: fits.append(1) or real(*arguments))
    filters = [*SHOP["filter"], {"type": "require", "where": {"price": {"lt": "$context.most"}}}]
    engine.reconfigure(overrides={"filter": filters, "rank.weights.popular": 3})
    assert not fits
    engine.reconfigure(overrides={"recall.item_cf.limit": 20})
    assert fits == [1]


def test_features_of_the_history_equal_pandas(engine):
    user = EVENTS["user"].value_counts().index[0]
    table, pace = features(engine.reconfigure(overrides={"filter": [], "scenes": {}}), user=user)
    own = EVENTS[EVENTS["user"] == user].sort_values("time")
    own = own.assign(ago=(EVENTS["time"].max() - own["time"]).dt.total_seconds() / pace)
    own = own.assign(visit=(own["ago"].diff(-1) * pace >= PAUSE)[::-1].cumsum())
    by_item, visits = own.groupby("item"), own.groupby(["item", "visit"])["ago"].min()
    expected = {
        "had.events": by_item.size(),
        "had.idle": by_item["ago"].min(),
        "had.visits": by_item["visit"].nunique(),
        "had.visits_since": by_item["visit"].min(),
        "had.visit_share": by_item["visit"].nunique() / (by_item["visit"].max() + 1),
        "had.lately": (0.5 ** (visits / 8)).groupby("item").sum(),
        "had.interval": by_item["ago"].agg(np.ptp) / (by_item["visit"].nunique() - 1).replace(0, np.nan),
    }
    for name, values in expected.items():
        assert table[name].notna().any()
        np.testing.assert_allclose(table[name], values.reindex(table.index), rtol=1e-4, atol=1e-5, err_msg=name)
    assert table[["user.events", "user.visits"]].drop_duplicates().to_numpy().tolist() == [
        [len(own), own["visit"].nunique()]
    ]


def test_features_of_likeness_equal_their_definitions(engine):
    history = [{"item": item, "time": START + day * DAY} for day, item in enumerate([120, 140, 101])]
    (table, _), items, weights = features(engine, history=history), ITEMS.set_index("item"), np.array([0.36, 0.6, 1])
    had, found = items.loc[[120, 140, 101]], items.loc[table.index]
    same = found["category"].to_numpy()[:, None] == had["category"].to_numpy()
    np.testing.assert_allclose(table["affinity.category.recent"], same @ weights / weights.sum(), atol=1e-6)
    np.testing.assert_allclose(table["change.price.last"], found["price"] - had["price"][101], atol=1e-4)
    votes = fit(EVENTS, "item_cf", items=ITEMS, rank={"normalize": "none"}).recommend(item=101, n=100)
    np.testing.assert_allclose(
        table["item_cf.last"], pd.Series(votes.scores, votes.items).reindex(table.index).fillna(0)
    )
    early = EVENTS.nsmallest(len(EVENTS) // 10, "time")["item"].value_counts().reindex(table.index).fillna(0)
    np.testing.assert_allclose(table["then.wide.demand"] * len(EVENTS) / 1e6, early, atol=1.01)


@pytest.mark.parametrize("horizon", [None, 10 * DAY])
def test_a_lesson_knows_nothing_of_its_answers(horizon):
    log = random_log().assign(basket=lambda log: log["time"] // (3 * DAY))
    data = fit(log)._model.data
    lessons = list(course(data, horizon, 10_000))
    assert len(lessons) > 1
    for lesson in lessons:
        history, baskets, width = lesson.known.events.take(lesson.users), lesson.known.baskets, len(data.items)
        history = history.then(lesson.sessions) if lesson.sessions else history
        assert not lesson.wanted.within(history, width).any()
        bought = set(zip(baskets.owners[baskets.row_of], baskets.items, strict=True))
        assert bought.isdisjoint(zip(lesson.users[lesson.wanted.row_of], lesson.wanted.items, strict=True))
        for row, user in enumerate(lesson.users):
            whole, size = data.events.take(np.array([user], np.int32)).items.tolist(), history.lengths[row]
            wanted = lesson.wanted.pick(np.array([row], np.int32)).items.tolist()
            assert history.pick(np.array([row], np.int32)).items.tolist() + wanted == whole[: size + len(wanted)]


def test_a_date_that_follows_the_events_is_not_learnt_from():
    items = ITEMS.merge(EVENTS.groupby("item")["time"].max().rename("last_sold"), on="item")
    names = features(shortlist.fit(SHOP, events=EVENTS, items=items), user=1)[0].columns
    assert ("item.added" in names, "item.last_sold" in names) == (True, False)


def test_auto_keeps_the_better_and_says_which():
    rank, log = {"type": "auto", "trees": 20, "signals": [{"type": f"{__name__}:Hint"}]}, walks(300)
    perfect, blind = (fit(log, rank=rank | {"weights": {name: 1}}) for name in ("Hint", "popular"))
    assert any("the blend serves; on 120 validation requests" in line for line in perfect.report)
    assert any("trees serve" in line for line in blind.report)
    assert perfect.recommend(history=[3], n=1).items == blind.recommend(history=[3], n=1).items == [10]


@pytest.mark.parametrize("kind", ["learned", "auto"])
@pytest.mark.parametrize("log", [chart("a"), chart("a", "b", "c"), log_of(ann="a b c d e", bob="b c")])
def test_too_little_data_gets_the_blend(kind, log):
    engine = fit(log, "item_cf", "popular", rank={"type": kind})
    assert "the blend serves" in engine.report[-1]
    assert engine.recommend(log["user"][0]).items == fit(log, "item_cf", "popular").recommend(log["user"][0]).items


def test_a_session_of_plain_ids_has_an_order(engine):
    timed = [{"item": item, "time": START + second} for second, item in enumerate([120, 140, 101])]
    plain, expected = (
        features(engine, history=history)[0].filter(regex="last$|recent$") for history in ([120, 140, 101], timed)
    )
    pd.testing.assert_frame_equal(plain, expected)


def test_auto_is_not_fooled_by_trees_that_memorise_a_period():
    random, weeks = np.random.default_rng(0), []
    for week in range(15):
        demand = np.arange(1, 61) ** -0.5 * random.lognormal(0, 1, 60)
        items = random.choice(60, 3000, p=demand / demand.sum())
        weeks.append(pd.DataFrame({"user": np.arange(3000) % 1000, "item": items, "time": START + week * 7 * DAY}))
    verdict = fit(pd.concat(weeks), rank={"type": "auto", "horizon": "7d", "trees": 60}).report[-1]
    learnt, blended = map(float, re.findall(r"0\.\d{4}", verdict))
    assert learnt < 1.3 * blended


def test_a_stage_that_was_off_in_training_brings_the_blend():
    recall = [{"type": "item_cf", "when": {"context.device": "web"}}, {"type": "popular"}]
    learned, blend = (shortlist.fit(config | {"recall": recall}, events=EVENTS) for config in (SHOP, BLEND))
    assert (
        learned.recommend(1, context={"device": "web"}).scores == blend.recommend(1, context={"device": "web"}).scores
    )
    assert learned.recommend(1).scores != blend.recommend(1).scores


def test_a_bot_is_not_most_of_the_lessons():
    bot = pd.DataFrame({"user": -1, "item": np.arange(9000) % 40, "time": np.arange(9000)})
    lessons = course(fit(pd.concat([walks(300), bot]))._model.data, None, 30_000)
    assert sum(len(lesson.users) for lesson in lessons) == 300 * 2 + 100


def test_seen_within_goes_by_the_time_of_each_replayed_request():
    rows = [(user, user % 9, START + user * DAY + 60 * step) for user in range(100) for step in range(4)]
    engine = fit(
        pd.DataFrame(rows, columns=["user", "item", "time"]),
        filter=[{"type": "seen", "within": "1h"}],
        rank={"type": "learned"},
    )
    assert "because 0 replayed requests" in engine.report[-1]


def test_it_learns_again_only_if_a_recallers_file_has_changed(tmp_path):
    def write(seed):
        pd.DataFrame(np.random.default_rng(seed).normal(size=(240, 4))).assign(item=ITEMS["item"]).to_csv(
            path, index=False
        )

    path = tmp_path / "vectors.csv"
    config = {"recall": [{"type": "embedding", "path": path}], "rank": {"type": "learned", "trees": 10}}
    write(0)
    engine = shortlist.fit(config, events=EVENTS)
    assert engine.reconfigure(config)._model.states["rank"] is engine._model.states["rank"]
    write(1)
    assert engine.reconfigure(config).recommend(1).scores == shortlist.fit(config, events=EVENTS).recommend(1).scores
