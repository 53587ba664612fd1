"""Handing the rules' constraints to the slot-filling kernel, and reading what came of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from shortlist.engine.packing import Packed, pack
from shortlist.engine.steps import Step
from shortlist.kernels import slots
from shortlist.kernels.arrays import Bytes, Codes, Offsets, scratch
from shortlist.kernels.pool import NOMINATED
from shortlist.stages import Candidates, Constraint, Rule

Constraints = Sequence[tuple[Step[Rule], Constraint | Packed]]
"""Each with the rule that asks for it."""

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

    @property
    def rules(self) -> list[Step[Rule]]:
        return list(dict.fromkeys(step for step, _ in self.constraints))

    def remixed(self, without: Collection[Step[Rule]], n: int) -> "Lists":
        """The lists from their top, as the mixer makes them from the same candidates without some rules."""
        return mix(self.candidates, [pair for pair in self.constraints if pair[0] not in without], 0, n)

    def sources(self) -> list[list[str]]:
        """For each pick, the recallers that found it and the rule that placed it."""
        names = self.candidates.sources[: sum(tier != NOMINATED for tier in self.candidates.source_tiers)]
        scores = self.candidates.found.take(self.picks, axis=1)
        sources = [list(compress(names, row)) for row in (scores == scores).T.tolist()]  # NaN is unequal to itself
        for own, verdict in zip(sources, self.verdicts.take(self.picks).tolist(), strict=True):
            if verdict >= 0:
                own.append(self.constraints[verdict][0].name)
        return sources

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
    packed, groups = pack([constraint for _, constraint in constraints], candidates.items)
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
