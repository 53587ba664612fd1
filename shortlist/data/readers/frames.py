"""Tables whose columns have types: DataFrames, Parquet and Arrow files."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from shortlist.data.column import Column
from shortlist.data.config import Source
from shortlist.data.files import File
from shortlist.data.sheets import Sheet


def read_frame(frame: Any, name: str, first_row: int = 0) -> Sheet:
    """One of pandas, whose named index comes after its columns, or any that Arrow can take, such as one of Polars."""
    if not hasattr(frame, "iloc"):
        table = pa.table(frame)
        return Sheet.of(
            name, table.column_names, table.column, (f"{name}, row", range(first_row, first_row + len(table)))
        )
    levels, width = [level for level in frame.index.names if level is not None and level not in frame], frame.shape[1]
    return Sheet.of(
        name,
        [str(header) for header in (*frame.columns, *levels)],
        lambda at: frame.iloc[:, at] if at < width else frame.index.get_level_values(levels[at - width]).to_series(),
        (f"{name}, row", range(len(frame))),
    )


def read_parquet(file: File, source: Source) -> Sheet:
    """A file, or a folder of them that may be partitioned."""
    from pyarrow import parquet

    with file.blamed():
        dataset = parquet.ParquetDataset(file.path)
    headers = dataset.schema.names

    def read(positions: Sequence[int]) -> list[Column]:
        wanted = list(dict.fromkeys(headers[at] for at in positions))
        with file.blamed():
            sheet = read_frame(dataset.read(wanted), file.name, first_row=1)
        return sheet.read([wanted.index(headers[at]) for at in positions])

    return Sheet(file.name, headers, read)


def read_feather(file: File, source: Source) -> Sheet:
    with file.blamed():
        return read_frame(pa.ipc.open_file(file.path).read_all(), file.name, first_row=1)
