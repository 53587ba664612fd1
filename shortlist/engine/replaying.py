"""Running the stages before a ranker on part of the log, so that it can learn from what they find."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from shortlist import workers
from shortlist.engine.grouping import groups, request_blocks
from shortlist.engine.model import Model
from shortlist.engine.recorder import Recorder
from shortlist.engine.request import Request
from shortlist.engine.steps import Config, Scene
from shortlist.kernels.arrays import Codes, Doubles
from shortlist.rankers.weighted import Weighted
from shortlist.stages import Data, Events


def before_ranking(config: Config, scene: Scene) -> Config:
    """Rules and most filters change from day to day, and need what only a real request has, so they are left out."""
    plain = replace(scene.rank, stage=Weighted(type="weighted", name="weighted"))
    return replace(config, scenes={None: replace(scene, filter=scene.lasting_filters, rank=plain, mix=[])})


def replay(
    fit: Callable[[Data], Model],
    data: Data,
    users: Codes,
    sessions: Events | None,
    study: Callable[..., Any],
    times: Doubles | None = None,
) -> list[Any]:
    """See `Upstream.replay`."""
    model = fit(data)
    plain = Request(model.config, data, n=1)
    plain.now = data.newest or plain.now
    # Requests at different times run one by one, so only a filter that looks at the clock gets them.
    timed = any(getattr(step.stage, "within", None) for step in model.config.scenes[None].filter)

    def run(block: range) -> list[Any]:
        requests, own, outcomes = [plain] * len(block), users[block.start : block.stop], []
        if sessions is not None:
            requests = [copy.copy(plain) for _ in block]
            for row, request in zip(block, requests, strict=True):
                session = sessions.take(np.array([row], np.int32))
                request.session = session if len(session.items) else None
                request.now = float(times[row]) if timed and times is not None else plain.now
        for group in groups(model, requests, own, data.users.ids(own)):
            recorder = Recorder()
            recorder.watch(group.board, group.off, group.batch).run(group.batch, group.requests)
            (_, *arguments), _ = recorder.calls[group.board.scene.rank.address]["rank"]
            outcomes.append(study(group.rows + block.start, *arguments))
        return outcomes

    blocks = request_blocks(len(users), model)
    return [outcome for some in workers.current().map(run, blocks, "Replaying the log") for outcome in some]
