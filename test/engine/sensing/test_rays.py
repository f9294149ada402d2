"""Rays against MuJoCo's and trimesh's, and in batches."""

from importlib import metadata

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import articulated_sim as asim
from articulated_sim import Frame, Joint, Link, Model, Shape
from benchmarks.support.ray_scenes import RayTwin, primitives, terrain

DOWN = (0, 0, -1)


def fixed(geometry, frame=None):
    return Model("fixed", Link("it", collisions=Shape(geometry, frame=frame or Frame())))


@pytest.mark.parametrize("scene", [primitives, terrain])
def test_rays_agree_with_mujoco(scene):
    twin, rng = RayTwin(model := scene()), np.random.default_rng(0)
    sim = asim.Simulation(model)
    inside = sim.link_poses()[1:12, :3, 3]
    for origin in (*rng.uniform((-2, -2, 1), (2, 2, 2), (4, 3)), *inside):
        ways = rng.normal(size=(2001, 3))
        ways[:3] = -np.eye(3)
        hits = sim.cast_rays(origin, ways)
        for fan, apart in zip(hits, sim.cast_rays(origin + 0 * ways, ways), strict=True):
            assert_allclose(fan, apart, atol=1e-12)  # by cones and by trees
        distances, links, normals = twin.cast(origin, ways / np.linalg.norm(ways, axis=1)[:, None])
        assert_array_equal(hits.links, links)
        # MuJoCo keeps heights in float32.
        tolerance = 1e-4 if scene is terrain else 1e-9
        assert_allclose(hits.distances, distances, rtol=tolerance)
        facing = -np.sign(np.einsum("rx,rx->r", normals, ways))[:, None]
        assert_allclose(hits.normals, facing * normals, atol=tolerance)


def nearest_by_trimesh(mesh, origins, ways):
    """Try each ray on each triangle, since trimesh's own search needs another package."""
    from trimesh.ray.ray_triangle import ray_triangle_id

    class Everything:
        bounds = mesh.bounds.ravel()

        def intersection(self, bounds):
            return range(len(mesh.faces))

    faces, rays, points = ray_triangle_id(mesh.triangles, origins, ways, tree=Everything())
    distances, normals = np.full(len(ways), np.inf), np.zeros(ways.shape)
    found = np.linalg.norm(points - origins[rays], axis=1)
    order = np.argsort(-found)
    distances[rays[order]], normals[rays[order]] = found[order], mesh.face_normals[faces[order]]
    return distances, normals


def test_rays_agree_with_trimesh_on_real_meshes():
    rng, frame = np.random.default_rng(0), Frame.from_rpy((1, 2, 3), (0.4, 0.5, 0.6))
    files = (file.locate() for file in metadata.files("example-robot-data"))
    paths = [x for x in files if x.suffix.lower() == ".stl" and 5e4 < x.stat().st_size < 2e5]
    assert len(paths) >= 6
    for path in sorted(paths)[:: len(paths) // 6]:
        mesh = trimesh.load_mesh(path).apply_transform(frame.matrix)
        origins = mesh.centroid + 0.5 * mesh.scale * rng.normal(size=(60, 3))
        ways = rng.uniform(*mesh.bounds, (60, 3)) - origins
        ways /= np.linalg.norm(ways, axis=1)[:, None]
        hits = asim.Simulation(fixed(asim.Mesh("mesh", path=path), frame)).cast_rays(origins, ways)
        distances, normals = nearest_by_trimesh(mesh, origins, ways)
        assert np.isfinite(distances).sum() > 10, path
        assert_allclose(hits.distances, distances, rtol=1e-9, err_msg=str(path))
        assert_allclose(abs(hits.normals), abs(normals), atol=1e-8)


def test_no_ray_slips_through_the_seams_or_the_rim_of_terrain():
    heights = np.random.default_rng(0).uniform(0, 0.3, (11, 21))
    sim = asim.Simulation(fixed(asim.HeightField(heights, (0.1, 0.1))))
    grid = np.stack(
        np.meshgrid(np.arange(-5, 6) / 10, np.arange(-10, 11) / 10, 1, indexing="ij"), -1
    )
    assert_allclose(sim.cast_rays(grid[:, :, 0], DOWN).distances, 1 - heights, atol=1e-12)


@pytest.mark.parametrize("options", [{"threads": 1}, {"threads": 2}, {"dtype": "float32"}])
def test_a_height_scan_in_each_world_of_a_batch(options):
    x, y = np.meshgrid(*[np.linspace(-4, 4, 9)] * 2, indexing="ij")
    slope = asim.HeightField(0.1 * x - 0.05 * y, (1, 1))
    model = asim.with_ground(asim.load("quadruped"), terrain=slope)
    batch, rng = asim.Batch(model, worlds=70, **options), np.random.default_rng(0)
    batch.positions[:, :3] = rng.uniform((-2, -2, 1), (2, 2, 2), (70, 3))
    pattern = rng.uniform((-1, -1, 0.1), (1, 1, 0.1), (1001, 3))
    points = batch.link_pose("trunk")[:, None, :3, 3] + pattern
    heights = points @ (-0.1, 0.05, 1)
    robot = [name for name in model.link_names if name != "ground"]
    for hits in (
        batch.cast_rays(pattern, DOWN, link="trunk", only="ground"),
        batch.cast_rays(points, DOWN, ignore=robot),
    ):
        assert hits.distances.dtype == batch.dtype
        assert_allclose(hits.distances, heights, atol=1e-6)
    own = batch.cast_rays((0, 0, 0.1), DOWN, link="trunk")
    assert_allclose(own.distances, np.full(70, 0.05), atol=1e-6)
    assert_array_equal(own.links, model.link_index("trunk"))
    assert np.isinf(
        batch.cast_rays((0, 0, 0.1), DOWN, link="trunk", max_distance=0.04).distances
    ).all()


def test_rays_follow_scenery_that_has_come_loose_in_one_world():
    ball = Link(
        "ball", inertia=asim.Inertia(1, moments=(1, 1, 1)), collisions=Shape(asim.Sphere(1))
    )
    model = Model("hung", ball, Joint("hook", "fixed", None, "ball"))
    batch = asim.Batch(model, worlds=3, dt=0.01)
    batch.disable_joint("hook", np.array([False, True, False]))
    batch.step(100)
    assert_allclose(batch.cast_rays((0, 0, 3), DOWN).distances, (2, 2 + 9.81 / 2, 2))


def test_no_rays_and_no_shapes():
    sim = asim.Simulation(Model("bare", Link("it")))
    assert sim.cast_rays((0, 0, 0), DOWN).distances == np.inf
    assert sim.cast_rays(np.zeros((0, 3)), DOWN).normals.shape == (0, 3)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (((0, 0), DOWN), {}, r"origins has shape \(2,\)"),
        ((np.zeros((4, 3)), np.ones((5, 3))), {}, "Give each as"),
        ((np.zeros((4, 5, 3)), DOWN), {}, r"or \(2, rays, 3\)"),
        (((0, 0, 0), (0, 0, 0)), {}, "direction is zero"),
        (((0, np.nan, 0), DOWN), {}, "not finite"),
        (((0, 0, 0), DOWN), {"max_distance": -1}, "positive"),
        (((0, 0, 0), DOWN), {"only": "its"}, "Did you mean 'it'"),
        ((np.zeros((1, 10**5, 1, 3)), np.ones((10**5, 3))), {}, "20,000,000,000 rays"),
    ],
)
def test_bad_rays_are_refused(arguments, options, message):
    batch = asim.Batch(fixed(asim.Sphere(1)), worlds=2)
    with pytest.raises(asim.ArticulationError, match=message):
        batch.cast_rays(*arguments, **options)
