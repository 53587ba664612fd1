"""What is known about each item or user."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from shortlist.data.comparing import Kind, type_problems
from shortlist.data.conditions import Reference, Tree
from shortlist.data.ids import Ids, canonical
from shortlist.errors import nearest
from shortlist.kernels.arrays import Codes, Doubles, Offsets
from shortlist.kernels.rows import Rows

_IDS = ("user", "item", "basket", "event")
"""Columns whose values are names, even where they look like numbers."""


@dataclass(frozen=True, eq=False)
class Groups:
    """The values of one attribute, as codes."""

    members: Rows
    """For each item or user, the codes of its values: none, one or, from a list, several."""
    labels: Ids


@dataclass(frozen=True, eq=False)
class Attributes:
    table: str
    """Which table they come from."""
    columns: dict[str, pa.Array]
    """A value for each code, null where there is none."""
    separators: dict[str, str] = field(default_factory=dict)
    """For the lists that were read from text."""

    def requires(self, **options: str | None) -> Iterator[tuple[str, str]]:
        """For a stage's `check`: the options that name an attribute which is not there."""
        for option, name in options.items():
            if name is not None and name not in self.columns:
                own = [known for known in self.columns if known not in _IDS and not known.startswith("stats.")]
                hint = nearest(name, self.columns)
                hint = hint if own or hint.endswith("?") else f"give a `data.{self.table}` table that has it"
                yield option, f"the {self.table} have no attribute {name!r}; {hint}"

    def problems(
        self, option: str, tree: Tree, kind_of: Callable[[Reference], Kind | None]
    ) -> Iterator[tuple[str, str]]:
        """The same for a condition on this table: unknown attributes, and comparisons of the wrong type."""
        for name in tree.subjects:
            yield from self.requires(**{f"{option}.{name}": name})
        for comparison in tree.comparisons:
            if (name := comparison.subject) in self.columns:
                for problem in type_problems(comparison, self.kind(name), kind_of):
                    yield f"{option}.{name}", problem

    def kind(self, name: str) -> Kind:
        if name not in self._kinds:
            self._kinds[name] = "text" if name in _IDS else _kind(self.columns[name])
        return self._kinds[name]

    @cached_property
    def _kinds(self) -> dict[str, Kind]:
        return {}

    @cached_property
    def categories(self) -> list[str]:
        """The text and list attributes whose values are shared: by 4 rows or more, on average."""
        texts = [name for name in self.columns if name != "title" and self.kind(name) in ("text", "list")]
        groups = {name: self.groups(name) for name in texts}
        return [name for name, found in groups.items() if 1 < len(found.labels) <= len(found.members.items) / 4]

    def values(self, name: str, codes: Codes) -> list[Any]:
        return [self._value(name, code) for code in codes.tolist()]

    @cached_property
    def _value(self) -> Callable[[str, int], Any]:
        """Arrow takes microseconds for one value, and lists keep showing the same items."""
        columns = self.columns
        return lru_cache(2**15)(lambda name, code: columns[name][code].as_py())

    def numbers(self, name: str) -> Doubles:
        """A number, flag or date attribute, NaN where it is missing. Dates are in Unix seconds."""
        column = self.columns[name]
        if not (pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)):
            return np.array(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        micros = column.cast(pa.timestamp("us", getattr(column.type, "tz", None)), safe=False).cast(pa.int64())
        return np.asarray(micros.to_numpy(zero_copy_only=False), np.float64) / 1e6

    def groups(self, name: str) -> Groups:
        import pyarrow.compute as pc

        column = self.columns[name]
        is_list = pa.types.is_nested(column.type)
        owners = pc.list_parent_indices(column).to_numpy() if is_list else np.arange(len(column))
        encoded = (column.flatten() if is_list else column).cast(pa.large_string()).dictionary_encode()
        labels, spelt = Ids.of([canonical(label) for label in encoded.dictionary.to_pylist()])
        codes = np.append(spelt, -1)[encoded.indices.fill_null(-1).to_numpy()]
        pairs = np.sort((owners * len(labels) + codes)[codes >= 0])
        owners, codes = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], max(len(labels), 1))
        return Groups(Rows.grouped(owners.astype(np.int32), codes.astype(np.int32), len(column)), labels)

    def comparable(self, name: str) -> tuple[Ids | None, Offsets | None, Doubles]:
        """An attribute as numbers: the labels that they stand for, the offsets of a list's, and the numbers."""
        if self.kind(name) not in ("text", "list"):
            return None, None, self.numbers(name)
        groups = self.groups(name)
        if groups.members.lengths.max(initial=0) > 1:
            return groups.labels, groups.members.offsets, groups.members.items.astype(np.float64)
        codes = np.full(len(groups.members), np.nan)
        codes[groups.members.row_of] = groups.members.items
        return groups.labels, None, codes


def _kind(column: pa.Array) -> Kind:
    kind = column.type
    if pa.types.is_nested(kind):
        return "list"
    if pa.types.is_boolean(kind):
        return "flag"
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "date"
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        return "text"
    numbers = column.drop_null().to_numpy()
    if pa.types.is_integer(kind) and (abs(numbers.astype(np.float64)) >= 2**53).any():
        return "text"  # ids, which a float would not hold exactly
    return "number or flag" if ((numbers == 0) | (numbers == 1)).all() else "number"
