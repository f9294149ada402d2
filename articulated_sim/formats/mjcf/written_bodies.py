"""The tree of bodies. A joint that closes a loop hangs a twin of one end, which is welded to it."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np
from scipy.optimize import least_squares

from articulated_sim import _limits as limits
from articulated_sim.formats.mjcf.draft import RIGID, Draft, add, placed, wxyz
from articulated_sim.formats.mjcf.written_joints import Convert, is_plain, note_joint, write_joint
from articulated_sim.formats.names import claim_name
from articulated_sim.model.frame import IDENTITY, Frame, inverse_pose
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.machines import WORLD
from articulated_sim.model.tree import Branch, Mount, span

# MuJoCo refuses a moving body with no inertia. These make a speck, on which a medium has no hold.
_LEAST_SHARE, _LEAST_MOMENT = 1e-7, 2e-15  # of the model's mass, and kg m^2


class Bodies:
    """Writes them all.

    Attributes:
        states: For each joint element, what gives its entries of a key.
    """

    def __init__(self, draft: Draft) -> None:
        self._draft, model = draft, draft.model
        self.states: dict[Element, Convert] = {}
        self._specks: list[str] = []
        self._names, self._depths = {WORLD, *model.link_names}, {draft.bodies[None]: 2}
        off = [joint for joint in model.joints if not joint.enabled]
        tree = span(model, off=[joint.name for joint in off])
        twinned = [joint for joint in tree.loops if self._needs_twin(joint)]
        self._shares = Counter([*model.link_names, *map(self._heavier_end, twinned)])
        for branch in tree.branches:
            self._write_link(model.link(branch.link), branch)
        for joint in *tree.loops, *off:
            if joint in twinned:
                self._write_twin(joint)
            elif self._needs_twin(joint) or (
                joint.type is JointType.DISTANCE and not joint.enabled
            ):
                draft.lacks(joint.name, {f"a {joint.type} joint that is switched off": True})
            elif joint.type is not JointType.DISTANCE and len(joint.dofs) < 6:
                self._close(
                    joint, (joint.parent, joint.parent_frame), (joint.child, joint.child_frame)
                )
        for joint in model.joints:
            note_joint(draft, joint)
        if self._specks:
            message = f"A body needs mass, so each of these has {_LEAST_SHARE:g} of the whole: "
            draft.report.inform("mass_added", model.name, f"{message}{', '.join(self._specks)}.")

    def _needs_twin(self, joint: Joint) -> bool:
        if joint.type in (JointType.FIXED, JointType.DISTANCE):
            return False
        ball = joint.type in (JointType.SPHERICAL, JointType.FREE)
        return not (ball and is_plain(self._draft, joint))

    def _heavier_end(self, joint: Joint) -> str:
        ends = (end for end in (joint.child, joint.parent) if end is not None)
        return max(ends, key=lambda link: self._draft.model.link(link).inertia.mass)

    def _body(self, name: str, link: Link, parent: str | None, *, jointed: bool) -> Element:
        draft = self._draft
        pose = Frame.from_matrix(inverse_pose(draft.poses[parent]) @ draft.poses[link.name])
        body = add(
            draft.bodies[parent],
            "body",
            name=name,
            **placed(pose),
            mocap=(link.kinematic and not jointed) or None,
            gravcomp=1.0 - link.gravity or None,
        )
        self._depths[body] = self._depths[draft.bodies[parent]] + 1
        limits.NESTING.check(self._depths[body] + 1, "MJCF nests a chain's bodies, and this one")
        if link.inertia.mass or jointed:
            inertia = link.inertia.scaled(1 / self._shares[link.name])
            mass = inertia.mass or _LEAST_SHARE * (draft.model.total_mass or 1.0)
            if not inertia.mass:
                self._specks.append(name)
            _write_inertia(body, replace(inertia, mass=mass))
        return body

    def _write_link(self, link: Link, branch: Branch) -> None:
        draft, joint = self._draft, branch.joint
        jointed = bool(joint and joint.dofs) or branch.mount is Mount.FREED
        damped = link.linear_damping or link.angular_damping
        draft.lacks(link.name, {"body damping": damped, "a kinematic velocity": any(link.velocity)})
        name = link.name
        if name == WORLD:
            still = branch.parent is None and not (jointed or link.kinematic)
            if still and (draft.poses[name] == np.eye(4)).all():
                draft.bodies[name] = draft.bodies[None]
                return
            name = claim_name(name, self._names)
        body = draft.bodies[link.name] = self._body(name, link, branch.parent, jointed=jointed)
        if joint:
            top = draft.bodies[branch.parent] is draft.bodies[None]
            self.states |= write_joint(draft, body, joint, reverse=branch.reversed, top=top)
        elif jointed:
            pose = Frame.from_matrix(draft.poses[link.name])
            self.states[add(body, "freejoint")] = lambda *_: (
                [*pose.position, *wxyz(pose)],
                [0] * 6,
            )

    def _write_twin(self, joint: Joint) -> None:
        """The twin and its link share the mass, so that neither side of the weld is light."""
        draft, end = self._draft, self._heavier_end(joint)
        near, far = (
            draft.poses[link] @ frame.matrix
            for link, frame in (
                (joint.parent, joint.parent_frame),
                (joint.child, joint.child_frame),
            )
        )
        motion, guess = inverse_pose(near) @ far, [draft.start[axis] for axis in joint.dof_names]
        tight = dict.fromkeys(("xtol", "ftol", "gtol"), 1e-14)
        fit = least_squares(lambda q: (joint.motion(q) - motion)[:3].ravel(), guess, **tight)
        draft.start.update(zip(joint.dof_names, fit.x.tolist(), strict=True))
        name, reverse = claim_name(f"{end}_{joint.name}", self._names), end == joint.parent
        across = (
            joint.parent_frame.matrix @ joint.motion(fit.x) @ inverse_pose(joint.child_frame.matrix)
        )
        carrier = joint.child if reverse else joint.parent
        draft.poses[name] = draft.poses[carrier] @ (inverse_pose(across) if reverse else across)
        self._shares[name] = self._shares[end]
        twin = replace(draft.model.link(end), name=name)
        body = draft.bodies[name] = self._body(name, twin, carrier, jointed=True)
        self.states |= write_joint(draft, body, joint, reverse=reverse, top=False)
        weld = Joint(f"{joint.name}_weld", JointType.FIXED, name, end)
        center = Frame(twin.inertia.center)
        self._close(weld, (name, center), (end, center))

    def _close(self, joint: Joint, *ends: tuple[str | None, Frame]) -> None:
        first, second = (self._draft.site(joint.name, *end) for end in ends)
        tag, active = "connect" if joint.dofs else "weld", None if joint.enabled else False
        self._draft.add(
            "equality", tag, name=joint.name, site1=first, site2=second, active=active, **RIGID
        )


def _write_inertia(body: Element, inertia: Inertia) -> None:
    moments, axes = inertia.principal()
    pose = IDENTITY.matrix
    pose[:3, :3] = axes
    add(
        body,
        "inertial",
        pos=inertia.center,
        quat=placed(Frame.from_matrix(pose))["quat"],
        mass=inertia.mass,
        diaginertia=_possible(moments.clip(_LEAST_MOMENT)),
    )


def _possible(moments: np.ndarray) -> np.ndarray:
    """MuJoCo refuses moments that break the triangle inequality, even by round-off."""
    excess = 2 * moments.max() * (1 + 1e-12) - moments.sum()
    return moments + max(excess, 0.0) / 2 * (np.arange(3) != moments.argmax())
