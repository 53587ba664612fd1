"""The `baskets` verb."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import shortlist
from shortlist.cli.arguments import Overrides, Threads, ids, pairs, request
from shortlist.errors import ShortlistError


class Layout(StrEnum):
    long = "long"
    baskets = "baskets"


def baskets(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A file of events or of baskets, or a pipeline's YAML file.")
    ],
    layout: Annotated[Layout, typer.Option(help="An event a row, or a basket a line.")] = Layout.long,
    columns: Annotated[list[str] | None, typer.Option(metavar="ROLE=HEADER", help="Name a column of the file.")] = None,
    min_support: Annotated[float, typer.Option(help="A share of the baskets up to 1, and else a count.")] = 0.01,
    min_confidence: float = 0,
    min_lift: float = 1,
    max_size: Annotated[int | None, typer.Option(help="The most items in an itemset or a rule.")] = None,
    itemsets: Annotated[bool, typer.Option("--itemsets", help="List the itemsets in place of the rules.")] = False,
    item: Annotated[list[str] | None, ids("Only the rules that follow from these items.")] = None,
    n: Annotated[int, typer.Option("-n", "--n", min=0, help="How many rows to print.")] = 20,
    out: Annotated[Path | None, typer.Option(help="A .csv, .tsv or .parquet file for all rows.")] = None,
    plot: Annotated[Path | None, typer.Option(help="A .png, .svg or .pdf file for a plot of the rules.")] = None,
    overrides: Overrides = None,
    threads: Threads = None,
) -> None:
    """Find what is bought together: association rules, or frequent itemsets."""
    import pyarrow as pa
    from rich.table import Column

    from shortlist.cli.export import batch_writer
    from shortlist.cli.output import print_table, reporting
    from shortlist.data.files import fingerprint

    if itemsets and (plot or item):
        raise ShortlistError("--plot and --item are for rules, so leave out --itemsets")
    write = batch_writer(out) if out else None
    events: Any = {"path": source, "layout": layout.value, "columns": pairs("--columns", columns)}
    options = {"max_size": max_size, "threads": threads, "overrides": pairs("--set", overrides)}
    events = source if source.suffix in (".yaml", ".yml") else events
    with reporting():
        if itemsets:
            table = shortlist.baskets.itemsets(events, min_support, **options)  # type: ignore[arg-type]
        else:
            limits = {
                "min_confidence": min_confidence,
                "min_lift": min_lift,
                "item": request(None, item=item).get("item"),
            }
            table = shortlist.baskets.rules(events, min_support, **limits, **options)  # type: ignore[arg-type]
    titles, sets = (
        table.attrs["titles"],
        [name for name in table if table[name].dtype == object and "support" not in name],
    )
    if out and fingerprint(out) in table.attrs["files"]:
        raise ShortlistError(f"--out {out} would replace a file that was read")
    print(
        f"Found {len(table):,} {'itemsets' if itemsets else 'rules'} in {table.attrs['baskets']:,} baskets.",
        file=sys.stderr,
    )
    if plot:
        shortlist.baskets.plot(table, plot)
    table.attrs = {}
    if write:
        cells = {
            name: [sorted(map(str, cell)) for cell in table[name]] if name in sets else table[name] for name in table
        }
        write([pa.record_batch(cells)])
    top, shown = table.head(n), [name for name in table if name not in sets and " " not in name]
    print_table(
        *(
            (Column(name), [" + ".join(sorted(str(titles.get(one) or one) for one in cell)) for cell in top[name]])
            for name in sets
        ),
        *((Column(name, justify="right"), [f"{value:.4g}" for value in top[name]]) for name in shown),
    )
