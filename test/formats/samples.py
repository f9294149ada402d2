"""Random models, and forward kinematics straight from a joint's definition."""

import dataclasses
import json
import math
import struct

import numpy as np

import articulated_sim as asim
from articulated_sim.model.joint import AXIS_LABELS

TREE_TYPES = ("fixed", "revolute", "prismatic", "universal", "planar", "spherical", "free")


def random_frame(rng):
    return asim.Frame(rng.uniform(-0.3, 0.3, 3), rng.normal(size=4))


def random_link(rng, name):
    box = asim.Shape(asim.Box(rng.uniform(0.05, 0.3, 3)), frame=random_frame(rng))
    inertia = asim.solid_inertia([box], mass=rng.uniform(0.5, 3))
    return asim.Link(name, inertia=inertia, collisions=(box,))


def random_tree(seed, types=TREE_TYPES, *, size=8, anchors=True):
    """With `anchors`, joints have child frames, and some point from the child to the parent."""
    rng = np.random.default_rng(seed)
    links = [random_link(rng, f"link{index}") for index in range(size)]
    joints = []
    for index in range(1, size):
        kind = asim.JointType(str(rng.choice(types)))
        ends = [f"link{rng.integers(index)}", f"link{index}"]
        limit = asim.Limit(-rng.uniform(1, 2), rng.uniform(1, 2))
        joint = asim.Joint(
            f"joint{index}",
            kind,
            *(ends[::-1] if anchors and rng.random() < 0.25 else ends),
            parent_frame=random_frame(rng),
            child_frame=random_frame(rng) if anchors and rng.random() < 0.6 else asim.Frame(),
            axis=rng.normal(size=3) if kind in ("revolute", "prismatic") else (0, 0, 1),
            dofs=asim.Dof(limit=limit, max_effort=50) if rng.random() < 0.6 else asim.Dof(),
        )
        joints.append(joint)
    return asim.Model(f"tree{seed}", links, rng.permutation(joints), root="link0")


def with_everything(model, seed):
    """Add loops, couplings and settings that no other format has."""
    rng = np.random.default_rng(seed)
    dof = asim.Dof(
        position=0.1,
        velocity=-0.2,
        limit=asim.Limit(-1, math.inf, stiffness=40, damping=1),
        drive=asim.Drive(stiffness=5, target=0.3, mode="acceleration"),
        max_effort=0,
        envelope=asim.Envelope(resistance=0.1, max_speed=9),
        friction=asim.Friction(static=0.3, dynamic=0.2, load_coefficient=0.01),
        armature=0.02,
        command_interfaces=("effort",),
    )
    pill = asim.Shape(asim.Capsule(0.02, 0.1), frame=random_frame(rng), color=(1, 0, 0, 0.5))
    points = asim.Attachment("a", None), asim.Attachment("b", "link1", (0, 1, 0), parent="a")
    model = model.adding(
        dataclasses.replace(random_link(rng, "cart"), kinematic=True, pose=random_frame(rng)),
        asim.Link("world", visuals=(pill,), gravity=False, linear_damping=0.1),
        asim.Link("<wheel> & 'é'", collisions=(pill,)),
        asim.Joint("crank", "revolute", None, "world", dofs=dof, break_force=10),
        asim.Joint("axle", "revolute", "cart", "<wheel> & 'é'", enabled=False),
        asim.Joint("rod", "distance", "link1", "link2", dofs=asim.Dof(limit=asim.Limit(0, 1))),
        asim.Joint("pin", "spherical", "link3", None, cone=asim.Cone(0.3, 0.4), closes_loop=True),
        asim.FixedTendon("belt", {"crank": 1, "axle": -2}, stiffness=3),
        asim.Gear("axle", "crank", ratio=-3),
        asim.Mimic("axle", "rod", natural_frequency=30),
        asim.SpatialTendon("cable", points, stiffness=7),
    )
    return model.replace(floating=bool(seed % 2), gravity=(0, 0.1, -1.6))


def random_positions(model, seed):
    rng = np.random.default_rng(seed)
    return {name: rng.uniform(-1, 1) for name in model.dof_names}


def poses(model, positions=None):
    """Each link's 4x4 pose, for positions by name; those left out are as at the start."""
    start = {name: dof.position for name, dof in zip(model.dof_names, model.dofs, strict=True)}
    positions = start | (positions or {})
    found = {None: np.eye(4)}
    for branch in model.tree.branches:
        if (joint := branch.joint) is None:
            found[branch.link] = (model.link(branch.link).pose or asim.Frame()).matrix
            continue
        q = [positions[name] for name in joint.dof_names] if AXIS_LABELS[joint.type] else []
        step = joint.parent_frame.matrix @ joint.motion(q) @ joint.child_frame.inverse().matrix
        found[branch.link] = found[branch.parent] @ (
            np.linalg.inv(step) if branch.reversed else step
        )
    del found[None]
    return found


def assert_same(a, b, where="model"):
    """Equal in every field, but for the rounding of a rotation through roll, pitch and yaw."""
    assert type(a) is type(b), where
    if isinstance(a, asim.Frame):
        assert a.position == b.position, where
        assert abs(a.matrix - b.matrix).max() < 1e-14, where
    elif dataclasses.is_dataclass(a) and not isinstance(a, asim.HeightField):
        for field in (field.name for field in dataclasses.fields(a) if field.compare):
            assert_same(getattr(a, field), getattr(b, field), f"{where}.{field}")
    elif isinstance(a, tuple):
        assert len(a) == len(b), where
        for index, pair in enumerate(zip(a, b, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    else:
        assert a == b, where


def codes(findings, subject=None):
    """The codes of a model's findings, or of a list of them."""
    findings = getattr(findings, "findings", findings)
    return {finding.code for finding in findings if subject in (None, finding.subject)}


def glb_json(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])


def rewrite_glb(path, document):
    """Replace the JSON of a GLB file, as another program would."""
    data, text = path.read_bytes(), json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    rest = b"JSON" + text + data[20 + int.from_bytes(data[12:16], "little") :]
    path.write_bytes(data[:8] + struct.pack("<II", 16 + len(rest), len(text)) + rest)
