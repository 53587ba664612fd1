"""Reading CSV, TSV and Parquet files. Every column of a text file is read as text, so ids stay as typed."""

import csv
import hashlib
import io
import os
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from shortlist.data.config import Source, basket_table
from shortlist.errors import ShortlistError

_UNIT_SEPARATOR = "\x1f"


def locate(path: str, base: Path) -> Path:
    """Expand `${NAME}` and `~`, and start a relative path from `base`."""

    def expand(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise ShortlistError(f"{path}: the environment variable {match[1]} is not set")
        return os.environ[match[1]]

    return base / os.path.expanduser(re.sub(r"\$\{(\w+)\}", expand, path))  # noqa: PTH111 (Path's raises on ~nobody)


def is_parquet(path: str | Path) -> bool:
    return Path(path).suffix.lower() in {".parquet", ".pq"}


def fingerprint(file: Path) -> str:
    """Tells a file's place from all others, and keeps its secrets."""
    return hashlib.sha256(bytes(file.resolve())).hexdigest()


def read_file(table: Source, base: Path, has_header: bool) -> pa.Table:
    """Errors name the path as it was written, because the environment may hold secrets."""
    assert table.path is not None
    file = locate(table.path, base)
    if not file.exists():
        hint = "" if base / table.path != file or base == Path() else f" (paths are relative to {base})"
        raise ShortlistError(f"{table.path}: no such file{hint}")
    try:
        if is_parquet(file):
            from pyarrow import parquet

            return parquet.read_table(file)
        if getattr(table, "layout", None) == "baskets":
            return _read_baskets(file, table)
        return _read_text(file, table, has_header)
    except (UnicodeError, pa.ArrowException, OSError, csv.Error) as error:
        reason = str(error).replace(str(file), table.path)
        if isinstance(error, UnicodeError) or "invalid UTF8" in reason:
            reason = f"this is not {table.encoding} text; name its `encoding`, such as latin-1, utf-16 or gbk"
        elif re.search(r"Expected \d+ columns", reason) and hasattr(table, "layout"):
            reason += "; for a file with a basket a line, set `layout` to baskets"
        raise ShortlistError(f"{table.path}: {reason}") from None


def _read_text(file: Path, table: Source, has_header: bool) -> pa.Table:
    from pyarrow import csv as arrow_csv

    with io.TextIOWrapper(pa.input_stream(file), table.encoding) as text:
        first_line = next((line for line in text if line.strip()), "")
    if not first_line:
        raise ShortlistError(f"{table.path}: the file is empty")
    separator = table.separator or _sniff(first_line)
    width = first_line.count(separator) + 1
    source, encoding = pa.input_stream(file), table.encoding
    if len(separator.encode()) > 1:  # Arrow splits on single bytes only
        with source:
            joined = source.read().decode(encoding).replace(separator, _UNIT_SEPARATOR)
        source, encoding, separator = pa.BufferReader(joined.encode()), "utf-8", _UNIT_SEPARATOR
    quote = separator != _UNIT_SEPARATOR and '"'
    rows = None
    try:
        with source:
            rows = arrow_csv.read_csv(
                source,
                # Only one thread can tell the number of a malformed row.
                arrow_csv.ReadOptions(use_threads=False, autogenerate_column_names=True, encoding=encoding),
                arrow_csv.ParseOptions(delimiter=separator, quote_char=quote, newlines_in_values=True),
                arrow_csv.ConvertOptions(column_types={f"f{index}": pa.large_string() for index in range(width)}),
            )
    finally:
        if quote and (rows is None or any(pc.any(pc.match_substring(column, "\n")).as_py() for column in rows.columns)):
            _check_quotes(file, table, separator)
    if not has_header:
        return rows.rename_columns([str(index) for index in range(rows.num_columns)])
    return rows.slice(1).rename_columns([column[0].as_py().strip() for column in rows.columns])


def _read_baskets(file: Path, table: Source) -> pa.Table:
    """The commonest of comma, semicolon and tab separates items. Failing those, spaces do, except in a CSV."""
    with io.TextIOWrapper(pa.input_stream(file), table.encoding) as stream:
        text = stream.read().removeprefix("\ufeff")
    marks, lines = ",;\t" if {".csv", ".tsv"} & {*file.suffixes} else " ,;\t", text.split("\n")
    separator = table.separator or max(marks, key=lambda mark: mark != " " and text.count(mark))
    if len(separator) > 1:
        return basket_table(line.split(separator) for line in lines)
    return basket_table(next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines)


def _check_quotes(file: Path, table: Source, separator: str) -> None:
    """Arrow lets a stray quote swallow the lines after it without a word."""
    with io.TextIOWrapper(pa.input_stream(file), table.encoding, newline="") as text:
        reader, finished = csv.reader(text, delimiter=separator, strict=True), 0
        while True:
            try:
                if next(reader, None) is None:
                    return
            except csv.Error:
                if reader.line_num > finished + 1:
                    raise csv.Error(
                        f"a quote on line {finished + 1} is not closed on its line or before a separator"
                    ) from None
            finished = reader.line_num


def _sniff(line: str) -> str:
    try:
        return csv.Sniffer().sniff(line, ",;\t|").delimiter
    except csv.Error:
        return ","  # a table of one column
