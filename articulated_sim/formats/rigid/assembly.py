"""From bodies in the world, and joints between them, to a model."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from articulated_sim.formats.names import claim_name
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.rigid.body import Body
from articulated_sim.formats.rigid.state import ByLink, at_point, center_of, measured, misfit
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.model import Model
from articulated_sim.model.tree import Mount

_GAP, _ANGLE = 1e-3, 1e-2  # m and rad: a smaller misfit is the rounding of a typed number


def assemble(
    name: str,
    bodies: Sequence[Body],
    joints: Sequence[Joint],
    report: Report,
    *,
    stated: Collection[str] = (),
    bases: Collection[str] | None = None,
) -> Model:
    """Return the model that starts as the bodies lie and move.

    Args:
        name: Of the model.
        bodies: At least one.
        joints: Between the bodies, by their names.
        report: Takes the findings.
        stated: The joints whose own start holds, wherever their bodies were saved.
        bases: The bodies to choose a floating base from; by default those that are no joint's
            child. Where there is none, the most central one is taken.
    """
    links = []
    for body in bodies:
        with within(f"Body {body.name!r}"):
            links.append(body.link(report))
    loose = Model(name, tuple(links))
    poses: ByLink = {None: np.eye(4)} | {body.name: body.pose for body in bodies}
    twists: ByLink = {None: np.zeros(6)}
    for body in bodies:
        twists[body.name] = at_point(body.velocity, -center_of(loose, body.name, poses))

    joints = [joint if joint.name in stated else measured(joint, poses, twists) for joint in joints]
    taken = {joint.name for joint in joints}
    if bases is None:
        bases = set(loose.link_names) - {joint.child for joint in joints}

    def holder(link: str, kind: JointType) -> Joint:
        fixed = kind is JointType.FIXED
        name = claim_name(f"{link}_mount" if fixed else f"{link}_root", taken)
        frame = Frame.from_matrix(poses[link if fixed else None])
        return measured(Joint(name, kind, None, link, parent_frame=frame), poses, twists)

    static = [holder(body.name, JointType.FIXED) for body in bodies if body.static]
    model = _posed(loose, {link: poses[link] for link in bases})
    model = model.replace(joints=[*joints, *static], floating=True)
    # A floating root has no start velocity, and a joint that is off must not move its body.
    freed = [root.link for root in model.roots if root.joint and twists[root.link].any()]
    for branch in model.tree.branches:
        if branch.joint and not branch.joint.enabled and not _fits(branch.joint, poses):
            freed.append(branch.link)
    if freed:
        model = model.replace(joints=[*(holder(x, JointType.FREE) for x in freed), *model.joints])
    for joint in joints:
        if joint.enabled and not _fits(joint, poses):
            _note_misfit(joint, poses, report, stated=joint.name in stated)
    for link in (link for link in links if link.kinematic and twists[link.name].any()):
        velocity = at_point(twists[link.name], poses[link.name][:3, 3])
        model = model.with_link(link.name, velocity=velocity.tolist())
    return _rooted(model, joints, poses)


def _rooted(model: Model, joints: Sequence[Joint], poses: ByLink) -> Model:
    """Make the first weld to the world the fixed base, so that ``floating=True`` can free it."""
    places = {root.link: poses[root.link] for root in model.roots}
    floating = [root.link for root in model.roots if root.mount is Mount.JOINT]
    for joint in (branch.joint for branch in model.tree.branches if branch.parent is None):
        permanent = joint and joint.enabled and not joint.breakable
        if joint and permanent and joint.type is JointType.FIXED and joint in joints:
            base, frame = joint.child, joint.parent_frame @ joint.child_frame.inverse()
            if base is None:
                base, frame = str(joint.parent), frame.inverse()
            rest = [other for other in model.joints if other is not joint]
            model = _posed(model, places | {base: frame.matrix})
            return model.replace(joints=rest, root=base, floating=False)
    return _posed(model, places).replace(root=next(iter(floating), None), floating=bool(floating))


def _posed(model: Model, poses: dict[str, np.ndarray]) -> Model:
    frames = {name: Frame.from_matrix(pose) for name, pose in poses.items()}
    return model.replace(links=[replace(link, pose=frames.get(link.name)) for link in model.links])


def _fits(joint: Joint, poses: ByLink) -> bool:
    gap, angle = misfit(joint, poses)
    return gap < _GAP and angle < _ANGLE


def _note_misfit(joint: Joint, poses: ByLink, report: Report, *, stated: bool) -> None:
    gap, angle = misfit(joint, poses)
    message = (
        f"Its bodies were saved {gap:.3g} m and {math.degrees(angle):.3g} degrees from where it "
        "holds them, and start where it does. Check its frames and its start position."
    )
    (report.inform if stated else report.warn)("joint_misfit", joint.name, message)
