"""Terrain, concave meshes and seams: bodies meet what is there, and nothing else."""

import math

import numpy as np
import pytest
import trimesh
from pytest import approx

import articulated_sim as asim
from articulated_sim import Frame, Shape, Simulation, solid_object

G, R = 9.81, 0.05
LYING = (math.pi / 2, 0, 0)
SLIDERS = {
    "sphere": (asim.Sphere(R), (0, 0, 0)),
    "capsule": (asim.Capsule(R, 0.2), LYING),
    "box": (asim.Box((0.3, 0.2, 2 * R)), (0, 0, 0.4)),
    "drum": (asim.Cylinder(R, 0.2), LYING),
    "puck": (asim.Cylinder(0.1, 2 * R), (0, 0, 0)),
    "ellipsoid": (asim.Ellipsoid((0.1, 0.15, R)), (0, 0, 0.4)),
}


@pytest.fixture
def saved(tmp_path):
    def save(mesh):
        mesh.export(path := tmp_path / f"{len([*tmp_path.iterdir()])}.stl")
        return asim.Mesh(str(path), path=path)

    return save


def fixed(name, solid, at=(0, 0, 0), rpy=(0, 0, 0)):
    return solid_object(name, solid, pose=Frame.from_rpy(at, rpy), fixed=True)


def loose(solid, at, rpy=(0, 0, 0), **surface):
    return solid_object("it", Shape(solid, **surface), pose=Frame.from_rpy(at, rpy), mass=1)


@pytest.fixture(params=["terrain", "sheet", "boxes", "hulls", "slabs"])
def level(request, saved):
    """Parts whose tops make the plane z = 0, from x = -1 to 3, with many seams."""
    tile, centers = (0.5, 1, 0.1), [(x, 0, -0.05) for x in np.arange(-1, 3.1, 0.5)]
    if request.param == "terrain":
        return [fixed("floor", asim.HeightField(np.zeros((90, 20)), (0.07, 0.05)))]
    if request.param == "sheet":
        corners = [(-1, -1, 0), (3, -1, 0), (3, 1, 0), (-1, 1, 0)]
        sheet = trimesh.Trimesh(corners, [(0, 1, 2), (0, 3, 2)]).subdivide(iterations=4)
        return [fixed("floor", saved(sheet))]
    if request.param == "slabs":
        slabs = [trimesh.creation.box(tile).apply_translation(center) for center in centers]
        return [fixed("floor", saved(trimesh.util.concatenate(slabs)))]
    solid = asim.Box(tile) if request.param == "boxes" else saved(trimesh.creation.box(tile))
    return [fixed(f"tile{k}", solid, center) for k, center in enumerate(centers)]


@pytest.mark.parametrize("name", SLIDERS)
def test_nothing_trips_on_a_seam(level, name):
    solid, rpy = SLIDERS[name]
    sim = Simulation(asim.compose(loose(solid, (0, 0.013, R), rpy, friction=0), *level))
    sim.step(100)
    sim.velocities[0] = 2
    seen = sim.rollout(steps=1000)
    assert abs(seen["velocities"] - [2, 0, 0, 0, 0, 0]).max() < 2e-3
    assert seen["positions"][:, 2] == approx(R, abs=2e-6)


def test_a_level_mesh_bears_a_box_at_its_corners(level):
    sim = Simulation(asim.compose(loose(SLIDERS["box"][0], (0, 0.1, R), (0, 0, 0.4)), *level))
    sim.step(200)
    assert abs(sim.contacts().forces) == approx(np.array([[0, 0, G / 4]] * 4), abs=1e-6)


@pytest.mark.parametrize("name", SLIDERS)
@pytest.mark.parametrize("block", ["box", "cylinder", "mesh"])
def test_nothing_is_deflected_by_a_corner_that_it_clears(name, block, saved):
    solids = {"box": asim.Box((0.2, 2, 0.2)), "cylinder": asim.Cylinder(0.3, 0.2)}
    hollow = trimesh.creation.annulus(0.1, 0.3, 0.2)
    solid, rpy = SLIDERS[name]
    obstacle = fixed("block", solids.get(block) or saved(hollow), (0, 0, -0.1))
    sim = Simulation(
        asim.compose(loose(solid, (-0.6003, 0, R + 5e-4), rpy), obstacle), gravity=[0] * 3
    )
    sim.velocities[0] = 4
    sim.step(300)
    assert sim.velocities == approx([4, 0, 0, 0, 0, 0], abs=1e-9)


def test_a_ball_that_grazes_an_edge_leaves_along_the_true_normal():
    """It meets the edge 30 degrees below its centre's path, and keeps what is across that."""
    ball = loose(asim.Sphere(R), (-0.3, 0, R / 2), friction=0)
    block = fixed("block", asim.Box((1, 1, 1)), (0.5, 0, -0.5))
    sim = Simulation(asim.compose(ball, block), gravity=(0, 0, 0), dt=2e-4)
    sim.velocities[0] = 5
    sim.step(400)
    assert sim.velocities == approx([5 / 4, 0, 5 * 3**0.5 / 4, 0, 0, 0], abs=0.1)


@pytest.mark.parametrize("make", [Simulation, lambda model: asim.Batch(model, worlds=3)])
@pytest.mark.parametrize("wall", ["box", "sheet"])
def test_a_ball_that_is_struck_stays_before_a_thin_wall(wall, make, saved):
    sheet = trimesh.Trimesh([(0, -1, -1), (0, 1, -1), (0, 0, 1)], [(0, 1, 2)])
    thin = fixed("wall", asim.Box((0.002, 1, 1)) if wall == "box" else saved(sheet), (0.01, 0, 0))
    sim = make(asim.compose(loose(asim.Sphere(0.005), (0, 0, 0)), thin).replace(gravity=(0, 0, 0)))
    sim.step(3)
    sim.applied_efforts[..., 0] = 3e4  # 30 m/s in a step
    sim.step(5)
    assert sim.positions[..., 0] == approx(0.004 if wall == "box" else 0.005, abs=1e-4)


@pytest.mark.parametrize("restitution", [0, 0.5, 0.8, 1])
@pytest.mark.parametrize("dt", [1e-3, 5e-3])
def test_a_ball_that_is_hammered_against_a_thin_wall_stays_before_it(restitution, dt):
    ball = solid_object("ball", Shape(asim.Sphere(0.005), restitution=restitution))
    hammer = solid_object("hammer", asim.Sphere(0.02), pose=Frame((-0.1, 0, 0)), mass=1)
    wall = fixed("wall", asim.Box((0.002, 1, 1)), (0.01, 0, 0))
    batch = asim.Batch(asim.compose(ball, hammer, wall), worlds=60, dt=dt, gravity=(0, 0, 0))
    batch.set_velocities({"hammer/x": np.geomspace(0.5, 30, 60)})
    assert batch.rollout(steps=round(0.3 / dt))["positions"][..., 0].max() < 0.009


def test_a_ball_rests_in_a_bowl(saved):
    angles = np.linspace(0, math.pi / 2, 24)
    bowl = trimesh.creation.revolve(0.2 * np.c_[np.sin(angles), 1 - np.cos(angles)], sections=48)
    ball = loose(
        asim.Sphere(0.02), (0.1, 0.02, 0.3), rolling_resistance=2e-3, spinning_resistance=1e-3
    )
    sim = Simulation(asim.compose(ball, fixed("bowl", saved(bowl))))
    sim.step(5000)
    assert np.linalg.norm(sim.positions[:3] - (0, 0, 0.2)) == approx(0.18, abs=3e-4)
    assert sim.positions[2] == approx(0.02, abs=2e-3)
    assert abs(sim.velocities).max() < 1e-6


def test_a_ball_rolls_down_sloping_terrain_as_down_a_plane():
    heights = -math.tan(0.2) * 0.1 * (np.arange(80) - 39.5)[:, None] * np.ones(9)
    ball = loose(asim.Sphere(R), (0, 0.01, R / math.cos(0.2)))
    sim = Simulation(asim.compose(ball, fixed("hill", asim.HeightField(heights))))
    sim.step(1500)
    assert np.linalg.norm(sim.velocities[:3]) == approx(G * math.sin(0.2) / 1.4 * 1.5, rel=1e-4)


def test_what_starts_under_terrain_comes_up():
    ground = fixed("ground", asim.HeightField(np.zeros((9, 9))))
    sim = Simulation(asim.compose(loose(asim.Box((0.1, 0.1, 0.1)), (0.01, 0.02, -0.2)), ground))
    assert sim.penetration() == approx(0.25)
    sim.step(1000)
    assert sim.positions[2] == approx(0.05, abs=3e-5)


def rough_ground(model):
    heights = np.random.default_rng(0).uniform(0, 0.05, (40, 40))
    return asim.with_ground(model, terrain=asim.HeightField(heights))


@pytest.mark.parametrize("name", SLIDERS)
def test_whatever_is_thrown_on_rough_ground_stays_on_it_and_gains_nothing(name):
    sim = Simulation(rough_ground(loose(SLIDERS[name][0], (0, 0, 0), (1, 2, 3))), dt=2e-3)
    sim.positions[2] += 0.3
    sim.velocities[:] = 0.5, 0, -2, 5, 5, 5
    start, deepest = sim.energy(), 0.0
    for _ in range(100):
        sim.step(10)
        deepest = max(deepest, sim.penetration())
        assert sim.energy() <= start * (1 + 1e-6)
    assert deepest < 2e-3
    assert sim.penetration() < 3e-5


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_robot_on_terrain_runs_in_lanes_and_no_world_depends_on_another(dtype):
    robot = asim.load("quadruped")
    model = rough_ground(robot).replace(contact=asim.ContactRules())
    noise = np.random.default_rng(0).normal(0, 0.4, (19, 30, len(model.dof_names)))
    ends = []
    for chosen in slice(None), slice(3, 8):
        batch = asim.Batch(model, worlds=len(noise[chosen]), dt=5e-3, dtype=dtype)
        batch.rollout(batch.targets[:, None] + noise[chosen].repeat(4, axis=1), record=())
        assert batch.lanes > 1
        assert not batch.diverged.any()
        assert batch.penetration().max() < 5e-3
        ends.append(batch.positions)
    assert ends[0][3:8].tobytes() == ends[1].tobytes()


def test_lanes_agree_with_one_world_among_scenery(saved):
    rng = np.random.default_rng(0)
    solids = [
        asim.Box((0.2, 0.2, 0.05)),
        asim.Sphere(0.04),
        saved(trimesh.creation.annulus(1, 2, 0.1)),
    ]
    things = [fixed(f"x{k}", solids[k % 3], (*rng.uniform(-2, 2, 2), 0)) for k in range(60)]
    model = asim.with_ground(asim.compose(loose(asim.Capsule(R, 0.5), (0, 0, 0.3), LYING), *things))
    batch, places = asim.Batch(model, worlds=9), rng.uniform(-1.5, 1.5, (9, 2))
    batch.positions[:, :2] = places
    batch.step(300)
    for world, place in enumerate(places):
        sim = Simulation(model)
        sim.positions[:2] = place
        sim.step(300)
        assert batch.positions[world] == approx(sim.positions, abs=1e-6)
