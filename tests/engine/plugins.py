"""A plugin of each kind, as their authors would write them."""

from dataclasses import dataclass

import numpy as np

from shortlist.stages import Cap, Filter, Mask, Ragged, Ranker, Recaller, Rows, Rule, Scale, Signal


@dataclass
class Prices:
    of_item: np.ndarray


class Cheapest(Recaller):
    def fit(self, data) -> Prices:
        return Prices(np.array(data.item_attributes.columns["price"], np.float32))

    def recall(self, state, batch, gate, limit):
        return gate.top(-state.of_item, limit)


class Budget(Filter):
    most: float

    def fit(self, data):
        return {"prices": np.array(data.item_attributes.columns["price"])}

    def remove(self, state, batch):
        return Mask(state["prices"] > self.most)


class Odd(Signal):
    def score(self, state, batch, candidates):
        return candidates.items % 2


class OddFirst(Ranker):
    def rank(self, state, batch, candidates, signals):
        return signals["Odd"] * 100 + signals["Cheapest"] + 50


class TwoOdd(Rule):
    def constrain(self, state, batch, candidates):
        odd = np.flatnonzero(candidates.items % 2).astype(np.int32)
        groups = Rows.grouped(odd, np.zeros_like(odd), len(candidates.items))
        return [Cap(groups, count=1, most=2), Scale(np.where(candidates.items == 4, 2, 1))]


class Careless(Recaller):
    """Ignores the gate, and returns these codes."""

    codes: list[float]

    def recall(self, state, batch, gate, limit):
        codes = np.array(self.codes)
        return Ragged.single(codes.astype(int) if (codes % 1 == 0).all() else codes, np.ones(len(codes)))


class Hoarder(Careless):
    def fit(self, data):
        return {"model": object()}


class Unfittable(Cheapest):
    def fit(self, data):
        raise AssertionError("this was not to be fitted")
