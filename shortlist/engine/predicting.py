"""Ratings for pairs of a user and an item."""

from typing import Any

import numpy as np

from shortlist.data.ids import Ids, canonical, each, is_blank
from shortlist.engine.model import Model, runner_of
from shortlist.engine.request import Request, batch_of
from shortlist.engine.steps import Step
from shortlist.errors import ShortlistError, nearest
from shortlist.kernels.arrays import Codes, Scores
from shortlist.kernels.grouping import group_by
from shortlist.recallers.rating.stage import Rating
from shortlist.stages import Rows
from shortlist.workers import Workers, blocks


def rating_steps(model: Model) -> list[Step[Rating]]:
    return [step for step, _ in model.config.steps() if isinstance(step.stage, Rating)]


def predict(model: Model, users: Any, items: Any, name: str | None, history: Any, workers: Workers) -> Scores:
    steps = {step.name: step for step in reversed(rating_steps(model))}
    if not steps:
        raise ShortlistError("predict needs a `rating` stage, under `recall` or `rank.signals`")
    if (name is not None or len(steps) > 1) and name not in steps:
        raise ShortlistError(f"name: which `rating` stage is meant? {nearest(name, steps)}")
    step, data = steps[name or next(iter(steps))], model.data
    (asked, places), item_codes = Ids.of(list(map(canonical, each(users)))), data.items.codes(items := each(items))
    if any(is_blank(items[at]) for at in np.flatnonzero(item_codes < 0).tolist()):
        raise ShortlistError("items: an id is blank")
    if len(places) != len(item_codes) and 1 not in (len(places), len(item_codes)):
        raise ShortlistError(f"predict takes an item for each user, not {len(item_codes):,} for {len(places):,}")
    return ratings_of(model, step, places, item_codes, history, workers, asked)


def ratings_of(
    model: Model,
    step: Step[Rating],
    user_codes: Codes,
    item_codes: Codes,
    history: Any,
    workers: Workers,
    users: Ids | None = None,
) -> Scores:
    """`user_codes` are among `users`, or else among the model's."""
    data, stage = model.data, runner_of(step, model.data)
    user_codes, item_codes = np.broadcast_arrays(user_codes, np.where(item_codes < 0, len(data.items), item_codes))
    distinct, rows = np.unique(user_codes, return_inverse=True)
    offsets, order = group_by(rows.astype(np.int32), len(distinct))
    request, ratings = Request(model.config, data, history=history), np.empty(len(order), np.float32)

    def fill(block: range) -> None:
        bounds = offsets[block.start : block.stop + 1]
        pairs, codes = order[bounds[0] : bounds[-1]], distinct[block.start : block.stop]
        ids = [None if code < 0 or users is None else users.array[code] for code in codes.tolist()]
        batch = batch_of([request] * len(block), codes if users is None else data.users.codes(ids), ids)
        ratings[pairs] = stage.predict(model.states[step.address], batch, Rows(bounds - bounds[0], item_codes[pairs]))

    list(workers.map(fill, [block for block in blocks(len(distinct), 512, 64) if block], "Predicting"))
    return ratings
