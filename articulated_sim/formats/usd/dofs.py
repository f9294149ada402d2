"""What a joint prim gives for one of its axes, in SI units."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from articulated_sim.formats.report import Report
from articulated_sim.formats.usd.prim import DEGREE, Prim, Units
from articulated_sim.model.dof import Dof, Drive, DriveMode, Envelope, Friction, Limit

_NO_CAP = 1e6  # PhysX's default for the greatest joint velocity, which stands for none


@dataclass(frozen=True)
class Axes:
    """Reads the axes of the joint `name`, each by the name of its schemas' instance."""

    prim: Prim
    name: str
    units: Units
    articulated: bool
    report: Report

    def limit(self, axis: str, turns: bool, lower: float, upper: float) -> Limit:
        """Return a range that is given in the stage's units."""
        travel = self.units.travel(turns)
        return Limit(lower * travel, upper * travel, **self.softness(axis, turns))

    def softness(self, axis: str, turns: bool) -> dict[str, float]:
        """Return the keywords of a limit that is soft, or bounces. PhysX takes them per radian."""
        if not self.prim.has(f"PhysxLimitAPI:{axis}"):
            return {}
        travel = 1.0 if turns else self.units.length
        gain, number = self.units.effort(turns) / travel, self._reader(f"physxLimit:{axis}:")
        values = {
            "stiffness": number("stiffness") * gain,
            "damping": number("damping") * gain,
            "restitution": number("restitution"),
            "bounce_threshold": number("bounceThreshold") * travel,
        }
        if self.articulated and any(values.values()):
            message = (
                "In an articulation PhysX keeps limits hard whatever PhysxLimitAPI says, and so "
                "does this model. Exclude a joint from it for a soft or bouncing limit."
            )
            self.report.inform("limit_hardened", self.report.file_name, message)
            return {}
        return values

    def dof(self, axis: str, turns: bool, limit: Limit) -> Dof:
        """Return an axis with its start, its drive and its friction."""
        travel = self.units.travel(turns)
        values = self._drive(axis, turns) | self._friction(axis, turns)
        if self.prim.has(f"PhysicsJointStateAPI:{axis}"):
            number = self._reader(f"state:{axis}:physics:")
            values |= {key: number(key) * travel for key in ("position", "velocity")}
        # A joint that is outside an articulation and has no drive is a pin or a hinge of a scene.
        return Dof(limit=limit, passive=not (self.articulated or "drive" in values), **values)

    def applied_anyway(self, what: str) -> None:
        """Note a setting that PhysX would ignore where it stands."""
        place = "in" if self.articulated else "outside"
        message = f"PhysX ignores {what} {place} an articulation. Here it acts as written."
        self.report.inform("differs_from_physx", self.name, message)

    def _reader(self, prefix: str) -> Any:
        return lambda name, default=0.0: self.prim.number(prefix + name, default)

    def _drive(self, axis: str, turns: bool) -> dict[str, Any]:
        values: dict[str, Any] = {}
        travel, effort = self.units.travel(turns), self.units.effort(turns)
        if self.prim.has(f"PhysicsDriveAPI:{axis}"):
            number = self._reader(prefix := f"drive:{axis}:physics:")
            mode = DriveMode(self.prim.choice(f"{prefix}type", ("force", "acceleration"), "force"))
            gain = effort / travel if mode is DriveMode.FORCE else 1 / DEGREE if turns else 1.0
            values["max_effort"] = number("maxForce", math.inf) * effort
            values["drive"] = Drive(
                stiffness=number("stiffness") * gain,
                damping=number("damping") * gain,
                target=number("targetPosition") * travel,
                target_velocity=number("targetVelocity") * travel,
                mode=mode,
            )
        if self.prim.has(f"PhysxDrivePerformanceEnvelopeAPI:{axis}"):
            number = self._reader(f"physxDrivePerformanceEnvelope:{axis}:")
            values["envelope"] = Envelope(
                resistance=number("velocityDependentResistance") * effort / travel,
                max_speed=number("maxActuatorVelocity", math.inf) * travel,
                gradient=number("speedEffortGradient") * travel / effort,
            )
        return values

    def _friction(self, axis: str, turns: bool) -> dict[str, Any]:
        travel, effort = self.units.travel(turns), self.units.effort(turns)
        static = dynamic = viscous = 0.0
        number = self._reader("physxJoint:")
        load = number("jointFriction")
        if self.prim.has(f"PhysxJointAxisAPI:{axis}"):
            number = self._reader(f"physxJointAxis:{axis}:")
            static, dynamic = number("staticFrictionEffort"), number("dynamicFrictionEffort")
            viscous = number("viscousFrictionCoefficient")
        static, dynamic = (x or self.prim.number("newton:friction") for x in (static, dynamic))
        viscous = viscous or self.prim.number("newton:damping")
        if static < dynamic:
            message = "Its static friction is below the dynamic, and is raised to it. Check both."
            self.report.warn("friction_raised", self.name, message)
        armature, cap = number("armature"), number("maxJointVelocity", _NO_CAP)
        armature = armature or self.prim.number("newton:armature")
        cap = min(cap, self.prim.number("newton:velocityLimit", _NO_CAP))
        if not self.articulated and (armature or static or dynamic or viscous or load):
            self.applied_anyway("joint friction and armature")
        return {
            "armature": armature * self.units.mass * (self.units.length**2 if turns else 1),
            "max_velocity": cap * travel if cap < _NO_CAP else math.inf,
            "damping": viscous * effort / travel,
            "friction": Friction(
                static=max(static, dynamic) * effort,
                dynamic=dynamic * effort,
                load_coefficient=0.0 if static or viscous else load,
            ),
        }
