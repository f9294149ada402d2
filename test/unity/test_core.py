"""The Unity package's conversions, compiled and run under Mono, against the Python side."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import articulated_sim as asim
from articulated_sim.formats.examples import example_paths
from articulated_sim.formats.native.codec import encode
from articulated_sim.formats.unity import handedness
from articulated_sim.model.poses import tree_poses

PACKAGE = Path(__file__).parents[2] / "unity"
JSON_NET = Path("/usr/lib/cli/Newtonsoft.Json-5.0/Newtonsoft.Json.dll")
FLOAT = 2e-5  # Unity's floats have 32 bits, and a chain adds up their round-off


@pytest.fixture(scope="module")
def probe(needs, tmp_path_factory):
    needs(shutil.which("mcs") and JSON_NET.exists(), "mono-mcs and libnewtonsoft-json5.0-cil")
    program = tmp_path_factory.mktemp("mono") / "probe.exe"
    sources = [*PACKAGE.glob("Core/*.cs"), Path(__file__).with_name("Probe.cs")]
    options = ["-warnaserror", "-r:System.Numerics", f"-r:{JSON_NET}", f"-out:{program}"]
    subprocess.run(["mcs", *options, *sources], check=True, timeout=300)

    def run(*words, status=0):
        done = subprocess.run(
            ["mono", program, *words], capture_output=True, text=True, timeout=120
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


def random_document(seed):
    """A tree with every kind of joint and anchor, in which children come before parents."""
    rng = np.random.default_rng(seed)
    bodies = [{"name": "b0", "immovable": True}]
    for index, kind in enumerate(["Fixed", "Revolute", "Spherical", *"XYZ"] * 2, 1):
        body = {"name": f"b{index}", "parent": f"b{rng.integers(max(0, index - 3), index)}"}
        for key in "local", "anchor", "parentAnchor":
            body[f"{key}Position"] = dict(zip("xyz", rng.uniform(-0.5, 0.5, 3), strict=True))
            quaternion = Rotation.from_quat(rng.normal(size=4)).as_quat()
            body[f"{key}Rotation"] = list(quaternion if index % 2 else rng.uniform(-180, 180, 3))
        if kind in "XYZ":
            body[f"linearLock{kind}"], kind = "FreeMotion", "Prismatic"
        for axis in "xyz":
            body[f"{axis}Drive"] = {"stiffness": 1, "target": rng.uniform(-50, 50)}
        body |= {"jointType": f"{kind}Joint", "matchAnchors": index > 6}
        bodies.append(body | ({"jointName": f"joint {index}"} if index % 3 else {}))
    return {"bodies": bodies[::-1]}


@pytest.fixture(params=["typed", "converted", "random 0", "random 1"])
def document(request, tmp_path):
    path = tmp_path / "robot.unity.json"
    if request.param == "typed":
        shutil.copy(example_paths()["arm_unity"], path)
    elif request.param == "converted":
        asim.save(asim.load("arm"), path)
    else:
        path.write_text(json.dumps(random_document(int(request.param[-1]))))
    return path


def from_unity(numbers):
    position, rotation = numbers[:3], numbers[3:]
    frame = handedness.point_from_unity(position), handedness.quaternion_from_unity(rotation)
    return asim.Frame(*frame).matrix


def assert_same(ours, theirs):
    """Compare JSON data, with numbers to Unity's precision."""
    if isinstance(ours, dict):
        if "rotation" in ours:  # a quaternion and its negative are one rotation
            ours, theirs = ({"pose": asim.Frame(**x).matrix.tolist()} for x in (ours, theirs))
        assert ours.keys() == theirs.keys()
        ours, theirs = list(ours.values()), [theirs[key] for key in ours]
    if isinstance(ours, list):
        for a, b in zip(ours, theirs, strict=True):
            assert_same(a, b)
    else:
        assert theirs == (pytest.approx(ours, FLOAT, FLOAT) if type(ours) is float else ours)


def test_joint_states_pose_the_bodies_as_the_model_does(probe, document):
    model = asim.load(document)
    positions = np.random.default_rng(0).uniform(-1, 1, len(model.dof_names))
    by_name = dict(zip(model.dof_names, positions, strict=True))
    answer = json.loads(probe("poses", document, json.dumps(by_name)))
    assert tuple(axis["name"] for axis in answer["axes"]) == model.dof_names
    expected = tree_poses(model, positions)
    for link in model.link_names:
        assert_allclose(from_unity(answer["poses"][link]), expected[link], atol=FLOAT)
    for axis, dof in zip(answer["axes"], model.dofs, strict=True):
        assert axis["target"] == pytest.approx(dof.drive.target if dof.drive else 0, FLOAT)


def test_what_it_reads_and_writes_again_is_the_same_model(probe, document):
    model = asim.load(document)
    document.write_text(probe("rewrite", document))
    again = asim.load(document)
    schema = json.loads((PACKAGE.parent / "articulated_sim/schemas/unity.schema.json").read_text())
    jsonschema.validate(json.loads(document.read_text()), schema)
    assert_same(encode(model), encode(again))


def keys_in(data):
    if isinstance(data, dict):
        return {key for name, value in data.items() for key in {name, *keys_in(value)}}
    return {key for item in data for key in keys_in(item)} if isinstance(data, list) else set()


def test_it_reads_and_keeps_every_key_that_we_write(probe, tmp_path):
    surface = b"""<robot name="r"><link name="a"><collision><geometry><box size="1 1 1"/>
    </geometry></collision></link><gazebo reference="a"><mu1>0.8</mu1></gazebo></robot>"""
    sources = [
        surface,
        *example_paths(),
        *PACKAGE.parent.glob("test/formats/versions/version_?.json"),
    ]
    written = set()
    for source in sources:
        asim.save(asim.load(source), path := tmp_path / "robot.unity.json")
        ours = keys_in(json.loads(path.read_text()))
        assert ours <= keys_in(json.loads(probe("rewrite", path)))
        written |= ours
    assert {"material", "staticFriction", "frictionCombine", "mimic"} <= written


SHAPES = [
    {"type": "box", "size": [0.1, 0.2, 0.3], "center": [1, 2, 3]},
    {"type": "sphere", "radius": 0.2, "center": [0, 1, 0]},
    *({"type": "capsule", "radius": 0.05, "height": 1, "direction": axis} for axis in "XYZ"),
    *({"type": "cylinder", "radius": 0.1, "height": 0.5, "direction": axis} for axis in (0, 1, 2)),
]


@pytest.mark.parametrize(
    ("command", "scale", "turn"),
    [("bake", [2, -3, 4], [0, 0, 0]), ("primitives", [1] * 3, [9, 8, 70])],
)
def test_shapes_stay_the_same_solids(probe, tmp_path, command, scale, turn):
    material = {"staticFriction": 0.25, "dynamicFriction": 0.25, "bounciness": 0.5}
    colliders = [{**shape, "rotation": turn, "material": material} for shape in SHAPES]
    path = tmp_path / "shapes.json"
    path.write_text(
        json.dumps({"bodies": [{"name": "a", "localScale": scale, "colliders": colliders}]})
    )
    before, after = (asim.load(x).links[0].collisions for x in (path, probe(command, path)))
    for old, new in zip(before, after, strict=True):
        assert_same(encode(old.geometry), encode(new.geometry))
        assert command != "bake" or (new.friction, new.restitution) == (0.25, 0.5)
        old, new = asim.solid_inertia([old], mass=1), asim.solid_inertia([new], mass=1)
        assert_allclose(new.center, old.center, atol=FLOAT)
        assert_allclose(new.matrix, old.matrix, atol=1e-6)


@pytest.mark.parametrize(("ending", "kind"), [("stl", "stl"), ("STL", "stl_ascii"), ("obj", "obj")])
def test_a_mesh_changes_axes_and_stays_right_side_out(probe, tmp_path, ending, kind):
    wedge = trimesh.convex.convex_hull([[0, 0, 0], [1.5, 0, 0], [0, 2, 0], [0, 0, 3]])
    wedge.export(path := tmp_path / f"part.{ending}", kind)
    corners = np.array(json.loads(probe("mesh", path, tmp_path / "back.obj")))
    assert_allclose(corners.mean(axis=0), handedness.point_to_unity(wedge.center_mass))
    assert np.linalg.det(corners.reshape(-1, 3, 3)).sum() / 6 == pytest.approx(1.5)
    back = trimesh.load(tmp_path / "back.obj")
    assert back.volume == pytest.approx(1.5)
    assert_allclose(back.center_mass, wedge.center_mass)


def test_odometry_is_turned_into_unitys_axes(probe):
    frame = asim.Frame.from_rpy((1, 2, 3), (0.1, 0.2, 0.3))
    answer = json.loads(probe("odometry", json.dumps([*frame.position, *frame.rotation])))
    assert_allclose(answer, [-2, 3, 1, 0.106021, -0.143572, -0.034271, 0.983347], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not Unity JSON"),
        ('{"bodies": [{"name": "a", "m_Mass": 2}]}', "m_Mass.*articulated-sim convert"),
        ('{"bodies": [{"name": "a", "localPosition": {"y": 1}}]}', "localPosition.*each component"),
        ('{"bodies": [{"name": "a", "jointType": "hinge"}]}', "hinge"),
        ('{"bodies": [{"name": "a", "parent": "b"}]}', "'b' of 'a' leads to no root"),
        ('{"bodies": [{"name": "a"}, {"name": "a"}]}', "'a' is empty or repeated"),
        ('{"version": 3, "bodies": [{"name": "a"}]}', "Upgrade"),
    ],
)
def test_a_document_that_it_cannot_read_is_refused_with_the_cause(probe, tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    assert re.search(message, probe("rewrite", tmp_path / "a.json", status=1))


@pytest.mark.parametrize("text", ["v 0 0 0\nf 1 2 3\n", "v 0 0\n", "solid\n"])
def test_a_broken_mesh_is_refused_by_name(probe, tmp_path, text):
    (tmp_path / "a.obj").write_text(text)
    assert "a.obj has" in probe("mesh", tmp_path / "a.obj", tmp_path / "b.obj", status=1)


def test_every_asset_has_a_meta_file_of_its_own():
    # Unity leaves out any file of an installed package that has none.
    assets = [path for path in PACKAGE.rglob("*") if path.suffix != ".meta"]
    guids = {re.search(r"guid: (\w{32})", Path(f"{path}.meta").read_text())[1] for path in assets}
    assert len(guids) == len(assets) == len(list(PACKAGE.rglob("*.meta")))
    assert json.loads((PACKAGE / "package.json").read_text())["version"] == asim.__version__
