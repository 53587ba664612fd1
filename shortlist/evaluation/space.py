"""The values that a search may give to options, and the order in which it tries them."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from shortlist.data.options import seconds_of
from shortlist.engine.document import value_of
from shortlist.errors import ShortlistError

Changes = dict[str, Any]
"""Address → value."""
Scorer = Callable[[Sequence[Changes]], Iterator[float]]

_GRID_ROUND, _GUIDED_ROUND = 64, 5
"""How many trials a cluster can run at once. One machine draws them in the same rounds, and so finds the same."""

_END = r"\s*(-?\d+(?:\.\d+)?(?:e-?\d+)?)([smhdw]?)\s*"
_SECTIONS = "seed", "data", "recall"
"""A change in these costs a fit, so a grid changes them least often."""


@dataclass(frozen=True)
class Choice:
    values: list[Any]

    def draw(self, trial: Any, address: str) -> Any:
        return self.values[trial.suggest_categorical(address, range(len(self.values)))]


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    unit: str
    """Of a duration."""
    whole: bool = False

    def draw(self, trial: Any, address: str) -> Any:
        suggest = trial.suggest_int if self.whole else trial.suggest_float
        number = suggest(address, self.low, self.high, log=0 < 10 * self.low <= self.high)
        return number if self.whole else self.spelt(min(max(float(f"{number:.3g}"), self.low), self.high))

    def spelt(self, number: float) -> Any:
        return f"{number:f}".rstrip("0").rstrip(".") + self.unit if self.unit else number


Space = dict[str, Choice | Range]


def space_of(search: Mapping[str, Any], check: Callable[[Changes], object]) -> Space:
    """`check` raises the error of a config with some changes, if it has one."""
    order = sorted(search, key=lambda address: (*_SECTIONS, section := address.partition(".")[0]).index(section))
    return {address: _dimension(address, search[address], check) for address in order}


def grid_size(space: Space) -> float:
    return math.prod(len(part.values) if isinstance(part, Choice) else math.inf for part in space.values())


def grid(space: Space, score: Scorer) -> Iterator[float]:
    points = itertools.product(*(part.values for part in space.values() if isinstance(part, Choice)))
    while some := [dict(zip(space, values, strict=True)) for values in itertools.islice(points, _GRID_ROUND)]:
        yield from score(some)


def guided(space: Space, score: Scorer, seed: int, count: int) -> Iterator[float]:
    """Optuna's TPE, towards a high score. The same seed and scores give the same trials, so a search can be resumed."""
    import optuna

    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed % 2**32))
    optuna.logging.set_verbosity(level)
    for done in range(0, count, _GUIDED_ROUND):
        trials = [study.ask() for _ in range(min(_GUIDED_ROUND, count - done))]
        variants = [{address: part.draw(trial, address) for address, part in space.items()} for trial in trials]
        for trial, value in zip(trials, score(variants), strict=True):
            study.tell(trial, value)
            yield value


def _dimension(address: str, values: Any, check: Callable[[Changes], object]) -> Choice | Range:
    if isinstance(values, str) and (ends := re.fullmatch(rf"{_END}\.\.{_END}", values)):
        return _range(address, ends, check)
    if isinstance(values, str):
        values = value_of(address, values if values.lstrip().startswith("[") else f"[{values}]")
    values = values.tolist() if hasattr(values, "tolist") else list(values) if isinstance(values, range) else values
    if not isinstance(values, list | tuple) or not values:
        raise ShortlistError(f"{address}: give a list of values to try, or a range such as '10..500', not {values!r}")
    for value in values:
        check({address: value})
    return Choice(list(values))


def _range(address: str, ends: re.Match[str], check: Callable[[Changes], object]) -> Range:
    low, high, unit = float(ends[1]), float(ends[3]), ends[2]
    if bool(unit) != bool(ends[4]):
        raise ShortlistError(f"{address}: give both ends of {ends[0]} a unit, as in 7d..90d")
    if unit:
        high *= seconds_of(f"1{ends[4]}") / seconds_of(f"1{unit}")
    if low >= high:
        raise ShortlistError(f"{address}: a range goes from low to high, unlike {ends[0]}")
    span = Range(low, high, unit)
    for end in low, high:
        check({address: span.spelt(end)})
    try:
        check({address: span.spelt(low + min(high - low, 1) / 2)})
    except ShortlistError:
        return Range(int(low), int(high), unit, whole=True)
    return span
