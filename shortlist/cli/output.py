"""What the terminal shows: lists, progress bars and the log."""

import json
import logging
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import Progress as Bars
from rich.progress import TaskID
from rich.table import Column, Table
from rich.text import Text

from shortlist.errors import printable
from shortlist.workers import Progress

if TYPE_CHECKING:
    from shortlist import Result

_PATIENCE = 0.3
"""Seconds. A job that ends sooner gets no bar."""


def print_result(result: "Result", output_format: str, offset: int) -> None:
    if output_format == "json":
        print(json.dumps(result.to_dict()))
        return
    if output_format == "csv":
        import pyarrow as pa

        from shortlist.data.export import write_text

        frame = result.to_frame().astype({"score": "float32"})
        write_text([pa.RecordBatch.from_pandas(frame, preserve_index=False)], sys.stdout.buffer, ",")
    else:
        print_table(
            (Column("rank", justify="right", style="dim"), range(offset + 1, offset + len(result) + 1)),
            (Column("item", justify="right", overflow="fold"), result.items),
            (Column("title", style="bold"), result.titles),
            (Column("score", justify="right", no_wrap=True), [f"{score:.3f}" for score in result.scores]),
            (Column("sources", style="cyan"), [", ".join(names) for names in result.sources]),
        )
    print_notes(result)


def print_notes(result: "Result") -> None:
    for note in result.notes:
        print("note:", printable(note), file=sys.stderr)


def print_table(*columns: tuple[Column, Sequence[object]]) -> None:
    """A column of nothing but None is left out. In a pipe, no line is wrapped."""
    shown = [(column, cells) for column, cells in columns if not cells or any(cell is not None for cell in cells)]
    table = Table(*(column for column, _ in shown), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in zip(*(cells for _, cells in shown), strict=True):
        table.add_row(*(Text("" if cell is None else printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as text:
        console.print(table)
    print(re.sub(r"(?m) +$", "", text.get()), end="")


class _ToConsole(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        style = "yellow" if record.levelno >= logging.WARNING else "dim"
        self._console.print(Text(printable(record.getMessage()), style), soft_wrap=True)


@contextmanager
def reporting() -> Iterator[Progress]:
    """Send the log to stderr, and yield a callback that draws bars there if it is a terminal."""
    console, log = Console(stderr=True), logging.getLogger("shortlist")
    handler, level = _ToConsole(console), log.level
    bars = Bars(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
    jobs: dict[str, tuple[TaskID, float]] = {}

    def advance(job: str, done: int, total: int) -> None:
        if job not in jobs:
            jobs[job] = bars.add_task(job, total=total, visible=False), time.monotonic()
        task, began = jobs[job]
        bars.update(task, completed=done, visible=time.monotonic() - began > _PATIENCE)
        if done == total:
            bars.remove_task(jobs.pop(job)[0])

    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with bars:
            yield advance
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
