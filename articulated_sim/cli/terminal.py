"""Text for a person: messages, findings and progress."""

from __future__ import annotations

import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable

from tqdm import tqdm

from articulated_sim._text import printable
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.model import Model

_WIDTH = 100
_BRIEF = 3  # findings of one kind that a command other than `check` prints


def say(text: str = "") -> None:
    """Print a result."""
    print(printable(text))


def tell(text: str) -> None:
    """Print a warning, an error or a status, apart from the results."""
    print(printable(text), file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    """Return "1 link" or "2 links"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def headline(model: Model) -> str:
    """Return one line about a model."""
    parts = [counted(len(model.links), "link"), counted(len(model.joints), "joint")]
    parts.append(counted(len(model.dof_names), "dof"))
    others = {"loop": model.tree.loops, "coupling": model.couplings, "actuator": model.actuators}
    for noun, items in (others | {"sensor": model.sensors}).items():
        parts += [counted(len(items), noun)] if items else []
    return f"{model.name}: {', '.join(parts)}, {model.total_mass:.6g} kg"


def paragraph(finding: Finding) -> str:
    """Return a finding, wrapped."""
    return textwrap.fill(
        str(finding),
        _WIDTH,
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def tell_warnings(findings: Iterable[Finding]) -> None:
    """Print the first few warnings of each kind, and count the rest."""
    kinds = defaultdict(list)
    for finding in dict.fromkeys(findings):
        if finding.severity is not Severity.INFO:
            kinds[finding.code].append(finding)
    for code, found in kinds.items():
        for finding in found[:_BRIEF]:
            tell(paragraph(finding))
        if rest := [finding.subject for finding in found[_BRIEF:]]:
            tell(f"warning: likewise {', '.join(rest)} [{code}]")


def progress_bar(total: int, unit: str) -> tqdm:
    """Return a bar that appears once a job has turned out to be long, and goes when it ends."""
    return tqdm(total=total, unit=f" {unit}", delay=1, mininterval=0.5, leave=False)
