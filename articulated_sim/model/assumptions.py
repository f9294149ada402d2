"""The least that must be assumed to simulate a model, with a finding for each assumption."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from articulated_sim.errors import ArticulationError
from articulated_sim.model.couplings import Mimic
from articulated_sim.model.dof import UNLIMITED, Dof
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.joint import JointType
from articulated_sim.model.link import Link
from articulated_sim.model.mass import WATER_DENSITY, solid_inertia
from articulated_sim.model.parts import Parts
from articulated_sim.model.provenance import Provenance, Source
from articulated_sim.model.shapes import Shape, Sphere
from articulated_sim.model.travel import clamped_behaviours, within_travel
from articulated_sim.model.tree import Branch, Mount, Tree

_ROUNDING = 1e-6  # of the largest principal moment: files print about six digits
_STAND_IN_RADIUS = 0.03  # m; as water, 113 g


class Assumptions(NamedTuple):
    """All the `links` as they are simulated, the `dofs` that differ, and all the `notes`."""

    links: list[Link]
    dofs: dict[str, Dof]
    notes: tuple[Finding, ...]


def assumptions_for(model: Parts, tree: Tree, notes: Sequence[Finding]) -> Assumptions:
    """Return what must be assumed, with its findings after the `notes` so far."""
    found = [*notes, *clamped_behaviours(model)]
    links = {link.name: _possible(link, found) for link in model.links}
    total = sum(link.inertia.mass for link in model.links)
    for link in list(_moved_without_mass(tree, links)):
        links[link.name] = _given_mass(link, total, found)
    dofs = mended_dofs(model, tree, found)
    return Assumptions(list(links.values()), dofs, tuple(dict.fromkeys(found)))


def mended_dofs(model: Parts, tree: Tree, notes: list[Finding]) -> dict[str, Dof]:
    """Return those axes that must change, for limits that jam or a start outside them."""
    dofs = dict(zip(model.dof_names, model.dofs, strict=True))
    mimics = [coupling for coupling in model.couplings if isinstance(coupling, Mimic)]
    derived = {mimic.follower for mimic in mimics}
    derived.update(name for joint in tree.loops for name in joint.dof_names)
    independent = {name: dof for name, dof in dofs.items() if name not in derived}
    return _unjammed(dofs, mimics, notes) | _started_within_limits(independent, notes)


def _warning(code: str, subject: str, message: str) -> Finding:
    return Finding(code, Severity.WARNING, subject, message)


def _possible(link: Link, notes: list[Finding]) -> Link:
    inertia = link.inertia
    if inertia.mass < 0:
        message = f"Its mass is {inertia.mass:g} kg, and is taken as none. Give a positive mass."
        notes.append(_warning("mass_negative", link.name, message))
        return dataclasses.replace(link, inertia=Inertia())
    moments, axes = np.linalg.eigh(inertia.matrix)
    slack = _ROUNDING * abs(moments).max()
    listed = ", ".join(f"{moment:.3g}" for moment in moments)
    if moments[0] < -slack:
        message = (
            f"Its principal moments ({listed}) include a negative one, and are taken by their "
            "size. Check the signs and the order of the inertia's entries."
        )
        notes.append(_warning("inertia_negative", link.name, message))
        matrix = axes @ np.diag(abs(moments)) @ axes.T
        return dataclasses.replace(
            link, inertia=Inertia.from_matrix(inertia.mass, inertia.center, matrix)
        )
    if moments[0] + moments[1] < moments[2] - slack:
        message = (
            f"No real body has the principal moments ({listed}): the largest exceeds the sum of "
            "the others. They are used as given. Check the inertia."
        )
        notes.append(_warning("inertia_impossible", link.name, message))
    elif inertia.mass > 0 and moments[2] == 0:
        message = "It has no rotational inertia, and is a point mass. Give an inertia if it is not."
        notes.append(Finding("inertia_missing", Severity.INFO, link.name, message))
    return link


def _moved_without_mass(tree: Tree, links: dict[str, Link]) -> Iterator[Link]:
    """Yield the links to give mass, so that every joint moves some."""
    branches = tree.branches
    carried = {name: link.inertia.mass for name, link in links.items()}
    for branch in reversed(branches):
        if branch.parent is not None:
            carried[branch.parent] += carried[branch.link]
    moving: set[str | None] = set()
    for branch in branches:
        link = links[branch.link]
        if carried[link.name] > 0:
            continue
        if _moves(branch) or (branch.parent in moving and (link.collisions or link.visuals)):
            yield link
        if _moves(branch) or branch.parent in moving:
            moving.add(link.name)


def _moves(branch: Branch) -> bool:
    joint = branch.joint
    if branch.mount is not Mount.JOINT or joint is None:
        return False
    return joint.type is not JointType.FIXED or joint.breakable or not joint.enabled


def _given_mass(link: Link, model_mass: float, notes: list[Finding]) -> Link:
    inertia, source = Inertia(), f"its shapes at {WATER_DENSITY:g} kg/m^3"
    with suppress(ArticulationError):  # an unreadable mesh: the finding names the stand-in
        inertia = solid_inertia(link.collisions or link.visuals)
    if inertia.mass <= 0:
        inertia = solid_inertia([Shape(Sphere(_STAND_IN_RADIUS))])
        source = f"a ball of {_STAND_IN_RADIUS:g} m radius"
    if 0 < 1e-3 * model_mass < inertia.mass:
        # The rest of the model has real masses, which a guess must not outweigh.
        inertia = inertia.scaled(1e-3 * model_mass / inertia.mass)
        source = "a thousandth of the model's mass"
    if link.inertia.matrix.any():
        matrix = inertia.matrix + link.inertia.matrix
        inertia = Inertia.from_matrix(inertia.mass, link.inertia.center, matrix)
    message = (
        f"A joint moves this link, and neither it nor any link beyond has mass. It is given "
        f"{inertia.mass:.3g} kg, from {source}. Give it a mass and an inertia."
    )
    notes.append(_warning("mass_missing", link.name, message))
    guess, reason = Source.ESTIMATED, f"it has no mass, and was given one from {source}"
    record = Provenance(mass=guess, center=guess, matrix=guess, reason=reason)
    return dataclasses.replace(link, inertia=dataclasses.replace(inertia, provenance=record))


def _unjammed(dofs: Mapping[str, Dof], mimics: list[Mimic], notes: list[Finding]) -> dict[str, Dof]:
    """ROS ignores a mimic joint's own limits, so files give ones that would jam their leader."""
    freed = {}
    for mimic in (mimic for mimic in mimics if mimic.multiplier):
        dof, lead = dofs[mimic.follower], dofs[mimic.leader].limit
        own = dof.limit
        if mimic.natural_frequency or own.soft or own.locked or lead.soft or lead.locked:
            continue
        low, high = sorted(
            (end - mimic.offset) / mimic.multiplier for end in (own.lower, own.upper)
        )
        low, high = max(low, lead.lower), min(high, lead.upper)
        if low >= high:
            message = (
                f"Its limits [{own.lower:g}, {own.upper:g}] leave {mimic.leader!r}, which it "
                "mimics, no room to move, and are ignored. Check their signs."
            )
            notes.append(_warning("mimic_limit_ignored", mimic.follower, message))
            freed[mimic.follower] = dataclasses.replace(dof, limit=UNLIMITED)
        elif lead.upper - lead.lower < math.inf and high - low < 0.99 * (lead.upper - lead.lower):
            message = f"Its limits keep {mimic.leader!r}, which it mimics, in [{low:g}, {high:g}]."
            notes.append(Finding("mimic_limits_leader", Severity.INFO, mimic.follower, message))
    return freed


def _started_within_limits(dofs: Mapping[str, Dof], notes: list[Finding]) -> dict[str, Dof]:
    moved = {}
    for name, dof in dofs.items():
        if (limit := dof.limit).soft:
            continue
        start = within_travel(dof, dof.position)
        if start != dof.position:
            message = (
                f"Its start position {dof.position:g} is outside its limits [{limit.lower:g}, "
                f"{limit.upper:g}], so it starts at {start:g}. Give a start position within them."
            )
            notes.append(_warning("start_outside_limits", name, message))
            moved[name] = dataclasses.replace(dof, position=start)
    return moved
