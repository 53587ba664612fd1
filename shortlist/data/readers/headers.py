"""Where the table starts in a file that may have a title above it."""

import re
from collections.abc import Sequence
from statistics import mode

from shortlist.data.config import Source, Table
from shortlist.data.roles import named, usual
from shortlist.errors import counted

FOOTER = re.compile(r"(?i)((grand )?totals?|sum|average):?|\(?\d+ rows?\b.*|(generated|exported) (by|on|at) .*|`{3}")
TOP = 200
"""How many rows are looked at."""


def find_start(rows: Sequence[Sequence[str]], source: Source, name: str, warnings: list[str]) -> tuple[list[str], int]:
    """The headers, and the position of the first row of values. Some row has a filled cell."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    width = mode(len(row) for row, count in zip(rows[::-1], filled[::-1], strict=True) if count >= min(max(filled), 2))

    def merit(at: int) -> tuple[bool, bool, bool]:
        is_full = 2 * filled[at] > width or (source.by_position and filled[at] > 1)
        return not source.by_position and names_the_roles(rows[at], source), is_full, filled[at] > 0

    start = max(range(min(len(rows), 30)), key=merit) if any(filled[:30]) else [*map(bool, filled)].index(True)
    if above := sum(map(bool, filled[:start])):
        warnings.append(f"{name}: passed over {counted(above, 'line')} above the table.")
    if source.by_position:
        return [str(at) for at in range(max(map(len, rows[start:])))], start
    return [cell.strip() for cell in rows[start]], start + 1


def names_the_roles(row: Sequence[str], source: Source) -> bool:
    """A row of values may have a word such as "product" too, but hardly without a number."""
    if not isinstance(source, Table) or source.shape != "long" or any(re.fullmatch(r"[\d.,]+", cell) for cell in row):
        return False
    wanted = {role: source.columns.get(role) for role in source.required_roles}
    return all(named(list(row), str(header)) if header else usual(list(row), role) for role, header in wanted.items())
