"""The robots and chains that are timed."""

from dataclasses import replace
from importlib import metadata

import numpy as np

import articulated_sim as asim
from articulated_sim.model.meshes import shape_meshes

# The file in the example-robot-data package, and whether the base floats.
ROBOTS = {
    "UR5": ("ur5_robot.urdf", False),
    "Panda": ("panda.urdf", False),
    "Go2": ("go2.urdf", True),
    "Talos": ("talos_reduced.urdf", True),
}
DRIVE = asim.Drive(stiffness=100.0, damping=10.0)


def robot_path(name):
    files = metadata.files("example-robot-data")
    return next(file for file in files if file.name == ROBOTS[name][0]).locate()


def robot(name, *, plain=True):
    """Return a robot with a drive on each joint, starting in the middle of its ranges.

    With `plain`, it has no dry friction and no mimic joints, which cost MuJoCo constraint rows.
    """
    model = asim.load(robot_path(name), floating=ROBOTS[name][1])
    if plain:
        model = model.replace(couplings=())
    dofs = {}
    for joint in model.joints:
        for axis, dof in zip(joint.dof_names, joint.dofs, strict=True):
            dofs[axis] = replace(
                dof,
                position=(max(dof.limit.lower, -10) + min(dof.limit.upper, 10)) / 2,
                drive=None if axis in model.followers else DRIVE,
                friction=asim.Friction() if plain else dof.friction,
            )
    return model.with_dofs(dofs)


def chain(count):
    """Return a driven chain with limits, 1 m long and 10 kg, that hangs from the world."""
    length, mass = 1 / count, 10 / count
    inertia = asim.Inertia(mass, center=(0, 0, -length / 2), moments=[mass * 1e-3] * 3)
    names = [None, *(f"link{i}" for i in range(count))]
    joints = [
        asim.Joint(
            f"joint{i}",
            "revolute",
            names[i],
            names[i + 1],
            parent_frame=asim.Frame((0, 0, -length)),
            axis=(i % 2, 1 - i % 2, 0),
            dofs=asim.Dof(position=length, limit=asim.Limit(-2, 2), drive=DRIVE, max_effort=500.0),
        )
        for i in range(count)
    ]
    return asim.Model("chain", [asim.Link(name, inertia=inertia) for name in names[1:]], joints)


def standing_go2(*, primitives=True, terrain=None):
    """Return Go2 crouched on a floor, with the file's meshes or with balls for feet and boxes."""
    model = robot("Go2")
    angles = {"hip": 0.0, "thigh": 0.8, "calf": -1.5}
    for name in model.dof_names[6:]:
        model = model.with_dof(name, position=angles[name.split("_")[1]])
    for link in model.links if primitives else ():
        shapes = [_primitive(shape, ball=link.name.endswith("foot")) for shape in link.collisions]
        model = model.with_link(link.name, collisions=shapes)
    return asim.with_ground(model, terrain=terrain)


def panda_with_box():
    """Return Panda with its hand low, beside a loose box that its first joint sweeps away."""
    model = robot("Panda")
    for joint, angle in {2: 0.55, 4: -2.05, 6: 2.6}.items():
        model = model.with_dof(f"panda_joint{joint}", position=angle)
    model = asim.with_drives(
        model.with_dofs({n: replace(model.dof(n), drive=None) for n in model.dof_names})
    )
    box = asim.solid_object(
        "box", asim.Box((0.2, 0.2, 0.2)), pose=asim.Frame((0.55, 0.25, 0.1)), mass=1
    )
    return asim.with_ground(asim.compose(model, box), friction=0.4)


def humanoid():
    """Return a figure of capsules with 21 driven hinges, standing on a floor."""
    links, joints = [], []

    def limb(name, parent, at, axes, radius, reach):
        turn = asim.Frame.from_rpy(np.divide(reach, 2), (0, np.pi / 2 * bool(reach[0]), 0))
        shape = asim.Shape(asim.Capsule(radius, np.linalg.norm(reach)), frame=turn)
        for axis in axes:
            child = name if axis == axes[-1] else f"{name}_{axis}"
            limits = {"limit": asim.Limit(-1.2, 1.2), "max_effort": 120.0, "armature": 0.01}
            dof, frame = (
                asim.Dof(drive=DRIVE, **limits),
                asim.Frame(at if axis == axes[0] else [0] * 3),
            )
            way = np.eye(3)["xyz".index(axis)]
            joints.append(
                asim.Joint(child, "revolute", parent, child, parent_frame=frame, axis=way, dofs=dof)
            )
            if child != name:
                links.append(asim.Link(child, inertia=asim.Inertia(0.1, moments=[1e-4] * 3)))
            parent = child
        links.append(
            asim.Link(name, inertia=asim.solid_inertia([shape], density=1000), collisions=[shape])
        )

    limb("chest", None, None, "", 0.11, (0, 0, 0.25))
    limb("waist", "chest", (0, 0, -0.13), "zy", 0.07, (0, 0, -0.05))
    limb("pelvis", "waist", (0, 0, -0.15), "x", 0.09, (0, 0, -0.02))
    for side, y in ("left", 1), ("right", -1):
        limb(f"{side}_thigh", "pelvis", (0, 0.1 * y, -0.12), "xzy", 0.06, (0, 0, -0.34))
        limb(f"{side}_shin", f"{side}_thigh", (0, 0, -0.4), "y", 0.05, (0, 0, -0.3))
        limb(f"{side}_foot", f"{side}_shin", (-0.05, 0, -0.39), "yx", 0.03, (0.2, 0, 0))
        limb(f"{side}_arm", "chest", (0, 0.19 * y, 0.2), "xy", 0.04, (0, 0, -0.26))
        limb(f"{side}_hand", f"{side}_arm", (0, 0, -0.3), "y", 0.03, (0, 0, -0.26))
    return asim.with_ground(asim.Model("humanoid", links, joints, root="chest", floating=True))


def _primitive(shape, *, ball):
    vertices = np.concatenate([part.vertices for part in shape_meshes(shape.geometry)])
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    solid = asim.Sphere((high - low).max() / 2) if ball else asim.Box(tuple(high - low))
    return replace(shape, geometry=solid, frame=shape.frame @ asim.Frame(tuple((low + high) / 2)))
