"""Checks on what plugins return. Kernels trust their input, and no plugin may get an item past the filters."""

from typing import Any

import numpy as np

from shortlist.engine.registry import is_built_in
from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import Scores
from shortlist.stages import (
    Batch,
    Candidates,
    Cap,
    Constraint,
    Floor,
    Gate,
    Mask,
    Match,
    Pin,
    Ragged,
    Repel,
    Rows,
    Scale,
    Selection,
    Signals,
    Stage,
)
from shortlist.stages.constraints import MAX_POSITION


def guarded(stage: Stage, address: str, width: int) -> Any:
    """The stage itself if it is built in, and else a stand-in with the same methods."""
    return stage if is_built_in(stage) else Guard(stage, address, width)


class Guard:
    def __init__(self, stage: Any, address: str, width: int) -> None:
        self._stage, self._address, self._width = stage, address, width

    def __getattr__(self, method: str) -> Any:
        """`likeness`, `because` and `shares`, whose answers reach no kernel as positions."""
        return getattr(self._stage, method)

    def recall(self, state: Any, batch: Batch, gate: Gate, limit: int) -> Ragged:
        return gate.best(self._ragged(self._stage.recall(state, batch, gate, limit), batch, "recall"), limit)

    def nominate(self, state: Any, batch: Batch, gate: Gate) -> Ragged | None:
        if (nominees := self._stage.nominate(state, batch, gate)) is None:
            return None
        rows = self._ragged(nominees, batch, "nominate")
        return gate.first(rows.frozen(), int(rows.lengths.max()), np.arange(len(batch)))

    def remove(self, state: Any, batch: Batch) -> Selection:
        removed = self._stage.remove(state, batch)
        if isinstance(removed, Match):
            return removed
        if isinstance(removed, Rows):
            return self._rows(removed, len(batch), self._width, "what `remove` returns", repeats=True)
        flags = getattr(removed, "flags", None)
        self._require(
            isinstance(flags, np.ndarray) and flags.dtype == np.bool_ and flags.shape == (self._width,),
            f"`remove` must return Rows, or Mask(flags) with an array of {self._width} flags of type bool",
        )
        # The pipeline remembers a Mask by its identity, which says nothing if its flags can change.
        return Mask(removed.flags.copy()) if removed.flags.flags.writeable else removed

    def score(self, state: Any, batch: Batch, candidates: Candidates) -> Scores:
        return self._numbers(self._stage.score(state, batch, candidates), len(candidates.items), "scores")

    def rank(self, state: Any, batch: Batch, candidates: Candidates, signals: Signals) -> Scores:
        scores = self._numbers(self._stage.rank(state, batch, candidates, signals), len(candidates.items), "scores")
        self._require(not np.isnan(scores).any(), "a ranker's scores must not be NaN")
        return scores

    def constrain(self, state: Any, batch: Batch, candidates: Candidates) -> list[Constraint]:
        constraints = self._stage.constrain(state, batch, candidates)
        self._require(isinstance(constraints, list | tuple), "`constrain` must return a list")
        return [self._constraint(constraint, len(candidates.items)) for constraint in constraints]

    def _constraint(self, constraint: Any, size: int) -> Constraint:
        match constraint:
            case Scale(factors):
                factors = self._numbers(factors, size, "factors")
                self._require(bool((factors > 0).all()), "factors must be positive")
                return Scale(factors)
            case Pin(preferences, positions, by_score):
                if positions is not None:
                    positions = [self._whole(at, 1, "a position", MAX_POSITION) for at in positions]
                    self._require(len(positions) > 0, "a Pin needs a position, or None for the top")
                return Pin(self._numbers(preferences, size, "preferences"), positions, by_score)
            case Cap(groups, count, most, window, sliding, relax):
                groups, most = self._groups(groups, size, count), self._whole(most, 0, "most")
                return Cap(groups, count, most, self._window(window), sliding, relax)
            case Floor(members, least, window):
                members = self._numbers(members, size, "members") > 0
                return Floor(members, self._whole(least, 0, "least"), self._whole(window, 1, "window"))
            case Repel(groups, count, penalty, window, mmr):
                self._require(0 <= penalty <= 1, "a penalty lies between 0 and 1")
                return Repel(self._groups(groups, size, count), count, penalty, self._window(window), mmr)
        raise ShortlistError(f"{self._address}: {constraint!r:.60} is not a Scale, Pin, Cap, Floor or Repel")

    def _window(self, window: Any) -> int | None:
        return None if window is None else self._whole(window, 1, "window")

    def _groups(self, groups: Any, size: int, count: Any) -> Rows:
        return self._rows(groups, size, self._whole(count, 0, "count"), "`groups`")

    def _ragged(self, found: Any, batch: Batch, method: str) -> Ragged:
        self._require(isinstance(found, Ragged), f"`{method}` must return a Ragged, as `gate.top(scores, limit)` does")
        rows = self._rows(found, len(batch), self._width, f"what `{method}` returns")
        return rows.scored(self._numbers(found.scores, len(rows.items), "scores"))

    def _rows(self, rows: Any, count: int, width: int, what: str, repeats: bool = False) -> Rows:
        self._require(isinstance(rows, Rows), f"{what} must be Rows(offsets, codes), not {type(rows).__name__}")
        offsets, items = np.array(rows.offsets, np.int64), np.asarray(rows.items)
        self._require(offsets.shape == (count + 1,) and items.ndim == 1, f"{what} must have {count} rows")
        ascending = offsets[0] == 0 and offsets[-1] == len(items) and (np.diff(offsets) >= 0).all()
        self._require(bool(ascending), "offsets must ascend from 0 to the number of items")
        in_range = len(items) == 0 or (items.dtype.kind in "iu" and items.min() >= 0 and items.max() < width)
        self._require(bool(in_range), f"expected integer codes from 0 to {width - 1}, not ids or padding")
        checked = Rows(offsets, items.astype(np.int32))
        if not repeats:
            pairs = np.sort(checked.row_of * np.int64(width) + checked.items)
            self._require(bool(np.diff(pairs).all()), "a row holds one code twice")
        return checked

    def _numbers(self, values: Any, size: int, what: str) -> Scores:
        numbers = np.array(values, np.float32)
        self._require(numbers.shape == (size,), f"expected {size} {what}, not an array of shape {numbers.shape}")
        self._require(not np.isinf(numbers).any(), f"{what} must not be infinite")
        return numbers

    def _whole(self, value: Any, least: int, what: str, most: int = 2**31 - 2) -> int:
        self._require(
            isinstance(value, int | np.integer) and least <= int(value) <= most,
            f"{what} is a whole number from {least} to {most:,}",
        )
        return int(value)

    def _require(self, holds: bool, problem: str) -> None:
        if not holds:
            raise ShortlistError(f"{self._address}: {problem}")
