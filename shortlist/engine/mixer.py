"""Handing the rules' constraints to the slot-filling kernel, and reading what came of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist.engine.steps import Step
from shortlist.kernels import constraints as layout
from shortlist.kernels import slots
from shortlist.kernels.arrays import Bytes, Codes, Offsets, scratch
from shortlist.kernels.pool import NOMINATED
from shortlist.stages import Candidates, Cap, Constraint, Floor, Pin, Rule, Scale

Constraints = Sequence[tuple[Step[Rule], Constraint]]
"""Each with the rule that asks for it."""

_WHOLE_LIST = 2**40
_NO_CONSTRAINTS = (
    np.empty((0, layout.COUNTS_AT + 1)),
    np.empty(0, np.float32),
    np.empty(0, np.int64),
    np.empty(0, np.int32),
)
_OUTCOMES = {
    slots.UNFILLED: "a position was not filled, because no further item of the rule may be shown",
    slots.MOVED: "an item was moved from its position, which an earlier rule holds or the list does not reach",
    slots.SHORTENED: "the list ends early to keep this cap",
    slots.EXCEEDED: "the cap was exceeded",
    slots.UNMET: "the minimum was not met",
}


@dataclass(slots=True, eq=False)
class Lists:
    """The final list of each request."""

    offsets: Offsets
    picks: Offsets
    """Positions in the candidates."""
    candidates: Candidates
    constraints: Constraints
    verdicts: Codes
    """For each candidate, the constraint that placed or last blocked it, or -1."""
    outcomes: Bytes
    """Requests × constraints: what could not be honoured."""

    def sources(self) -> list[list[str]]:
        """For each pick, the recallers that found it and the rule that placed it."""
        names, tiers = self.candidates.sources, self.candidates.source_tiers
        found = ~np.isnan(self.candidates.found[:, self.picks].T)
        return [
            [name for name, tier, has in zip(names, tiers, row, strict=True) if has and tier != NOMINATED]
            + ([self.constraints[verdict][0].name] if verdict >= 0 else [])
            for row, verdict in zip(found.tolist(), self.verdicts[self.picks].tolist(), strict=True)
        ]

    def unhonoured(self) -> dict[str, int]:
        """What the rules could not have, each with the number of lists in which they could not."""
        if not np.count_nonzero(self.outcomes):
            return {}
        return {
            f"{rule.address}: {text}": count
            for (rule, _), outcomes in zip(self.constraints, self.outcomes.T, strict=True)
            for flag, text in _OUTCOMES.items()
            if (count := int(np.count_nonzero(outcomes & flag)))
        }


def mix(candidates: Candidates, constraints: Constraints, offset: int, n: int) -> Lists:
    packed, groups = _pack(constraints) if constraints else (_NO_CONSTRAINTS, 0)
    offsets, picks, verdicts, outcomes = slots.fill_slots(
        candidates.offsets,
        candidates.items,
        candidates.tiers,
        candidates.scores,
        packed,
        offset,
        offset + n,
        scratch(groups),
    )
    return Lists(offsets, picks, candidates, constraints, verdicts, outcomes)


def _pack(constraints: Constraints) -> tuple[layout.Constraints, int]:
    """Lay the constraints out as the kernel reads them, and count their groups."""
    table: list[float] = []
    numbers: list[Any] = [_NO_CONSTRAINTS[1]]
    offsets, codes = [_NO_CONSTRAINTS[2]], [_NO_CONSTRAINTS[3]]
    numbers_at = offsets_at = codes_at = counts_at = 0
    for _, constraint in constraints:
        table += *_settings(constraint), numbers_at, offsets_at, codes_at, counts_at
        if isinstance(constraint, Scale | Pin | Floor):
            numbers.append(_numbers(constraint))
            numbers_at += len(numbers[-1])
        else:
            offsets.append(constraint.groups.offsets)
            codes.append(constraint.groups.items)
            offsets_at, codes_at, counts_at = (
                offsets_at + len(offsets[-1]),
                codes_at + len(codes[-1]),
                counts_at + constraint.count,
            )
        if isinstance(constraint, Pin) and constraint.positions:
            codes.append(np.array(constraint.positions, np.int32))
            codes_at += len(codes[-1])
    rows = np.array(table, np.float64).reshape(len(constraints), -1)
    return (rows, np.concatenate(numbers), np.concatenate(offsets), np.concatenate(codes)), counts_at


def _settings(constraint: Constraint) -> tuple[int, float, int, bool, bool]:
    """The table's first columns: kind, amount, window, sliding and relax."""
    if isinstance(constraint, Scale):
        return layout.SCALE, 0, 0, False, False
    if isinstance(constraint, Pin):
        return (
            layout.PIN_BY_SCORE if constraint.by_score else layout.PIN,
            len(constraint.positions or ()),
            0,
            False,
            False,
        )
    if isinstance(constraint, Floor):
        return layout.FLOOR, constraint.least, constraint.window, False, False
    if isinstance(constraint, Cap):
        sliding = constraint.sliding and constraint.window is not None
        return layout.CAP, constraint.most, constraint.window or _WHOLE_LIST, sliding, constraint.relax
    window = (constraint.window or _WHOLE_LIST) + 1
    if constraint.mmr:
        return layout.MMR, (1 - constraint.penalty) / max(constraint.penalty, 1e-4), window, True, False
    return layout.REPEL, constraint.penalty, window, True, False


def _numbers(constraint: Scale | Pin | Floor) -> Any:
    if isinstance(constraint, Floor):
        return constraint.members
    return constraint.factors if isinstance(constraint, Scale) else constraint.preferences
