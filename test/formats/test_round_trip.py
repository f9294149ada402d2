"""Every example through every format, and what becomes of a file that other programs touch."""

from functools import cache

import numpy as np
import pytest
import trimesh
from formats.samples import (
    assert_same,
    codes,
    glb_json,
    random_tree,
    rewrite_glb,
    with_everything,
)
from numpy.testing import assert_allclose
from pxr import Sdf, Usd, UsdPhysics, UsdValidation
from pytest import approx

import articulated_sim as asim
from articulated_sim.formats.examples import example_paths
from articulated_sim.formats.native.codec import encode
from articulated_sim.model.couplings import coupled_dofs
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.scenery import implied_contact

KHR = "KHR_physics_rigid_bodies"
EXAMPLES = list(example_paths())
# The last two are read as other programs do, without our exact copy.
FORMATS = [".json", ".urdf", ".unity.json", ".usda", ".glb", ".plain.usdc", ".plain.glb"]


def written(model, path):
    losses = asim.save(model, path)
    if path.name.endswith(".plain.glb"):
        rewrite_glb(path, {key: x for key, x in glb_json(path).items() if key != "extras"})
    elif ".plain." in path.name:
        layer = Sdf.Layer.FindOrOpen(str(path))
        layer.ClearCustomLayerData()
        layer.Save()
    return asim.load(path), losses


@cache
def observed(model):
    """The links' poses at the start and after a second, and the mass matrix at the start."""
    sim = asim.Simulation(model)
    first, matrix = (
        dict(zip(model.link_names, sim.link_poses().copy(), strict=True)),
        sim.mass_matrix(),
    )
    sim.step(1000)
    return first, matrix, dict(zip(model.link_names, sim.link_poses(), strict=True))


def without(model, losses):
    """The model less what the findings list as lost, so that no other loss can go unseen."""
    dropped = {x.subject for x in losses if "loop is open" in x.message}
    bare = {
        "friction": {"damping": 0, "friction": asim.Friction()},
        "armature": {"armature": 0},
        "maximum velocity": {"max_velocity": np.inf},
        "envelope": {"envelope": asim.Envelope()},
    }
    for loss in (loss for loss in losses if loss.subject in model.joint_names):
        for word in (word for word in bare if word in loss.message):
            for name in model.joint(loss.subject).dof_names:
                model = model.with_dof(name, **bare[word])
    lost = {x.subject for x in losses if x.code != "mimic_needs_script" and "mimic" in x.message}
    return model.replace(
        contact=implied_contact(model)
        if any("contact rules" in x.message for x in losses)
        else model.contact,
        joints=[joint for joint in model.joints if joint.name not in dropped],
        couplings=[c for c in model.couplings if lost.isdisjoint(coupled_dofs(c))],
    )


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_poses_mass_matrix_and_motion_agree(name, suffix, tmp_path):
    model = asim.load(name)
    back, losses = written(model, tmp_path / f"{name}{suffix}")
    if suffix in (".unity.json", ".plain.usdc", ".plain.glb"):
        model = without(model, losses)
    else:
        assert_same(back, model)
    (first, matrix, last), (first_back, matrix_back, last_back) = observed(model), observed(back)
    # USD's physics has single precision, and a second of a chaotic pendulum multiplies an error.
    for link in model.link_names:
        assert_allclose(first_back[link], first[link], atol=1e-6, err_msg=link)
        assert_allclose(last_back[link], last[link], atol=1e-4, err_msg=link)
    kept = [x for x in model.dof_names if x in back.dof_names]
    ours, theirs = ([m.dof_index(x) for x in kept] for m in (model, back))
    assert kept == list(model.dof_names) or suffix == ".unity.json"
    assert_allclose(matrix_back[np.ix_(theirs, theirs)], matrix[np.ix_(ours, ours)], 1e-5, 1e-7)


@pytest.fixture(scope="module")
def models():
    odd = [with_everything(random_tree(seed), seed) for seed in range(2)]
    floor = asim.with_ground(asim.solid_object("ball", asim.Capsule(0.1, 0.2)), friction=0.4)
    return [*odd, floor, asim.load("four_bar_parts")]


@pytest.mark.parametrize("suffix", [".usdz", ".glb"])
def test_every_feature_comes_back(suffix, models, tmp_path):
    for index, model in enumerate(models[:3]):
        assert written(model, tmp_path / f"{index}{suffix}")[0] == model


@pytest.mark.parametrize("suffix", [".plain.usda", ".plain.glb"])
def test_other_programs_see_the_floor_and_who_collides(suffix, tmp_path):
    arm = asim.load("arm").replace(contact=asim.ContactRules(self_collision=False))
    back, _ = written(asim.with_ground(arm, friction=0.4), tmp_path / f"a{suffix}")
    (floor,) = back.link("ground").collisions
    assert (floor.geometry, floor.friction) == (asim.Plane(), 0.4)
    ((first, second),) = back.contact.exclude
    assert first == second
    assert set(back.contact.links_of(first)) == {x.name for x in back.links if x.collisions} - {
        "ground"
    }
    assert written(asim.load("arm"), tmp_path / f"b{suffix}")[0].contact is None


def test_written_files_pass_the_validators(models, check_glb, tmp_path):
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    for index, model in enumerate([*map(asim.load, EXAMPLES), *models]):
        asim.save(model, tmp_path / f"{index}.glb")
        asim.save(model, path := tmp_path / f"{index}.usd{'az'[index % 2]}")
        stage = Usd.Stage.Open(str(path))
        errors = UsdValidation.ValidationContext(validators).Validate(stage)
        assert [error.GetMessage() for error in errors] == [], model.name
        parsed = UsdPhysics.UsdPhysicsLoadStageFromPrimRange(stage, ["/"])
        assert len(parsed[UsdPhysics.ObjectType.RigidBody][0]) >= len(model.links)
    check_glb(*tmp_path.glob("*.glb"))


def close(a, b):
    """Equal as encoded, but for single precision."""

    def rounded(data):
        if isinstance(data, dict):
            return {key: rounded(value) for key, value in data.items()}
        if isinstance(data, list):
            return [*map(rounded, data)]
        return approx(data, rel=1e-6) if isinstance(data, float) else data

    return encode(a) == rounded(encode(b))


def test_physx_schemas_hold_axes_and_couplings(tmp_path):
    dof = asim.Dof(
        position=0.1,
        velocity=-0.2,
        limit=asim.Limit(-1, 2, stiffness=40, damping=1),
        drive=asim.Drive(stiffness=5, damping=2, target=0.3, mode="acceleration"),
        max_effort=7,
        envelope=asim.Envelope(resistance=0.1, max_speed=9, gradient=0.5),
        max_velocity=4,
        damping=0.6,
        friction=asim.Friction(static=0.3, dynamic=0.2),
        armature=0.02,
    )
    kinds = {"a": "revolute", "b": "revolute", "c": "prismatic", "d": "spherical"}
    stop = asim.Limit(-1, 1, stiffness=9)
    points = (
        asim.Attachment("cable", "a"),
        asim.Attachment("end", "b", parent="cable", weight=2, rest_length=0.5, limit=stop),
    )
    couplings = (
        asim.SpatialTendon("cable", points, stiffness=7, damping=1, offset=0.1),
        asim.Mimic("c", "a", multiplier=2, offset=-0.1, natural_frequency=30, damping_ratio=0.5),
        asim.FixedTendon("belt", {"a": 0.5, "c": -2}, stiffness=3, rest_length=0.2, limit=stop),
        asim.Gear("b", "a", ratio=-3),
        asim.Gear("c", "b", ratio=0.05),
    )
    model = asim.Model(
        "m",
        [asim.Link(name, inertia=asim.Inertia(1, moments=(1, 1, 1))) for name in kinds],
        [
            asim.Joint(name, kind, None, name, dofs=dof, break_force=8)
            for name, kind in kinds.items()
        ],
        couplings=couplings,
        gravity=(0, 3, -4),
    )
    back, losses = written(model, tmp_path / "m.plain.usda")
    assert "extension_used" not in codes(losses)
    assert back.gravity == approx(model.gravity)
    assert all(close(found, dof) for found in back.dofs)
    assert all(any(close(found, coupling) for found in back.couplings) for coupling in couplings)
    assert [joint.break_force for joint in back.joints] == [8] * 4


@pytest.mark.parametrize("suffix", [".plain.usda", ".plain.glb"])
@pytest.mark.parametrize("seed", range(3))
def test_bodies_start_and_move_as_their_joints_say(seed, suffix, tmp_path):
    model, rng = random_tree(seed), np.random.default_rng(seed)
    for name in model.dof_names:
        model = model.with_dof(name, position=rng.uniform(-0.9, 0.9), velocity=rng.normal())
    back, _ = written(model, tmp_path / f"m{suffix}")
    for name in model.dof_names:
        start = back.dof(name).position, back.dof(name).velocity
        assert start == approx((model.dof(name).position, model.dof(name).velocity), abs=1e-5)
    if suffix == ".plain.glb":
        sim = asim.Simulation(model)
        for node in glb_json(tmp_path / f"m{suffix}")["nodes"]:
            if node["name"] in model.link_names:
                spin = node["extensions"][KHR]["motion"].get("angularVelocity", [0, 0, 0])
                turn = sim.link_pose(node["name"])[:3, :3]
                assert turn @ spin == approx(sim.link_velocity(node["name"])[3:])


def test_an_edit_by_another_program_wins_and_the_rest_stays(tmp_path):
    model = asim.load("arm").with_dof(first := asim.load("arm").dof_names[0], armature=0.25)
    link = model.joint(first).child
    asim.save(model, path := tmp_path / "arm.glb")
    document = glb_json(path)
    (node,) = (node for node in document["nodes"] if node["name"] == link)
    node["extensions"][KHR]["motion"]["mass"] = 9
    rewrite_glb(path, document)
    back = asim.load(path)
    assert (back.link(link).inertia.mass, back.joints) == (9, model.joints)

    asim.save(model, path := tmp_path / "arm.usda")
    stage = Usd.Stage.Open(str(path))
    stage.GetDefaultPrim().GetPrimAtPath(f"Joints/{first}").GetAttribute("physics:upperLimit").Set(
        45
    )
    stage.Save()
    limit = asim.Limit(model.dof(first).limit.lower, np.pi / 4)
    assert asim.load(path) == model.with_dof(first, limit=limit)


@pytest.mark.parametrize("suffix", [".usdc", ".glb"])
def test_meshes_are_inside_the_file_and_a_missing_one_is_named(suffix, tmp_path):
    trimesh.creation.box((1, 2, 3)).export(source := tmp_path / "brick.stl")
    brick = asim.Shape(asim.Mesh("brick.stl", path=source, scale=(-1, 1, 2)), color=(1, 0, 0, 1))
    gone = asim.Shape(asim.Mesh("gone.stl"))
    model = asim.Model("m", [asim.Link("a", visuals=(gone, brick), collisions=(brick,))])
    path = tmp_path / f"m{suffix}"
    assert "mesh_missing" in codes(asim.save(model, path))
    source.unlink()
    (link,) = (back := asim.load(path)).links
    assert (link.visuals[0].color, link.visuals[1]) == (brick.color, gone)
    assert np.ptp(shape_meshes(link.visuals[0].geometry)[0].vertices, axis=0) == approx([1, 2, 6])
    assert asim.solid_inertia(link.collisions, density=1).mass == approx(12)
    assert "mesh_missing" in codes(back)


def test_an_edit_to_a_stand_in_leaves_the_standard_content(tmp_path):
    asim.save(model := asim.load("stewart"), path := tmp_path / "m.glb")
    document = glb_json(path)
    cross = next(node for node in document["nodes"] if node["name"].endswith("_cross"))
    cross["extensions"][KHR]["motion"]["mass"] = 0.5
    rewrite_glb(path, document)
    back = asim.load(path)
    assert "extension_stale" in codes(back)
    assert (back.link(cross["name"]).inertia.mass, back.dof_names) == (0.5, model.dof_names)
    document["extras"]["articulated_sim"]["version"] = 3
    rewrite_glb(path, document)
    with pytest.raises(asim.ModelError, match="version 3"):
        asim.load(path)
