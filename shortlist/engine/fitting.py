"""The two ways to an engine: fit a config, or load a saved model."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from shortlist.data.ids import each
from shortlist.engine.config import parse_config, parse_data, report_problems
from shortlist.engine.document import Document, Source
from shortlist.engine.engine import Engine
from shortlist.engine.pipeline import Pipeline, upstream
from shortlist.engine.saving import load_pipeline
from shortlist.engine.state import freeze
from shortlist.errors import ShortlistError
from shortlist.stages import Ranker
from shortlist.workers import Progress, Workers


def fit(
    config: Source,
    *,
    events: Any = None,
    items: Any = None,
    users: Any = None,
    overrides: Mapping[str, Any] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Engine:
    """Read the data of a config and fit its stages.

    Args:
        config: The path of a YAML file, or the same as a dict.
        events: A DataFrame, a path or a table's options, in place of the config's events or `dataset`.
        items: The same for the catalogue.
        users: The same for the users' attributes.
        overrides: Options by their address, such as {"recall.item_cf.neighbors": 50}.
        threads: For fitting and for batches. The default is every core that the process may use.
        progress: Called on long work with the job's name, the steps done and their total.
    """
    from shortlist.data.loading import load_data  # serving needs none of the readers

    workers, document = Workers(threads, progress), Document.read(config)
    for address, value in (overrides or {}).items():
        document.override(address, value)
    tables = {"events": events, "items": items, "users": users}
    sources = parse_data(document, {name: _from_here(table) for name, table in tables.items() if table is not None})
    parsed = parse_config(document)
    assert sources is not None
    with workers.active():
        data = load_data(sources, document.base, parsed.seed)
        for _, location, stage in parsed.stages():
            report_problems(document, location, stage.check(data))
        document.raise_problems()
        states = {}
        for address, _, stage in parsed.stages():
            try:
                state = stage.fit(data, upstream(parsed)) if isinstance(stage, Ranker) else stage.fit(data)
            except ShortlistError as error:
                raise ShortlistError(f"{address}: {error}") from error
            states[address] = freeze(state)
    return Engine(Pipeline(parsed, data, states), workers)


def load(
    path: str | os.PathLike[str],
    *,
    allow: Collection[str] = (),
    threads: int | None = None,
    progress: Progress | None = None,
) -> Engine:
    """Open a model that `Engine.save` wrote.

    Args:
        path: Its folder.
        allow: The modules or packages that may be imported for stages whose type is `module:Class`.
            Installed entry points need no leave.
        threads: For batches. The default is every core that the process may use.
        progress: Called during batches, as for `fit`.
    """
    return Engine(load_pipeline(Path(path), each(allow)), Workers(threads, progress))


def _from_here(table: Any) -> Any:
    """A path that the caller gives starts from the working folder, not from the config's."""
    if isinstance(table, dict) and "path" in table:
        return table | {"path": _from_here(table["path"])}
    is_relative = isinstance(table, str | os.PathLike) and not os.fspath(table).startswith(("$", "~"))
    return Path(table).absolute() if is_relative else table
