"""Text for people, in which users' own text stays text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path

from articulated_sim.model.findings import Finding, Severity

_ASSETS = Path(__file__).with_name("assets")
_MOST_OPEN = 4  # findings that are not folded
_OF_LOOKS = ("mesh_missing", "shape_not_drawn")


def asset(*names: str) -> str:
    """Return the text of these files of the assets folder, one after another."""
    return "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in names)


def plain(text: str) -> str:
    """Return text for a widget's description or a Label, which Jupyter would read as LaTeX."""
    return text.replace("\\", "\\\N{WORD JOINER}").replace("$", "\N{SMALL DOLLAR SIGN}")


def status_html(text: str, tone: str = "") -> str:
    """Return a line of status, in the `tone` "good" or "bad", or a quiet one; none if no text."""
    return f'<div class="asim-status {tone}" role="status">{escape(text)}</div>' if text else ""


def table_html(title: str, values: Mapping[str, str], *, failed: str | None = None) -> str:
    """Return a table of values by name, with the `failed` one in red; nothing if there are none."""
    rows = "".join(
        f'<tr class="{"asim-failed" * (name == failed)}">'
        f"<td>{escape(name)}</td><td>{escape(value)}</td></tr>"
        for name, value in values.items()
    )
    return rows and f'<table class="asim-table"><tr><th>{title}</th><th></th></tr>{rows}</table>'


def grave_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Return the errors, then the warnings; of those, the ones that only bear on looks last."""
    grave = [x for x in dict.fromkeys(findings) if x.severity is not Severity.INFO]
    return sorted(grave, key=lambda x: (x.severity is not Severity.ERROR, x.code in _OF_LOOKS))


def count_text(findings: Iterable[Finding]) -> str:
    """Return how many there are of each severity."""
    counts = Counter("note" if f.severity is Severity.INFO else str(f.severity) for f in findings)
    return ", ".join(f"{n} {noun}{'s' * (n > 1)}" for noun, n in counts.items())


def findings_html(findings: Iterable[Finding]) -> str:
    """Return errors and warnings in the open, one of each kind, and fold the rest below them."""
    listed = list(dict.fromkeys(findings))
    grave = grave_findings(listed)
    firsts = {finding.code: finding for finding in reversed(grave)}
    shown = [x for x in grave if x is firsts[x.code] or len(grave) <= _MOST_OPEN][:_MOST_OPEN]
    folded = [x for x in grave if x not in shown] + [
        x for x in listed if x.severity is Severity.INFO
    ]
    html = f'<ul class="asim-warnings" role="alert">{_items(shown)}</ul>' * bool(shown)
    if folded:
        summary = "Also " * bool(shown) + count_text(folded)
        if any(finding.code == "stand_in" for finding in folded):
            summary += ": some links are shown as a skeleton"
        html += f"<details><summary>{summary}</summary><ul>{_items(folded)}</ul></details>"
    return html and f'<div class="asim-findings">{html}</div>'


def _items(findings: Iterable[Finding]) -> str:
    return "".join(
        f'<li class="{f.severity}"><b>{escape(f.subject)}</b> {escape(f.message)} '
        f"<code>{escape(f.code)}</code></li>"
        for f in findings
    )


def script(*names: str) -> str:
    """Return the scripts that a notebook and a page share, and then these."""
    return asset("floor.js", "quality.js", "looks.js", "rig.js", "overlay.js", "screen.js", *names)
