"""The `baskets` verb."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import shortlist
from shortlist.cli.arguments import Overrides, Threads, ids, pairs, request
from shortlist.errors import ShortlistError, counted

_SETS = ("itemsets", "antecedents", "consequents")


class Layout(StrEnum):
    long = "long"
    baskets = "baskets"


def baskets(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A file of events or of baskets, or a pipeline's YAML file.")
    ],
    layout: Annotated[Layout, typer.Option(help="An event a row, or a basket a line.")] = Layout.long,
    columns: Annotated[list[str] | None, typer.Option(metavar="ROLE=HEADER", help="Name a column of the file.")] = None,
    min_support: Annotated[
        float,
        typer.Option(
            parser=lambda text: int(text) if str(text).isdigit() else float(text),
            metavar="NUMBER",
            help="A share of the baskets, or a whole number of them.",
        ),
    ] = 0.01,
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
    from shortlist.cli.output import reporting
    from shortlist.data.export import batch_writer
    from shortlist.data.files import fingerprint

    if itemsets and (plot or item):
        raise ShortlistError("--plot and --item are for rules, so leave out --itemsets")
    write = batch_writer(out) if out else None
    events: Any = {"path": source, "layout": layout.value, "columns": pairs("--columns", columns)}
    options: dict[str, Any] = {"max_size": max_size, "threads": threads, "overrides": pairs("--set", overrides)}
    events = source if source.suffix in (".yaml", ".yml") else events
    with reporting():
        if itemsets:
            table = shortlist.baskets.itemsets(events, min_support, **options)
        else:
            options |= {"min_confidence": min_confidence, "min_lift": min_lift}
            table = shortlist.baskets.rules(events, min_support, item=request(None, item=item).get("item"), **options)
    if out and fingerprint(out) in table.attrs["files"]:
        raise ShortlistError(f"--out {out} would replace a file that was read")
    found = counted(len(table), "itemset" if itemsets else "rule")
    print(f"Found {found} in {counted(table.attrs['baskets'], 'basket')}.", file=sys.stderr)
    if plot:
        shortlist.baskets.plot(table, plot)
    if write:
        write([_as_record(table)])
    _print(table.head(n))


def _as_record(table: Any) -> Any:
    import pyarrow as pa

    def cells(name: str) -> Any:
        if name not in _SETS:
            return table[name].to_numpy(float)
        return pa.array([sorted(map(str, items)) for items in table[name]], pa.list_(pa.string()))

    return pa.record_batch({name: cells(name) for name in table})


def _print(table: Any) -> None:
    from rich.table import Column

    from shortlist.cli.output import print_table

    titles = table.attrs["titles"]

    def column(name: str) -> tuple[Column, list[str]]:
        if name not in _SETS:
            return Column(name, justify="right"), [f"{value:.4g}" for value in table[name]]
        return Column(name), [" + ".join(sorted(str(titles.get(one) or one) for one in items)) for items in table[name]]

    print_table(*(column(name) for name in table if not name.endswith(" support")))
