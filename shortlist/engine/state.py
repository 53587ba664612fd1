"""Fitted state as a tree of arrays: freezing it, and writing and reading it without pickle.

The tree's JSON names no class. On the way back, each record gets its class from the type annotations of
the code that is already loaded.
"""

import dataclasses
from collections.abc import Callable
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import pyarrow as pa

from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import frozen


def freeze(state: Any) -> Any:
    """Make every array in a state read-only, as it will be after a save and a load."""
    if isinstance(state, np.ndarray):
        frozen(state)
    elif isinstance(state, dict | list | tuple):
        for part in state.values() if isinstance(state, dict) else state:
            freeze(part)
    else:
        for name in _fields(type(state)) or ():
            freeze(getattr(state, name))
    return state


def state_type(stage: Any) -> Any:
    return get_type_hints(stage.fit).get("return")


def encode(state: Any, hint: Any, store: Callable[[Any], str]) -> Any:
    """The state as JSON. `store` keeps an array, and returns the name to find it by."""
    if isinstance(state, np.generic):
        state = state.item()
    if state is None or isinstance(state, bool | int | float | str):
        return state
    if isinstance(state, pa.Array) or (isinstance(state, np.ndarray) and not state.dtype.hasobject):
        return {"array": store(state)}
    hint = _without_none(hint)
    if (names := _fields(type(state))) is not None:
        if hint is not type(state):
            raise ShortlistError(f"its state holds a {type(state).__name__}, so annotate `fit`, or that field, as one")
        hints = get_type_hints(hint)
        return {"record": {name: encode(getattr(state, name), hints.get(name), store) for name in names}}
    if isinstance(state, dict):
        return {
            "dict": [[encode(key, None, store), encode(part, _part(hint, 1), store)] for key, part in state.items()]
        }
    if isinstance(state, list | tuple):
        parts = [encode(part, _part(hint, index), store) for index, part in enumerate(state)]
        return {"tuple" if isinstance(state, tuple) else "list": parts}
    raise ShortlistError(
        f"its state holds a {type(state).__name__}, and only arrays of numbers and plain values can be saved"
    )


def decode(node: Any, hint: Any, fetch: Callable[[str], Any]) -> Any:
    if not isinstance(node, dict):
        return node
    ((kind, content),), hint = node.items(), _without_none(hint)
    if kind == "array":
        return fetch(content)
    if kind == "dict":
        return {decode(key, None, fetch): decode(part, _part(hint, 1), fetch) for key, part in content}
    if kind == "record":
        if set(_fields(hint) or ()) != set(content):
            raise ShortlistError("its state was saved by another version of the stage; fit the model again")
        hints = get_type_hints(hint)
        return hint(**{name: decode(part, hints.get(name), fetch) for name, part in content.items()})
    parts = [decode(part, _part(hint, index), fetch) for index, part in enumerate(content)]
    return tuple(parts) if kind == "tuple" else parts


def _fields(kind: Any) -> list[str] | None:
    """The fields of a dataclass or a named tuple."""
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return list(kind._fields) if hasattr(kind, "_fields") else None


def _without_none(hint: Any) -> Any:
    if get_origin(hint) in (Union, UnionType):
        return next(option for option in get_args(hint) if option is not type(None))
    return hint


def _part(hint: Any, index: int) -> Any:
    """The annotation of a container's part: the last that it gives, if it gives none for that position."""
    parts = [part for part in get_args(hint) if part is not Ellipsis]
    return parts[min(index, len(parts) - 1)] if parts else None
