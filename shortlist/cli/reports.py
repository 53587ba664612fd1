"""Explanations and differences, as the terminal shows them."""

import json
import shutil
import sys
import textwrap
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from rich.table import Column

from shortlist.cli.output import print_notes, print_table
from shortlist.errors import printable

if TYPE_CHECKING:
    from shortlist import Explanation
    from shortlist.engine.diffing import Diff


def print_explanation(explanation: "Explanation", asked: list[str] | None, output_format: str) -> None:
    if output_format == "json":
        print(json.dumps(explanation.to_dict(asked)))
        return
    stages = explanation.stages
    print_table(
        (Column("stage"), [stage.address for stage in stages]),
        (Column("items", justify="right"), [stage.outcome for stage in stages]),
        (
            Column("µs", justify="right"),
            [None if stage.count is None else f"{stage.seconds * 1e6:,.0f}" for stage in stages],
        ),
    )
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for item in asked or explanation.result.items:
        print(f"\n{textwrap.fill(printable(explanation.why(item).text), width, subsequent_indent='    ')}")
    print_notes(explanation.result)


def print_diff(diff: "Diff", output_format: str) -> None:
    if output_format == "json":
        print(json.dumps(diff.to_dict()))
        return
    print(f"{diff.changed:,} of {diff.users:,} lists differ. The mean overlap is {diff.overlap:.1%}.")
    for heading, movers in {"gains most": diff.gains, "loses most": diff.losses}.items():
        if len(movers):
            print()
            print_table(
                (Column(heading), [_label(row) for row in movers.to_dict("records")]),
                *((Column(f"{side} lists", justify="right"), movers[side].tolist()) for side in ("old", "new")),
            )
    for example in diff.examples:
        print(f"\nUser {printable(example['user'])}")
        old, new = zip(*zip_longest(map(_label, example["old"]), map(_label, example["new"])), strict=True)
        print_table(
            (Column("rank", justify="right"), range(1, len(old) + 1)), (Column("old"), old), (Column("new"), new)
        )


def _label(row: Any) -> str:
    return f"{row['title']} [{row['item']}]" if row["title"] else str(row["item"])
