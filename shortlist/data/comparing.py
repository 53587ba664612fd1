"""The types of value that conditions compare, and what a comparison means for each."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

import numpy as np

from shortlist.data.conditions import ORDERINGS, All, Comparison, Lookup, Node, Not, Reference, Tree
from shortlist.data.ids import canonical
from shortlist.data.times import moment
from shortlist.errors import ShortlistError

Kind = Literal["text", "list", "number", "flag", "number or flag", "date", "text or flag"]
"""A column of 0 and 1 may be meant either way, and so may a word such as `yes` in a context."""
Predicate = Callable[[int, Lookup], bool]

_BOOLEANS = bool, np.bool_
_FLAGS = {"true": 1.0, "yes": 1.0, "y": 1.0, "1": 1.0, "false": 0.0, "no": 0.0, "n": 0.0, "0": 0.0}
_RELATIONS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def converted(value: Any, kind: Kind, name: object) -> Any:
    """A value as one of this kind: text in its one spelling, and all else as a float."""
    if kind == "date":
        is_year = len(text := str(value)) == 4 and text.isdigit()
        return moment(f"{text}-01-01" if is_year else value, str(name))
    try:
        if kind in ("text", "list"):
            return str(canonical(value))
        if kind == "text or flag":
            return _FLAGS.get(str(canonical(value)).lower(), str(canonical(value)))
        if kind != "number" and (word := str(canonical(value)).lower()) in _FLAGS:
            return _FLAGS[word]
        if kind != "flag" and not isinstance(value, _BOOLEANS) and math.isfinite(number := float(value)):
            return number
    except (ShortlistError, TypeError, ValueError, OverflowError):
        pass
    wanted = {"text": "text", "list": "text", "text or flag": "text", "flag": "true or false"}.get(kind, "a number")
    raise ShortlistError(f"{name}: {value!r:.60} is not {wanted}")


def operand(value: Any, comparison: Comparison, kind: Kind, name: object) -> Any:
    """Like `converted`, but what is sought within text stays as it is."""
    return str(value) if comparison.operator == "contains" and kind == "text" else converted(value, kind, name)


def operands(comparison: Comparison, kind: Kind, row: int, lookup: Lookup, strict: bool) -> list[Any] | None:
    """The values that a comparison refers to. If the request lacks one: None or, if `strict`, an error."""
    found = []
    for reference in comparison.references:
        values = lookup(row, reference)
        if values or (values is not None and comparison.operator not in ORDERINGS):
            found += [operand(value, comparison, kind, reference) for value in values]
        elif strict:
            whose = f" of user {users[0]!r}" if (users := lookup(row, Reference("user"))) else ""
            what = "it" if reference.scope == "context" else f"a known `{reference.scope}` that has it"
            raise ShortlistError(
                f"the request{whose} has no ${reference}; pass {what}, give it in `defaults`, or guard the stage with "
                f"`when: {{{reference}: {{exists: true}}}}`"
            )
        else:
            return None
    return found


def type_problems(comparison: Comparison, kind: Kind, kind_of: Callable[[Reference], Kind | None]) -> Iterator[str]:
    """Why a comparison cannot be made with a subject of this kind. `kind_of` raises for an unknown reference."""
    what = "text" if kind == "text" else f"a {kind}"
    if comparison.operator in ORDERINGS and kind in ("text", "list", "flag"):
        yield f"`{comparison.operator}` needs numbers or dates, and {comparison.subject} is {what}"
    elif comparison.operator == "contains" and kind not in ("text", "list"):
        yield f"`contains` needs text or a list, and {comparison.subject} is {what}"
    elif kind in ("text", "list") and any(isinstance(literal, bool) for literal in comparison.literals):
        yield f"{comparison.subject} is {what}, not a flag; to compare it with the word, put that in quotes"
    else:
        try:
            for literal in comparison.literals:
                converted(literal, kind, f"{comparison.subject} is {what}")
            for reference in comparison.references:
                other = kind_of(reference) or kind
                # Ids and labels are text that may be spelt as numbers.
                if (other == "date") != (kind == "date") or (comparison.operator in ORDERINGS and other == "text"):
                    yield f"{comparison.subject} is {what}, and ${reference} is not"
        except ShortlistError as error:
            yield str(error)


def predicate(
    tree: Tree, subjects: Mapping[int, tuple[Reference, Kind]], strict: bool = False, lenient: bool = False
) -> Predicate:
    """A condition on the values of one request, or one event. `subjects` are by the `id` of their comparison.

    A missing subject makes a comparison false or, if `lenient`, whatever helps the whole condition to hold.
    """

    def build(node: Node) -> Predicate:
        if isinstance(node, Not):
            part = build(node.part)
            return lambda row, lookup: not part(row, lookup)
        if isinstance(node, All):
            parts = [build(part) for part in node.parts]
            return parts[0] if len(parts) == 1 else lambda row, lookup: all(part(row, lookup) for part in parts)
        subject, kind = subjects[id(node)]
        literals = frozenset(operand(literal, node, kind, subject) for literal in node.literals)

        def holds(row: int, lookup: Lookup) -> bool:
            if not (values := lookup(row, subject)):
                return lenient and not node.negated
            if node.operator == "exists":
                return True
            if (referenced := operands(node, kind, row, lookup, strict)) is None:
                return node.negated
            own, others = [converted(value, kind, subject) for value in values], literals.union(referenced)
            if node.operator in _RELATIONS:
                return any(_RELATIONS[node.operator](value, other) for value in own for other in others)
            if node.operator == "contains" and kind == "text":
                return any(other.casefold() in value.casefold() for value in own for other in others)
            return not others.isdisjoint(own)

        return holds

    return build(tree.root)
