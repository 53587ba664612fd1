"""The `data` section of a config, with the tables that a caller puts in its place."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from shortlist.data.config import MOVIELENS_LISTS, DataConfig
from shortlist.engine.document import Document
from shortlist.engine.validation import validated
from shortlist.errors import ShortlistError


@dataclass(frozen=True)
class Origin:
    """Where a model's data came from, in a form that can be saved: paths may hold secrets."""

    section: str | None
    """A hash of `data` as it was written, or None if it held a DataFrame."""
    replaced: list[str]
    """The tables that the caller gave."""

    @staticmethod
    def of(document: Document, tables: Mapping[str, Any]) -> "Origin":
        with suppress(TypeError):
            text = json.dumps(document.content.get("data"), sort_keys=True, default=os.fspath)
            return Origin(hashlib.sha256(text.encode()).hexdigest(), list(tables))
        return Origin(None, list(tables))


def names_other_files(document: Document, origin: Origin, fingerprints: list[str]) -> bool:
    """Whether paths that are written as before lead, from this config's folder, to files that were not read."""
    from shortlist.data.files import files_at, fingerprint

    def paths(node: Any) -> Iterator[str]:
        if isinstance(node, dict):
            yield from (path for part in (node.get("path"), *node.get("join", ())) for path in paths(part))
        elif isinstance(node, str | os.PathLike):
            yield os.fspath(node)

    section = document.content.get("data") or {}
    for path in (
        path for name in {"events", "items", "users"} - {*origin.replaced} for path in paths(section.get(name))
    ):
        with suppress(ShortlistError):
            if any(fingerprint(file.path) not in fingerprints for file in files_at(path, document.base)):
                return True
    return False


def given_tables(base: Path = Path(), /, **tables: Any) -> dict[str, Any]:
    """A path that the caller gives starts from the working folder, not from the config's."""

    def from_here(table: Any) -> Any:
        if isinstance(table, dict) and "path" in table:
            return table | {"path": from_here(table["path"])}
        is_relative = isinstance(table, str | os.PathLike) and not os.fspath(table).startswith(("$", "~"))
        return (base / table).absolute() if is_relative else table

    return {name: from_here(table) for name, table in tables.items() if table is not None}


def parse_data(document: Document, tables: Mapping[str, Any]) -> DataConfig | None:
    """Validate `data`, with these tables in place of its own. Problems are left in the document."""
    section = document.content.get("data") or {}
    if isinstance(section, dict):
        written = {"items": {"lists": MOVIELENS_LISTS}} | section if "dataset" in section else section
        section = section | {name: replaced(written.get(name), table) for name, table in tables.items()}
        if "events" in tables:
            section.pop("dataset", None)
    return validated(document, ("data",), DataConfig, section)


def replaced(written: Any, table: Any) -> Any:
    """A path or a DataFrame keeps the written table's options; those of a file's layout only for a file of its kind."""
    if not isinstance(written, dict) or isinstance(table, dict):
        return table
    options = {key: value for key, value in written.items() if key not in ("path", "frame", "url", "query")} | {
        "inherited": True
    }
    is_path = isinstance(table, str | os.PathLike)
    if not is_path or _kind_of_file(table) != _kind_of_file(written.get("path", ".parquet")):
        options = {
            key: value for key, value in options.items() if key not in ("separator", "encoding", "decimal", "sheet")
        }
        if isinstance(columns := options.get("columns"), dict) and (is_path or 0 not in getattr(table, "columns", ())):
            options["columns"] = {role: header for role, header in columns.items() if not isinstance(header, int)}
    return options | {"path" if is_path else "frame": table}


def _kind_of_file(path: Any) -> set[str]:
    """Names such as u1.base and u1.test say nothing of a layout."""
    return set(PurePath(str(path).lower()).suffixes) & {".csv", ".tsv", ".parquet", ".jsonl", ".xlsx"}
