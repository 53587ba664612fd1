"""A condition on a table, compiled once and then evaluated on arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from shortlist.data.attributes import Attributes
from shortlist.data.comparing import Kind, operand, operands
from shortlist.data.conditions import All, Comparison, Lookup, Node, Not, Tree
from shortlist.data.ids import Ids
from shortlist.kernels.arrays import Check, Doubles, Flags, Offsets, frozen
from shortlist.kernels.conditions import FAILS, HOLDS, IF_MET, STARTS_AT, VALUES_AT, holds_for
from shortlist.kernels.rows import Rows

_ANYTHING = (1, 0)
_JOINS_KEPT = 16


@dataclass(frozen=True, eq=False)
class Circuit:
    """The steps of a condition and the columns that they read, as `kernels.conditions` takes them."""

    steps: Offsets
    starts: Offsets
    values: Doubles

    def __post_init__(self) -> None:
        for array in (self.steps, self.starts, self.values):
            frozen(array)

    @staticmethod
    def flagged_or_listed(flags: Flags) -> "Circuit":
        """Two steps: the first compares an item's flag, and the second its code."""
        steps, values = [[0, -1, HOLDS, 1], [len(flags), -1, HOLDS, FAILS]], np.append(flags, np.arange(len(flags)))
        return Circuit(np.array(steps), np.empty(0, np.int64), values.astype(np.float64))

    @staticmethod
    def sharing(circuits: Sequence["Circuit"]) -> list["Circuit"]:
        """The same circuits on one set of columns, so that they can be combined without a copy of those."""
        if all(circuit.values is circuits[0].values for circuit in circuits):
            return list(circuits)
        starts, values = np.concatenate([c.starts for c in circuits]), np.concatenate([c.values for c in circuits])
        moved, starts_at, values_at = [], 0, 0
        for circuit in circuits:
            steps = circuit.steps.copy()
            steps[:, STARTS_AT][steps[:, STARTS_AT] >= 0] += starts_at
            steps[:, VALUES_AT] += values_at
            moved.append(Circuit(steps, starts, values))
            starts_at, values_at = starts_at + len(circuit.starts), values_at + len(circuit.values)
        return moved

    @cached_property
    def opposite(self) -> "Circuit":
        steps = self.steps.copy()
        steps[:, IF_MET:] = np.where(steps[:, IF_MET:] < 0, HOLDS + FAILS - steps[:, IF_MET:], steps[:, IF_MET:])
        return replace(self, steps=steps)

    @cached_property
    def _joins(self) -> dict["Circuit", "Circuit"]:
        return {}

    def or_else(self, other: "Circuit") -> "Circuit":
        if joined := self._joins.get(other):
            return joined
        shared = Circuit.sharing([self, other])
        first, second = (circuit.steps.copy() for circuit in shared)
        first[:, IF_MET:][first[:, IF_MET:] == FAILS] = len(first)
        second[:, IF_MET:][second[:, IF_MET:] >= 0] += len(first)
        if len(self._joins) >= _JOINS_KEPT:
            self._joins.clear()
        joined = self._joins[other] = replace(shared[0], steps=np.concatenate((first, second)))
        return joined


@dataclass(slots=True, eq=False)
class Match:
    """The items for which a condition holds, with each request's values in it. `~` and `|` combine matches."""

    circuit: Circuit
    spans: Offsets
    """Requests × steps × 2: where the ranges of each step begin and end."""
    ranges: Doubles

    @property
    def check(self) -> Check:
        return self.circuit.steps, self.circuit.starts, self.circuit.values, self.spans, self.ranges

    def flags(self, rows: Rows) -> Flags:
        """For each of the items of each request, whether it matches."""
        return holds_for(self.check, rows.lists)

    def __invert__(self) -> "Match":
        return Match(self.circuit.opposite, self.spans, self.ranges)

    def __or__(self, other: "Match") -> "Match":
        spans = np.concatenate((self.spans, other.spans + len(self.ranges)), axis=1)
        return Match(self.circuit.or_else(other.circuit), spans, np.concatenate((self.ranges, other.ranges)))


@dataclass(frozen=True)
class Step:
    comparison: Comparison
    kind: Kind
    labels: Ids | None
    """What the codes in a column of text stand for."""

    @cached_property
    def _literals(self) -> list[Any]:
        return [
            operand(literal, self.comparison, self.kind, self.comparison.subject)
            for literal in self.comparison.literals
        ]

    def ranges(self, referenced: list[Any]) -> list[tuple[float, float]]:
        """Where a value must lie to meet the comparison."""
        operator, values = self.comparison.operator, self._literals + referenced
        if operator == "exists":
            return [(-math.inf, math.inf)]
        if self.labels is not None:
            find = self.labels.containing if operator == "contains" and self.kind == "text" else self.labels.codes
            return [(code, code) for code in sorted(set(find(values).tolist()) - {-1})]
        if operator == "equals" or not values:
            return [(value, value) for value in sorted(set(values))]
        if operator in ("gt", "gte"):
            return [(min(values) if operator == "gte" else math.nextafter(min(values), math.inf), math.inf)]
        return [(-math.inf, max(values) if operator == "lte" else math.nextafter(max(values), -math.inf))]


@dataclass(frozen=True)
class Program:
    circuit: Circuit
    steps: list[Step]
    ends: list[int]
    """The offsets of each step's `ranges`. A step that refers to the request has none here."""
    ranges: Doubles

    @staticmethod
    def of(tree: Tree, table: Attributes) -> "Program":
        """The condition has passed `table.problems`."""
        places, labels, starts, values = {}, {}, [np.empty(0, np.int64)], [np.empty(0)]
        for name in tree.subjects:
            labels[name], offsets, numbers = table.comparable(name)
            places[name] = sum(map(len, values)), -1 if offsets is None else sum(map(len, starts))
            values.append(numbers)
            starts += [] if offsets is None else [offsets]
        numbering = {id(comparison): index for index, comparison in enumerate(tree.comparisons)}
        wiring = np.empty((len(numbering), 4), np.int64)

        def wire(node: Node, if_met: int, if_not: int) -> int:
            """Say where each comparison of a node leads, and return the first."""
            if isinstance(node, Not):
                return wire(node.part, if_not, if_met)
            if isinstance(node, All):
                for part in reversed(node.parts):
                    if_met = wire(part, if_met, if_not)
                return if_met
            wiring[numbering[id(node)]] = *places[node.subject], if_met, if_not
            return numbering[id(node)]

        wire(tree.root, HOLDS, FAILS)
        steps = [Step(each, table.kind(each.subject), labels[each.subject]) for each in tree.comparisons]
        fixed = [[] if step.comparison.references else step.ranges([]) for step in steps]
        ends = np.cumsum([0, *map(len, fixed)])
        ranges = np.array([pair for pairs in fixed for pair in pairs], np.float64).reshape(-1, 2)
        circuit = Circuit(wiring, np.concatenate(starts), np.concatenate(values))
        return Program(circuit, steps, ends.tolist(), ranges)

    @cached_property
    def is_open(self) -> bool:
        """Whether it refers to the request."""
        return any(step.comparison.references for step in self.steps)

    def bind(self, rows: int, lookup: Lookup, strict: bool) -> Match:
        """Put in each request's values. One that is missing is an error if `strict`, and else matches nothing."""
        spans: list[int] = []
        ranges: list[tuple[float, float]] = []
        known: dict[tuple[Any, ...], tuple[int, int]] = {}
        for row in range(rows):
            for index, step in enumerate(self.steps):
                if not step.comparison.references:
                    spans += self.ends[index : index + 2]
                elif (values := operands(step.comparison, step.kind, row, lookup, strict)) is None:
                    spans += _ANYTHING if step.comparison.negated else (0, 0)
                else:
                    if (key := (index, *values)) not in known:
                        start = len(self.ranges) + len(ranges)
                        ranges += step.ranges(values)
                        known[key] = start, len(self.ranges) + len(ranges)
                    spans += known[key]
        table = np.array(ranges, np.float64).reshape(-1, 2)
        table = np.concatenate((self.ranges, table)) if len(self.ranges) else table
        return Match(self.circuit, np.array(spans, np.int64).reshape(rows, -1, 2), table)

    def sweep(self, count: int, lookup: Lookup = lambda row, reference: None) -> Flags:
        """For each of the table's `count` rows, whether the condition holds."""
        return self.bind(1, lookup, True).flags(Rows(np.array([0, count]), np.arange(count, dtype=np.int32)))
