"""What is known about each item or user."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from shortlist.data.ids import Ids, canonical
from shortlist.errors import nearest
from shortlist.kernels.arrays import Codes, Doubles
from shortlist.kernels.rows import Rows


@dataclass(frozen=True, eq=False)
class Groups:
    """The values of one attribute, as codes."""

    members: Rows
    """For each item or user, the codes of its values: none, one or, from a list, several."""
    labels: Ids


@dataclass(frozen=True, eq=False)
class Attributes:
    table: str
    """Which table they come from: items or users."""
    columns: dict[str, pa.Array]
    """A value for each code, null where there is none."""

    def requires(self, **options: str | None) -> Iterator[tuple[str, str]]:
        """For a stage's `check`: the options that name an attribute which is not there."""
        for option, name in options.items():
            if name is not None and name not in self.columns:
                hint = nearest(name, self.columns) if self.columns else f"give a `data.{self.table}` table that has it"
                yield option, f"the {self.table} have no attribute {name!r}; {hint}"

    def values(self, name: str, codes: Codes) -> list[Any]:
        column = self.columns[name]
        return [column[code].as_py() for code in codes.tolist()]

    def seconds(self, name: str) -> Doubles:
        """A date attribute in Unix seconds, NaN where it is missing."""
        return np.asarray(self.columns[name].cast(pa.int64()).to_numpy(zero_copy_only=False), np.float64) / 1e6

    def groups(self, name: str) -> Groups:
        import pyarrow.compute as pc

        column = self.columns[name]
        is_list = pa.types.is_nested(column.type)
        owners = pc.list_parent_indices(column).to_numpy() if is_list else np.arange(len(column))
        encoded = (column.flatten() if is_list else column).cast(pa.large_string()).dictionary_encode()
        labels, spelt = Ids.of([canonical(label) for label in encoded.dictionary.to_pylist()])
        codes = np.append(spelt, -1)[encoded.indices.fill_null(-1).to_numpy()]
        pairs = np.unique((owners * len(labels) + codes)[codes >= 0])
        owners, codes = np.divmod(pairs, max(len(labels), 1))
        return Groups(Rows.grouped(owners.astype(np.int32), codes.astype(np.int32), len(column)), labels)
