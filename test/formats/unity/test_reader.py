"""Unity JSON to a model. Poses are checked against Unity's own rule, worked in Unity's axes."""

import json
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import articulated_sim as asim
from articulated_sim.formats.unity import handedness

TO_ROS = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
BOX = {"type": "box", "size": {"x": 0.1, "y": 0.2, "z": 0.3}}
BASE = {"name": "base", "immovable": True}
DRIVE = {"lowerLimit": -90, "upperLimit": 90, "stiffness": 500, "damping": 20, "target": 30}
UPPER = {
    "name": "upper",
    "parent": "base",
    "mass": 2,
    "localPosition": {"x": 0, "y": 0.3, "z": 0},
    "anchorPosition": {"x": 0, "y": -0.1, "z": 0},
    "jointType": "RevoluteJoint",
    "twistLock": "LimitedMotion",
    "xDrive": DRIVE,
    "colliders": [BOX],
}


def read(*bodies):
    return asim.load(
        json.dumps({"format": "unity-articulation", "version": 2, "name": "arm", "bodies": bodies})
    )


def arm(without=(), **changes):
    return read(BASE, {key: UPPER[key] for key in UPPER if key not in without} | changes)


def codes(model):
    return [note.code for note in model.notes]


def pose(position=(0, 0, 0), rotation=None):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = (rotation or Rotation.identity()).as_matrix(), position
    return matrix


def child_pose(joint, positions):
    return joint.parent_frame.matrix @ joint.motion(positions) @ joint.child_frame.inverse().matrix


def test_conversions_give_the_values_of_unitys_own_importer():
    assert handedness.point_from_unity((-2, 3, 1)) == (1, 2, 3)
    assert handedness.turn_from_unity((2, -3, -1)) == (1, 2, 3)
    assert handedness.size_from_unity((2, 3, 1)) == (1, 2, 3)
    ros = (0.034271, 0.106021, 0.143572, 0.983347)  # roll, pitch and yaw of 0.1, 0.2 and 0.3
    assert handedness.quaternion_from_unity((0.106021, -0.143572, -0.034271, 0.983347)) == ros
    euler = np.degrees([0.2, -0.3, -0.1])
    assert_allclose(handedness.quaternion_from_unity_euler(euler), ros, atol=1e-6)


def test_units_and_defaults_are_unitys():
    model = arm()
    dof, link = model.dof("upper"), model.link("upper")
    assert (model.dof_names, model.floating, model.findings) == (("upper",), False, ())
    assert model.gravity == (0, 0, -9.81)
    assert dof.limit == asim.Limit(-math.pi / 2, math.pi / 2)
    assert dof.drive == asim.Drive(stiffness=500, damping=20, target=math.radians(30))
    assert (dof.max_effort, dof.friction.load_coefficient) == (math.inf, 0.05)
    assert (link.linear_damping, link.angular_damping, link.gravity) == (0.05, 0.05, True)
    assert model.link("base").inertia.mass == 1
    assert model.joint("upper").axis == (0, 1, 0)
    assert arm(jointName="elbow").dof_names == ("elbow",)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("matched", [True, False])
@pytest.mark.parametrize("kind", ["fixed", "revolute", "spherical", "X", "Y", "Z"])
def test_a_child_is_at_parent_anchor_times_motion_times_inverse_anchor(kind, matched, seed):
    rng, keys, frames = np.random.default_rng(seed), {}, {}
    for key in "local", "anchor", "parentAnchor":
        position, rotation = rng.normal(size=3), Rotation.from_quat(rng.normal(size=4))
        keys |= {f"{key}Position": list(position), f"{key}Rotation": list(rotation.as_quat())}
        frames[key] = pose(position, rotation)
    q = rng.uniform(-1, 1, {"fixed": 0, "spherical": 3}.get(kind, 1))
    if kind in "XYZ":
        keys |= {f"linearLock{axis}": "Free" if axis == kind else "Locked" for axis in "XYZ"}
        motion, kind = pose(q * np.eye(3)["XYZ".index(kind)]), "prismatic"
    else:
        motion = pose(rotation=Rotation.from_rotvec([*q, 0, 0, 0][:3]))
    start = frames["local"] @ frames["anchor"] if matched else frames["parentAnchor"]
    expected = TO_ROS @ start @ motion @ np.linalg.inv(frames["anchor"]) @ TO_ROS.T

    model = arm(["xDrive", "twistLock"], jointType=kind, matchAnchors=matched, **keys)
    assert_allclose(child_pose(model.joint("upper"), q), expected, atol=1e-12)
    assert codes(model) == ["anchor_recomputed"] * matched


def test_scale_moves_children_and_anchors_and_sizes_colliders():
    child = {
        **UPPER,
        "localScale": [1, 1, 0.5],
        "colliders": [BOX, {"type": "sphere", "radius": 1}],
    }
    model = read({**BASE, "localScale": [2, 3, 4]}, child)
    assert_allclose(child_pose(model.joint("upper"), 0)[:3, 3], [0, 0, 0.9])
    assert_allclose(model.joint("upper").child_frame.position, [0, 0, -0.3])
    box, sphere = (shape.geometry for shape in model.link("upper").collisions)
    assert_allclose(box.size, [0.6, 0.2, 0.6])
    assert sphere.radius == 3


NESTED = {key: UPPER[key] for key in UPPER if key != "parent"}


@pytest.mark.parametrize(
    "document",
    [
        {"bodies": [BASE, UPPER]},
        {"bodies": [{**BASE, "children": [NESTED]}]},
        {"m_Bodies": [{**BASE, "parent": ""}, UPPER]},
        {"$schema": "x", "bodies": [{**BASE, "parent": None, "jointType": "Spherical"}, UPPER]},
        {"format": "unity-articulation", **BASE, "children": [UPPER]},
        [BASE, UPPER],
    ],
)
def test_every_layout_gives_the_same_model(document, tmp_path):
    (path := tmp_path / "arm.unity.json").write_text(json.dumps(document, indent=1), "utf-8-sig")
    model = asim.load(path)
    assert (model, model.notes) == (arm(), ())


def test_a_child_may_come_before_its_parent():
    assert read(UPPER, BASE).joints == arm().joints


@pytest.mark.parametrize(
    ("replaced", "spelling"),
    [
        *(
            ("jointType", {"jointType": name})
            for name in (2, "2", "revolute", "REVOLUTEJOINT", "ArticulationJointType.RevoluteJoint")
        ),
        *(("twistLock", {"twistLock": name}) for name in (1, "limited", "Limited Motion")),
        ("jointType", {"m_ArticulationJointType": 2}),
        ("jointType", {"joint_type": "revolute"}),
        ("twistLock", {"m_Twist": 1}),
        ("mass", {"m_Mass": 2.0}),
        ("mass", {"Mass": "2"}),
        ("localPosition", {"localPosition": [0, 0.3, 0]}),
        ("localPosition", {"m_LocalPosition": {"y": 0.3}}),
        ("localPosition", {"localPosition": {"X": 0, "Y": 0.3, "Z": 0, "magnitude": 0.3}}),
        ("xDrive", {"m_XDrive": {**DRIVE, "driveType": 0, "forceLimit": 3.4028235e38}}),
        ("xDrive", {"xDrive": {**DRIVE, "forceLimit": 3.4028234663852886e38}}),
        ("xDrive", {"xDrive": {**DRIVE, "forceLimit": math.inf}}),
        ("xDrive", {"xDrive": {**DRIVE, "forceLimit": "Infinity"}}),
        ("colliders", {"colliders": {**BOX, "type": "BoxCollider"}}),
        ("colliders", {"colliders": [BOX, {**BOX, "isTrigger": 1}, {**BOX, "enabled": False}]}),
        ("", {"m_UseGravity": 1, "computeParentAnchor": True, "m_ImplicitCom": 1}),
        (
            "",
            {"jointName": "", "mimic": {"joint": ""}, "jointPosition": [], "anchorRotation": None},
        ),
        ("", {"yDrive": {"stiffness": 7}, "swingYLock": 1, "linearLockX": 2}),
        ("", {"centerOfMass": [9, 9, 9], "automaticCenterOfMass": True}),
    ],
    ids=str,
)
def test_every_spelling_gives_the_same_model(replaced, spelling):
    model = arm([replaced], **spelling)
    assert (model, model.notes) == (arm(), ())


@pytest.mark.parametrize("key", ["matchAnchors", "computeParentAnchor", "m_ComputeParentAnchor"])
def test_unmatched_anchors_use_the_stored_parent_anchor(key):
    joint = arm(parentAnchorPosition=[0, 2, 0], **{key: 0}).joint("upper")
    assert joint.parent_frame.position == (0, 0, 2)


@pytest.mark.parametrize("angles", [[10, 20, 30], {"x": 10, "y": 20, "z": 30}])
def test_three_numbers_turn_about_z_then_x_then_y_in_degrees(angles):
    turned = pose((0, 0.3, 0), Rotation.from_euler("zxy", [30, 10, 20], degrees=True))
    joint = arm(localRotation=angles).joint("upper")
    assert_allclose(child_pose(joint, 0), TO_ROS @ turned @ TO_ROS.T, atol=1e-12)


@pytest.mark.parametrize("axis", "XYZ")
def test_a_slide_takes_its_own_axiss_drive_in_metres(axis):
    drive = {"lowerLimit": -1, "upperLimit": 2, "stiffness": 5, "target": 3, "targetVelocity": 4}
    keys = {f"linearLock{axis}": "limited", f"{axis.lower()}Drive": drive}
    dof = arm(["xDrive"], jointType="prismatic", **keys).dof("upper")
    assert dof.limit == asim.Limit(-1, 2)
    assert dof.drive == asim.Drive(stiffness=5, target=3, target_velocity=4)


def test_a_balls_axes_are_limited_locked_or_free_with_a_drive_each():
    drive = {"damping": 3, "targetVelocity": 180, "lowerLimit": 5, "driveType": "Acceleration"}
    locks = {"swingYLock": "Locked", "swingZLock": "Free"}
    model = arm(jointType="spherical", zDrive=drive, jointPosition=[0.1, 0.2], **locks)
    twist, swing_y, swing_z = model.dofs
    assert model.dof_names == ("upper/rx", "upper/ry", "upper/rz")
    assert (twist.limit.upper, twist.drive.stiffness, twist.position) == (math.pi / 2, 500, 0.1)
    assert swing_y == asim.Dof(limit=asim.Limit(0, 0))
    assert (swing_z.limit, swing_z.position) == (asim.Limit(), 0.2)
    assert swing_z.drive == asim.Drive(
        damping=3, target=0, target_velocity=math.pi, mode="acceleration"
    )


def test_mass_properties_come_from_colliders_at_one_density():
    small = {"type": "box", "size": [1, 1, 1], "center": [0, 3, 0]}
    large = {"type": "box", "size": [2, 1, 1]}
    inertia = arm(mass=6, colliders=[small, large]).link("upper").inertia
    assert_allclose(inertia.center, [0, 0, 1], atol=1e-15)
    apart = 2 * 2**2 + 4 * 1**2
    about_x, about_others = 2 / 6 + 4 / 6, 2 / 6 + 4 * 5 / 12  # Unity's X is our -y
    assert_allclose(inertia.moments, [about_others + apart, about_x + apart, about_others])


@pytest.mark.parametrize(("direction", "ours"), [(0, 1), ("Y", 2), ("Z-Axis", 0)])
def test_a_capsules_height_includes_its_caps(direction, ours):
    capsule = {"type": "capsule", "radius": 0.1, "height": 1, "direction": direction}
    link = arm(colliders=[capsule]).link("upper")
    assert link.collisions[0].geometry == asim.Capsule(0.1, 0.8)
    assert np.argmin(link.inertia.moments) == ours


def test_an_explicit_tensor_is_turned_by_its_rotation():
    rotation = Rotation.from_rotvec([0.3, -0.5, 0.2])
    keys = {"inertiaTensor": [2, 3, 4], "inertiaTensorRotation": list(rotation.as_quat())}
    inertia = arm(centerOfMass=[-2, 3, 1], **keys).link("upper").inertia
    axes = TO_ROS[:3, :3] @ rotation.as_matrix()
    assert_allclose(inertia.matrix, axes @ np.diag([2, 3, 4]) @ axes.T, atol=1e-14)
    assert inertia.center == (1, 2, 3)


def test_a_mesh_collider_gives_its_volume(tmp_path):
    corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
    (tmp_path / "tetra.obj").write_text(corners + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    body = {**UPPER, "colliders": [{"type": "mesh", "mesh": "tetra.obj"}]}
    (tmp_path / "a.json").write_text(json.dumps([BASE, body]))
    assert_allclose(asim.load(tmp_path / "a.json").link("upper").inertia.center, [0.25] * 3)


def test_a_disabled_body_hands_on_its_children_and_colliders():
    middle = {"name": "mid", "parent": "base", "enabled": 0, "localPosition": [0, 1, 0]}
    model = read(BASE, {**middle, "colliders": [BOX]}, {**UPPER, "parent": "mid"})
    assert model.link_names == ("base", "upper")
    assert_allclose(child_pose(model.joint("upper"), 0)[:3, 3], [0, 0, 1.3])
    assert model.link("base").collisions[0].frame.position == (0, 0, 1)


def test_each_root_is_fixed_or_falls_from_its_own_place():
    loose = {"name": "loose", "localPosition": [0, 2, 0], "colliders": [BOX]}
    model = read(BASE, loose, {"name": "post", "immovable": True, "localPosition": [0, 0, 5]})
    assert [dof.position for dof in model.dofs] == [0, 0, 2, 0, 0, 0]
    assert model.joint("post").parent_frame.position == (5, 0, 0)
    assert codes(model) == ["root_floats"]


@pytest.mark.parametrize(
    ("changes", "code", "words"),
    [
        ({"linearDampng": 1}, "unknown_key", "Did you mean 'linearDamping'"),
        ({"xDrive": {**DRIVE, "m_Stifness": 1}}, "unknown_key", "Did you mean 'stiffness'"),
        ({"without": ["twistLock"]}, "limit_unused", "Set twistLock to LimitedMotion"),
        ({"without": ["jointType"]}, "drive_unused", "no jointType"),
        ({"without": ["xDrive", "twistLock"], "yDrive": DRIVE}, "drive_unused", "uses xDrive"),
        ({"without": ["xDrive"]}, "limit_locked", "cannot move"),
        ({"twistLock": "Locked"}, "lock_ignored", "is free"),
        ({"xDrive": {**DRIVE, "target": 100}}, "target_clamped", "is 90"),
        ({"xDrive": {**DRIVE, "forceLimit": 0}}, "force_limit_zero", "exerts nothing"),
        ({"colliders": []}, "inertia_assumed", "1 kg m^2"),
        ({"colliders": [{"type": "box"}]}, "size_assumed", "default size"),
        ({"visuals": [{"type": "mesh", "mesh": "gone.stl"}]}, "mesh_missing", "gone.stl"),
        ({"anchorRotation": [0, 0, 0, 0]}, "rotation_not_unit", "no rotation"),
        ({"localScale": [1, 1, 0], "inertiaTensor": [1, 1, 1]}, "scale_zero", "localScale"),
        ({"immovable": True}, "immovable_ignored", "Only a root"),
        ({"maxAngularVelocity": 7}, "not_simulated", "maxAngularVelocity"),
        ({"solverIterations": 6}, "key_unused", "solverIterations"),
    ],
)
def test_what_is_assumed_or_ignored_is_a_finding(changes, code, words):
    [note] = arm(**changes).notes
    assert (note.code, note.subject) == (code, "upper")
    assert words in note.message


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parent": "bse"}, "'upper', parent .* Did you mean 'base'"),
        ({"parent": "upper"}, "circle of parents"),
        ({"name": ""}, "'body 2', name is missing"),
        ({"jointType": "Hinge"}, "'upper', jointType is \"Hinge\". .*RevoluteJoint"),
        ({"jointType": 4}, "jointType is 4"),
        ({"jointType": True}, "jointType is true"),
        ({"mass": "2,5"}, "'upper', mass .* Give a number"),
        ({"mass": math.nan}, "mass is NaN"),
        ({"mass": math.inf}, "a finite number"),
        ({"m_Mass": 3}, "mass is given again as 'm_Mass'"),
        ({"localPosition": [0, 1]}, "localPosition .* Give 3 numbers"),
        ({"useGravity": "no"}, "true or false"),
        ({"xDrive": {"stiffness": -1}}, r"xDrive\.stiffness is -1. Give 0 or more"),
        ({"xDrive": 5}, "xDrive is 5. Give an object"),
        ({"colliders": [{"type": "cone"}]}, r"colliders\[0\]\.type"),
        ({"jointPosition": [1, 2]}, "has 2 numbers. Give 1"),
        ({"mimic": {"joint": "gone"}}, "'gone'"),
    ],
)
def test_a_fault_is_named_by_its_body_and_key(changes, message):
    with pytest.raises(asim.ModelError, match=message):
        arm(**changes)


def test_a_newer_version_is_refused():
    with pytest.raises(asim.ModelError, match="Upgrade"):
        asim.load('{"version": 3, "bodies": [{"name": "a"}]}')
