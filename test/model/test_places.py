"""Terrain, ellipsoids, surfaces and the rules of who touches whom, as parts of a model."""

import copy
import math
import pickle

import numpy as np
import pytest
import trimesh
from pytest import approx

import articulated_sim as asim
from articulated_sim.model.colliding import collision_triangles, convex_parts
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.poses import start_poses
from articulated_sim.model.surfaces import mixed
from articulated_sim.model.touching import collision_shapes, may_overlap, may_touch

BALL = '<collision><geometry><sphere radius="0.1"/></geometry></collision>'


def pairs(model, mask=None):
    names = [shape.name or model.link_names[link] for link, shape in collision_shapes(model)]
    mask = may_touch(model) if mask is None else mask
    return {" ".join(sorted((names[a], names[b]))) for a, b in np.argwhere(mask)}


def cell():
    """A table, and an arm of three links, on a link named world."""
    links = "".join(f'<link name="{n}">{BALL}</link>' for n in ("table", "base", "upper", "hand"))
    ends = ("world", "table", 0), ("world", "base", 0), ("base", "upper", 1), ("upper", "hand", 1)
    joints = "".join(
        f'<joint name="{b}" type="{("fixed", "continuous")[turns]}">'
        f'<parent link="{a}"/><child link="{b}"/></joint>'
        for a, b, turns in ends
    )
    return asim.load(f'<robot name="cell"><link name="world"/>{links}{joints}</robot>')


def test_a_robot_meets_itself_and_the_scenery_on_its_world_link():
    expected = {"base table", "table upper", "hand table", "base hand"}
    assert pairs(cell()) == expected
    assert pairs(asim.merge_welded(cell())) == expected
    assert len(pairs(asim.place(None, cell(), prefix="left_"))) == len(expected)
    assert "table upper" in pairs(cell(), may_overlap(cell()))
    assert "base upper" in pairs(cell(), may_touch(cell(), off=["upper"]))
    alone = cell().replace(contact=asim.ContactRules(self_collision=False))
    assert pairs(alone) == expected - {"base hand"}


def test_a_robot_alone_has_no_contact_and_keeps_its_own_rule_in_a_scene():
    arm = cell().with_link("table", collisions=()).replace(contact=None)
    shy = asim.place(None, arm.replace(contact=asim.ContactRules(self_collision=False)), prefix="_")
    assert pairs(arm) == set()
    assert {"base hand", "_base _hand"} & pairs(asim.compose(shy, arm)) == {"base hand"}


def test_a_group_of_shapes_is_filtered_and_renamed():
    foot, flag = (asim.Shape(asim.Sphere(1), name=name, groups=[f"{name}s"]) for name in "ab")
    floor = asim.Link("floor", collisions=[asim.Shape(asim.Plane())])
    links = [asim.Link("part", collisions=[foot, flag]), floor]
    model = asim.Model("m", links, contact=asim.ContactRules(exclude=[("bs", "floor")]))
    assert pairs(model) == {"a floor"}
    assert pairs(asim.place(None, model, prefix="x_")) == {"a x_floor"}


def test_an_old_pickle_keeps_its_scenery_apart_and_its_hulls():
    old = cell().with_link("hand", collisions=[asim.Shape(asim.Mesh("hand.stl"))])
    old = old.replace(contact=asim.ContactRules(self_collision=False))
    state = {key: value for key, value in old.__getstate__().items() if key != "version"}
    (model := asim.Model.__new__(asim.Model)).__setstate__(state)
    assert pairs(model) <= {"base table"}  # which are both fixed
    assert model.link("hand").collisions[0].collides_as == "hull"
    assert pickle.loads(pickle.dumps(old)) == old


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("minimum", 0), ("average", 0), 0.3),
        (("minimum", 0), ("multiply", 0), 0.36),
        (("maximum", 0), ("average", 1), 0.75),
        (("own", 0), ("own", 0), 1.2),
        (("own", 0), ("own", 1), 0.3),
        (("own", 0), ("minimum", 0), 1.2),
    ],
)
def test_two_frictions_mix(first, second, expected):
    a, b = asim.Mixing(*first), asim.Mixing(*second)
    assert mixed(1.2, a, 0.3, b) == mixed(0.3, b, 1.2, a) == approx(expected)
    assert (mixed(None, a, 1.5, b), mixed(None, a, None, b)) == (1.5, 1)


def test_an_ellipsoid_weighs_as_the_closed_form_says():
    inertia = asim.solid_inertia([asim.Shape(asim.Ellipsoid((1, 2, 3)))], density=1)
    assert inertia.mass == approx(8 * math.pi)
    assert inertia.moments == approx(8 * math.pi / 5 * np.array([13, 10, 5]))


def test_a_height_field_is_centred_and_split_along_its_main_diagonals():
    field = asim.HeightField([[0, 1], [2, 3], [4, 5]], spacing=(2, 1))
    (mesh,) = shape_meshes(field)
    assert mesh.vertices[[0, 1, 5]].tolist() == [[-2, -0.5, 0], [-2, 0.5, 1], [2, 0.5, 5]]
    assert mesh.faces[:2].tolist() == [[0, 2, 3], [0, 3, 1]]
    assert copy.deepcopy(field) == field
    assert not copy.deepcopy(field).heights.flags.writeable


RAMP = asim.HeightField(np.outer(np.arange(-5, 6), np.ones(11)) * 0.5, (1, 1))
PEAK = asim.HeightField([[0, 0, 0], [0, 1, 0], [0, 0, 0]], (1, 1))
RIDGE = asim.HeightField([[0, 0], [1, 1], [0, 0]], (1, 8))


@pytest.mark.parametrize(
    ("solid", "terrain", "height"),
    [
        (asim.Sphere(0.1), RAMP, 0.1 * math.hypot(1, 0.5)),
        (asim.Ellipsoid((0.4, 0.2, 0.1)), RAMP, math.hypot(0.1, 0.5 * 0.4)),
        (asim.Cylinder(0.2, 0.2), RAMP, 0.1 + 0.5 * 0.2),
        (asim.Box((0.4, 0.4, 0.2)), RAMP, 0.1 + 0.5 * 0.2),  # on its own corners
        (asim.Box((0.4, 0.3, 0.2)), PEAK, 1.1),  # on one of the terrain's
        (asim.Box((0.4, 0.3, 0.2)), RIDGE, 1.1),  # edge on edge
    ],
)
def test_a_loose_object_rests_on_a_terrain(solid, terrain, height):
    thing = asim.solid_object("it", solid, pose=asim.Frame((0, 0, -7)))
    for model in thing, asim.with_ground(thing):
        poses = start_poses(asim.with_ground(model, terrain=terrain))
        assert (poses["it"][2, 3], poses["ground"][2, 3]) == approx((height, 0))
    fixed = asim.with_ground(asim.solid_object("it", solid, fixed=True), terrain=terrain)
    assert start_poses(fixed)["ground"][2, 3] == approx(-height)


def test_what_is_beside_the_terrain_is_warned_of():
    far = asim.solid_object("it", asim.Sphere(0.1), pose=asim.Frame((9, 0, 0)))
    assert [x.code for x in asim.with_ground(far, terrain=PEAK).notes] == ["nothing_on_ground"]


def test_a_mesh_gives_its_triangles_its_convex_objects_or_its_hull(tmp_path):
    boxes = {f"part{x}": trimesh.creation.box().apply_translation((x, 0, 0)) for x in (0, 3)}
    trimesh.Scene(boxes).export(tmp_path / "two.obj")
    trimesh.util.concatenate(list(boxes.values())).export(tmp_path / "one.stl")
    two, one = (asim.Mesh(name, path=tmp_path / name) for name in ("two.obj", "one.stl"))
    parts, loss = convex_parts(asim.Shape(two))
    assert (sorted(part.vertices[:, 0].mean() for part in parts), loss) == ([0, 3], "")
    assert "50%" in convex_parts(asim.Shape(one)).loss
    assert collision_triangles(asim.Shape(two)).faces.shape == (24, 3)
    hull = asim.Shape(two, collides_as="hull")
    assert (collision_triangles(hull), len(convex_parts(hull).parts)) == (None, 1)
    assert len(convex_parts(asim.Shape(one, collides_as="parts")).parts) == 2


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: asim.HeightField([1, 2, 3]), "2 by 2"),
        (lambda: asim.HeightField([[1, 2], [3]]), "equally long"),
        (lambda: asim.HeightField([[1, 2], [math.nan, 0]]), r"heights\[1, 0\] is nan"),
        (lambda: asim.HeightField(np.eye(2), (0, 1)), "positive"),
        (lambda: asim.with_ground(cell(), terrain=np.eye(2)), "Give a HeightField"),
        (lambda: asim.solid_object("hill", PEAK), "fixed=True"),
        (lambda: asim.Shape(PEAK, friction=0.5, static_friction=0.4), "0.5 or more"),
        (lambda: asim.Shape(PEAK, static_friction=0.4), "need a friction"),
        (lambda: asim.Shape(PEAK, friction_mixing="maximun"), "'maximum'"),
    ],
)
def test_a_mistake_is_named(make, words):
    with pytest.raises(asim.ArticulationError, match=words):
        make()
