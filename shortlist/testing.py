"""The tests that every stage must pass, built in or not.

    class TestCheapest(shortlist.testing.StageContract):
        stage = {"type": "my_package:Cheapest", "floor": 10}

pytest collects such a class. It needs no fixtures, so any other runner can call its methods.
"""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import cycle, islice
from typing import Any, ClassVar

import numpy as np

import shortlist
from shortlist.engine.guards import Guard
from shortlist.engine.registry import find_stage
from shortlist.engine.request import Request, batch_of
from shortlist.stages import Filter, Ranker, Recaller, Rule, Stage


class StageContract:
    stage: ClassVar[dict[str, Any]]
    """The stage's type and options, as in a config."""
    section: ClassVar[str | None] = None
    """recall, filter, signals, rank or mix. The default follows from its class."""
    data: ClassVar[Any] = {"dataset": {"name": "demo", "users": 200, "items": 240, "events": 5000}}
    """The `data` section of a config."""
    request: ClassVar[dict[str, Any]] = {}
    """Arguments that every request needs, such as a `context`."""
    contexts: ClassVar[list[dict[str, Any]]] = []
    """For a stage that reads the context: some that differ, to be served in one batch."""

    @classmethod
    def config(cls) -> dict[str, Any]:
        kind, sections = (
            find_stage(cls.stage["type"], Stage),
            {Recaller: "recall", Filter: "filter", Ranker: "rank", Rule: "mix"},
        )
        section = cls.section or next((name for base, name in sections.items() if issubclass(kind, base)), "signals")
        stage, background = {**cls.stage, "name": "tested"}, [{"type": "item_cf"}, {"type": "popular"}]
        part = (
            {"rank": stage}
            if section == "rank"
            else {"rank": {"signals": [stage]}}
            if section == "signals"
            else {section: [stage]}
        )
        config: dict[str, Any] = {"data": cls.data, "recall": background, **part}
        return config | {
            "filter": [*config.get("filter", ()), {"type": "seen", "name": "had", "when": {"item": {"exists": True}}}]
        }

    @classmethod
    @cache
    def engine(cls) -> shortlist.Engine:
        return shortlist.fit(cls.config(), threads=2)

    @classmethod
    def cases(cls) -> list[dict[str, Any]]:
        """A request of each kind: plain, a session, a page, a cart, and ones that narrow the choice."""
        items = cls.engine().items
        kinds: list[dict[str, Any]] = [
            {},
            {"history": items[-3:]},
            {"item": items[0]},
            {"item": items[1:4], "offset": 3},
            {"exclude": items[::2]},
            {"only": items[::7]},
            {"only": []},
        ]
        return [{"now": cls.engine()._model.data.newest or None, **cls.request, **kind} for kind in kinds]

    @classmethod
    def answers(cls, engine: shortlist.Engine) -> list[dict[str, Any]]:
        users = [*cls.engine().users[:12], None]
        return [engine.recommend(user, **case).to_dict() for case in cls.cases() for user in users]

    def test_what_it_returns_is_well_formed_and_passes_the_gate(self) -> None:
        """The engine would hide such faults of a plugin, at the price of short lists."""
        model = self.engine()._model

        class Inspector:
            def __init__(self, step: Any, _: Any) -> None:
                self.own, self.guarded = step.stage, Guard(step.stage, step.address, len(model.data.items))

            def __getattr__(self, method: str) -> Any:
                def call(*arguments: Any) -> Any:
                    checked = getattr(self.guarded, method)(*arguments)
                    if method in ("recall", "nominate") and checked is not None:
                        own = getattr(self.own, method)(*arguments)
                        assert np.array_equal(own.offsets, checked.offsets), f"`{method}` ignored the gate or the limit"
                    return checked

                return call

        for case in self.cases():
            users = [*self.engine().users[:12], None]
            requests = [Request(model.config, model.data, **case)] * len(users)
            pipeline = model.scenes[None].assemble((), Inspector)
            pipeline.run(batch_of(requests, model.data.users.codes(users), users), requests)

    def test_a_batch_equals_its_requests(self) -> None:
        engine = self.engine()
        users = [*engine.users[:40], *engine.users[-1:]]
        for case in self.cases():
            frame, singles = engine.recommend_batch(users, **case), [engine.recommend(user, **case) for user in users]
            assert frame["item"].tolist() == [item for single in singles for item in single.items], case
            assert frame["score"].tolist() == [score for single in singles for score in single.scores], case

    def test_each_row_of_a_batch_has_its_own_context_and_a_list(self) -> None:
        import pandas as pd

        engine, case = self.engine(), self.cases()[0]
        contexts = islice(cycle(self.contexts or [case.pop("context", {})]), 20)
        rows: list[Any] = [
            {"user": user, "context": context} for user, context in zip(engine.users, contexts, strict=False)
        ]
        items = engine.recommend_batch(requests=pd.json_normalize(rows), **case)["item"].tolist()
        assert items == [item for row in rows for item in engine.recommend(**case | row).items], "rows were mixed up"
        assert items, "every list is empty, so these tests show nothing; give the stage other options or `data`"

    def test_a_longer_list_starts_with_the_shorter_one(self) -> None:
        engine, case = self.engine(), self.cases()[0]
        for user in engine.users[:12]:
            assert engine.recommend(user, 3, **case).items == engine.recommend(user, 30, **case).items[:3]

    def test_another_fit_gives_the_same_lists(self) -> None:
        assert self.answers(shortlist.fit(self.config(), threads=1)) == self.answers(self.engine()), "use `data.seed`"

    def test_a_saved_model_gives_the_same_lists(self) -> None:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            self.engine().save(folder)
            assert self.answers(shortlist.load(folder, allow=[self.stage["type"]])) == self.answers(self.engine())

    def test_threads_can_share_it(self) -> None:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(self.answers, [self.engine()] * 4)) == [self.answers(self.engine())] * 4

    def test_it_serves_on_when_items_and_events_arrive(self) -> None:
        engine = self.engine().reconfigure()
        user, (gone, *_, kept) = engine.users[0], engine.items
        engine.upsert_items([{"item": "a new item"}, {"item": "another"}])
        engine.record([{"user": who, "item": item} for who in (user, "a new user") for item in ("another", kept)])
        engine.remove_items([gone])
        for request in [*self.cases(), self.cases()[0] | {"user": "a new user", "only": ["a new item", gone, kept]}]:
            assert engine.explain(**request).to_dict()["items"] == engine.recommend(**request).to_dict()["items"]
            assert {*engine.recommend(**request).items} <= {*engine.items} - {gone}

    def test_explain_agrees_with_recommend(self) -> None:
        engine = self.engine()
        for case in self.cases():
            explanation, items = (
                engine.explain(engine.users[0], **case),
                engine.recommend(engine.users[0], **case).items,
            )
            assert explanation.result.items == items
            assert {item for item in [*engine.items[:60], *items] if explanation.why(item).stage == "shown"} == {*items}
