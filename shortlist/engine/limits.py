"""The most that a config or a request may hold. Each is far above real use, and is checked before any work."""

from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from shortlist.errors import ShortlistError

MAX_CONFIG_BYTES = 2_000_000
MAX_CONFIG_VALUES = 500_000
"""With every alias written out."""
MAX_CONFIG_DEPTH = 100
MAX_LENGTH = 1_000_000
"""Of a list, and of `exclude` and `only`."""
MAX_HISTORY = 100_000
"""Of a session or a cart."""


def check_size(config: Any) -> None:
    """Of a YAML tree or of plain values. A part that stands in many places is counted for each, but walked once."""
    known: dict[int, tuple[int, int]] = {}

    def measure(node: Any, depth: int) -> tuple[int, int]:
        """The number of values, and the height."""
        if depth > MAX_CONFIG_DEPTH:
            raise ShortlistError(f"a config nests at most {MAX_CONFIG_DEPTH} deep, and cannot contain itself")
        if (children := _children(node)) is None:
            return 1, 0
        if id(node) not in known:
            sizes = [measure(child, depth + 1) for child in children]
            known[id(node)] = 1 + sum(size for size, _ in sizes), 1 + max((height for _, height in sizes), default=0)
        size, height = known[id(node)]
        if size > MAX_CONFIG_VALUES:
            raise ShortlistError(
                f"a config holds at most {MAX_CONFIG_VALUES:,} values, counting each use of an alias; "
                "keep a long list of items in a file, and name that as its stage's `path`"
            )
        measure(None, depth + height)  # a part that was walked at a lesser depth
        return size, height

    measure(config, 0)


def _children(node: Any) -> Iterable[Any] | None:
    if isinstance(node, yaml.MappingNode):
        return [part for pair in node.value for part in pair]
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    return node.values() if isinstance(node, Mapping) else node if isinstance(node, list | tuple) else None
