import json
import math

import numpy as np
import pytest
from formats.samples import codes, poses
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim.model.meshes import shape_meshes
from benchmarks.support.scenes import BUILT_IN, Arm, Asset, Flow, ref

ARM, OTHER = "0123456789e" + "0" * 21, "b" * 32  # the first reads as a number to a YAML loader
QUARTER_ABOUT_Y = (0, math.sqrt(0.5), 0, math.sqrt(0.5))
CORNER = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)], float)
CORNER_FACES = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]


def origin(model, link):
    return poses(model)[link][:3, 3]


@pytest.mark.parametrize("kind", range(4))
@pytest.mark.parametrize("drive_type", range(4))
def test_a_prefab_is_the_same_model_as_its_json(kind, drive_type):
    drive = {"lowerLimit": -20, "upperLimit": 30, "stiffness": 50, "damping": 2, "target": 10}
    drive |= {"forceLimit": "Infinity", "targetVelocity": 3, "driveType": drive_type}
    saved = {
        **{"m_AnchorPosition": (0.1, -0.2, 0), "m_AnchorRotation": QUARTER_ABOUT_Y},
        **{"m_LinearX": 0, "m_LinearY": 1, "m_LinearZ": 0, "m_Twist": 1, "m_SwingY": 2},
        **{"m_SwingZ": 0, "m_XDrive": drive, "m_YDrive": drive | {"stiffness": 7}},
        **{"m_LinearDamping": 0.1, "m_AngularDamping": 0.2, "m_JointFriction": 0.3},
        "m_UseGravity": 0,
    }
    typed = {"name": "upper", "parent": "base", "mass": 2, "jointType": kind, **saved}
    typed |= {"localPosition": [0, 0.5, 0], "colliders": [{"type": "box", "size": [0.1, 0.2, 0.3]}]}
    expected = asim.load(json.dumps([{"name": "base", "immovable": True}, typed]))
    model = asim.load(Arm(joint=kind, **saved).text)
    assert (model.joints, model.link("upper")) == (expected.joints, expected.link("upper"))
    assert (model.root, model.floating) == ("base", False)


def test_plain_transforms_between_bodies_turn_and_scale_what_is_below():
    arm = Arm()
    between = arm.node("between", arm.upper, (0, 0, 1), QUARTER_ABOUT_Y, (2, 2, 2))
    arm.add("SphereCollider", between, m_Radius=0.1, m_Center=(0, 1, 0))
    arm.body(arm.node("hand", between, at=(0, 0, 1)))
    model = asim.load(arm.text)
    assert model.joint("hand").parent == "upper"
    assert_allclose(origin(model, "hand"), (1, -2, 0.5), atol=1e-12)  # Unity's (2, 0.5, 1)
    ball = model.link("upper").collisions[1]
    assert ball.geometry == asim.Sphere(0.2)
    assert_allclose(ball.frame.position, (1, 0, 2), atol=1e-12)


def test_what_is_switched_off_is_left_out():
    arm = Arm()
    arm.add("SphereCollider", arm.upper, m_Radius=1, m_IsTrigger=1)
    arm.add("SphereCollider", arm.upper, m_Radius=2, m_Enabled=0)
    hidden = arm.node("hidden", arm.upper, active=0)
    arm.add("SphereCollider", hidden, m_Radius=3)
    arm.body(arm.node("below hidden", hidden))
    unticked = arm.node("unticked", arm.upper)
    arm.body(unticked, m_Enabled=0)
    arm.add("SphereCollider", unticked, m_Radius=4)
    model = asim.load(arm.text)
    assert model.link_names == ("base", "upper")
    assert [shape.geometry for shape in model.link("upper").collisions[1:]] == [asim.Sphere(4)]
    assert {x.subject for x in model.notes if x.code == "body_disabled"} == {
        "below hidden",
        "unticked",
    }


EXPLICIT = {"m_InertiaTensor": (1, 2, 3), "m_CenterOfMass": (0, 1, 0)}
IMPORTER = {"inertiaTensor": (4, 5, 6), "centerOfMass": (1, 0, 0)}
IMPORTER |= {"inertiaTensorRotation": (0, 0, 0, 1), "inertialAxisRotation": QUARTER_ABOUT_Y}
BOX = np.array([0.05, 0.13, 0.10]) * 2 / 12


@pytest.mark.parametrize(
    ("implicit", "use_urdf", "center", "moments"),
    [
        (1, None, (0, 0, 0), BOX),
        (0, None, (0, 0, 1), (3, 1, 2)),
        (0, 1, (0, -1, 0), (4, 6, 5)),
        (0, 0, (0, 0, 0), BOX),
    ],
)
def test_mass_properties_by_priority(implicit, use_urdf, center, moments):
    arm = Arm(**EXPLICIT, m_ImplicitCom=implicit, m_ImplicitTensor=implicit)
    if use_urdf is not None:
        script = ref(11500000, "7631001c063f69d4495bca90731abab2")
        arm.add("MonoBehaviour", arm.upper, m_Script=script, useUrdfData=use_urdf, **IMPORTER)
    inertia = asim.load(arm.text).link("upper").inertia
    assert_allclose(inertia.center, center, atol=1e-12)
    assert_allclose(inertia.matrix, np.diag(moments), atol=1e-12)


@pytest.mark.parametrize(
    ("number", "scale", "extent", "kind"),
    [
        (10202, (1, 2, 3), (3, 1, 2), asim.Box),
        (10206, (2, 3, 2), (2, 2, 6), asim.Cylinder),
        (10206, (1, 3, 2), (2, 1, 6), asim.Mesh),
        (10207, (2, 2, 2), (2, 2, 2), asim.Sphere),
        (10207, (1, 2, 3), (3, 1, 2), asim.Ellipsoid),
        (10208, (2, 2, 2), (2, 2, 4), asim.Capsule),
        (10209, (1, 1, 2), (20, 10, 0), asim.Box),
        (10210, (1, 2, 3), (0, 1, 2), asim.Box),
    ],
)
def test_built_in_meshes_are_drawn_at_their_scale(number, scale, extent, kind, tmp_path):
    paint = Asset(OTHER)
    colors = [{"_Color": Flow(r=1, g=0.5, b=0, a=1)}]
    material = paint.add("Material", m_SavedProperties={"m_Colors": colors})
    paint.save(tmp_path / "paint.mat")
    arm = Arm()
    skin = arm.node("skin", arm.base, scale=scale)
    arm.add("MeshFilter", skin, m_Mesh=ref(number, BUILT_IN))
    arm.add("MeshRenderer", skin, m_Materials=[ref(material, OTHER)])
    (shape,) = asim.load(arm.save(tmp_path / "arm.prefab")).link("base").visuals
    assert (type(shape.geometry), shape.color) == (kind, (1, 0.5, 0, 1))
    assert_allclose(np.ptp(shape_meshes(shape.geometry)[0].vertices, axis=0), extent, atol=1e-6)


@pytest.mark.parametrize(("embedded", "wide"), [(True, False), (False, True)])
def test_a_mesh_collider_gives_the_mass_properties(embedded, wide, tmp_path):
    arm, asset = Arm(), Asset(OTHER)
    mesh = (arm if embedded else asset).mesh(CORNER, CORNER_FACES, wide)
    asset.save(tmp_path / "corner.asset")
    arm.add("MeshCollider", arm.base, m_Mesh=ref(mesh, None if embedded else OTHER), m_Convex=0)
    base = asim.load(arm.save(tmp_path / "arm.prefab")).link("base")
    assert_allclose(base.inertia.center, (0.75, -0.25, 0.5))
    assert asim.solid_inertia(base.collisions, density=1).mass == pytest.approx(1)


def test_a_convex_collider_is_the_hull_of_its_mesh():
    arm, faces = Arm(), [*CORNER_FACES, *np.add(CORNER_FACES, 4)]
    two = arm.mesh(np.vstack([CORNER, CORNER + np.array([5, 0, 0])]), faces)
    arm.add("MeshCollider", arm.base, m_Mesh=ref(two), m_Convex=1)
    collisions = asim.load(arm.text).link("base").collisions
    assert asim.solid_inertia(collisions, density=1).mass == pytest.approx(1 + 3 * 5)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("Compression: 0", "Compression: 2", "compressed"), ("Count: 4", "Count: 9", "damaged")],
)
def test_a_mesh_that_cannot_be_decoded_is_a_finding(old, new, said):
    arm = Arm()
    arm.add("MeshCollider", arm.base, m_Mesh=ref(arm.mesh(CORNER, CORNER_FACES)))
    (note,) = asim.load(arm.text.replace(old, new)).notes
    assert (note.code, note.subject) == ("mesh_missing", "base")
    assert said in note.message


@pytest.fixture
def project(tmp_path):
    arm = Arm(ARM, m_Twist=1, m_XDrive={"lowerLimit": -90, "upperLimit": 90})
    arm.save(tmp_path / "Packages" / "robots" / "deep" / "er" / "still" / "arm.prefab")
    (tmp_path / "Assets").mkdir()
    return tmp_path / "Assets" / "Scenes", arm


def test_overrides_reach_through_a_variant(project):
    folder, arm = project
    variant = Asset(OTHER)
    changes = [(arm.upper_body, "m_Mass", 5), (arm.upper_body, "m_XDrive.upperLimit", 45)]
    inner = variant.instance(ARM, changes=changes, m_RemovedComponents=[arm.box])
    upper = variant.stripped_node(inner, arm.upper)
    variant.add("SphereCollider", upper, m_Radius=0.25)
    variant.body(variant.node("tool", upper, at=(0, 1, 0)))
    variant.save(folder.parent / "Variants" / "variant.prefab")
    scene = Asset()
    changes = [(arm.upper_body ^ inner, "m_Mass", 7), (arm.upper ^ inner, "m_Name", "007")]
    changes.append(((arm.base + 1) ^ inner, "m_LocalPosition.z", 2))
    scene.instance(OTHER, scene.node("cell", at=(1, 0, 0)), changes)
    model = asim.load(scene.save(folder / "main.unity"))
    assert model.link_names == ("base", "007", "tool")
    assert model.link("007").inertia.mass == 7
    assert model.dof("007").limit == asim.Limit(-math.pi / 2, math.pi / 4)
    assert [shape.geometry for shape in model.link("007").collisions] == [asim.Sphere(0.25)]
    assert_allclose(origin(model, "tool"), (2, -1, 1.5))
    assert "prefab_missing" not in codes(model)


def test_an_override_can_refer_to_an_object_of_the_outer_file(tmp_path):
    arm, scene = Arm(ARM), Asset()
    collider = arm.add("MeshCollider", arm.base, m_Mesh=ref())
    arm.save(tmp_path / "arm.prefab")
    changes = [(collider, "m_Mesh", ref(scene.mesh(CORNER, CORNER_FACES)))]
    scene.instance(ARM, changes=changes, m_RemovedGameObjects=[arm.upper])
    (base,) = asim.load(scene.save(tmp_path / "main.unity")).links
    assert_allclose(base.inertia.center, (0.75, -0.25, 0.5))


def test_a_scene_loads_all_its_articulations_or_one(project):
    folder, arm = project
    scene = Asset()
    scene.instance(ARM, scene.node("left", at=(-1, 0, 0)), [(arm.upper_body, "m_Mass", 9)])
    scene.instance(ARM, scene.node("right", at=(1, 0, 0)))
    path = scene.save(folder / "main.unity")
    both = asim.load(path)
    assert [link.inertia.mass for link in both.links] == [1, 9, 1, 2]
    assert both.dof_names == ("upper", "upper_2")
    assert_allclose([origin(both, x) for x in ("upper", "upper_2")], [(0, 1, 0.5), (0, -1, 0.5)])
    one = asim.load(path, articulation="right")
    assert (one.link_names, one.total_mass) == (("base", "upper"), 3)
    for name in "base", "middle":
        with pytest.raises(asim.UnknownNameError, match="'left', 'right'"):
            asim.load(path, articulation=name)
    with pytest.raises(asim.InputError, match="no Unity prefab or scene"):
        asim.load("arm", articulation="left")


def test_the_project_s_gravity_is_used(project):
    folder, _ = project
    settings = Asset()
    settings.add("PhysicsManager", m_Gravity=(0, -1.62, 0))
    settings.save(folder.parents[1] / "ProjectSettings" / "DynamicsManager.asset")
    assert asim.load(Arm().save(folder / "arm.prefab")).gravity == (0, 0, -1.62)


def test_package_paths_supply_assets_from_elsewhere(project, tmp_path_factory):
    scene = Asset()
    scene.instance(ARM, changes=[(1000, "m_Name", "robot")])
    path = scene.save(tmp_path_factory.mktemp("loose") / "main.unity")
    with pytest.raises(asim.ModelError, match=f"'robot' .guid {ARM} is not in the project"):
        asim.load(path)
    assert asim.load(path, package_paths=project[0].parents[1]).root == "robot"


BINARY = bytes(8) + (22).to_bytes(4, "big") + bytes(36) + b"2022.3.10f1\0" + bytes(64)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("hand.fbx", b"Kaydara", "hand.fbx is a model file"),
        ("hand.prefab", BINARY, "Force Text"),
        ("hand.prefab", b"version https://git-lfs", "Git LFS"),
        ("hand.prefab", None, "contains itself"),
    ],
)
def test_a_nested_prefab_that_cannot_be_read_is_named(name, content, said, tmp_path):
    hand, arm = Asset(OTHER), Arm()
    hand.instance(OTHER, hand.node("hand"))
    path = hand.save(tmp_path / name)
    if content:
        path.write_bytes(content)
    arm.instance(OTHER, arm.upper)
    (note,) = asim.load(arm.save(tmp_path / "arm.prefab")).notes
    assert (note.code, note.subject) == ("prefab_missing", "upper")
    assert said in note.message


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (BINARY, "binary.*Force Text"),
        (b"%YAML 1.2\n---\na: 1\n", "no Unity objects"),
        (Arm().text.replace("  m_Mass: 2", "<<<<<<< HEAD"), "merge conflict"),
        (Arm().text.replace("y: 0.5, z: 0}", "y: 0.5"), r"Transform at line \d+ of x.prefab"),
        (Arm().text.replace("m_Mass: 2", "m_Mass: heavy"), "'upper', mass is \"heavy\""),
        (Arm().text.replace("&1001", "&7"), "parent that is not in the file"),
        (Arm().text.replace("m_IsActive: 1", "m_IsActive: 0"), "'base' is switched off"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_used_is_told_why(data, said, tmp_path):
    (tmp_path / "x.prefab").write_bytes(data if isinstance(data, bytes) else data.encode())
    with pytest.raises(asim.ModelError, match=f"x.prefab.*{said}"):
        asim.load(tmp_path / "x.prefab")
