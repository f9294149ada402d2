"""The physics properties of a stage that nothing has read."""

from __future__ import annotations

import re
from collections import defaultdict

from articulated_sim.formats.report import Report
from articulated_sim.formats.usd.prim import Prim
from articulated_sim.formats.usd.scene import Scene

# Those that change the motion unless they are off or zero. The rest tune a solver, or do nothing
# where they stand, such as a drive on an axis that a joint lacks.
_MOVING = re.compile(
    r"physx(Force|SurfaceVelocity|Vehicle|Particle|Deformable|AutoDeformable|AutoAttachment"
    r"|Character|ForceField)\w*:.*|omniphysics:.*|physxRigidBody:(locked(Pos|Rot)Axis"
    r"|maxContactImpulse|maxLinearVelocity)|physxMaterial:compliantContactStiffness"
    r"|physxCollision:(restOffset|torsionalPatchRadius|minTorsionalPatchRadius)"
    r"|physics:startsAsleep|newton:(limitStiffness|contactMargin|contactStiffness"
    r"|contactAdhesion|shellThickness|hydroelasticEnabled|targets|tendon.*)"
    r"|mjc:(armature|damping|frictionloss|stiffness|gravcomp|target|path|option:(density|viscosity))"
)
_NO_CAP = 1e3  # a greatest speed or impulse from here on never acts


def note_unread(scene: Scene, report: Report) -> None:
    """Make a warning for each kind that would change the motion, and list the others."""
    moving = defaultdict(list)
    for prim, name in scene.unread():
        if _MOVING.fullmatch(name) and _acts(prim, name):
            moving[name].append(prim.name)
        else:
            report.skip(name)
    for name, prims in moving.items():
        others = f", here and on {len(prims) - 1} more," if prims[1:] else ""
        message = f"{name}{others} is not simulated, so the motion differs from the stage's."
        report.warn("not_simulated", prims[0], message)


def _acts(prim: Prim, name: str) -> bool:
    value = prim.value(name)
    if isinstance(value, bool | int | float):
        return abs(value) < _NO_CAP if ":max" in name else 0 < abs(value) < 1e30
    return bool(prim.targets(name)) if value is None else True
