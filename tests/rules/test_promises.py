"""Every promise of the rules, over random catalogues, rule sets and requests."""

from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shortlist
from tests.rules.worlds import Judge, Lacking, World, listed

SEEDS = st.integers(0, 2**32)
PINS = ("promote", "explore")


def cases(seed, count=8):
    """An engine, and for each request that it can answer a judge and the allowed items."""
    world = World.of(seed)
    config, answerable = world.config(), []
    engine = shortlist.fit(config, **world.tables, threads=1)
    for judge in (Judge(world, config, world.request()) for _ in range(count)):
        try:
            answerable.append((judge, judge.allowed()))
        except Lacking:
            with pytest.raises(shortlist.ShortlistError, match=r"filter\.f\d: the request.* has no \$"):
                engine.recommend(**judge.request)
    return engine, answerable


def check_pin(judge, rule, items, allowed, excused):
    members, n = [item for item in judge.selected(rule) if item in allowed], judge.request["n"]
    first = next(other for other in judge.active("mix") if other["type"] in PINS)
    positions = rule["positions"] or range(1, len(members) + 1)
    if rule is first:  # nothing outranks it, so only the end of the list can move it
        for position, wanted in zip(positions, members, strict=False):
            if position <= len(items):
                assert items[position - 1] in ([wanted] if rule["type"] == "promote" and "items" in rule else members)
    if not excused and rule["positions"]:
        assert all(items[position - 1] in members for position in positions if position <= n)


def check_cap(judge, rule, items, notes):
    window = rule["window"] or 100
    if rule["type"] == "spread":
        groups, step = {item: listed(judge.world.items[item][rule["by"]]) for item in items}, 1
    else:
        groups, step = {item: [0] * (item in judge.selected(rule)) for item in items}, window
    counts = [
        Counter(group for item in items[at : at + window] for group in groups[item])
        for at in range(0, len(items), step)
    ]
    if any(count > rule["max"] for window in counts for count in window.values()):
        assert "the cap was exceeded" in notes
        assert rule.get("relax") or any(other["type"] in PINS for other in judge.active("mix"))


def check_floor(judge, rule, items, allowed, notes):
    members, window = set(judge.selected(rule)), rule["window"]
    rivals = [
        other for other in judge.active("mix") if other["type"] not in ("boost", "diversify") and other is not rule
    ]
    for start in range(0, min(judge.request["n"] - window + 1, len(items)), window):
        if len(members.intersection(items[start : start + window])) < rule["min"]:
            assert "the minimum was not met" in notes
            assert rivals or members & allowed <= set(items[: start + window])


@settings(max_examples=400)
@given(SEEDS)
def test_every_promise_is_kept_or_named_in_the_notes(seed):
    engine, answerable = cases(seed)
    for judge, allowed in answerable:
        result, n = engine.recommend(**judge.request), judge.request["n"]
        items = result.items
        assert len(items) == len(set(items))
        assert set(items) <= allowed
        assert (len(items) < n) == any(f"of {n} items" in note for note in result.notes)
        if judge.config["recall"][1]["limit"] is None and not any("ends early" in note for note in result.notes):
            assert len(items) == min(n, len(allowed))
        for rule in judge.active("mix"):
            notes = " ".join(note for note in result.notes if note.startswith(f"mix.{rule['name']}:"))
            if rule["type"] in PINS:
                check_pin(judge, rule, items, allowed, notes)
            elif "max" in rule:
                check_cap(judge, rule, items, notes)
            elif "min" in rule:
                check_floor(judge, rule, items, allowed, notes)


@given(SEEDS)
def test_pages_join_up(seed):
    engine, answerable = cases(seed, 3)
    for judge, _ in answerable:
        pages = [engine.recommend(**judge.request | {"n": 4, "offset": offset}).items for offset in range(0, 44, 4)]
        assert [item for page in pages for item in page] == engine.recommend(**judge.request | {"n": 44}).items


@settings(max_examples=60)
@given(SEEDS)
def test_a_batch_of_requests_equals_the_single_ones(seed):
    engine, answerable = cases(seed, 20)
    if requests := [judge.request for judge, _ in answerable]:
        table = pd.json_normalize(requests)
        for column in table.columns.intersection(["context.brands", "context.budget"]):
            table[column] = [[*map(str, listed(cell))] if cell == cell else None for cell in table[column]]
        frame = engine.recommend_batch(requests=table, sources=True)
        singles = [engine.recommend(**request).to_frame().assign(request=row) for row, request in enumerate(requests)]
        columns = ["request", "item", "rank", "score", "sources"]
        assert frame[columns].to_dict("records") == [
            row for single in singles for row in single[columns].to_dict("records")
        ]


@given(SEEDS)
def test_explain_agrees_with_recommend_and_with_the_judge(seed):
    engine, answerable = cases(seed, 3)
    for judge, allowed in answerable:
        explanation, result = engine.explain(**judge.request), engine.recommend(**judge.request)
        assert explanation.result.to_dict() == result.to_dict()
        for item in judge.world.items:
            why = explanation.why(item)
            assert (why.stage == "filter") == (item not in allowed)
            assert why.position == (result.items.index(item) + 1 if item in result.items else None)
            if why.stage == "shown":
                assert sum(why.shares.values()) == pytest.approx(result.scores[why.position - 1], abs=1e-5)
            if why.stage == "mix":
                assert why.by in [rule["name"] for rule in judge.active("mix")]
