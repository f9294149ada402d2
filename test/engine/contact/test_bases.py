"""Wheeled bases go where their wheels say, with the drives that `with_drives` gives them."""

import math

import numpy as np
import pytest
from pytest import approx

import articulated_sim as asim
from articulated_sim.model.wheels import wheels

X, Y, Z = np.eye(3)
RADIUS, HALF_TRACK = 0.05, 0.2
CORNERS = {"fl": (1, 1), "fr": (1, -1), "rl": (-1, 1), "rr": (-1, -1)}
DEMOS = "gazebo/gz_ros2_control/gz_ros2_control_demos/urdf"
# Each file's driven wheels, left then right, with their radius and their distance apart [m].
DIFFERENTIAL = {
    # The joint that this file calls left is on the right.
    "xacro/ros2_control_demo_example_2/urdf/diffbot.urdf.xacro": (
        "right_wheel_joint left_wheel_joint", 0.015, 0.1,
    ),
    f"{DEMOS}/test_diff_drive.xacro.urdf": ("left_wheel_joint right_wheel_joint", 0.3, 1.25),
    "urdf/ds__mir.urdf": ("left_wheel_joint right_wheel_joint", 0.0625, 0.445208),
    "faults/solver/swivel_casters/cart.urdf": ("left right", 0.06, 0.44),
}  # fmt: skip


def part(name, mass, ball=0.0):
    shapes = [asim.Shape(asim.Sphere(ball))] if ball else []
    moment = 0.4 * mass * (ball or RADIUS) ** 2
    return asim.Link(name, inertia=asim.Inertia(mass, moments=[moment] * 3), collisions=shapes)


def hinge(name, parent, at, axis, **dof):
    frame, dofs = asim.Frame(tuple(at)), asim.Dof(**dof)
    return asim.Joint(name, "revolute", parent, name, parent_frame=frame, axis=axis, dofs=dofs)


def base(*parts):
    chassis = asim.Link("chassis", inertia=asim.Inertia(4.0, moments=(0.05, 0.05, 0.1)))
    links = [each for each in parts if isinstance(each, asim.Link)]
    joints = [each for each in parts if isinstance(each, asim.Joint)]
    model = asim.Model("base", [chassis, *links], joints, root="chassis", floating=True)
    return asim.with_ground(model)


def axle(x=0.0, **dof):
    for name, side in ("left", 1), ("right", -1):
        yield part(name, 0.2, RADIUS)
        yield hinge(name, "chassis", (x, side * HALF_TRACK, 0), Y, **dof)


def ball_on(*axes, at=(-0.2, 0, 0)):
    parent = "chassis"
    for k, axis in enumerate(axes):
        yield part(f"ball{k}", 0.05, RADIUS * (k == len(axes) - 1))
        yield hinge(f"ball{k}", parent, (0, 0, 0) if k else at, axis)
        parent = f"ball{k}"


def ball_in_socket():
    frame = asim.Frame((-0.2, 0, 0))
    yield part("ball", 0.05, RADIUS)
    yield asim.Joint("ball", "spherical", "chassis", "ball", parent_frame=frame)


def mecanum(count=16, roller=0.01):
    """Four wheels whose rollers are at 45 degrees, in the usual pattern."""
    for name, (x, y) in CORNERS.items():
        yield part(name, 0.2)
        yield hinge(name, "chassis", (x * HALF_TRACK, y * HALF_TRACK, 0), Y)
        for k in range(count):
            angle = k * math.tau / count
            spoke = math.sin(angle) * X - math.cos(angle) * Z
            axis = np.cross(spoke, Y) - x * y * Y
            yield part(f"{name}{k}", 0.01, roller)
            yield hinge(f"{name}{k}", name, (RADIUS - roller) * spoke, axis / math.sqrt(2))


def driven_axes(model):
    model = asim.with_drives(model)
    return {name for name, dof in zip(model.dof_names, model.dofs, strict=True) if dof.driven}


def travel(model, angles, seconds=3.0):
    """Turn some wheels smoothly, and return the base's move in its first frame: x, y, heading."""
    sim = asim.Simulation(asim.with_drives(model))
    sim.step(1000)
    start, turns = sim.link_pose(model.root), [angles.get(name, 0.0) for name in model.dof_names]
    seconds = max(seconds, 2 * (np.abs(turns) / sim.parameters.max_velocity).max())
    shares = (1 - np.cos(np.linspace(0, math.pi, round(seconds / sim.dt)))) / 2
    sim.rollout(sim.targets + np.outer(shares, turns), record=())
    sim.step(500)
    move = np.linalg.inv(start) @ sim.link_pose(model.root)
    return (*move[:2, 3], math.atan2(move[1, 0], move[0, 0]))


@pytest.fixture
def imported(shared_data):
    return lambda path: asim.with_ground(asim.load(shared_data / path, floating=True))


@pytest.mark.parametrize("axes", [(X, Y), (Y, X), (Z, Y, X), (X, Y, Z)])
def test_a_ball_caster_of_hinges_gets_no_drive(axes):
    assert driven_axes(base(*axle(0.1), *ball_on(*axes))) == {"left", "right"}


def test_a_ball_in_a_socket_gets_no_drive_and_a_finding_says_so():
    model = base(*axle(0.1), *ball_in_socket())
    assert driven_axes(model) == {"left", "right"}
    (finding,) = (f for f in asim.with_drives(model).findings if f.code == "casters_free")
    assert "ball/rx, ball/ry, ball/rz" in finding.message


def test_a_steered_wheel_and_a_ball_that_is_off_the_floor_keep_their_drives():
    for parts in ball_on(Z, Y), ball_on(X, Y, at=(0, 0, 0.3)):
        assert driven_axes(base(*axle(), *parts)) == {"left", "right", "ball0", "ball1"}


def test_a_wheel_is_idle_only_if_others_are_commanded():
    commanded = axle(command_interfaces=["velocity"])
    assert driven_axes(base(*commanded, *ball_on(Y))) == {"left", "right"}
    assert driven_axes(base(*axle(), *ball_on(Y))) == {"left", "right", "ball0"}


def test_rollers_get_no_drive_and_their_hubs_are_the_wheels():
    model = base(*mecanum())
    assert driven_axes(model) == set(CORNERS)
    radii = {wheel.joint.name: wheel.radius for wheel in wheels(model)}
    assert radii == approx(dict.fromkeys(CORNERS, RADIUS))


@pytest.mark.parametrize("path", DIFFERENTIAL)
def test_a_differential_base_goes_straight(imported, path):
    names, radius, track = DIFFERENTIAL[path]
    moved = travel(imported(path), dict.fromkeys(names.split(), track / radius))
    assert moved[:2] == approx((track, 0), abs=0.03 * track)
    assert moved[2] == approx(0, abs=0.05)


@pytest.mark.parametrize("path", DIFFERENTIAL)
def test_a_differential_base_turns_on_the_spot(imported, path):
    names, radius, track = DIFFERENTIAL[path]
    angles = dict(zip(names.split(), np.array([-0.5, 0.5]) * track / radius, strict=True))
    # A cylinder bears across its width, so its track is known only to that.
    assert travel(imported(path), angles)[2] == approx(1.0, rel=0.1)


@pytest.mark.parametrize("caster", [ball_in_socket, lambda: ball_on(Z, Y, X)])
def test_a_base_on_a_ball_caster_follows_an_arc(caster):
    radius, turn = 0.5, 0.8
    arcs = {"left": (radius - HALF_TRACK) * turn, "right": (radius + HALF_TRACK) * turn}
    moved = travel(base(*axle(0.1), *caster()), {name: arc / RADIUS for name, arc in arcs.items()})
    middle = radius * np.array([math.sin(turn), 1 - math.cos(turn)]) + (0.1, 0)
    end = middle - 0.1 * np.array([math.cos(turn), math.sin(turn)])
    assert moved == approx((*end, turn), abs=2e-3)


def test_a_skid_steered_base_turns_as_coulomb_friction_has_it():
    # Each wheel slips at right angles to its place, where their moments cancel. So the turn is
    # that of a differential drive, times y^2 / (x^2 + y^2).
    x, y, parts = 0.1, HALF_TRACK, []
    for name, (ahead, left) in CORNERS.items():
        parts += part(name, 0.2, RADIUS), hinge(name, "chassis", (ahead * x, left * y, 0), Y)
    angles = {name: -left * y / RADIUS for name, (_, left) in CORNERS.items()}
    assert travel(base(*parts), angles) == approx((0, 0, y**2 / (x**2 + y**2)), abs=0.01)


@pytest.mark.parametrize(
    ("name", "driven"),
    [
        ("ackermann", ("rear_left_wheel_joint", "rear_right_wheel_joint")),
        ("tricycle", ("traction_joint",)),
    ],
)
def test_a_car_rolls_on_its_idle_wheels(imported, name, driven):
    model = imported(f"{DEMOS}/test_{name}_drive.xacro.urdf")
    assert travel(model, dict.fromkeys(driven, 1 / 0.3)) == approx((1, 0, 0), abs=0.01)


def test_an_omni_base_rolls_on_the_rollers_of_its_other_wheels(imported):
    model = imported("faults/solver/omni_wheel_rollers/omni.urdf")
    assert driven_axes(model) == {"front", "left", "back", "right"}
    # Twelve balls make a polygon, whose mean radius is 0.0495 m.
    assert travel(model, {"left": 6.0, "right": -6.0}) == approx((6 * 0.0495, 0, 0), abs=0.03)


@pytest.mark.parametrize("move", [(0.3, 0, 0), (0, 0.3, 0), (0, 0, 0.5)])
def test_a_mecanum_base_goes_every_way(move):
    ahead, aside, turn = move
    angles = {
        name: (ahead - x * y * aside - 2 * y * HALF_TRACK * turn) / RADIUS
        for name, (x, y) in CORNERS.items()
    }
    assert travel(base(*mecanum()), angles) == approx(move, abs=0.1 * max(move))
