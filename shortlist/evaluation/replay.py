"""Serving the tested users, through the same pipeline as any other request."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from shortlist import workers
from shortlist.engine.grouping import Group, groups, request_blocks
from shortlist.engine.mixer import Lists
from shortlist.engine.model import Model
from shortlist.engine.request import Request
from shortlist.evaluation.truth import Truth
from shortlist.kernels.arrays import Codes, Offsets
from shortlist.kernels.rows import Rows

Outcome = TypeVar("Outcome")
Piece = tuple[Offsets, Rows]
"""Some of the tested users, and a list for each."""


class Replay:
    def __init__(self, model: Model, truth: Truth, k: int | None = None) -> None:
        """Serves a cutoff, by default the first, and those others whose lists start like its own."""
        self.model, self.truth, data, protocol = model, truth, model.data, truth.protocol
        self.users = data.users.codes_of(truth.users)
        self.to_truth = truth.codes(data.items)
        self.from_truth = np.append(data.items.codes_of(truth.items), np.int32(-1))
        depth = max(k or protocol.k[0], model.config.depth)
        self.cutoffs = [other for other in protocol.k if max(other, model.config.depth) == depth]
        self._request = Request(model.config, data, max(self.cutoffs), scene=protocol.scene, context=protocol.context)
        self._request.now = truth.now

    def map(self, serve: Callable[[Group], Outcome], job: str | None = None) -> Iterator[Outcome]:
        """The rows of each group count among all the tested users."""

        def run(block: range) -> list[Outcome]:
            return [serve(group) for group in self.groups(block)]

        for outcomes in workers.current().map(run, request_blocks(len(self.truth), self.model), job):
            yield from outcomes

    def lists(self) -> Rows:
        def serve(group: Group) -> Piece:
            return group.rows, self.shown(group.board.pipeline(group.off).run(group.batch, group.requests))

        return self.joined(list(self.map(serve)))

    def groups(self, block: range) -> Iterator[Group]:
        span = slice(block.start, block.stop)
        for group in groups(self.model, self._requests(block), self.users[span], self.truth.users.array[span].tolist()):
            yield group._replace(rows=group.rows + block.start)

    def arguments(self, row: int) -> dict[str, Any]:
        """One user's request, as `recommend` takes it."""
        (request,), items = self._requests(range(row, row + 1)), self.model.data.items
        lists = {name: items.ids(codes) for name in ("item", "only") if (codes := getattr(request, name)) is not None}
        shared = {name: getattr(request, name) for name in ("n", "scene", "context", "now")}
        return {"user": self.truth.users.array[row : row + 1].tolist()[0], **shared, **lists}

    def shown(self, lists: Lists) -> Rows:
        return Rows(lists.offsets, self.to_truth[lists.candidates.items[lists.picks]])

    def joined(self, pieces: Sequence[Piece]) -> Rows:
        rows = np.concatenate([rows.repeat(lists.lengths) for rows, lists in pieces]).astype(np.int32)
        return Rows.grouped(rows, np.concatenate([lists.items for _, lists in pieces]), len(self.truth))

    def _requests(self, block: range) -> list[Request]:
        truth, among_held = self.truth, self.truth.protocol.candidates == "test"
        if truth.pages is None and not among_held:
            return [self._request] * len(block)
        requests = [copy.copy(self._request) for _ in block]
        for row, request in zip(block, requests, strict=True):
            if truth.pages is not None:
                request.item = self._known(truth.pages[row : row + 1])
            if among_held:
                request.only = self._known(truth.held.items[slice(*truth.held.offsets[row : row + 2])])
        return requests

    def _known(self, items: Codes) -> Codes:
        codes = self.from_truth[items]
        return codes[codes >= 0]
