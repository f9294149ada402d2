"""What USD, glTF and Unity files say about motion is simulated, or is a warning."""

import json

import pytest
from formats.samples import codes
from numpy.testing import assert_allclose
from pytest import approx

import articulated_sim as asim
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.touching import may_touch
from benchmarks.support.scenes import Arm

KHR = "KHR_physics_rigid_bodies"


def prim(kind, name, schemas="", *lines):
    listed = ", ".join(f'"{schema}API"' for schema in schemas.split())
    applied = f"(prepend apiSchemas = [{listed}])" if listed else ""
    return "\n".join([f'def {kind} "{name}" {applied} {{', *lines, "}\n"])


def cube(name, schemas="", *lines):
    return prim("Cube", name, f"PhysicsRigidBody PhysicsCollision {schemas}", *lines)


def hinge(name, first, second, schemas="", *lines):
    ends = f"rel physics:body0 = </{first}>", f"rel physics:body1 = </{second}>"
    return prim("PhysicsRevoluteJoint", name, schemas, *ends, *lines)


def stage(*prims):
    return asim.load('#usda 1.0\n(metersPerUnit = 1\nupAxis = "Z")\n' + "".join(prims))


def test_a_usd_collider_s_own_centre_and_inertia_count():
    stated = (
        "physics:mass = 2",
        "physics:centerOfMass = (0.3, 0, 0)",
        "physics:diagonalInertia = (1, 2, 2.5)",
    )
    lines = map("{} {}".format, ("float", "point3f", "float3"), stated)
    turned = "float xformOp:rotateZ = 90", 'uniform token[] xformOpOrder = ["xformOp:rotateZ"]'
    collider = prim("Cube", "c", "PhysicsCollision PhysicsMass", *lines, *turned)
    inertia = stage(prim("Xform", "b", "PhysicsRigidBody", collider)).link("b").inertia
    assert (*inertia.center, *inertia.moments) == approx((0, 0.3, 0, 2, 1, 2.5), abs=1e-7)


def test_a_mirrored_usd_body_keeps_its_rotation():
    scale = (
        "float3 xformOp:scale = (-1, -1, -1)",
        'uniform token[] xformOpOrder = ["xformOp:scale"]',
    )
    assert_allclose(tree_poses(stage(cube("b", "", *scale)))["b"], asim.Frame().matrix, atol=1e-15)


def test_merged_usd_groups_share_their_filters():
    def group(name, *lines):
        member = f"rel collection:colliders:includes = </{name}>"
        return prim("PhysicsCollisionGroup", name.upper(), "", member, *lines)

    merge, shuns = 'string physics:mergeGroup = "m"', "rel physics:filteredGroups = </C>"
    model = stage(*map(cube, "abc"), group("a", merge, shuns), group("b", merge), group("c"))
    assert may_touch(model)[1].tolist() == [True, False, False]


def test_newton_s_schemas_are_read():
    mimic = (
        "rel newton:mimicJoint = </j>",
        "float newton:mimicCoef0 = 90",
        "float newton:mimicCoef1 = -2",
    )
    model = stage(
        cube("a", "NewtonArticulationRoot", "bool newton:selfCollisionEnabled = false"),
        *map(cube, "bc"),
        hinge(
            "j", "a", "b", "NewtonJoint", "float newton:armature = 0.5", "float newton:friction = 2"
        ),
        hinge("k", "b", "c", "NewtonMimic", *mimic),
    )
    (tie,) = model.couplings
    assert (tie.follower, tie.leader, tie.multiplier, tie.offset) == (
        "k",
        "j",
        -2,
        approx(1.570796),
    )
    assert (model.dof("j").armature, model.dof("j").friction.dynamic) == (0.5, 2)
    assert not may_touch(asim.with_ground(model))[:3, :3].any()


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("int physxRigidBody:lockedPosAxis = 4", "not_simulated"),
        ("int physxRigidBody:lockedPosAxis = 0", "usd_ignored"),
        ("vector3f physxSurfaceVelocity:surfaceVelocity = (1, 0, 0)", "not_simulated"),
        ("int physxRigidBody:solverPositionIterationCount = 4", "usd_ignored"),
    ],
)
def test_an_unread_usd_property_is_a_warning_if_it_moves_something(line, code):
    assert codes(stage(cube("b", "", line)).notes) == {code}


def gltf(shape, motion):
    physics = {"collider": {"geometry": {"shape": 0}}, "motion": motion}
    nodes = [{"name": "b", "extensions": {KHR: physics}}]
    extensions = {"KHR_implicit_shapes": {"shapes": [shape]}}
    document = {"asset": {"version": "2.0"}, "nodes": nodes, "extensions": extensions}
    return asim.load(json.dumps(document))


def test_a_gltf_plane_with_a_size_ends_and_a_kinematic_body_keeps_its_velocity(tmp_path):
    plane = {"type": "plane", "plane": {"sizeX": 1, "sizeZ": 2}}
    model = gltf(plane, {"isKinematic": True, "mass": 1, "angularVelocity": [0, 2, 0]})
    assert model.link("b").collisions[0].geometry == asim.Box((1, 0, 2))
    assert model.link("b").velocity == approx((0, 0, 0, 0, 0, 2))


def test_a_gltf_gravity_factor_scales_gravity():
    sim = asim.Simulation(gltf({"type": "sphere"}, {"mass": 1, "gravityFactor": -0.5}))
    sim.step(1000)
    assert sim.link_velocity("b")[2] == approx(9.81 / 2)


def test_a_unity_mass_of_null_is_a_warning():
    model = asim.load('[{"name": "a", "parent": null, "immovable": true, "mass": null}]')
    assert [(note.code, note.subject) for note in model.notes] == [("value_null", "a")]


def test_a_unity_scene_has_its_scenery():
    arm = Arm()
    arm.add("BoxCollider", arm.node("floor", at=(0, -1, 0)), m_Size=(4, 1, 4))
    model = asim.load(arm.text)
    assert model.link("scenery").collisions[0].frame.position == (0, 0, -1)
    assert model.contact == asim.ContactRules()
