"""The verb that starts a server."""

import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from shortlist.cli.arguments import Allow, Overrides, Target, pairs
from shortlist.errors import ShortlistError


def serve(
    target: Target,
    port: Annotated[int, typer.Option(min=1, max=65_535)] = 8000,
    host: Annotated[str, typer.Option(help="Any but a loopback address needs API keys.")] = "127.0.0.1",
    workers: Annotated[int, typer.Option(min=1, help="Processes, which share the model's memory.")] = 1,
    store: Annotated[
        str | None, typer.Option(metavar="URL", help="For live changes. The default is TARGET.store.db, beside it.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(help="For a saved model: a YAML file whose rules to serve, and to watch.")
    ] = None,
    overrides: Overrides = None,
    allow: Allow = None,
) -> None:
    """Serve lists over HTTP, take events and item changes, and show a console."""
    from shortlist.serving import running
    from shortlist.serving.settings import Settings

    if not target.exists():
        raise ShortlistError(f"{target}: no such file or folder")
    if config and not target.is_dir():
        raise ShortlistError("--config is for a saved model; a YAML file that is served is watched already")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("shortlist").setLevel(logging.INFO)
    place = Path(os.path.abspath(target))  # noqa: PTH100 (a link that is pointed at each new model must not be followed)
    store = store or f"{place if place.is_dir() else place.with_suffix('')}.store.db"
    options = {"config": config, "overrides": pairs("--set", overrides), "allow": allow or []}
    running.serve(Settings.model_validate({"model": target, "store": store, **options}), host, port, workers)
