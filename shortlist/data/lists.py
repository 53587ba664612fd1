"""The files that stages name: items, links between users, and vectors."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from shortlist.data.cells import is_list
from shortlist.data.column import Column, encode
from shortlist.data.config import LinkTable, ListTable, Table, VectorTable
from shortlist.data.ids import Ids
from shortlist.data.readers import open_sheet
from shortlist.data.tables import Bound, open_table
from shortlist.errors import ShortlistError
from shortlist.kernels.arrays import Codes, Doubles

_ROW_NUMBERS = re.compile(r"__index_level_\d+__|Unnamed: \d+|index|level_0")
"""The headers that pandas gives to an index which was saved with a table."""


def read_list(path: str, columns: Mapping[str, int | str | None], known_users: Ids) -> tuple[Ids, Codes, Ids, Codes]:
    """The items and each row's, then the users and each row's, which is -1 if it has none.

    A file of one column needs no header.
    """
    table = ListTable.model_validate(path)
    if not columns and (sheet := open_sheet(table, "", Path())).is_written and len(sheet.headers) == 1:
        columns = {"item": 0}
    bound = _opened(table, columns)
    for name, column in () if "user" in bound.roles or "user" in columns else bound.attributes.items():
        sample = column.text().drop_null()[:200].to_pylist() if not is_list(column.values.type) else []
        if 2 * (known_users.codes(sample) >= 0).sum() > len(sample):
            raise ShortlistError(
                f"the column {name!r} of {path} looks like users; write `columns: {{user: {name}}}` to bind each row "
                "to its user, or `columns: {user: null}` if the rows hold for everyone"
            )
    (items, (listed,)), (users, (owners,)) = encode(bound.roles["item"]), encode(bound.roles.get("user"))
    owners = owners if "user" in bound.roles else np.full_like(listed, -1)
    return items, listed[listed >= 0], users, owners[listed >= 0]


def read_links(path: str, columns: Mapping[str, int | str]) -> tuple[Ids, Codes, Codes]:
    """Everyone in a file of links, and each link's user and friend."""
    bound = _opened(LinkTable.model_validate(path), columns)
    people, (users, friends) = encode(bound.roles["user"], bound.roles["friend"])
    whole = (users >= 0) & (friends >= 0)
    return people, users[whole], friends[whole]


def read_vectors(path: str, columns: Mapping[str, int | str]) -> tuple[list[Any], Doubles]:
    """The ids in a file of vectors, and a row of numbers for each."""
    bound = _opened(VectorTable.model_validate(path), columns)
    others = [_unpacked(column) for name, column in bound.attributes.items() if not _ROW_NUMBERS.fullmatch(name)]
    if parts := [column for column in others if is_list(column.values.type)]:
        lengths = pc.list_value_length(parts[0].values).fill_null(0).to_numpy()
        if len(parts) > 1 or len(set(lengths.tolist())) != 1:
            raise ShortlistError(f"{path} needs one column of vectors, all of the same length")
        vectors = parts[0].holding(pc.list_flatten(parts[0].values)).numbers().reshape(len(lengths), -1)
    elif others:
        vectors = np.column_stack([column.numbers() for column in others])
    if not others or vectors.size == 0:
        raise ShortlistError(f"{path} has no vectors; it needs headers, and numbers beside the items")
    if not (usable := (abs(vectors) < 1e18).all(axis=1)).all():
        raise bound.roles["item"].error("has a vector with a missing or infinite number", int(usable.argmin()))
    return bound.roles["item"].values.to_pylist(), vectors


def _opened(table: Table, columns: Mapping[str, int | str | None]) -> Bound:
    bound = open_table("", table.model_copy(update={"columns": columns}), Path())
    for warning in bound.warnings:
        logging.getLogger("shortlist").warning("%s", warning)
    return bound


def _unpacked(column: Column) -> Column:
    """A text file holds a list as [1, 2] or, from numpy, as [1 2]."""
    if not column.is_text or not pc.all(pc.starts_with(column.text(), "[")).as_py():
        return column
    return column.holding(pc.split_pattern_regex(pc.utf8_trim(column.values, "[] \n"), r"[,\s]+"))
