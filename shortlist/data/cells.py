"""What is done to a column's cells before their rows matter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


class BadCell(Exception):
    """A cell that cannot be read. Its column knows in which row it stands."""

    def __init__(self, position: int, problem: str) -> None:
        self.position, self.problem = position, problem


def trimmed(cells: pa.ChunkedArray, missing: Sequence[str] = ("",)) -> pa.ChunkedArray:
    """As text with no space around it, and null where it spells one of `missing`."""
    blanks = pa.array(missing, pa.large_string())
    parts = (pc.utf8_trim_whitespace(part.cast(pa.large_string())) for part in cells.chunks)
    return pa.chunked_array(
        [pc.if_else(pc.is_in(pc.ascii_lower(part), blanks), None, part) for part in parts], pa.large_string()
    )


def fits(text: pa.ChunkedArray, pattern: str) -> bool:
    """Whether every cell that is not null has a match. The first few are tried first, as most columns fail there."""
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in (text[:100], text))


def first(flags: Any) -> int:
    """The position of the first that is true, or -1."""
    return int(pc.index(pa.array(flags) if isinstance(flags, np.ndarray) else flags, True).as_py())


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
