"""`when`: which requests a stage runs for."""

from contextlib import suppress

from shortlist.data.comparing import Kind, Predicate, converted, predicate, type_problems
from shortlist.data.conditions import ORDERINGS, Comparison, Reference, Tree
from shortlist.data.data import Data
from shortlist.errors import ShortlistError
from shortlist.stages import Problems


def switch_problems(when: Tree, data: Data) -> Problems:
    for comparison in when.comparisons:
        try:
            problems = list(type_problems(comparison, _subject(comparison, data)[1], data.kind_of))
        except (ShortlistError, ValueError) as error:
            problems = [str(error)]
        yield from ((f"when.{comparison.subject}", problem) for problem in problems)


def switch(when: Tree, data: Data, strict: bool) -> Predicate:
    """With `strict`, a `$` value that the request lacks is an error."""
    return predicate(when, {id(comparison): _subject(comparison, data) for comparison in when.comparisons}, strict)


def _subject(comparison: Comparison, data: Data) -> tuple[Reference, Kind]:
    subject = Reference.parse(comparison.subject.removeprefix("$"))
    return subject, data.kind_of(subject) or _implied_kind(comparison, data)


def _implied_kind(comparison: Comparison, data: Data) -> Kind:
    """A context has no declared types, so its value is read as whatever it is compared with."""
    for reference in comparison.references:
        if kind := data.kind_of(reference):
            return kind
    literals = comparison.literals
    if comparison.operator == "contains":
        return "text"
    if comparison.operator not in ORDERINGS:
        return "flag" if literals and all(isinstance(literal, bool) for literal in literals) else "text or flag"
    with suppress(ShortlistError):
        [converted(literal, "number", "") for literal in literals]
        return "number"
    return "date"
