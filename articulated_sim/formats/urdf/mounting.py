"""How a URDF's links hang together, and how its base is held."""

from __future__ import annotations

import dataclasses
from collections import Counter

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.report import Report
from articulated_sim.model.frame import IDENTITY
from articulated_sim.model.graph import Partition
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.machines import WORLD
from articulated_sim.model.model import Model


def assemble(name: str, links: list[Link], joints: list[Joint], report: Report) -> Model:
    """Return the model with its root fixed, which is what a URDF means unless it says more."""
    names = [link.name for link in links]
    known = set(names)
    joints = _with_loops_marked([_with_known_ends(joint, known) for joint in joints], report)
    children = {joint.child for joint in joints if not joint.closes_loop}
    tops = [name for name in names if name not in children]
    grounded = any(None in (joint.parent, joint.child) for joint in joints)
    if len(tops) + grounded <= 1:
        return Model(name, tuple(links), tuple(joints), root=tops[0] if tops else None)

    island = _islands(names, joints)
    sizes = Counter(island.values())
    root = None
    if not any(joint.parent is None and not joint.closes_loop for joint in joints):
        root = max(tops, key=lambda top: (top == WORLD, sizes[island[top]]))
    held = {island[root], island[None]}
    for top in tops:
        if island[top] not in held:
            held.add(island[top])
            joints.append(Joint(f"{top}/mount", JointType.FIXED, None, top))
            message = (
                f"No joint ties it to {root or WORLD!r}, so the file has several roots. It is "
                "fixed to the world at the origin. Give it a joint."
            )
            report.warn("several_roots", top, message)
    return Model(name, tuple(links), tuple(joints), root=root)


def _with_known_ends(joint: Joint, links: set[str]) -> Joint:
    for end in "parent", "child":
        if (name := getattr(joint, end)) in links:
            continue
        if name != WORLD or (end == "child" and not joint.closes_loop):
            raise ModelError(
                f"joint {joint.name!r} has the {end} {name!r}, and there is no such link. If this "
                f'is a fragment of a larger robot, load the whole, or add <link name="{name}"/>. '
                f"Else correct the name. {suggestion(name, sorted(links))}"
            )
        joint = dataclasses.replace(joint, **{end: None})  # type: ignore[arg-type]
    return joint


def _with_loops_marked(joints: list[Joint], report: Report) -> list[Joint]:
    """Let a link's second parent close a loop, though URDF itself allows only trees."""
    children: set[str | None] = set()
    tree, marked = Partition[str | None](), []
    for joint in joints:
        if not joint.closes_loop and (
            joint.child in children or not tree.join(joint.parent, joint.child)
        ):
            joint = dataclasses.replace(joint, closes_loop=True)
            message = (
                f"Its child {joint.child!r} is already in the tree, so it is taken to close a "
                "loop. Other URDF readers refuse that. If no loop is meant, correct its child."
            )
            report.warn("loop_assumed", joint.name, message)
        if not joint.closes_loop:
            children.add(joint.child)
        marked.append(joint)
    return marked


def _islands(links: list[str], joints: list[Joint]) -> dict[str | None, int]:
    """Number each link, and the world, by the connected set that it is in."""
    sets = Partition((joint.parent, joint.child) for joint in joints).sets([None, *links])
    return {name: number for number, names in enumerate(sets) for name in names}


def with_base(model: Model, floating: bool | None, report: Report) -> Model:
    """Return `model` with its base free or fixed, whatever the file says; None changes nothing."""
    if floating is None or floating == model.floating is True:
        return model
    mounts = [joint for joint in model.joints if joint.parent == model.root]
    anchor = model.root is None or model.root == WORLD
    bare = anchor or model.link(model.root or "").inertia.mass == 0
    free = [joint for joint in mounts if bare and joint.type is JointType.FREE]
    if not floating:
        for joint in free:
            model = model.with_joint(joint.name, type=JointType.FIXED, dofs=())
            report.inform("base_fixed", joint.name, "It is made fixed, as the base is to be.")
        return model.replace(floating=False) if model.floating else model
    if mounts and free == mounts:
        return model
    if not anchor or not mounts:
        return model.replace(floating=True)
    return _freed_from_world(model, mounts, report)


def _freed_from_world(model: Model, mounts: list[Joint], report: Report) -> Model:
    world, mount = model.root, mounts[0]
    if len(mounts) == 1 and mount.child and not any(j.child == world for j in model.joints):
        message = f"It tied {mount.child!r} to the world, and is removed, as the base is to float."
        note = report.inform if mount.type is JointType.FIXED else report.warn
        note("base_freed", mount.name, message)
        origin = (model.link(world).pose if world else None) or IDENTITY
        pose = origin @ mount.parent_frame @ mount.child_frame.inverse()
        links = model.with_link(mount.child, pose=None if pose == IDENTITY else pose).links
        return model.replace(
            links=[link for link in links if link.name != world],
            joints=[joint for joint in model.joints if joint is not mount],
            root=mount.child,
            floating=True,
        )
    message = (
        f"{len(mounts)} joints hang on it, so it floats as their common base. Give the robot a "
        "base link of its own, with a mass."
    )
    report.warn("base_freed", WORLD, message)
    if world is not None:
        return model.replace(floating=True)
    joints = [dataclasses.replace(j, parent=WORLD) if j in mounts else j for j in model.joints]
    return model.replace(
        links=[Link(WORLD), *model.links], joints=joints, root=WORLD, floating=True
    )
