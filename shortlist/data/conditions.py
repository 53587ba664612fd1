"""The language of `where`, `liked` and `when`, read into a tree."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from shortlist.data.options import seconds_of
from shortlist.errors import nearest

MAX_DEPTH = 32
MAX_COMPARISONS = 1000
ORDERINGS = ("gt", "gte", "lt", "lte")
OPERATORS = (*ORDERINGS, "not", "exists", "contains")

Scalar = bool | int | float | str


@dataclass(frozen=True)
class Reference:
    """A value of the request: `now`, `context.NAME`, `user`, `user.NAME`, `item` or `item.NAME`."""

    scope: str
    name: str = ""
    shift: float = 0
    """Seconds after `now`."""

    @staticmethod
    def parse(text: str) -> "Reference":
        if match := re.fullmatch(r"now\s*(?:([+-])(.+))?", text):
            return Reference("now", "", seconds_of(match[2]) * (1 if match[1] == "+" else -1) if match[1] else 0)
        scope, _, name = text.partition(".")
        if scope not in ("context", "user", "item") or (scope == "context" and not name):
            raise ValueError(f"{text!r} is not a value of the request: now, context.NAME, user.NAME or item.NAME")
        return Reference(scope, name)

    def __str__(self) -> str:
        return f"{self.scope}.{self.name}" if self.name else self.scope


Lookup = Callable[[int, Reference], list[Any] | None]
"""The values that a row's request has for a reference, or None if it lacks them."""


@dataclass(frozen=True)
class Comparison:
    """Holds if some value of the subject stands in this relation to some literal or referenced value."""

    subject: str
    operator: str
    """An ordering, `equals`, `contains` or `exists`."""
    literals: list[Scalar]
    references: list[Reference]
    negated: bool
    """Whether it stands under an odd number of `not`s."""


@dataclass(frozen=True)
class All:
    parts: list["Node"]


@dataclass(frozen=True)
class Not:
    part: "Node"


Node = Comparison | All | Not


class Tree:
    """A condition. It is equal to another that was written the same way."""

    def __init__(self, written: object) -> None:
        self.comparisons: list[Comparison] = []
        self.root = self._condition(written, False, 1)
        self.written = plain(written)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self.written == other.written

    def __hash__(self) -> int:
        return len(self.comparisons)

    def __repr__(self) -> str:
        return repr(self.written)

    @property
    def subjects(self) -> list[str]:
        return list(dict.fromkeys(comparison.subject for comparison in self.comparisons))

    def _condition(self, written: object, negated: bool, depth: int) -> Node:
        if not isinstance(written, Mapping) or not written:
            raise ValueError(f"a condition is a mapping, like {{price: {{lt: 10}}}}, not {_sketch(written)}")
        if depth > MAX_DEPTH:
            raise ValueError(f"a condition nests at most {MAX_DEPTH} deep")
        parts: list[Node] = []
        for key, value in written.items():
            if key == "not":
                parts.append(Not(self._condition(value, not negated, depth + 1)))
            elif key not in ("any", "all"):
                parts += self._comparisons(str(key), value, negated)
            elif not isinstance(value, list | tuple) or not value:
                raise ValueError(f"`{key}` takes a list of conditions")
            else:
                choices = [self._condition(choice, negated, depth + 1) for choice in value]
                parts.append(All(choices) if key == "all" else Not(All([Not(choice) for choice in choices])))
        return All(parts)

    def _comparisons(self, subject: str, written: object, negated: bool) -> Iterator[Node]:
        if not isinstance(written, Mapping):
            yield self._compare(subject, "equals", written, negated)
            return
        if not written:
            raise ValueError(f"{subject}: give a value, or a comparison like {{gte: 5}}")
        for operator, operand in written.items():
            if operator not in OPERATORS:
                raise ValueError(f"{subject}: {operator!r} is not a comparison; {nearest(operator, OPERATORS)}")
            if operator == "not":  # like any comparison, it is false for a missing value
                yield self._compare(subject, "exists", [], negated)
                yield Not(self._compare(subject, "equals", operand, not negated))
            elif operator != "exists":
                yield self._compare(subject, operator, operand, negated)
            elif str(operand).lower() in ("true", "yes"):
                yield self._compare(subject, "exists", [], negated)
            elif str(operand).lower() in ("false", "no"):
                yield Not(self._compare(subject, "exists", [], not negated))
            else:
                raise ValueError(f"{subject}: `exists` is true or false")

    def _compare(self, subject: str, operator: str, operand: object, negated: bool) -> Comparison:
        if len(self.comparisons) == MAX_COMPARISONS:
            raise ValueError(f"a condition has at most {MAX_COMPARISONS:,} comparisons")
        literals, references = [], []
        values = list(operand) if isinstance(operand, list | tuple | set | np.ndarray) else [operand]
        if operator in ORDERINGS and len(values) != 1:
            raise ValueError(f"{subject}: `{operator}` takes one value")
        for given in values:
            if given is None or (isinstance(given, str) and not given.strip()):
                raise ValueError(f"{subject}: a value is blank; to find missing values write {{exists: false}}")
            if isinstance(given, Mapping):
                raise ValueError(
                    f"{subject}: `not` takes values here; negate a comparison as not: {{{subject}: {{…}}}}"
                )
            if not isinstance(given, Scalar | date | np.generic):
                raise ValueError(f"{subject}: {_sketch(given)} is not a value")
            if isinstance(value := plain(given), str) and re.match(r"\$[A-Za-z]", value):
                references.append(Reference.parse(value[1:]))
            else:
                literals.append(re.sub(r"^\$(?=\$[A-Za-z])", "", value) if isinstance(value, str) else value)
        self.comparisons.append(Comparison(subject, operator, literals, references, negated))
        return self.comparisons[-1]


def plain(written: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(written, Mapping):
        return {str(key): plain(value) for key, value in written.items()}
    if isinstance(written, list | tuple | set | np.ndarray):
        return [plain(value) for value in written]
    if isinstance(written, date | np.datetime64):
        return str(written)
    return written.item() if isinstance(written, np.generic) else written


def _sketch(value: object) -> str:
    return f"a {type(value).__name__}" if isinstance(value, Mapping | list) and value else f"{value!r:.60}"


Condition = Annotated[
    Tree,
    PlainValidator(lambda written: written if isinstance(written, Tree) else Tree(written)),
    PlainSerializer(lambda tree: tree.written),
    WithJsonSchema({"type": "object", "minProperties": 1}),
]
"""The type of an option that is a condition."""
