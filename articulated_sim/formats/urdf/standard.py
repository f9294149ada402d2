"""The nearest model that standard URDF holds: one tree, with each link at its joint's frame."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import numpy as np

from articulated_sim.formats.chains import hung_branches, single_axes
from articulated_sim.formats.names import claim_name
from articulated_sim.model.couplings import Gear, Mimic
from articulated_sim.model.dof import Dof
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.graph import Partition
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.machines import WORLD
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import matrix_from_quaternion
from articulated_sim.model.tree import Branch

_ON_AXIS = 1e-14  # m


def standard_model(model: Model, *, world: str = WORLD, stand_ins: bool = True) -> Model:
    """Return a tree whose links keep their names and frames, and whose axes keep their names.

    Args:
        model: Any model. Its loops are left open.
        world: The name of the link that is added where parts hang on the world.
        stand_ins: Whether a joint that URDF lacks becomes a chain through added massless links,
            which moves the same. If not it becomes a floating joint, and no link is added for it.
    """
    tree = _Tree(model, world, stand_ins)
    hung = hung_branches(model)
    if len(model.roots) > 1 or any(branch.parent is None for branch in hung.values()):
        mounted = model.roots
    else:  # whether a lone root floats is for the reader of a URDF to say
        mounted = tuple(r for r in model.roots if not r.joint and model.link(r.link).pose)
    joints = [tree.mount(root) for root in mounted]
    for joint in model.joints:
        if branch := hung.get(joint.name):
            joints += tree.hang(joint, branch)
    links = (*tree.ground, *model.links, *tree.added)
    return Model(model.name or "robot", links, tuple(joints), couplings=_mimics(model, joints))


class _Tree:
    """Makes standard joints, and collects the links that they need."""

    def __init__(self, model: Model, world: str, stand_ins: bool) -> None:
        self._model, self._world_name, self._stand_ins = model, world, stand_ins
        self._links = set(model.link_names)
        self._joints = {*model.joint_names, *model.dof_names}
        self.ground: list[Link] = []
        self.added: list[Link] = []

    def mount(self, root: Branch) -> Joint:
        name = claim_name(f"{root.link}_mount", self._joints)
        kind = JointType.FREE if root.joint else JointType.FIXED
        pose = self._model.link(root.link).pose or IDENTITY
        return Joint(name, kind, self._world(), root.link, parent_frame=pose)

    def hang(self, joint: Joint, branch: Branch) -> list[Joint]:
        near, far = (joint.parent_frame, joint.child_frame)[:: -1 if branch.reversed else 1]
        parent = branch.parent or self._world()
        stages = list(_stages(joint, reverse=branch.reversed))
        folded = _folded(stages[-1], far)
        if not self._stand_ins and (len(stages) > 1 or folded is None):
            stages, folded = [], Joint(joint.name, JointType.FREE, None, branch.link)
        elif folded is None:
            name = claim_name(f"{joint.name}_offset", self._joints)
            folded = Joint(name, JointType.FIXED, None, branch.link, parent_frame=far.inverse())
        else:
            stages.pop()
        chain = []
        for stage in stages:
            link = claim_name(f"{stage.name.replace('/', '_')}_frame", self._links)
            self.added.append(Link(link))
            chain.append(dataclasses.replace(stage, parent=parent, child=link, parent_frame=near))
            parent, near = link, IDENTITY
        origin = near if folded.parent_frame == IDENTITY else near @ folded.parent_frame
        last = dataclasses.replace(folded, parent=parent, child=branch.link, parent_frame=origin)
        return [*chain, last]

    def _world(self) -> str:
        if not self.ground:
            self.ground.append(Link(claim_name(self._world_name, self._links)))
        return self.ground[0].name


def _stages(joint: Joint, *, reverse: bool) -> Iterator[Joint]:
    """Yield standard joints that move as `joint` does. A ball's rotation vector becomes angles."""
    bare = all(dof.limit == Dof().limit for dof in joint.dofs)
    whole = joint.type in (JointType.PLANAR, JointType.FREE) and bare and not reverse
    if joint.type is JointType.FIXED or (whole and joint.child_frame.position == (0, 0, 0)):
        yield Joint(joint.name, joint.type, None, joint.name, dofs=joint.dofs)
        return
    for name, turns, axis, dof in single_axes(joint, reverse=reverse)[:: -1 if reverse else 1]:
        kind = JointType.REVOLUTE if turns else JointType.PRISMATIC
        yield Joint(name, kind, None, name, axis=axis, dofs=(dof,))


def _folded(stage: Joint, far: Frame) -> Joint | None:
    """Return `stage` with the child's own frame as its frame, if it then moves the same."""
    if far == IDENTITY:
        return stage
    if len(stage.dofs) > 1:
        return None
    axis = matrix_from_quaternion(far.rotation) @ stage.axis
    if stage.type is JointType.REVOLUTE and abs(np.cross(axis, far.position)).max() > _ON_AXIS:
        return None
    turned = tuple(axis.round(15).tolist()) if stage.dofs else stage.axis
    return dataclasses.replace(stage, parent_frame=far.inverse(), axis=turned)


def _mimics(model: Model, joints: list[Joint]) -> tuple[Mimic, ...]:
    """A joint has room for one hard mimic, which is also how gears move."""
    axes = {joint.name for joint in joints if len(joint.dofs) == 1}
    mimics: dict[str, Mimic] = {}
    chains = Partition[str]()
    for c in model.couplings:
        if not isinstance(c, Mimic | Gear) or not {c.follower, c.leader} <= axes:
            continue
        if isinstance(c, Gear):
            ratio = c.ratio
            offset = model.dof(c.follower).position - ratio * model.dof(c.leader).position
        else:
            ratio, offset = c.multiplier, c.offset
        if c.follower not in mimics and chains.join(c.follower, c.leader):
            mimics[c.follower] = Mimic(c.follower, c.leader, multiplier=ratio, offset=offset)
    return tuple(mimics.values())
