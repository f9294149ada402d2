"""From MJCF's equalities to joints that close loops, mimic joints and locked tendons."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from articulated_sim.formats.mjcf.compiled import Compiled, frame
from articulated_sim.formats.mjcf.tendons import route_of, with_length
from articulated_sim.formats.names import claim_name
from articulated_sim.model.couplings import Coupling, FixedTendon, Mimic
from articulated_sim.model.dof import Dof, Limit
from articulated_sim.model.frame import Frame, inverse_pose
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.model import Model
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.rotations import Array


def read_equalities(source: Compiled, tree: Model) -> Iterator[Joint | Coupling]:
    """Yield what stands for each equality, given the model without any."""
    m = source.m
    if not (m.neq and source.on("constraint", "equality")):
        return
    poses = tree_poses(tree)
    for e, name in enumerate(source.names("equality", m.neq)):
        kind = source.kind("Eq", m.eq_type[e])
        if kind in ("connect", "weld"):
            yield from _closing(source, e, claim_name(name, source.joint_names), poses)
        elif kind not in ("joint", "tendon"):
            source.lacks(name, f"An equality of type {kind}")
        elif not m.eq_active0[e]:
            source.report.skip(f"inactive <equality><{kind}>")
        else:
            if m.eq_obj2id[e] >= 0 and m.eq_data[e, 2:5].any():
                source.lacks(name, "A polynomial equality", "only its linear part holds")
            yield from (_tied_joints if kind == "joint" else _tied_tendons)(source, e, name)


def _closing(
    source: Compiled, e: int, name: str, poses: Mapping[str | None, Array]
) -> Iterator[Joint]:
    m, ends = source.m, (source.m.eq_obj1id[e], source.m.eq_obj2id[e])
    welds, data = source.kind("Eq", m.eq_type[e]) == "weld", m.eq_data[e]
    if source.kind("Obj", m.eq_objtype[e]) == "site":
        (parent, near), (child, far) = map(source.site, ends)
    else:
        parent, child = map(source.link, ends)
        near, far = frame(data[:3]), frame(data[3:6])
        if welds:
            near, far = frame(data[3:6], data[6:10]), frame(data[:3])
    if parent == child:
        return
    kind, dofs = JointType.FIXED, tuple[Dof, ...]()
    if not (welds and data[10]):  # a weld with no torquescale only connects
        turn = Frame.from_matrix(inverse_pose(poses[child]) @ poses[parent] @ near.matrix)
        kind, far = JointType.SPHERICAL, Frame(far.position, turn.rotation)
        dofs = (Dof(passive=True),) * 3
    joint = Joint(name, kind, parent, child, parent_frame=near, child_frame=far, dofs=dofs)
    yield replace(joint, closes_loop=True, enabled=bool(m.eq_active0[e]))


def _tied_joints(source: Compiled, e: int, name: str) -> Iterator[Coupling]:
    m, (shift, ratio) = source.m, source.m.eq_data[e, :2]
    a, b = m.eq_obj1id[e], m.eq_obj2id[e]
    offset = m.qpos0[m.jnt_qposadr[a]] + shift
    if b < 0:
        name = claim_name(name, source.tendon_names)
        yield FixedTendon(name, ((source.joints[a], 1.0),), limit=Limit(offset, offset))
    else:
        offset -= ratio * m.qpos0[m.jnt_qposadr[b]]
        yield Mimic(source.joints[a], source.joints[b], multiplier=ratio, offset=offset)


def _tied_tendons(source: Compiled, e: int, name: str) -> Iterator[Coupling]:
    m, (shift, ratio) = source.m, source.m.eq_data[e, :2]
    a, b = m.eq_obj1id[e], m.eq_obj2id[e]
    tendon, length = route_of(source, a), m.tendon_length0[a] + shift
    if b >= 0:
        other, length = route_of(source, b), length - ratio * m.tendon_length0[b]
        if isinstance(tendon, FixedTendon) and isinstance(other, FixedTendon):
            weights = ((axis, -ratio * weight) for axis, weight in other.weights)
            tendon = replace(tendon, weights=(*tendon.weights, *weights))
        elif isinstance(tendon, FixedTendon) or isinstance(other, FixedTendon):
            source.lacks(name, "An equality between a fixed and a spatial tendon")
            return
        else:
            points = list(tendon.attachments)
            for point in other.attachments:
                label = claim_name(point.name, {x.name for x in points})
                weight = -ratio * point.weight if point.parent else 0.0
                points.append(replace(point, name=label, parent=points[-1].name, weight=weight))
            tendon = replace(tendon, attachments=tuple(points))
    tendon = replace(tendon, name=claim_name(name, source.tendon_names))
    yield with_length(tendon, Limit(length, length))
