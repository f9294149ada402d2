"""What a model has that an ArticulationBody cannot hold."""

from __future__ import annotations

from collections.abc import Iterator

from articulated_sim.formats.materials import beyond_materials
from articulated_sim.formats.names import part_name
from articulated_sim.model.couplings import FixedTendon, Gear, Mimic, SpatialTendon
from articulated_sim.model.dof import Dof, Envelope
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.joint import BALL_TYPES, Joint
from articulated_sim.model.model import Model
from articulated_sim.model.scenery import implied_contact
from articulated_sim.model.shapes import Plane

_COUPLINGS = {
    Mimic: "mimic joints",
    Gear: "gears",
    FixedTendon: "tendons",
    SpatialTendon: "tendons",
}


def written_mimics(model: Model) -> dict[str, Mimic]:
    """Return the couplings that the format holds, by follower: hard ones of one-axis joints."""
    joints = [branch.joint for branch in model.tree.branches if branch.joint]
    single = {joint.name for joint in joints if len(joint.dofs) == 1}
    return {
        c.follower: c
        for c in model.couplings
        if isinstance(c, Mimic) and {c.follower, c.leader} <= single and not c.natural_frequency
    }


def losses(model: Model) -> Iterator[Finding]:
    """Yield a finding for each part that is left out or changed."""
    for joint in model.tree.loops:
        yield _lost(joint.name, "loops", "so this joint is left out and the loop is open")
    mimics = written_mimics(model)
    for coupling in model.couplings:
        name = part_name(coupling)
        if mimics.get(name) is coupling:
            message = 'Unity has no mimic joints: a script there has to apply the "mimic" key.'
            yield Finding("mimic_needs_script", Severity.WARNING, name, message)
        else:
            yield _lost(name, _COUPLINGS[type(coupling)], "so it is left out")
    for link in model.links:
        if link.gravity not in (0, 1):
            yield _lost(link.name, "gravity factor", "so gravity is on or off")
        if link.kinematic:
            yield _lost(link.name, "kinematic links", "so it is an immovable root")
        if any(isinstance(shape.geometry, Plane) for shape in link.collisions):
            yield _lost(link.name, "endless planes", "so it is a slab")
        for name in (name for name, used in beyond_materials(link.collisions).items() if used):
            yield _lost(link.name, name, "so it is written without")
    shy = not all(link.self_collision for link in model.links)
    if shy or model.contact != implied_contact(model):
        yield _lost(model.name, "contact rules in a model", "so they are left out")
    if model.plugins:
        yield _lost(model.name, "Gazebo plugins", "so they are left out")
    for branch in model.tree.branches:
        if branch.joint and (features := _joint_features(branch.joint)):
            yield _lost(branch.joint.name, ", ".join(features), "so it is written without")
        if branch.joint and branch.reversed and branch.joint.type in BALL_TYPES:
            yield _lost(branch.joint.name, "joints from child to parent", "so angles change sign")


def _lost(subject: str, what: str, outcome: str) -> Finding:
    message = f"Unity has no {what}, {outcome}. Save as .json to keep it."
    return Finding("not_written", Severity.WARNING, subject, message)


def _joint_features(joint: Joint) -> list[str]:
    ball = joint.dofs[-3:] if joint.type in BALL_TYPES else ()
    shared = {(d.max_velocity, d.friction.load_coefficient) for d in ball if not d.limit.locked}
    features = {
        "cone limit": joint.cone,
        "distance limit": joint.distance_limit,
        "break force": joint.breakable,
        "joint that is switched off": not joint.enabled,
        "friction or maximum velocity for each axis": len(shared) > 1,
    }
    found = [name for name, present in features.items() if present]
    return list(dict.fromkeys([*found, *(name for d in joint.dofs for name in _dof_features(d))]))


def _dof_features(dof: Dof) -> list[str]:
    features = {
        "viscous joint friction": dof.damping,
        "constant dry friction": dof.friction.static,
        "armature": dof.armature,
        "performance envelope": dof.envelope != Envelope(),
        "soft limit": dof.limit.soft,
        "bouncing limit": dof.limit.restitution,
        "mark for passive joints": dof.passive,
        "command interfaces": dof.command_interfaces,
        "motion profile": dof.profile,
        "behaviours": dof.behaviours,
    }
    return [name for name, present in features.items() if present]
