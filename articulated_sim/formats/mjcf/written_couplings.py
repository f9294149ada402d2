"""Mimic joints and gears as equalities, tendons, and actuators and drives as MJCF's actuators."""

from __future__ import annotations

import math
from itertools import groupby, pairwise
from typing import Any
from xml.etree.ElementTree import Element

from articulated_sim.formats.mjcf.draft import RIGID, Draft, add, finite
from articulated_sim.formats.names import claim_name, part_name
from articulated_sim.model.actuators import Actuator, Dynamics
from articulated_sim.model.couplings import (
    Attachment,
    FixedTendon,
    Gear,
    Mimic,
    SpatialTendon,
    coupled_dofs,
)
from articulated_sim.model.dof import Dof, Limit, Spring
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import Joint, JointType

_DYNAMICS = {Dynamics.FILTER: "filterexact", Dynamics.INTEGRATOR: "integrator"}


class Couplings:
    """Writes them all.

    Attributes:
        actuators: Those that were written: the model's, then one for each drive.
    """

    def __init__(self, draft: Draft) -> None:
        self._draft, model = draft, draft.model
        self._taken = {part_name(coupling) for coupling in model.couplings}
        self._offsets: dict[str, float] = {}  # of each tendon that was written
        self._distances: dict[str, str] = {}  # the tendon of each distance joint
        for coupling in model.couplings:
            if not draft.axes.issuperset(coupled_dofs(coupling)):
                draft.lacks(part_name(coupling), {"a coupling of an axis that is no joint": True})
            elif isinstance(coupling, FixedTendon):
                self._write_fixed(coupling)
            elif isinstance(coupling, SpatialTendon):
                self._write_spatial(coupling)
            else:
                self._write_tie(coupling)
        for joint in model.joints:
            if joint.type is JointType.DISTANCE and joint.enabled:
                self._write_distance(joint)
        names = set(model.actuator_names)
        drives = [
            _servo(claim_name(axis, names), axis, dof, draft.start[axis])
            for axis, dof in zip(model.dof_names, model.dofs, strict=True)
            if dof.driven and dof.max_effort and (axis in draft.axes or axis in self._distances)
        ]
        self.actuators = [x for x in (*model.actuators, *drives) if self._write_actuator(x)]

    def _write_tie(self, tie: Mimic | Gear) -> None:
        draft, start = self._draft, self._draft.start
        if isinstance(tie, Gear):
            law: dict[str, Any] = {"polycoef": (0, tie.ratio, 0, 0, 0), **RIGID}
        else:
            shift = tie.multiplier * start[tie.leader] + tie.offset - start[tie.follower]
            law = {"polycoef": (shift, tie.multiplier, 0, 0, 0), **RIGID}
            if rate := tie.natural_frequency:
                law["solref"] = -rate * rate, -2 * tie.damping_ratio * rate
        draft.add("equality", "joint", joint1=tie.follower, joint2=tie.leader, **law)

    def _tendon(
        self,
        name: str,
        tendon: FixedTendon | SpatialTendon,
        limit: Limit,
        rest: float,
        start: float,
    ) -> Element:
        """Add a tendon whose length, less its offset, is `start` as it is drawn."""
        draft, ends = self._draft, (limit.lower - tendon.offset, limit.upper - tendon.offset)
        law = {"stiffness": tendon.stiffness or None, "damping": tendon.damping or None}
        law |= {"springlength": rest - tendon.offset if tendon.stiffness else None}
        if limit.stiffness and limit.soft and not (limit.damping or tendon.stiffness):
            law |= {"stiffness": limit.stiffness, "springlength": finite(ends)}
        else:
            draft.lacks(name, {"a limit's own softness or bounce": limit.soft or limit.restitution})
            if limit.lower < limit.upper:
                law["range"] = finite(ends)
            else:
                shift = (ends[0] - start) * (limit.lower == limit.upper)
                draft.add("equality", "tendon", tendon1=name, polycoef=(shift, 0, 0, 0, 0), **RIGID)
        self._offsets[name] = tendon.offset
        tag = "fixed" if isinstance(tendon, FixedTendon) else "spatial"
        return draft.add("tendon", tag, name=name, **law)

    def _write_fixed(self, tendon: FixedTendon) -> None:
        weights = dict.fromkeys(coupled_dofs(tendon), 0.0)
        for axis, weight in tendon.weights:
            weights[axis] += weight
        start = sum(weight * self._draft.start[axis] for axis, weight in weights.items())
        element = self._tendon(tendon.name, tendon, tendon.limit, tendon.rest_length, start)
        for axis, weight in weights.items():
            add(element, "joint", joint=axis, coef=weight)

    def _write_spatial(self, tendon: SpatialTendon) -> None:
        draft = self._draft
        places = {x.name: draft.poses[x.link] @ [*x.position, 1] for x in tendon.attachments}
        for index, path in enumerate(tendon.paths):
            segments = [(a, b) for a, b in pairwise(path) if b.weight]
            if not segments or any(b.weight < 0 for _, b in segments):
                draft.lacks(tendon.name, {"a path whose weights are not positive": True})
                continue
            start = sum(b.weight * math.dist(places[a.name], places[b.name]) for a, b in segments)
            name, leaf = claim_name(tendon.name, self._taken) if index else tendon.name, path[-1]
            rest = start if leaf.rest_length is None else leaf.rest_length
            element = self._tendon(name, tendon, leaf.limit, rest, start)
            for weight, run in groupby(pairwise(path), lambda pair: pair[1].weight):
                pairs = list(run)
                if weight and (len(element) or weight != 1):
                    add(element, "pulley", divisor=1 / weight)
                for point in [pairs[0][0], *(b for _, b in pairs)] if weight else ():
                    add(
                        element,
                        "site",
                        site=draft.site(point.name, point.link, Frame(point.position)),
                    )

    def _write_distance(self, joint: Joint) -> None:
        (dof,), name = joint.dofs, claim_name(joint.name, self._taken)
        spring = dof.spring or Spring(0.0)
        near = Attachment(f"{name}_parent", joint.parent, joint.parent_frame.position)
        law: dict[str, Any] = {"parent": near.name, "limit": dof.limit, "rest_length": spring.rest}
        far = Attachment(f"{name}_child", joint.child, joint.child_frame.position, **law)
        ends = (self._draft.poses[x.link] @ [*x.position, 1] for x in (near, far))
        self._distances[joint.name], self._draft.start[joint.name] = name, math.dist(*ends)
        self._write_spatial(
            SpatialTendon(name, (near, far), stiffness=spring.stiffness, damping=dof.damping)
        )

    def _write_actuator(self, x: Actuator) -> bool:
        draft, tendon, gear = self._draft, self._distances.get(x.axis or "", x.tendon), x.gear
        target = {"tendon": tendon} if tendon in self._offsets else {"joint": x.axis}
        if tendon not in self._offsets and x.axis not in draft.axes:
            draft.lacks(x.name, {"an actuator on what is left out": x.axis or x.tendon})
            if not draft.axes:
                return False
            target, gear = {"joint": min(draft.axes)}, 0.0  # it keeps its place among the controls
        shift = gear * self._offsets.get(tendon or "", 0.0)
        bias = x.bias - x.stiffness * shift, -x.stiffness, -x.damping
        draft.add(
            "actuator",
            "general",
            name=x.name,
            **target,
            gear=gear,
            gaintype="affine" if any(x.gain_slopes) else None,
            gainprm=(x.gain + x.gain_slopes[0] * shift, *x.gain_slopes),
            biastype="affine" if any(bias) else None,
            biasprm=bias if any(bias) else None,
            dyntype=_DYNAMICS.get(x.dynamics),
            dynprm=x.time_constant or None,
            ctrlrange=_range(x.control_range),
            forcerange=_range(x.force_range),
            actrange=_range(x.activation_range) if x.dynamics in _DYNAMICS else None,
        )
        return True


def _range(ends: tuple[float, float]) -> Any:
    """MuJoCo refuses a range of one point."""
    return finite(
        (ends[0], max(ends[1], ends[0] + 1e-12 * max(1.0, abs(ends[0]))))
        if math.isfinite(ends[0])
        else ends
    )


def _servo(name: str, axis: str, dof: Dof, start: float) -> Actuator:
    """Return a drive as an actuator. Its control is the target, or else the target velocity."""
    assert dof.drive
    drive, most = dof.drive, dof.max_effort
    law: dict[str, Any] = {"gain": drive.damping, "control": drive.target_velocity}
    if drive.stiffness:
        law = {"gain": drive.stiffness, "bias": drive.damping * drive.target_velocity}
        law["control"] = start if drive.target is None else drive.target
    return Actuator(
        name,
        axis,
        stiffness=drive.stiffness,
        damping=drive.damping,
        force_range=(-most, most),
        **law,
    )
