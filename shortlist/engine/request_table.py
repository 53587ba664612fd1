"""A table of requests, one a row."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shortlist.data.config import Source
from shortlist.data.ids import Id, Ids, canonical, each, is_blank
from shortlist.data.readers import open_sheet
from shortlist.data.roles import spelt, usual
from shortlist.errors import ShortlistError, nearest

_LISTS = ("item", "history", "exclude", "only")
_ARGUMENTS = ("user", *_LISTS, "scene", "n", "offset", "now")


class RequestTable:
    """The columns are arguments of `recommend`, and `context.NAME`. A blank cell leaves its argument as it is."""

    def __init__(self, table: Any, items: Ids) -> None:
        self._items = items
        if not isinstance(table, str | os.PathLike) and not hasattr(table, "columns"):
            raise ShortlistError(f"requests is a DataFrame or a path, not a {type(table).__name__}")
        sheet = open_sheet(Source.model_validate(table), "requests", Path())
        columns = {_argument(sheet.name, header): at for at, header in enumerate(sheet.headers)}
        if len(columns) < len(sheet.headers) or not columns:
            raise ShortlistError(f"{sheet.name} needs one column for each argument, not: {', '.join(sheet.headers)}")
        self._columns = dict(zip(columns, sheet.columns(), strict=True))
        self._cells = {argument: column.values.to_pylist() for argument, column in self._columns.items()}
        rows = len(next(iter(self._cells.values())))
        self.users: list[Id | None] = [canonical(user) for user in self._cells.pop("user", [None] * rows)]

    def arguments(self, row: int, shared: Mapping[str, Any]) -> dict[str, Any]:
        arguments = {**shared, "context": dict(shared.get("context") or {})}
        for name, cells in self._cells.items():
            if is_blank(cell := cells[row]):
                continue
            is_joined = isinstance(cell, str) and "|" in cell
            if name.startswith("context."):
                arguments["context"][name.partition(".")[2]] = cell.split("|") if is_joined else cell
            elif name in _LISTS:
                ids = cell.split("|") if is_joined and self._items.code(cell) < 0 else each(cell)
                if name == "only" and shared.get(name) is not None:
                    allowed = set(map(canonical, shared[name]))
                    ids = [item for item in ids if canonical(item) in allowed]
                arguments[name] = [*ids, *(shared.get(name) or ())] if name == "exclude" else ids
            else:
                arguments[name] = cell if name == "now" else canonical(cell)
        return arguments

    def place(self, row: int) -> str:
        return next(iter(self._columns.values())).place(row)


def _argument(table: str, header: str) -> str:
    """Any other column is an error, because a context that is silently ignored could switch a filter off."""
    if header.lower().startswith("context.") and (key := header.partition(".")[2].strip()):
        return f"context.{key}"
    for argument in _ARGUMENTS:
        if usual([header], argument) if argument in ("user", "item") else spelt([header], argument):
            return argument
    hint, key = nearest(header, _ARGUMENTS), "NAME" if header == "context" else header
    raise ShortlistError(
        f"{table}: the column {header!r} is not an argument; for a fact about the request call it context.{key}"
        + (f", or {hint}" if hint.endswith("?") else "")
    )
