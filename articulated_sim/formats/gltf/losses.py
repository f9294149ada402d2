"""What a model has that only its copy in ``extras`` holds."""

from __future__ import annotations

import math

from articulated_sim.formats.materials import beyond_materials
from articulated_sim.formats.report import Report
from articulated_sim.formats.rigid.filters import has_margin
from articulated_sim.formats.rigid.standard import note_unseen
from articulated_sim.model.couplings import Gear, Mimic
from articulated_sim.model.dof import Envelope
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.model import Model
from articulated_sim.model.shapes import MeshForm

_WHERE = '"extras"'


def note_losses(model: Model, report: Report) -> None:
    """Make a finding for each part of which other programs will miss something."""
    settings = {"gravity": model.gravity != Model.gravity, "contact margin": has_margin(model)}
    note_unseen(report, model.name, _WHERE, settings)
    for link in model.links:
        drag = link.linear_damping or link.angular_damping
        split = any(shape.collides_as is MeshForm.PARTS for shape in link.collisions)
        features = {"body damping": drag, "a split into convex parts": split}
        note_unseen(report, link.name, _WHERE, features | beyond_materials(link.collisions))
    for joint in model.joints:
        note_unseen(report, joint.name, _WHERE, _features(joint))
    for coupling in model.couplings:
        if isinstance(coupling, Mimic | Gear):
            note_unseen(report, coupling.follower, _WHERE, {type(coupling).__name__.lower(): True})
        else:
            note_unseen(report, coupling.name, _WHERE, {"tendon": True})


def _features(joint: Joint) -> dict[str, object]:
    dofs, cone = joint.dofs, joint.cone
    limits = [x for x in (cone, joint.distance_limit, *(dof.limit for dof in dofs)) if x]
    return {
        "a joint that is switched off": not joint.enabled,
        "break force": joint.breakable,
        "elliptical cone": cone and cone.swing_y != cone.swing_z,
        "bouncing limit": any(limit.restitution for limit in limits),
        "drive of a distance": joint.type is JointType.DISTANCE and dofs[0].drive,
        "start beyond half a turn": any(
            turns and abs(dof.position) > math.pi
            for dof, turns in zip(dofs, joint.turns, strict=True)
        ),
        "effort limit": any(math.isfinite(dof.max_effort) and not dof.drive for dof in dofs),
        "maximum velocity": any(math.isfinite(dof.max_velocity) for dof in dofs),
        "performance envelope": any(dof.envelope != Envelope() for dof in dofs),
        "joint friction": any(
            dof.damping or dof.friction.static or dof.friction.load_coefficient for dof in dofs
        ),
        "armature": any(dof.armature for dof in dofs),
        "motion profile": any(dof.profile for dof in dofs),
        "behaviours": any(dof.behaviours for dof in dofs),
    }
