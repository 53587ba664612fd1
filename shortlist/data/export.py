"""Writing files: whole or not at all, and lists as they are computed."""

import logging
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from shortlist.errors import ShortlistError

Batches = Iterable[pa.RecordBatch]

_ROW_GROUP = 500_000


def batch_writer(out: Path | None) -> Callable[[Batches], int]:
    """What writes batches to `out`, or to stdout, and counts their rows. A bad path fails here, before any work."""
    if out is None:
        return partial(write_text, file=sys.stdout.buffer, separator=",")
    if not out.suffix:
        return _folder_writer(out)
    writers: dict[str, Callable[[Batches, BinaryIO], int]] = {
        ".parquet": _write_parquet,
        ".csv": partial(write_text, separator=","),
        ".tsv": partial(write_text, separator="\t"),
    }
    writable(out, tuple(writers))

    def write(batches: Batches) -> int:
        with replacing(out) as file:
            return writers[out.suffix.lower()](batches, file)

    return write


def _folder_writer(folder: Path) -> Callable[[Batches], int]:
    """Parquet in parts. They appear together, in place of an earlier run's, and never among other files."""
    writable(folder, ("",))
    if folder.exists() and (folder.is_file() or {*folder.iterdir()} - {*folder.glob("shortlist-*.parquet")}):
        raise ShortlistError(
            f"{folder} holds more than earlier lists; name another folder, or a file such as x.parquet"
        )

    def write(batches: Batches) -> int:
        from pyarrow import parquet

        rows, target = 0, folder.resolve()
        with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as staging:
            (parts := Path(staging) / "new").mkdir()
            for number, group in enumerate(_row_groups(batches)):
                parquet.write_table(group, parts / f"shortlist-{number:06}.parquet")
                rows += len(group)
            if target.exists():
                shutil.copymode(target, parts)
                target.rename(Path(staging) / "old")
            parts.rename(target)
        return rows

    return write


def writable(path: str | os.PathLike[str], suffixes: tuple[str, ...]) -> Path:
    if (file := Path(path)).suffix.lower() not in suffixes:
        raise ShortlistError(f"{path}: the name must end in {', '.join(suffixes)}")
    if not file.parent.is_dir():
        raise ShortlistError(f"{path}: there is no folder {file.parent}")
    return file


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A run that fails leaves the last run's file as it was."""
    unfinished = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with unfinished.open("wb") as file:
            if path.exists():
                shutil.copymode(path, unfinished)
            yield file
        unfinished.replace(path)
    except OSError as error:
        raise ShortlistError(f"could not write {path}: {error.strerror or error}") from None
    finally:
        unfinished.unlink(missing_ok=True)


def write_text(batches: Batches, file: BinaryIO, separator: str) -> int:
    from pyarrow import csv

    rows, altered = 0, False
    for index, batch in enumerate(batches):
        cells = pa.record_batch([_as_cells(column) for column in batch.columns], batch.schema.names)
        csv.write_csv(
            cells,
            file,
            csv.WriteOptions(
                include_header=index == 0, delimiter=separator, quoting_header="none" if _plain(batch) else "needed"
            ),
        )
        rows += len(batch)
        altered |= any(not cells[name].equals(batch[name]) for name in {"user", "item"} & {*batch.schema.names})
    if altered:
        logging.getLogger("shortlist").warning(
            "Ids that look like formulas got a ' in front. Parquet keeps them as is."
        )
    return rows


def _plain(batch: pa.RecordBatch) -> bool:
    return all(name.isidentifier() for name in batch.schema.names)


def _as_cells(column: pa.Array) -> pa.Array:
    """Join lists with |, and put ' before any text that a spreadsheet would run as a formula."""
    import pyarrow.compute as pc

    if pa.types.is_nested(column.type):
        column = pc.binary_join(column.cast(pa.large_list(pa.string())), "|")
    if column.type not in (pa.string(), pa.large_string()):
        return column
    escaped = pc.replace_substring_regex(column, r"^([=+\-@\t\r])", r"'\1")
    return pc.if_else(pc.match_substring_regex(column, r"^[+-][0-9.]+$"), column, escaped)


def _write_parquet(batches: Batches, file: BinaryIO) -> int:
    from pyarrow import parquet

    groups = _row_groups(batches)
    first = next(groups)
    with parquet.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        rows = len(first)
        for group in groups:
            writer.write_table(group)
            rows += len(group)
    return rows


def _row_groups(batches: Batches) -> Iterator[pa.Table]:
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        if (rows := rows + len(batch)) >= _ROW_GROUP:
            yield pa.Table.from_batches(held)
            held, rows = [], 0
    if held:
        yield pa.Table.from_batches(held)
