"""Which links have a mass that a force analysis can rest on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from articulated_sim.model.balance import why_massless
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.joint import JointType
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.provenance import Source


def unusable_masses(model: Model) -> Iterator[Finding]:
    """Yield a finding for each moving link that would make the forces wrong.

    A frame with no shape may be massless, if it is welded to a link that has mass, or its mass of 0
    is pinned, as that of a link between two joints of one MJCF body is.
    """
    for links in _moving_bodies(model):
        has_mass = any(link.inertia.mass > 0 for link in links)
        shaped = [link for link in links if link.visuals or link.collisions]
        for link in links:
            meant = has_mass or link.inertia.provenance.mass is Source.PINNED
            needs_mass = link in shaped or (not meant and not shaped and link is links[0])
            if why := _fault(link, needs_mass):
                message = (
                    f"This link moves, and {why}, so forces are not analysed. "
                    "Give it a mass or a density."
                )
                yield Finding("mass_unusable", Severity.WARNING, link.name, message)


def estimated_masses(model: Model) -> Iterator[Finding]:
    """Yield a finding for each moving link whose mass properties are an estimate."""
    for links in _moving_bodies(model):
        for link in links:
            if (provenance := link.inertia.provenance).estimated:
                message = (
                    f"Its mass properties are estimated: {provenance.reason}. So are the forces. "
                    "Repair the mesh, or give its inertia."
                )
                yield Finding("mass_estimated", Severity.WARNING, link.name, message)


def _fault(link: Link, needs_mass: bool) -> str:
    moments = np.linalg.eigvalsh(link.inertia.matrix)
    if moments[0] < -1e-6 * abs(moments).max():
        return "its inertia is negative"
    return why_massless(link) if needs_mass or link.inertia.mass < 0 else ""


def _moving_bodies(model: Model) -> list[list[Link]]:
    """Return each set of links that are welded together, and not to the ground."""
    leaders: dict[str | None, str | None] = {None: None}
    bodies = defaultdict(list)
    for branch in model.tree.branches:
        welded = branch.joint is None or branch.joint.type is JointType.FIXED
        leaders[branch.link] = leader = leaders[branch.parent] if welded else branch.link
        if leader is not None:
            bodies[leader].append(model.link(branch.link))
    return list(bodies.values())
