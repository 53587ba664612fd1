"""What several mix rules share: a selection that may be a recaller's finds, and positions."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from shortlist.data.ids import each
from shortlist.data.options import one_or_many
from shortlist.errors import nearest
from shortlist.kernels.arrays import Flags
from shortlist.stages import Batch, Candidates, Position, Problems, Rule, Selected, Selecting


def _each_once(positions: tuple[int, ...]) -> tuple[int, ...]:
    if not 0 < len(positions) == len(set(positions)):
        raise ValueError("give at least one position, and each only once")
    return positions


Positions = Annotated[
    tuple[Position, ...],
    BeforeValidator(each),
    AfterValidator(_each_once),
    one_or_many({"type": "integer", "minimum": 1}),
]


class SelectingRule(Selecting, Rule):
    source: str | None = None
    """A recaller, to select the items that it finds."""

    ways = (*Selecting.ways, "source")

    def check_names(self, signals: Sequence[str]) -> Problems:
        if self.source is not None and self.source not in signals:
            yield "source", f"there is no recaller {self.source!r}; {nearest(self.source, signals)}"

    def is_fixed(self, state: Selected) -> bool:
        return not (self.source or state.program or state.personal)

    def members(self, state: Selected, batch: Batch, candidates: Candidates) -> Flags:
        return state.among(batch, candidates) if self.source is None else candidates.found_by(self.source)
