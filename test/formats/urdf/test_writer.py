import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from formats.samples import (
    assert_same,
    codes,
    poses,
    random_positions,
    random_tree,
    with_everything,
)
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim.formats.examples import example_paths
from articulated_sim.formats.urdf.writer import display_urdf

HINGE = """<robot name="r"><link name="a"/><link name="b"/>
  <joint name="j" type="revolute"><parent link="a"/><child link="b"/>
    <origin xyz="0 0 1" rpy="0.1 0.2 3.14159"/>
    <limit lower="-1" upper="2" effort="3" velocity="4"/></joint>%s</robot>"""
STL = "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\n"


def extended(patch, version="1"):
    text = patch if isinstance(patch, str) else json.dumps(patch)
    return HINGE % f'<articulated_sim version="{version}">{text}</articulated_sim>'


def as_others_read(path):
    robot = ElementTree.parse(path).getroot()
    for extension in robot.findall("articulated_sim"):
        robot.remove(extension)
    return asim.load(ElementTree.tostring(robot))


@pytest.mark.parametrize("seed", range(12))
def test_every_feature_survives(seed, tmp_path, check_urdf):
    model = with_everything(random_tree(seed), seed)
    asim.save(model, tmp_path / "m.urdf")
    again = asim.load(tmp_path / "m.urdf")
    assert_same(again, model)
    assert not [note for note in again.notes if note.severity == "warning"]
    check_urdf(tmp_path / "m.urdf")


@pytest.mark.parametrize("name", example_paths())
def test_examples_survive(name, tmp_path, check_urdf):
    model = asim.load(name)
    asim.save(model, tmp_path / "m.urdf")
    assert_same(asim.load(tmp_path / "m.urdf"), model)
    check_urdf(tmp_path / "m.urdf")


def test_the_corpus_survives_and_becomes_valid(corpus_models, tmp_path, check_urdf):
    for name, model in corpus_models.items():
        asim.save(model, tmp_path / name)
        assert_same(asim.load(tmp_path / name), model, name)
        check_urdf(tmp_path / name)


@pytest.mark.parametrize("seed", range(20))
def test_other_readers_see_the_same_motion(seed, tmp_path):
    model = random_tree(seed, ("fixed", "revolute", "prismatic", "universal", "planar"))
    asim.save(model, tmp_path / "m.urdf")
    q = random_positions(model, seed)
    seen = poses(as_others_read(tmp_path / "m.urdf"), q)
    for link, pose in poses(model, q).items():
        assert_allclose(seen[link], pose, atol=1e-13)


@pytest.mark.parametrize("seed", range(5))
def test_pinocchio_reads_the_same_poses_and_masses(seed, tmp_path):
    import pinocchio

    model = random_tree(seed, ("fixed", "revolute", "prismatic", "universal"))
    model = model.with_dofs(dict.fromkeys(model.dof_names, asim.Dof(limit=asim.Limit(-2, 2))))
    asim.save(model, tmp_path / "m.urdf")
    peer, q = pinocchio.buildModelFromUrdf(str(tmp_path / "m.urdf")), random_positions(model, seed)
    data = peer.createData()
    pinocchio.framesForwardKinematics(peer, data, np.array([q[name] for name in peer.names[1:]]))
    for link, pose in poses(model, q).items():
        assert_allclose(data.oMf[peer.getFrameId(link)].homogeneous, pose, atol=1e-13)
    assert sum(inertia.mass for inertia in peer.inertias) == pytest.approx(model.total_mass)


def test_a_plain_model_is_plain_urdf_with_its_author_s_numbers(tmp_path):
    assert asim.save(asim.load(HINGE % ""), tmp_path / "m.urdf") == ()
    text = (tmp_path / "m.urdf").read_text()
    assert 'rpy="0.1 0.2 3.14159"' in text
    assert "articulated_sim" not in text


def test_standard_elements_can_still_be_edited(tmp_path):
    path = tmp_path / "m.urdf"
    findings = asim.save(asim.load(HINGE % "").with_dof("j", armature=0.5), path)
    assert "armature" in findings[0].message
    dof = asim.load(path.read_text().replace('upper="2"', 'upper="1.5"')).dof("j")
    assert (dof.limit.upper, dof.armature) == (1.5, 0.5)


def test_what_other_readers_miss_is_reported(tmp_path):
    assert "loop_in_extension" in codes(asim.save(asim.load("four_bar"), tmp_path / "m.urdf"))
    assert "joint_split" in codes(asim.save(random_tree(0, ["spherical"]), tmp_path / "m.urdf"))


def test_other_readers_see_a_gear_as_a_mimic_meshed_at_the_start(tmp_path):
    model = random_tree(0, ["revolute"], size=3).with_dof("joint1", position=0.5)
    asim.save(model.adding(asim.Gear("joint2", "joint1", ratio=-2)), tmp_path / "m.urdf")
    (mimic,) = as_others_read(tmp_path / "m.urdf").couplings
    assert mimic == asim.Mimic("joint2", "joint1", multiplier=-2, offset=1)


def test_a_typed_extension_adds_a_loop_a_drive_and_a_tendon():
    patch = {
        "gravity": [0, 0, -1],
        "joints": {"rod": {"type": "distance", "parent": "b", "child": None}},
        "dofs": {"j": {"drive": {"stiffness": 5}, "limit": {"upper": "inf"}}},
        "couplings": {"t": {"type": "fixed_tendon", "name": "t", "weights": [["j", 2]]}},
    }
    model = asim.load(extended(patch))
    assert [joint.name for joint in model.tree.loops] == ["rod"]
    assert model.dof("j").drive == asim.Drive(stiffness=5)
    assert model.dof("j").limit == asim.Limit(-1, np.inf)
    assert model.couplings == (asim.FixedTendon("t", {"j": 2}),)
    assert model.gravity == (0, 0, -1)


@pytest.mark.parametrize(
    ("document", "said"),
    [
        (extended({}, version="3"), "Upgrade"),
        (extended({}, version=""), 'version="2"'),
        (extended("{"), "not valid JSON"),
        (extended([]), "curly brackets"),
        (extended({"dof": {}}), "Did you mean 'dofs'"),
        (extended({"dofs": {"k": {}}}), "'k', which is no joint axis"),
        (extended({"dofs": {"j": {"armatur": 1}}}), "Did you mean 'armature'"),
        (extended({"dofs": {"j": 3}}), r"dofs\['j'\] is 3"),
        (extended({"joints": {"jj": {"enabled": False}}}), "Did you mean 'j'"),
        (extended({"joints": {"j": 1}}), "curly brackets"),
        (extended({"links": {"bb": {"gravity": False}}}), "Did you mean 'b'"),
        (extended({"links": {"b": None}}), "'b', which the model lacks"),
        (extended({"meshes": {"a": 1}}), "text in quotes"),
    ],
)
def test_a_faulty_extension_is_told_why(document, said):
    with pytest.raises(asim.ModelError, match=f"<articulated_sim>.*{said}"):
        asim.load(document)


@pytest.fixture
def meshed(tmp_path):
    package = tmp_path / "far" / "away" / "my parts"
    package.mkdir(parents=True)
    (package / "a.stl").write_text(STL)
    meshes = (asim.Mesh(uri, path=package / "a.stl") for uri in ("package://kit/a.stl", "a.stl"))
    return asim.Model("m", [asim.Link("a", visuals=[asim.Shape(mesh) for mesh in meshes])])


def test_meshes_are_found_after_the_folders_move(meshed, tmp_path):
    asim.save(meshed, tmp_path / "far" / "m.urdf")
    shutil.move(tmp_path / "far", tmp_path / "near")
    meshes = [s.geometry for s in asim.load(tmp_path / "near" / "m.urdf").links[0].visuals]
    assert [mesh.uri for mesh in meshes] == ["package://kit/a.stl", "away/my parts/a.stl"]
    assert {mesh.path for mesh in meshes} == {str(tmp_path / "near/away/my parts/a.stl")}


def test_a_name_that_xml_cannot_hold_is_refused(tmp_path):
    with pytest.raises(asim.ModelError, match="XML cannot hold"):
        asim.save(asim.Model("m", [asim.Link("a\x01")]), tmp_path / "m.urdf")
    assert not list(tmp_path.iterdir())


def test_a_name_that_looks_like_xacro_stays_text(tmp_path):
    model = asim.Model("m", [asim.Link("${1 + 1} $(arg a)")], root="${1 + 1} $(arg a)")
    asim.save(model, tmp_path / "m.urdf")
    assert asim.load(tmp_path / "m.urdf") == model


@pytest.mark.parametrize("seed", range(4))
def test_the_display_has_a_link_for_each_tf_frame(seed, tmp_path, check_urdf):
    model = with_everything(random_tree(seed), seed)
    (tmp_path / "m.urdf").write_text(display_urdf(model, world="map"), encoding="utf-8")
    check_urdf(tmp_path / "m.urdf")
    shown = asim.load(tmp_path / "m.urdf")
    assert shown.link_names == ("map", *model.link_names)
    assert_same(shown.link("link1").collisions, model.link("link1").collisions)
    kinds = [type(shape.geometry) for shape in shown.link("world").visuals]
    assert kinds == [asim.Cylinder, asim.Sphere, asim.Sphere]


def test_the_display_names_meshes_by_their_place(meshed, tmp_path):
    names = {x.get("filename") for x in ElementTree.fromstring(display_urdf(meshed)).iter("mesh")}
    assert names == {f"file://{tmp_path}/far/away/my%20parts/a.stl"}
