"""The points of shapes that rest on each other, from closed forms."""

import math

import numpy as np
import pytest
from collision_rig import DT, Rig, pose
from pytest import approx

import articulated_sim as asim
from articulated_sim.engine.target import DOUBLE_LANES, LANES

# Binary fractions, which the single precision of a mesh file holds exactly.
CUBE, SLAB = asim.Box((0.25, 0.25, 0.25)), asim.Box((4.0, 4.0, 0.5))
DRUM, ROD, BALL = asim.Cylinder(0.125, 0.25), asim.Capsule(0.125, 0.25), asim.Sphere(0.125)
HALF, LYING = 0.125, (math.pi / 2, 0, 0)
SQUARE = [(-HALF, -HALF), (-HALF, HALF), (HALF, -HALF), (HALF, HALF)]
ROUND_OFF = 1e-14
TURNED = pose((0.3, -0.2, 0.1), (0.4, -0.7, 1.1))


def footprint(contacts, frame=None):
    """Return the sorted x and y of the points."""
    back = np.linalg.inv(pose() if frame is None else frame)
    return np.array(sorted((contacts["position"] @ back[:2, :3].T + back[:2, 3]).round(9).tolist()))


@pytest.fixture(params=["plane", "box", "cylinder", "hull"])
def floor(request, mesh_of):
    """Anything with a flat top at z = 0."""
    solids = {"box": SLAB, "cylinder": asim.Cylinder(2.0, 0.5), "hull": mesh_of(SLAB)}
    if request.param == "plane":
        return asim.Plane()
    return asim.Shape(solids[request.param], frame=asim.Frame((0, 0, -0.25)))


@pytest.mark.parametrize("gap", [0.0, 1e-9, -1e-9, 5e-4, -5e-4])
@pytest.mark.parametrize(
    ("solid", "rpy", "points"),
    [
        (BALL, (1, 2, 3), [(0, 0)]),
        (ROD, LYING, [(0, -HALF), (0, 0), (0, HALF)]),
        (CUBE, (0, 0, 0), SQUARE),
        ("hull", (0, 0, 0), SQUARE),
        (DRUM, LYING, [(0, -HALF), (0, 0), (0, HALF)]),
    ],
    ids=["sphere", "capsule", "box", "hull", "cylinder"],
)
def test_a_resting_shape_has_exact_points(floor, solid, rpy, points, gap, mesh_of):
    rig = Rig.of(floor, mesh_of(CUBE) if solid == "hull" else solid)
    for frame in pose(), TURNED:
        contacts = rig.find(frame, frame @ pose((0, 0, HALF + gap), rpy))
        assert footprint(contacts, frame) == approx(np.array(points))
        assert contacts["gap"] == approx(gap, abs=ROUND_OFF)
        assert np.cross(contacts["normal"], frame[:3, 2]) == approx(0, abs=ROUND_OFF)


def test_a_cylinder_stands_on_a_square_in_its_rim(floor):
    contacts = Rig.of(floor, DRUM).find(TURNED, TURNED @ pose((0, 0, HALF)))
    points = footprint(contacts, TURNED)
    assert np.hypot(*points.T) == approx([HALF] * 4)
    assert points.mean(axis=0) == approx([0, 0], abs=1e-9)
    assert points.T @ points == approx(2 * HALF**2 * np.eye(2), abs=1e-9)
    assert contacts["gap"] == approx(0, abs=ROUND_OFF)


@pytest.mark.parametrize("tilt", [1e-5, 1e-3, 0.5, 1.0, math.pi / 2 - 1e-5])
def test_a_tilted_cylinder_touches_at_the_lowest_point_of_its_rim(floor, tilt):
    height = HALF * (math.cos(tilt) + math.sin(tilt))
    leaning = pose((0, 0, height), (tilt, 0, 0)) @ pose(rpy=(0, 0, 0.3))
    contacts = Rig.of(floor, DRUM).find(pose(), leaning)
    lowest = contacts[contacts["gap"].argmin()]
    assert lowest["gap"] == approx(0, abs=ROUND_OFF)
    assert lowest["position"] == approx([0, HALF * (math.sin(tilt) - math.cos(tilt)), 0], abs=1e-9)


def test_a_cylinder_rolls_with_no_bump(floor):
    rig = Rig.of(floor, DRUM)
    for angle in np.linspace(0, 7, 200):
        contacts = rig.find(pose(), pose((HALF * angle, 0, HALF), (0, angle, 0)) @ pose(rpy=LYING))
        assert footprint(contacts) == approx(
            np.array([[HALF * angle, y] for y in (-HALF, 0, HALF)]), abs=1e-9
        )
        assert contacts["gap"] == approx(0, abs=ROUND_OFF)
        assert contacts["normal"][:, :2] == approx(0, abs=ROUND_OFF)


@pytest.mark.parametrize("solid", [CUBE, DRUM, "hull"], ids=["box", "cylinder", "hull"])
@pytest.mark.parametrize("yaw", [0, math.pi / 4, math.pi / 2, 0.3])
def test_a_stack_of_equals_does_not_flicker(solid, yaw, mesh_of):
    solid = mesh_of(CUBE) if solid == "hull" else solid
    rig, rng, top = Rig.of(solid, solid), np.random.default_rng(0), pose((0, 0, 0.25), (0, 0, yaw))
    still = rig.find(TURNED, TURNED @ top)
    assert len(still) == 4
    for size in 10.0 ** rng.uniform(-16, -8.5, 300):
        shaken = rig.find(TURNED, TURNED @ top @ pose(*size * rng.uniform(-1, 1, (2, 3))))
        for field in "position", "normal", "gap":  # in the same order
            assert shaken[field] == approx(still[field], abs=10 * size + ROUND_OFF)


def test_an_overhanging_box_is_held_where_the_faces_overlap():
    contacts = Rig.of(CUBE, CUBE).find(pose(), pose((0.2, 0.05, 0.25)))
    assert footprint(contacts) == approx(
        np.array([(x, y) for x in (0.075, HALF) for y in (-0.075, HALF)])
    )


def test_a_tilted_box_has_the_gap_of_each_corner():
    tilt = 1e-3
    contacts = Rig.of(SLAB, CUBE).find(pose((0, 0, -0.25)), pose((0, 0, HALF), (tilt, 0, 0)))
    low, high = (HALF * (1 - math.cos(tilt) + s * math.sin(tilt)) for s in (-1, 1))
    assert sorted(contacts["gap"]) == approx([low, low, high, high], abs=ROUND_OFF)


def test_boxes_that_cross_edges_touch_at_one_point():
    ridge = pose(rpy=(math.pi / 4, 0, 0))
    keel = pose((0, 0, 2 * math.sqrt(2) * HALF), (0, math.pi / 4, 0))
    ((position, normal, gap),) = Rig.of(CUBE, CUBE).find(ridge, keel)
    assert [*position, *normal, gap] == approx([0, 0, math.sqrt(2) * HALF, 0, 0, 1, 0], abs=1e-14)


@pytest.mark.parametrize("ahead", [5e-4, 0.0])
@pytest.mark.parametrize("sunk", [1e-9, 0.0, -1e-9])
@pytest.mark.parametrize("solid", [CUBE, DRUM, "hull"], ids=["box", "cylinder", "hull"])
def test_a_seam_in_a_floor_trips_nothing(solid, ahead, sunk, mesh_of):
    rig = Rig.of(CUBE, mesh_of(CUBE) if solid == "hull" else solid)
    contacts = rig.find(pose(), pose((-0.25 - ahead, 0, 0.25 - sunk)))
    assert (abs(contacts["normal"][:, 0]) < 1e-9).all()


def test_a_step_in_a_floor_does():
    contacts = Rig.of(CUBE, CUBE).find(pose(), pose((-0.2505, 0, 0.249)))
    assert contacts["normal"] == approx(np.array([[-1, 0, 0]] * 4))


@pytest.mark.parametrize("solids", [(ROD, ROD), (ROD, DRUM), (DRUM, DRUM)], ids=str)
def test_round_shapes_side_by_side_touch_at_both_ends_and_between(solids):
    contacts = Rig.of(*solids).find(TURNED, TURNED @ pose((0.15, 0.2, 0.1)))
    heights = (contacts["position"] - TURNED[:3, 3]) @ TURNED[:3, 2]
    assert sorted(heights) == approx([0.1 - HALF, 0.05, HALF])
    assert contacts["gap"] == approx(0, abs=ROUND_OFF)
    assert contacts["normal"] == approx(np.array([TURNED[:3, :3] @ (0.6, 0.8, 0)] * 3), abs=1e-14)


def test_crossed_cylinders_touch_at_one_exact_point():
    ((position, normal, gap),) = Rig.of(DRUM, DRUM).find(pose(), pose((0.25, 0, 0), (1, 0, 0)))
    assert [*position, *normal, gap] == approx([HALF, 0, 0, 1, 0, 0, 0], abs=ROUND_OFF)


@pytest.mark.parametrize(
    ("point", "gap", "normal"),
    [((0.1, 0, 0), -0.15, (-1, 0, 0)), ((0.01, 0, -0.11), -0.14, (0, 0, 1))],
)
def test_a_sphere_inside_a_cylinder_leaves_by_the_nearest_side(point, gap, normal):
    ((_, found, depth),) = Rig.of(BALL, DRUM).find(pose(point), pose())
    assert [depth, *found] == approx([gap, *normal])


def test_shapes_on_top_of_each_other_or_with_no_size_stay_finite(mesh_of):
    flat = [asim.Box((0.2, 0.2, 0)), asim.Cylinder(0.1, 0), asim.Cylinder(0, 0.1), asim.Sphere(0)]
    solids = [BALL, ROD, CUBE, DRUM, mesh_of(CUBE), *flat]
    for a in solids:
        for b in solids:
            contacts = Rig.of(a, b).find(TURNED, TURNED)
            assert np.linalg.norm(contacts["normal"], axis=1) == approx([1] * max(len(contacts), 1))
            assert np.isfinite(contacts["position"]).all()
            assert -0.251 < contacts["gap"].min() < 1e-9


@pytest.mark.parametrize("solid", [BALL, ROD, CUBE, DRUM], ids=str)
def test_a_fast_shape_is_seen_before_it_arrives(floor, solid):
    rig, start = Rig.of(floor, solid), pose((0, 0, HALF + 0.1), LYING)
    for speed, seen in (0, False), (0.1 / DT, True), (-0.1 / DT, False), (0.05 / DT, False):
        rig.put("1", start, (0, 0, -speed, 0, 0, 0))
        assert rig.find()["gap"] == approx([0.1] * max(rig.count(), 1) if seen else [])


def test_shapes_that_fly_together_are_not_near():
    rig = Rig.of(CUBE, CUBE)
    for name, height in ("0", 0.0), ("1", 0.3):
        rig.put(name, pose((0, 0, height)), (0, 0, 100, 0, 0, 0))
    assert rig.count() == 0


def test_the_end_of_a_spinning_bar_is_seen_before_it_arrives(floor):
    rig = Rig.of(floor, asim.Box((2.0, 0.1, 0.1)))
    rig.put("1", pose((0, 0, 0.1)), (0, 0, 0, 0, 0.05 / DT, 0))
    assert rig.find()["gap"] == approx([0.05] * 4)


def test_each_lane_finds_what_one_world_does():
    objects = [asim.solid_object(str(i), x) for i, x in enumerate((BALL, ROD, CUBE, DRUM))]
    model = asim.with_ground(asim.compose(*objects))
    everything = asim.ContactGroup("objects", ("0", "1", "2", "3"))
    rules = asim.ContactRules(groups=[everything], exclude=[("objects", "objects")], margin=0.05)
    model = model.replace(contact=rules)
    wide, single, rng = Rig(model, target=DOUBLE_LANES), Rig(model), np.random.default_rng(0)
    for _ in range(20):
        worlds = [
            [pose((0, 0, rng.uniform(0.1, 0.3)), rng.normal(size=3)) for _ in objects]
            for _ in range(LANES)
        ]
        for lane, poses in enumerate(worlds):
            for index, each in enumerate(poses):
                wide.put(str(index), each, lane=lane)
        together = wide.find()
        for lane, poses in enumerate(worlds):
            alone, own = single.find(*poses), np.isfinite(together["gap"][:, lane])
            for field in "position", "normal", "gap":
                assert together[field][own][..., lane] == approx(alone[field], abs=1e-15)
