"""A stage's file of items."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from shortlist.data.column import encode
from shortlist.data.config import ListTable
from shortlist.data.files import is_parquet, read_file
from shortlist.data.ids import Ids
from shortlist.data.tables import open_table
from shortlist.kernels.arrays import Codes


def read_list(path: str, columns: Mapping[str, int | str]) -> tuple[Ids, Codes, Ids, Codes]:
    """The items and each row's, then the users and each row's, which is -1 if it has none.

    A file of one column needs no header.
    """
    table = ListTable.model_validate(path)
    if not columns and not is_parquet(path) and read_file(table, Path(), has_header=False).num_columns == 1:
        columns = {"item": 0}
    bound = open_table("", table.model_copy(update={"columns": columns}), Path())
    (items, (listed,)), (users, (owners,)) = encode(bound.roles["item"]), encode(bound.roles.get("user"))
    owners = owners if "user" in bound.roles else np.full_like(listed, -1)
    return items, listed[listed >= 0], users, owners[listed >= 0]
