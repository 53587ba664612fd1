"""The verbs and their arguments."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import shortlist
from shortlist.errors import ShortlistError

app = typer.Typer(
    help="Recommendations from an event log: recall → filter → rank → mix, described by one YAML file.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def _ids(text: str) -> Any:
    return typer.Option(metavar="IDS", help=f"{text} Separate ids by commas, or repeat the option.")


Target = Annotated[Path, typer.Argument(metavar="TARGET", help="A YAML file, fitted on the spot, or a saved model.")]
Length = Annotated[int, typer.Option("-n", "--n", help="How many items a list has.")]
History = Annotated[list[str] | None, _ids("A session, oldest first.")]
Page = Annotated[list[str] | None, _ids("An item page or a cart.")]
Exclude = Annotated[list[str] | None, _ids("Items to leave out.")]
Only = Annotated[list[str] | None, _ids("The items to choose from.")]
Context = Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A fact about the request.")]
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


def _print_version(wanted: bool) -> None:
    if wanted:
        print(shortlist.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def fit(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A pipeline's YAML file.")],
    out: Annotated[Path, typer.Option(help="The folder to save the model in.")] = Path("model"),
    overrides: Overrides = None,
    threads: Threads = None,
) -> None:
    """Fit a pipeline, and save it as a model."""
    if config.is_dir():
        raise ShortlistError(f"{config} is a folder; `fit` takes a YAML file")
    with _engine(config, overrides, None, threads) as engine:
        engine.save(out)
    print(f"Saved the model in {out}.", file=sys.stderr)


@app.command()
def recommend(
    target: Target,
    user: Annotated[str | None, typer.Option(metavar="ID", help="Whose list it is. Without one, a visitor's.")] = None,
    n: Length = 10,
    history: History = None,
    item: Page = None,
    context: Context = None,
    exclude: Exclude = None,
    only: Only = None,
    offset: Offset = 0,
    now: Now = None,
    output_format: Annotated[Format, typer.Option("--format")] = Format.table,
    overrides: Overrides = None,
    allow: Allow = None,
    threads: Threads = None,
) -> None:
    """Print one list."""
    from shortlist.cli.output import print_result

    arguments = _request(context, history=history, item=item, exclude=exclude, only=only)
    with _engine(target, overrides, allow, threads) as engine:
        result = engine.recommend(user, n, offset=offset, now=now, **arguments)
    print_result(result, output_format, offset)


@app.command()
def batch(
    target: Target,
    out: Annotated[
        Path | None, typer.Option(help="A .parquet, .csv or .tsv file. The default is CSV on stdout.")
    ] = None,
    users: Annotated[list[str] | None, _ids("The default is everyone.")] = None,
    n: Length = 10,
    sources: Annotated[bool, typer.Option("--sources", help="Add a column of each item's sources.")] = False,
    attributes: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Item attributes to add as columns.")
    ] = None,
    history: History = None,
    item: Page = None,
    context: Context = None,
    exclude: Exclude = None,
    only: Only = None,
    offset: Offset = 0,
    now: Now = None,
    overrides: Overrides = None,
    allow: Allow = None,
    threads: Threads = None,
) -> None:
    """Write the lists of many users."""
    from shortlist.cli.export import batch_writer

    write = batch_writer(out)
    arguments = _request(
        context, users=users, attributes=attributes, history=history, item=item, exclude=exclude, only=only
    )
    with _engine(target, overrides, allow, threads) as engine:
        if out and engine.was_fitted_on(out):
            raise ShortlistError(f"--out {out} would replace data that the pipeline is fitted on")
        rows = write(engine.stream_batch(n=n, sources=sources, offset=offset, now=now, **arguments))
    if out:
        print(f"Wrote {rows:,} rows to {out}.", file=sys.stderr)


def main() -> None:
    try:
        app(prog_name="shortlist")
    except (ShortlistError, OSError) as error:
        from shortlist.cli.output import printable

        print("error:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # a last collection of numba's objects would add a third of a second to the exit


@contextmanager
def _engine(
    target: Path, overrides: list[str] | None, allow: list[str] | None, threads: int | None
) -> Iterator["shortlist.Engine"]:
    """Fit or load the target. Progress and the log show on stderr for as long as the engine is in use."""
    from shortlist.cli.output import reporting

    sys.path.append(str(Path.cwd()))  # as under `python -m`, a plugin may lie in the working folder
    with reporting() as progress:
        if not target.is_dir():
            yield shortlist.fit(target, overrides=_pairs("--set", overrides), threads=threads, progress=progress)
        elif overrides:
            raise ShortlistError("--set changes a YAML file's options, and a saved model keeps its own; fit it again")
        else:
            yield shortlist.load(target, allow=allow or (), threads=threads, progress=progress)


def _request(context: list[str] | None, **lists: list[str] | None) -> dict[str, Any]:
    """Split each option at its commas. As in CSV, quotes keep an id that has one whole."""
    import csv

    given = {
        name: [value for row in csv.reader("\n".join(texts).splitlines()) for value in row if value]
        for name, texts in lists.items()
        if texts
    }
    return given | {"context": _pairs("--context", context)}


def _pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise ShortlistError(f"{option} takes NAME=VALUE, not {text!r}")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts or ())}
