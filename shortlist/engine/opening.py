"""The two ways to an engine: fit a config, or load a saved model."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from shortlist.data.ids import each
from shortlist.engine.document import Document, Source
from shortlist.engine.engine import Engine
from shortlist.engine.fitting import fit_model
from shortlist.engine.live import Live
from shortlist.engine.saving import load_model
from shortlist.engine.sources import given_tables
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
    cluster: Any = None,
    store: str | os.PathLike[str] | None = None,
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
        cluster: The address of a Dask scheduler, or its client, on which to find neighbours and compute batches.
        store: The URL of a store, or a SQLite file. The fit learns from its events too, and the engine follows it.
    """
    workers, tables = Workers(threads, progress, cluster), given_tables(events=events, items=items, users=users)
    with workers.active():
        document, log = Document.read(config, overrides), _opened(store)
        return Engine(Live(fit_model(document, tables, store=log), log), workers)


def load(
    path: str | os.PathLike[str],
    *,
    allow: Collection[str] = (),
    threads: int | None = None,
    progress: Progress | None = None,
    cluster: Any = None,
    store: str | os.PathLike[str] | None = None,
) -> Engine:
    """Open a model that `Engine.save` wrote.

    Args:
        path: Its folder.
        allow: The modules or packages that may be imported for stages whose type is `module:Class`.
            Installed entry points need no leave.
        threads: For batches. The default is every core that the process may use.
        progress: Called during batches, as for `fit`.
        cluster: A Dask scheduler on which to compute batches.
        store: The URL of a database, or the path of a SQLite file, that keeps live changes and shares them.
    """
    model, carried = load_model(Path(path), each(allow))
    return Engine(Live(model, _opened(store), carried), Workers(threads, progress, cluster))


def _opened(store: str | os.PathLike[str] | None) -> Any:
    if store is None:
        return None
    from shortlist.store.log import Store

    return Store(store)
