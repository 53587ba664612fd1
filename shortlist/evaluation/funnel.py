"""Where the relevant items go on their way through a pipeline."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from shortlist.engine.grouping import Group
from shortlist.engine.mixer import Lists
from shortlist.engine.recorder import Recorder
from shortlist.evaluation.replay import Replay
from shortlist.kernels.arrays import Flags, Offsets
from shortlist.kernels.pool import NOMINATED
from shortlist.kernels.rows import Rows
from shortlist.stages.gate import selected

UNLISTED, PAGE, UNRECALLED, OUTRANKED, DISPLACED, SHOWN = (
    "not in the catalogue",
    "the page's own item",
    "not recalled",
    "ranked too low",
    "displaced by mix rules",
    "shown",
)


@dataclass(frozen=True)
class Passage:
    """What became of one group's requests."""

    rows: Offsets
    shown: Rows
    without: dict[str, Rows]
    """For each mix rule that was on, the lists as they would be without it."""
    reachable: Offsets
    """For each request, how many relevant items are among its candidates."""
    counts: Counter[tuple[str, ...]]
    """Relevant items: by their fate, and by the recallers that found them."""


def follow(replay: Replay, group: Group) -> Passage:
    recorder, k, width = Recorder(), replay.truth.protocol.k[0], len(replay.model.data.items)
    lists = recorder.watch(group.board, group.off, group.batch).run(group.batch, group.requests)
    candidates, counts = lists.candidates, Counter[tuple[str, ...]]()
    wanted = replay.truth.relevant.pick(group.rows.astype(np.int32))
    left = Rows(wanted.offsets, replay.from_truth[wanted.items])

    def lose(fate: str, lost: Flags) -> Rows:
        counts["fates", fate] += int(lost.sum())
        return left.keeping(~lost)

    left = lose(UNLISTED, ~np.append(replay.model.data.catalogue, False)[left.items])
    if group.batch.pages is not None:
        left = lose(PAGE, left.within(group.batch.pages, width))
    for step in group.board.scene.filter:
        if step not in group.off:
            left = lose(step.address, selected(recorder.calls[step.address]["remove"][1], left, width))
    relevant, shown = candidates.within(left, width), _top(lists, k)
    reachable = relevant & (shown | (candidates.tiers != NOMINATED))
    ranked = _top(lists.remixed(lists.rules, k), k) if lists.rules else shown
    counts["fates", UNRECALLED] = len(left.items) - int(reachable.sum())
    counts["fates", OUTRANKED] = int((reachable & ~shown & ~ranked).sum())
    counts["fates", DISPLACED] = int((reachable & ~shown & ranked).sum())
    counts["fates", SHOWN] = int((reachable & shown).sum())

    names = [step.name for step in group.board.scene.recall if step not in group.off]
    found = ~np.isnan(candidates.found[: len(names), relevant])
    for name, own in zip(names, found, strict=True):
        counts["recallers", name, "recall"] = int(own.sum())
        counts["recallers", name, "alone"] = int((own & (found.sum(axis=0) == 1)).sum())
    without = {rule.address: replay.shown(lists.remixed([rule], k)) for rule in lists.rules}
    return Passage(group.rows, replay.shown(lists), without, np.diff(candidates.offsets_of(reachable)), counts)


def _top(lists: Lists, k: int) -> Flags:
    """For each candidate, whether it is among the first k of its list."""
    flags = np.zeros(len(lists.candidates.items), np.bool_)
    flags[Rows(lists.offsets, lists.picks).first(k).items] = True  # type: ignore[arg-type]
    return flags
