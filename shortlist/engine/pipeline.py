"""The pipeline: recall, filter, rank, mix."""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np

from shortlist.engine.mixer import Lists, mix
from shortlist.engine.request import Request, closed_by
from shortlist.engine.steps import Scene, Step
from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import Flags, Scores, frozen, scratch
from shortlist.kernels.pool import FALLBACK, MAIN, NOMINATED, pool_lists
from shortlist.stages import Batch, Candidates, Gate, Mask, Match, Ragged, Relating, Rows, Signal, Signals

Runner = Callable[[Step[Any]], tuple[Any, Any]]
"""Gives what to call for a step, and the state to pass to it."""

_NOMINATED = bytes([NOMINATED])
_NO_SCORES = np.empty(0, np.float32)


class Pipeline:
    """The steps of a scene that are switched on. Nothing in it changes, so any number of threads may run it."""

    def __init__(
        self,
        scene: Scene,
        off: Collection[Step[Any]],
        catalogue: Flags,
        runner: Runner,
        unobserved: Mapping[Step[Any], Any],
    ) -> None:
        recallers = [step for step in scene.recall if step not in off]
        self._recallers = [(*runner(step), step.stage.limit) for step in recallers]
        self._sources = [step.name for step in recallers]
        self._tiers = bytes(FALLBACK if step.stage.fallback else MAIN for step in recallers)
        self._filters = [(step, *runner(step)) for step in scene.filter if step not in off]
        self._open_to_all = lru_cache(maxsize=2)(partial(_without, catalogue))
        self._signal_names = names = scene.upstream.signals
        self._signal_rows = [names.index(name) for name in self._sources]
        self._scorers = [
            (names.index(step.name), *runner(step))
            for step in (*scene.recall, *scene.signals)
            if isinstance(step.stage, Signal) and step not in off
        ]
        self._likenesses = {
            step.name: partial(unobserved[step].likeness, runner(step)[1]) if step not in off else _unknown
            for step in (*scene.recall, *scene.signals)
            if isinstance(step.stage, Relating)
        }
        self._off = [step.address for step in scene.before_ranking if step in off]
        self._ranker = runner(scene.rank)
        self._rules = [(step, *runner(step)) for step in scene.mix if step not in off]

    def run(self, batch: Batch, requests: list[Request]) -> Lists:
        """Filters come first, because a recaller returns the best of the items that they allow.

        The requests, one for each row, have the same `shape`.
        """
        gate = self._filter(batch, requests)
        candidates = self._recall(batch, requests[0], gate)
        candidates.scores = self._rank(batch, candidates)
        constraints = [
            (step, constraint)
            for step, rule, state in self._rules
            for constraint in rule.constrain(state, batch, candidates)
        ]
        return mix(candidates, constraints, requests[0].offset, requests[0].n)

    def _filter(self, batch: Batch, requests: list[Request]) -> Gate:
        masks, closed, barred = [], closed_by(requests, batch), None
        for step, stage, state in self._filters:
            try:
                removed = stage.remove(state, batch)
            except ShortlistError as error:
                raise error.at(step.address) from None
            if isinstance(removed, Mask):
                masks.append(removed)
            elif isinstance(removed, Match):
                barred = removed if barred is None else barred | removed
            else:
                closed = removed if closed is None else closed.followed_by(removed)
        mask = self._open_to_all(*masks)
        if (only := requests[0].only) is not None:
            allowed, mask = mask[only], np.zeros(len(mask), np.bool_)
            mask[only] = allowed
            frozen(mask)
        return Gate(mask, Rows.empty(len(requests)) if closed is None else closed, barred)

    def _recall(self, batch: Batch, request: Request, gate: Gate) -> Candidates:
        lists = [stage.recall(state, batch, gate, limit or batch.depth) for stage, state, limit in self._recallers]
        sources, tiers = self._sources.copy(), self._tiers
        finders: list[object] = [*sources]
        if request.only is not None or not lists:
            only = np.array(() if request.only is None else request.only, np.int32)
            lists.append(gate.first(Ragged.single(only, np.ones(len(only), np.float32)).frozen(), len(only)))
            sources, finders, tiers = [*sources, "only"], [*finders, None], tiers + (tiers[-1:] or bytes([MAIN]))
        for step, rule, state in self._rules:
            if (nominees := rule.nominate(state, batch, gate)) is not None:
                lists.append(nominees)
                sources.append(step.name)
                finders.append(step.stage)
                tiers += _NOMINATED
        matrix = lists[0].matrix
        if len(lists) > 1:
            matrix = (
                np.concatenate([found.offsets for found in lists]),
                np.concatenate([found.items for found in lists]),
                np.concatenate([found.scores for found in lists]),
            )
        offsets, items, item_tiers, found = pool_lists(matrix, np.frombuffer(tiers, np.uint8), scratch(len(gate.mask)))
        return Candidates(offsets, items, item_tiers, sources, tiers, finders, found, _NO_SCORES)

    def _rank(self, batch: Batch, candidates: Candidates) -> Scores:
        values, names = candidates.found[: len(self._recallers)], self._signal_names
        if len(values) < len(names):
            recalled, values = values, np.full((len(names), len(candidates.items)), np.nan, np.float32)
            values[self._signal_rows] = recalled
        elif self._scorers:
            values = values.copy()
        for row, stage, state in self._scorers:
            values[row] = stage.score(state, batch, candidates)
        ranker, state = self._ranker
        scores: Scores = ranker.rank(state, batch, candidates, Signals(names, values, self._likenesses, self._off))
        return scores


def _without(catalogue: Flags, *masks: Mask) -> Flags:
    return frozen(reduce(lambda flags, mask: flags & ~mask.flags, masks, catalogue))


def _unknown(profiles: Ragged, candidates: Candidates) -> Scores:
    return np.full((len(profiles) // len(candidates), len(candidates.items)), np.nan, np.float32)
