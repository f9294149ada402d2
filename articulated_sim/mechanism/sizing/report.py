"""The HTML report of a sizing: one file, with no script and nothing to fetch."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Iterator
from html import escape

from articulated_sim.mechanism.sizing.charts import bearing_chart, drive_chart
from articulated_sim.mechanism.sizing.records import CycleRecord
from articulated_sim.mechanism.sizing.tables import Table, headline, tables

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2430; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin-bottom: 0; }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem; }
h1 + p { color: #6b7280; margin-top: 0; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #e3e6ea; text-align: left; }
th { color: #6b7280; font-weight: 500; }
.number { text-align: right; white-space: nowrap; }
.fits, .fails { font-size: .85rem; padding: .15rem .6rem; margin-left: .5rem; border-radius: 1rem; }
.fits { background: #e2f3e9; color: #1d6b3e; }
.fails { background: #fde7e7; color: #b01c1c; }
img { width: 100%; }
section { break-inside: avoid; overflow-x: auto; }
"""


def report(sizing: CycleRecord) -> bytes:
    """Return the page."""
    return page("Drive sizing", sizing.name, headline(sizing), _sections(sizing))


def page(kind: str, name: str, summary: str, sections: Iterable[tuple[str, str]]) -> bytes:
    """Return a report of some kind on a model. Each section is a heading and a body, as HTML."""
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{kind}: {escape(name)}</title>\n<style>{_STYLE}</style>",
        f"<h1>{kind}</h1>\n<p>{escape(summary)}</p>",
        *(f"<section>\n<h2>{head}</h2>\n{body}\n</section>" for head, body in sections),
        "</html>\n",
    ]
    return "\n".join(lines).encode(errors="backslashreplace")


def _sections(sizing: CycleRecord) -> Iterator[tuple[str, str]]:
    """Yield the heading and the body of each, as HTML."""
    for table in tables(sizing):
        yield table.title, table_html(table)
    yield "Conditions", list_html(sizing.conditions)
    if sizing.findings:
        yield "Findings", list_html(map(str, sizing.findings))
    for name, drive in sizing.drives.items():
        heading = escape(name)
        if verdict := drive.verdict:
            heading += f' <span class="{"fits" if verdict.fits else "fails"}">{verdict}</span>'
        yield heading, image_html(drive_chart(drive), f"Effort, speed and power of {name}")
    if sizing.bearings:
        yield (
            "The most loaded bearings",
            image_html(bearing_chart(sizing.bearings), "Bearing forces"),
        )


def table_html(table: Table) -> str:
    classes = [' class="number"' if side == ">" else "" for side in table.align]
    lines = []
    for index, row in enumerate(table.rows):
        tag = "td" if index else "th"
        cells = (f"<{tag}{a}>{escape(cell)}</{tag}>" for a, cell in zip(classes, row, strict=True))
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return "\n".join(["<table>", *lines, "</table>"])


def list_html(items: Iterable[str]) -> str:
    return "\n".join(["<ul>", *(f"<li>{escape(item)}</li>" for item in items), "</ul>"])


def image_html(svg: bytes, description: str) -> str:
    data = base64.b64encode(svg).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{data}">'
