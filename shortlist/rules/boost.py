"""Raising or lowering chosen items."""

import numpy as np
from pydantic import Field

from shortlist.rules.placing import SelectingRule
from shortlist.stages import Batch, Candidates, Constraint, Scale, Selected

_UNCHANGED = np.float32(1)


class Boost(SelectingRule):
    """The selected candidates count × `factor`. A negative score is divided, so a factor above 1 never lowers one."""

    factor: float = Field(ge=1e-6, le=1e6)

    def constrain(self, state: Selected, batch: Batch, candidates: Candidates) -> list[Constraint]:
        return [Scale(np.where(self.members(state, batch, candidates), np.float32(self.factor), _UNCHANGED))]
