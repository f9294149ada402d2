"""Gaps and normals beside coal's, for random pairs of every kind."""

import importlib.util
import itertools

import numpy as np
import pytest
from collision_rig import Rig
from pytest import approx
from scipy.spatial.transform import Rotation

import articulated_sim as asim
from articulated_sim.model.meshes import shape_meshes

KINDS = ("plane", "sphere", "capsule", "box", "cylinder", "hull")
PAIRS = list(itertools.combinations_with_replacement(KINDS, 2))[1:]
PAIRS += [(kind, "ellipsoid") for kind in (*KINDS[:-1], "ellipsoid")] + [("ellipsoid", "hull")]


@pytest.fixture(scope="module")
def coal(needs):
    needs(importlib.util.find_spec("coal"), "coal")
    return importlib.import_module("coal")


def twins(kind, rng, coal, mesh_of):
    """Return one random solid, as ours and as coal's."""
    size = rng.uniform(0.1, 0.6, 3)
    radius, length = size[0] / 2, size[1]
    if kind == "hull":
        mesh = mesh_of(rng.normal(size=(40, 3)) * size / 4 + 0.05)
        (triangles,) = shape_meshes(mesh)
        vertices, faces = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
        vertices.extend(triangles.vertices.copy())
        faces.extend(coal.Triangle(*face) for face in triangles.faces.tolist())
        return mesh, coal.Convex(vertices, faces)
    return {
        "plane": (asim.Plane(), coal.Halfspace(np.array([0.0, 0.0, 1.0]), 0.0)),
        "sphere": (asim.Sphere(radius), coal.Sphere(radius)),
        "capsule": (asim.Capsule(radius, length), coal.Capsule(radius, length)),
        "ellipsoid": (asim.Ellipsoid(size / 2), coal.Ellipsoid(*size / 2)),
        "box": (asim.Box(size), coal.Box(*size)),
        "cylinder": (asim.Cylinder(radius, length), coal.Cylinder(radius, length)),
    }[kind]


def random_pose(rng):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    pose[:3, 3] = 0.2 * rng.normal(size=3)
    return pose


def coal_distance(coal, solids, poses):
    request, result = coal.DistanceRequest(), coal.DistanceResult()
    request.gjk_tolerance = request.epa_tolerance = 1e-10
    request.gjk_max_iterations = request.epa_max_iterations = 1000
    a, b = (coal.Transform3s(pose[:3, :3], pose[:3, 3]) for pose in poses)
    return coal.distance(solids[0], a, solids[1], b, request, result), result.normal.copy()


@pytest.mark.parametrize("kinds", PAIRS, ids="-".join)
def test_gaps_and_normals_agree_with_coal(kinds, coal, mesh_of):
    rng, gaps = np.random.default_rng(PAIRS.index(kinds)), []
    # Both libraries reach a cylinder's rim by iteration, and a normal is the root of a gap's error.
    curved = "cylinder" in kinds and kinds[0] not in ("plane", "sphere")
    curved |= "ellipsoid" in kinds and kinds[0] != "plane"
    gap_error, normal_error = (1e-6, 1e-3) if curved else (1e-12, 1e-9)
    for _ in range(4):
        ours, theirs = zip(*(twins(kind, rng, coal, mesh_of) for kind in kinds), strict=True)
        rig = Rig.of(*ours, margin=10.0)
        for _ in range(100):
            poses = random_pose(rng), random_pose(rng)
            gap, normal = coal_distance(coal, theirs, poses)
            contacts = rig.find(*poses)
            closest = contacts[contacts["gap"].argmin()]
            assert len(contacts) <= 4
            if (curved or "cylinder" in kinds) and gap < min(closest["gap"], 0.0) - gap_error:
                # Coal misses the shortest way out of some cylinders, but can confirm ours.
                poses[1][:3, 3] += (0.01 - closest["gap"]) * closest["normal"]
                assert coal_distance(coal, theirs, poses)[0] == approx(0.01, abs=1e-5)
                continue
            assert closest["gap"] == approx(gap, abs=gap_error)
            assert closest["normal"] == approx(normal, abs=normal_error)
            gaps.append(gap)
    assert len(gaps) > 300
    assert min(np.sum(np.less(gaps, 0)), np.sum(np.greater(gaps, 0))) >= 20


@pytest.mark.parametrize("kinds", PAIRS, ids="-".join)
def test_every_contact_joins_a_point_of_each_shape(kinds, coal, mesh_of):
    rng = np.random.default_rng(100 + PAIRS.index(kinds))
    ours, theirs = zip(*(twins(kind, rng, coal, mesh_of) for kind in kinds), strict=True)
    rig, probe = Rig.of(*ours, margin=10.0), coal.Sphere(0.01)
    skimmed = 0  # a shape that touches an edge in the plane of a face slides past it
    for _ in range(100):
        poses = random_pose(rng), random_pose(rng)
        contacts = rig.find(*poses)
        closest = contacts[contacts["gap"].argmin()]
        poses[1][:3, 3] -= closest["gap"] * closest["normal"]  # now they just touch
        contacts = rig.find(*poses)
        skimmed += contacts["gap"].min(initial=1) != approx(0, abs=1e-6)
        for position, normal, gap in contacts:
            for side, solid, pose in zip((-0.5, 0.5), theirs, poses, strict=True):
                point = asim.Frame(position + side * gap * normal).matrix
                # Iteration leaves a point on a curved surface less exact than its gap.
                distance = coal_distance(coal, (probe, solid), (point, pose))[0] + probe.radius
                assert distance < 1e-4
    assert skimmed <= 3


@pytest.mark.parametrize("kind", [*KINDS[1:], "ellipsoid"])
def test_the_gap_to_terrain_agrees_with_coal(kind, coal, mesh_of):
    rng = np.random.default_rng(len(kind))
    field, surface = (
        asim.HeightField(rng.uniform(0, 0.15, (9, 9)), (0.2, 0.2)),
        coal.BVHModelOBBRSS(),
    )
    (triangles,) = shape_meshes(field)
    surface.beginModel(0, 0)
    surface.addVertices(triangles.vertices.copy())
    surface.addTriangles(triangles.faces.astype(np.int64))
    surface.endModel()
    ours, theirs = twins(kind, rng, coal, mesh_of)
    it, ground = asim.solid_object("0", ours), asim.solid_object("ground", field, fixed=True)
    rig = Rig(asim.compose(it, ground).replace(contact=asim.ContactRules(margin=1.0)))
    for _ in range(20):
        pose = random_pose(rng)
        pose[2, 3] = 0.75
        gap = coal_distance(coal, (surface, theirs), (np.eye(4), pose))[0]
        assert rig.find(pose)["gap"].min() == approx(gap, abs=1e-6)
