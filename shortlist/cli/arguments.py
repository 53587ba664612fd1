"""The arguments that several verbs take, and what they stand for."""

import csv
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import shortlist
from shortlist.errors import ShortlistError


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


class ReportFormat(StrEnum):
    table = "table"
    json = "json"


def ids(text: str) -> Any:
    return typer.Option(metavar="IDS", help=f"{text} Separate ids by commas, or repeat the option.")


Target = Annotated[Path, typer.Argument(metavar="TARGET", help="A YAML file, fitted on the spot, or a saved model.")]
ConfigFile = Annotated[Path, typer.Argument(metavar="CONFIG", help="A pipeline's YAML file.")]
User = Annotated[str | None, typer.Option(metavar="ID", help="Whose list it is. Without one, a visitor's.")]
Scene = Annotated[str | None, typer.Option(metavar="NAME", help="One of the config's scenes.")]
Report = Annotated[ReportFormat, typer.Option("--format")]
Length = Annotated[int, typer.Option("-n", "--n", help="How many items a list has.")]
History = Annotated[list[str] | None, ids("A session, oldest first.")]
Page = Annotated[list[str] | None, ids("An item page or a cart.")]
Title = Annotated[list[str] | None, typer.Option(metavar="TEXT", help="The same by title. May be repeated.")]
Exclude = Annotated[list[str] | None, ids("Items to leave out.")]
Only = Annotated[list[str] | None, ids("The items to choose from.")]
Context = Annotated[
    list[str] | None,
    typer.Option(
        "--context", metavar="KEY=VALUE", help="A fact about the request. Repeat a key, or use |, for several values."
    ),
]
Offset = Annotated[int, typer.Option(help="How many items to skip, for a later page.")]
Now = Annotated[str | None, typer.Option(metavar="TIME", help="The time of the request, in place of the clock's.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="ADDRESS=VALUE", help="Change an option, as in recall.item_cf.neighbors=50."),
]
Allow = Annotated[
    list[str] | None, typer.Option(metavar="MODULE", help="A plugin's module that a saved model may import.")
]
Threads = Annotated[int | None, typer.Option(help="The default is every core.")]
Store = Annotated[str | None, typer.Option(metavar="URL", help="A database, or a SQLite file, with live changes.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to spread the work over.")]


def engine_of(target: Path, changes: dict[str, str], allow: list[str] | None, **options: Any) -> "shortlist.Engine":
    """`options` are those that `fit` and `load` share."""
    if not target.is_dir():
        return shortlist.fit(target, overrides=changes, **options)
    engine = shortlist.load(target, allow=allow or (), **options)
    return engine.reconfigure(overrides=changes) if changes else engine


@contextmanager
def opened(
    target: Path, overrides: list[str] | None, allow: list[str] | None, threads: int | None, **options: Any
) -> Iterator["shortlist.Engine"]:
    """Progress and the log show on stderr for as long as the engine is in use."""
    from shortlist.cli.output import reporting

    with reporting() as progress:
        yield engine_of(target, pairs("--set", overrides), allow, threads=threads, progress=progress, **options)


def request(context: list[str] | None, **lists: list[str] | None) -> dict[str, Any]:
    """Split each option at its commas. As in CSV, quotes keep an id that has one whole."""
    given = {
        name: [value for row in csv.reader("\n".join(texts).splitlines()) for value in row if value]
        for name, texts in lists.items()
        if texts
    }
    facts: dict[str, list[str]] = {}
    for text in context or ():
        ((key, value),) = pairs("--context", [text]).items()
        facts.setdefault(key, []).extend(value.split("|"))
    return given | {"context": {key: values if len(values) > 1 else values[0] for key, values in facts.items()}}


def with_titles(arguments: dict[str, Any], titles: list[str] | None, engine: "shortlist.Engine") -> dict[str, Any]:
    """Add to `item` what each title means. If that is not clear, the error offers the choice."""
    items = []
    for title in titles or ():
        found = engine.find(title).to_dict("records")
        best = [row for row in found if row["match"] == found[0]["match"]]
        if len(best) != 1 or best[0]["match"] == "near":
            choices = "".join(f"\n  --item {row['item']}  {row['title']}" for row in found)
            raise ShortlistError(
                f"--title {title!r}: " + (f"which is meant?{choices}" if found else "no title is like it")
            )
        logging.getLogger("shortlist").info("Took %s [%s] for %r.", best[0]["title"], best[0]["item"], title)
        items.append(best[0]["item"])
    return arguments | {"item": arguments.get("item", []) + items} if items else arguments


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise ShortlistError(f"{option} takes NAME=VALUE, not {text!r}")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts or ())}
