"""The five things that a rule can ask of the mixer. Each array has a value, or a row, for each candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from numpy.typing import ArrayLike
from pydantic import Field

from shortlist.kernels.rows import Rows

MAX_POSITION = 10_000
Position = Annotated[int, Field(ge=1, le=MAX_POSITION)]


@dataclass(slots=True)
class Scale:
    """Multiply scores by positive factors. A negative score is divided, so a factor above 1 never lowers one."""

    factors: ArrayLike


@dataclass(slots=True)
class Pin:
    """Give these positions, from 1, to the candidates of highest preference. NaN means never."""

    preferences: ArrayLike
    positions: Sequence[int] | None = None
    """None is the top of the list, as far down as there are such candidates."""
    by_score: bool = False
    """Whether to go by the ranker's order in place of the preferences, which then only say who may be chosen."""


@dataclass(slots=True)
class Cap:
    """At most `most` items of one group in any `window` consecutive slots, or in the whole list."""

    groups: Rows
    """Each candidate's groups, as codes below `count`."""
    count: int
    most: int
    window: int | None = None
    sliding: bool = True
    """If not, the list is cut into blocks of `window` slots."""
    relax: bool = False
    """Whether to exceed the cap rather than shorten the list."""


@dataclass(slots=True)
class Floor:
    """At least `least` of the flagged candidates in each block of `window` slots."""

    members: ArrayLike
    least: int
    window: int


@dataclass(slots=True)
class Repel:
    """Scale a candidate by `penalty`, from 0 to 1, while it shares a group with one of the `window` items before it."""

    groups: Rows
    """Each candidate's groups, as codes below `count`."""
    count: int
    penalty: float
    window: int | None = 1
    """None is the whole list."""
    mmr: bool = False
    """Maximal marginal relevance: go by penalty × score - (1 - penalty) × the highest Jaccard similarity of groups.

    Scores count here as a share of the range of the request's scores.
    """


Constraint = Scale | Pin | Cap | Floor | Repel
