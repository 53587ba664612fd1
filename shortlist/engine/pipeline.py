"""The pipeline: recall, filter, rank, mix."""

from collections.abc import Mapping
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from shortlist.data.data import Data
from shortlist.engine.config import Config
from shortlist.engine.guards import guarded
from shortlist.engine.mixer import Lists, mix
from shortlist.engine.request import Request
from shortlist.kernels.arrays import Flags, Scores, frozen, scratch
from shortlist.kernels.pool import FALLBACK, MAIN, NOMINATED, pool_lists
from shortlist.stages import Batch, Candidates, Gate, Mask, Ragged, Rows, Signal, Signals, Upstream

_NO_SCORES = np.empty(0, np.float32)


def upstream(config: Config) -> Upstream:
    """Signals come in the order in which candidates are pooled: main recallers, fallbacks, then `rank.signals`."""
    recallers = sorted(config.recall, key=lambda recaller: recaller.fallback)
    names = [stage.name for stage in (*recallers, *config.signals)]
    return Upstream(names, [recaller.name for recaller in recallers if recaller.fallback])


class Pipeline:
    """A config's stages, each beside its fitted state. Nothing in it changes, so any number of threads may run it."""

    def __init__(self, config: Config, data: Data, states: Mapping[str, Any]) -> None:
        self.config, self.data, self.states = config, data, states
        steps = {
            id(stage): (guarded(stage, address, len(data.items)), states[address])
            for address, _, stage in config.stages()
        }
        recallers = sorted(config.recall, key=lambda recaller: recaller.fallback)
        self._recallers = [(*steps[id(stage)], stage.limit) for stage in recallers]
        self._filters = [steps[id(stage)] for stage in config.filter]
        self._scorers = [
            (row, *steps[id(stage)])
            for row, stage in enumerate((*recallers, *config.signals))
            if isinstance(stage, Signal)
        ]
        self._ranker = steps[id(config.rank)]
        self._rules = [(stage.name, *steps[id(stage)]) for stage in config.mix]
        self._signal_names = upstream(config).signals
        self._sources = [stage.name for stage in recallers]
        self._tiers = bytes(FALLBACK if stage.fallback else MAIN for stage in recallers)
        self._open_to_all = lru_cache(maxsize=16)(self._without)

    def run(self, batch: Batch, request: Request) -> Lists:
        """Filters come first, because a recaller returns the best of the items that they allow."""
        gate = self._filter(batch, request)
        candidates = self._recall(batch, request, gate)
        candidates.scores = self._rank(batch, candidates)
        constraints = [
            (name, constraint)
            for name, rule, state in self._rules
            for constraint in rule.constrain(state, batch, candidates)
        ]
        return mix(candidates, constraints, request.offset, request.n)

    def _filter(self, batch: Batch, request: Request) -> Gate:
        masks, closed = [], request.closed(len(batch.user))
        for stage, state in self._filters:
            removed = stage.remove(state, batch)
            if isinstance(removed, Mask):
                masks.append(removed)
            else:
                closed = removed if closed is None else closed.followed_by(removed)
        mask = self._open_to_all(*masks)
        if request.only is not None:
            allowed, mask = mask[request.only], np.zeros(len(mask), np.bool_)
            mask[request.only] = allowed
            frozen(mask)
        return Gate(mask, Rows.empty(len(batch.user)) if closed is None else closed)

    def _without(self, *masks: Mask) -> Flags:
        return frozen(reduce(lambda flags, mask: flags & ~mask.flags, masks, self.data.catalogue))

    def _recall(self, batch: Batch, request: Request, gate: Gate) -> Candidates:
        lists = [stage.recall(state, batch, gate, limit or request.depth) for stage, state, limit in self._recallers]
        sources, tiers = self._sources, self._tiers
        if request.only is not None:
            offered = Ragged.single(request.only.copy(), np.ones(len(request.only), np.float32))
            lists.append(gate.first(offered.frozen(), len(request.only)))
            sources, tiers = [*sources, "only"], tiers + tiers[-1:]
        for name, rule, state in self._rules:
            if (nominees := rule.nominate(state, batch, gate)) is not None:
                lists.append(nominees.scored(np.zeros(len(nominees.items), np.float32)))
                sources, tiers = [*sources, name], tiers + bytes([NOMINATED])
        matrix: Any = (
            lists[0].matrix
            if len(lists) == 1
            else tuple(map(np.concatenate, zip(*[found.matrix for found in lists], strict=True)))
        )
        offsets, items, item_tiers, found = pool_lists(matrix, np.frombuffer(tiers, np.uint8), scratch(len(gate.mask)))
        return Candidates(offsets, items, item_tiers, sources, tiers, found, _NO_SCORES)

    def _rank(self, batch: Batch, candidates: Candidates) -> Scores:
        values = candidates.found[: len(self._recallers)]
        if self._scorers:
            values = np.empty((len(self._signal_names), len(candidates.items)), np.float32)
            values[: len(self._recallers)] = candidates.found[: len(self._recallers)]
            for row, stage, state in self._scorers:
                values[row] = stage.score(state, batch, candidates)
        ranker, state = self._ranker
        scores: Scores = ranker.rank(state, batch, candidates, Signals(self._signal_names, values))
        return scores
