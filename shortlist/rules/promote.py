"""Putting chosen items in chosen places."""

from dataclasses import dataclass

import numpy as np
from pydantic import field_validator

from shortlist.data.ids import each
from shortlist.kernels.arrays import Scores
from shortlist.stages import Batch, Candidates, Constraint, Data, Gate, IdList, Pin, Position, Ragged, Rows, Rule


@dataclass(frozen=True)
class Campaign:
    ranking: Ragged
    """One row: the items in the order in which they were listed."""
    preferences: Scores
    """For each item of the catalogue; NaN if it is not listed."""


class Promote(Rule):
    """The items take these positions in turn, recalled or not. The next item stands in for one that is filtered."""

    items: IdList
    positions: tuple[Position, ...] | None = None
    """From 1. The default is the top of the list, a position for each item."""

    @field_validator("positions", mode="before")
    @classmethod
    def _one_or_many(cls, positions: object) -> object:
        return None if positions is None else each(positions)

    @field_validator("positions")
    @classmethod
    def _each_once(cls, positions: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if positions is not None and not 0 < len(positions) == len(set(positions)):
            raise ValueError("give at least one position, and each only once")
        return positions

    def fit(self, data: Data) -> Campaign:
        codes = data.in_catalogue(self.items, f"mix.{self.name}.items")
        preferences = np.full(len(data.items), np.nan, np.float32)
        preferences[codes] = -np.arange(len(codes))
        return Campaign(Ragged.single(codes, preferences[codes]), preferences)

    def nominate(self, state: Campaign, batch: Batch, gate: Gate) -> Rows:
        return gate.first(state.ranking, len(self.items))

    def constrain(self, state: Campaign, batch: Batch, candidates: Candidates) -> list[Constraint]:
        return [Pin(state.preferences.take(candidates.items), self.positions or range(1, len(self.items) + 1))]
