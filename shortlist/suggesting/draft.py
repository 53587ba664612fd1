"""A config in the making, with a reason beside each choice."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from shortlist.engine.writing import as_yaml, without_frames
from shortlist.errors import printable

_COMMENT_COLUMN = 72


@dataclass(frozen=True)
class Because:
    value: Any
    reason: str


def plain(node: Any) -> Any:
    """Without the reasons."""
    if isinstance(node, Because):
        return plain(node.value)
    if isinstance(node, dict):
        return {key: plain(value) for key, value in node.items()}
    return list(map(plain, node)) if isinstance(node, list) else node


def commented(draft: dict[str, Any]) -> str:
    return "".join(f"{line}\n" for line in _lines(without_frames(draft), ""))


def _lines(node: Any, indent: str) -> Iterator[str]:
    """What holds a reason is spread over lines, and the rest stays on one."""
    entries = node.items() if isinstance(node, dict) else ((None, value) for value in node)
    for key, value in entries:
        start = f"{indent}-" if key is None else f"{indent}{_inline(key)}:"
        if isinstance(value, Because):
            yield f"{f'{start} {_inline(value.value)}':{_COMMENT_COLUMN}}  # {printable(value.reason)}"
        elif _has_reason(value) or not indent:
            yield start
            yield from _lines(value, f"{indent}  ")
        else:
            yield f"{start} {_inline(value)}"


def _has_reason(node: Any) -> bool:
    parts = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return isinstance(node, Because) or any(map(_has_reason, parts))


def _inline(value: Any) -> str:
    return as_yaml([value], one_line=True).strip()[1:-1]
