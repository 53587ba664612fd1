"""Sections of sentences, a table and a plot, as text or as HTML."""

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from rich.cells import cell_len

from shortlist.errors import printable

_STYLE = """
.shortlist { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: white; max-width: 62em; padding: 1em; }
.shortlist h2 { font-size: 1.15em; margin: 1.8em 0 .4em; }
.shortlist p { margin: .25em 0; color: #48505c; overflow-wrap: anywhere; }
.shortlist div { overflow-x: auto; }
.shortlist table { border-collapse: collapse; margin: .7em 0; font-variant-numeric: tabular-nums; color: inherit; }
.shortlist th, .shortlist td { padding: .25em .7em; text-align: right; white-space: nowrap; }
.shortlist th { border-bottom: 2px solid #c8cdd4; }
.shortlist td { border-bottom: 1px solid #e6e9ed; }
.shortlist .label { text-align: left; }
.shortlist img { max-width: 100%; }
"""
_PLOTS = {
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "shortlist",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@dataclass(frozen=True)
class Section:
    title: str
    sentences: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    """Rows of cells, with the headings first."""
    labels: int = 1
    """How many of its columns hold names and not numbers."""
    plot: Callable[[], Any] | None = None
    """Makes a matplotlib figure."""
    in_text: bool = True


def text(sections: Iterable[Section]) -> str:
    return "\n\n".join(
        "\n".join(map(printable, [part.title, *(f"  {line}" for line in (*part.sentences, *_aligned(part)))]))
        for part in sections
        if part.in_text
    )


def html(sections: Iterable[Section]) -> str:
    return f'<section class="shortlist"><style>{_STYLE}</style>\n{"".join(map(_section, sections))}</section>'


def page(sections: Iterable[Section]) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Shortlist</title>'
    body = '<body style="margin: 0 auto; max-width: 64em">'
    return f'<!doctype html>\n<html lang="en"><head>{head}</head>\n{body}{html(sections)}</body></html>\n'


def _aligned(section: Section) -> Iterable[str]:
    widths = [max(map(cell_len, column)) for column in zip(*section.table, strict=True)]
    for row in section.table:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (cell + gaps[at] if at < section.labels else gaps[at] + cell for at, cell in enumerate(row))
        yield "  ".join(cells).rstrip()


def _section(section: Section) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        kinds = [' class="label"' * (at < section.labels) for at in range(len(cells))]
        return f"<tr>{''.join(f'<{tag}{kinds[at]}>{escape(cell)}</{tag}>' for at, cell in enumerate(cells))}</tr>"

    parts = [f"<h2>{escape(section.title)}</h2>", *(f"<p>{escape(sentence)}</p>" for sentence in section.sentences)]
    if section.table:
        rows = (row(cells, "td" if at else "th") for at, cells in enumerate(section.table))
        parts += ["<div><table>", *rows, "</table></div>"]
    if section.plot:
        parts.append(f'<img alt="{escape(section.title)}" src="data:image/svg+xml;base64,{_drawn(section.plot)}">')
    return "\n".join(parts) + "\n"


def _drawn(plot: Callable[[], Any]) -> str:
    import warnings

    import matplotlib

    with matplotlib.rc_context(_PLOTS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        plot().savefig(file := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return base64.b64encode(file.getvalue()).decode()
