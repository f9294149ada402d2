"""Signed distances between links, against closed forms and Coal."""

import itertools
import math

import coal
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from pytest import approx
from scipy.spatial.transform import Rotation

import articulated_sim as asim
from articulated_sim import Frame, Joint, Link, Model, Shape

SOLIDS = [
    (asim.Box((0.4, 0.6, 0.8)), coal.Box(0.4, 0.6, 0.8)),
    (asim.Sphere(0.3), coal.Sphere(0.3)),
    (asim.Capsule(0.2, 0.5), coal.Capsule(0.2, 0.5)),
    (asim.Cylinder(0.3, 0.5), coal.Cylinder(0.3, 0.5)),
    (asim.Ellipsoid((0.2, 0.3, 0.4)), coal.Ellipsoid(0.2, 0.3, 0.4)),
]
OFFSET = Frame.from_rpy((0.1, 0.0, 0.05), (0.3, 0.2, 0.1))


def pair(fixed, loose, frame=None):
    """The link "b" floats, and the link "a" is fixed."""
    frame, inertia = frame or Frame(), asim.Inertia(1, moments=(1, 1, 1))
    shapes = {"a": fixed, "b": loose}
    links = [Link(n, inertia=inertia, collisions=Shape(x, frame=frame)) for n, x in shapes.items()]
    joints = [Joint("a", "fixed", None, "a", parent_frame=frame), Joint("b", "free", None, "b")]
    return Model("pair", links, joints)


def extent(solid, ways):
    """Return how far a solid reaches along unit vectors in its own axes."""
    if isinstance(solid, asim.Box):
        return abs(ways) @ solid.size / 2
    if isinstance(solid, asim.Ellipsoid):
        return np.linalg.norm(ways * solid.radii, axis=1)
    across = np.hypot(*ways.T[:2]) if isinstance(solid, asim.Cylinder) else 1.0
    return solid.radius * across + getattr(solid, "length", 0) / 2 * abs(ways[:, 2])


@pytest.mark.parametrize(("first", "second"), [*itertools.product(SOLIDS, SOLIDS)])
def test_convex_shapes_agree_with_coal_apart_and_take_the_shortest_way_out_of_an_overlap(
    first, second
):
    batch, rng = asim.Batch(pair(first[0], second[0], OFFSET), worlds=24), np.random.default_rng(0)
    batch.positions[:, :3] = rng.normal(size=(24, 3)) * np.geomspace(0.1, 3, 24)[:, None]
    batch.positions[:, 3:] = Rotation.random(24, random_state=0).as_rotvec()
    ours, request = batch.distance("a", "b"), coal.DistanceRequest()
    request.gjk_tolerance, ways = 1e-9, Rotation.random(5000, random_state=1).apply((1, 0, 0))
    assert ours.distance.min() < 0 < ours.distance.max()
    for world, poses in enumerate(batch.link_poses() @ OFFSET.matrix):
        if ours.distance[world] > 0:
            a, b = (coal.Transform3s(pose[:3, :3], pose[:3, 3]) for pose in poses)
            theirs = coal.distance(
                first[1], a, second[1], b, request, found := coal.DistanceResult()
            )
            assert ours.distance[world] == approx(theirs, abs=1e-7)
            points = found.getNearestPoint1(), found.getNearestPoint2()
            assert_allclose(ours.points[world], points, atol=1e-3)  # the root of that, on a curve
        normals = np.vstack([ours.normal[world], ways])
        gaps = normals @ (poses[1, :3, 3] - poses[0, :3, 3])
        for solid, pose in zip((first[0], second[0]), poses, strict=True):
            gaps -= extent(solid, normals @ pose[:3, :3])
        assert gaps[0] == approx(ours.distance[world], abs=1e-12)
        assert gaps.max() <= gaps[0] + 1e-4  # a depth in a curved shape is found on a polytope
    assert_allclose(
        ours.points[:, 1] - ours.points[:, 0], ours.distance[:, None] * ours.normal, atol=1e-12
    )
    assert_allclose(batch.distance("b", "a").distance, ours.distance, atol=1e-4)


@pytest.mark.parametrize("height", [5.0, 0.4, 0.1, -0.1, -3.0])
@pytest.mark.parametrize("slope", [None, 0.5])
def test_a_ball_over_and_under_a_plane_or_terrain(height, slope):
    x = np.linspace(-8, 8, 33)
    ground = (
        asim.HeightField(np.outer(slope * x, np.ones(33)), (0.5, 0.5)) if slope else asim.Plane()
    )
    sim = asim.Simulation(pair(ground, asim.Sphere(0.3)))
    up = np.array([-(slope or 0), 0, 1]) / math.hypot(slope or 0, 1)
    sim.positions[:3] = center = height * up + (0, 0.2, 0)
    distance, points, normal = sim.distance("b", "a")
    assert distance == approx(height - 0.3)
    assert_allclose(points, [center - 0.3 * up, center - height * up], atol=1e-9)
    assert_allclose(normal, -up, atol=1e-9)


def test_a_ball_in_the_hole_of_a_ring_and_two_rings_that_are_both_fixed(tmp_path):
    (mesh := trimesh.creation.annulus(1.0, 2.0, 0.5, sections=8)).export(tmp_path / "ring.stl")
    ring = asim.Mesh("ring", path=tmp_path / "ring.stl")
    sim = asim.Simulation(pair(ring, asim.Sphere(0.3)))
    assert sim.distance("a", "b").distance == approx(math.cos(math.pi / 8) - 0.3, abs=1e-6)
    both = pair(ring, ring).with_joint("b", type="fixed", dofs=(), parent_frame=Frame((0, 0, 2)))
    assert asim.Simulation(both).distance("a", "b").distance == approx(2 - mesh.extents[2])


def test_what_has_no_distance_is_refused():
    sim = asim.Simulation(pair(asim.Plane(), asim.Plane()).adding(Link("bare")))
    for other, message in (
        ("a", "Name two"),
        ("b", "endless planes"),
        ("bare", "no collision shape"),
    ):
        with pytest.raises(asim.InputError, match=message):
            sim.distance("a", other)
