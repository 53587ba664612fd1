"""Which requests run together."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shortlist.data.ids import Id
from shortlist.engine.model import Model, Off, Switchboard
from shortlist.engine.registry import is_built_in
from shortlist.engine.request import Request, batch_of
from shortlist.kernels.arrays import Codes, Offsets
from shortlist.stages import Batch
from shortlist.workers import blocks


class Group(NamedTuple):
    """Requests that have the same shape, and for which the same stages are on."""

    rows: Offsets
    batch: Batch
    requests: list[Request]
    board: Switchboard
    off: Off


def request_blocks(count: int, model: Model) -> list[range]:
    """A plugin or a rating model may score all items for each request, so then a wide catalogue gets narrow blocks."""
    stages = [step.stage for step, _ in model.config.steps()]
    width = 1 if all(is_built_in(stage) and stage.type != "rating" for stage in stages) else len(model.data.items)
    return blocks(count, most=min(max(2**25 // width, 32), 2048))


def groups(model: Model, requests: list[Request], users: Codes, ids: Sequence[Id | None]) -> Iterator[Group]:
    def gather(rows: list[int]) -> tuple[Batch, list[Request]]:
        asked = [requests[row] for row in rows]
        return batch_of(asked, users[rows], [ids[row] for row in rows]), asked

    by_shape: dict[Hashable, list[int]] = {}
    if len(set(requests)) == 1:
        by_shape[None] = list(range(len(requests)))
    else:
        for row, request in enumerate(requests):
            by_shape.setdefault(request.shape, []).append(row)
    for rows in by_shape.values():
        together, board = gather(rows), model.scenes[requests[rows[0]].scene]
        for off, places in board.groups(together[0]).items():
            some = rows if len(places) == len(rows) else [rows[place] for place in places]
            yield Group(np.array(some), *(together if some is rows else gather(some)), board, off)
