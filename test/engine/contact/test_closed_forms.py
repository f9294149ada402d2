"""Friction, bounces, rolling and weight, against what mechanics says."""

import math

import numpy as np
import pytest
from collision_rig import pose
from pytest import approx

import articulated_sim as asim

G, FRICTION, RADIUS = 9.81, 0.5, 0.1
SINK = 1e-6  # m: of one point, under a body's whole weight
BOX = asim.Box((0.4, 0.4, 0.2))


@pytest.fixture(params=["plane", "box"])
def on_floor(request):
    """`on_floor(shape, height)` is a model of one object, "it", above a floor of friction 0.5."""
    solid = asim.Plane() if request.param == "plane" else asim.Box((40.0, 40.0, 2.0))
    top = pose((0, 0, 0 if request.param == "plane" else -1))
    floor = asim.solid_object("floor", asim.Shape(solid, friction=FRICTION), pose=top, fixed=True)

    def model(shape, height=RADIUS, rpy=(0, 0, 0), mass=2.0):
        it = asim.solid_object("it", shape, pose=pose((0, 0, height), rpy), mass=mass)
        return asim.compose(it, floor)

    return model


def slope(angle, heading=0.0):
    """Return gravity as a level floor would feel it if it were tilted."""
    down = math.sin(angle) * np.array([math.cos(heading), math.sin(heading)])
    return G * np.array([*down, -math.cos(angle)])


@pytest.mark.parametrize("heading", [0.0, 0.6])
def test_a_box_holds_just_under_the_friction_angle(on_floor, heading):
    sim = asim.Simulation(on_floor(BOX), gravity=slope(0.999 * math.atan(FRICTION), heading))
    sim.step(100)
    start = sim.positions.copy()
    sim.step(60_000)
    assert abs(sim.positions - start).max() < 1e-9
    assert abs(start[:2]).max() < 1e-6  # what the first steps' tolerance lets pass


@pytest.mark.parametrize("heading", [0.0, 0.6])
@pytest.mark.parametrize("excess", [1.001, 1.3])
def test_a_box_slides_just_over_it(on_floor, heading, excess):
    angle = excess * math.atan(FRICTION)
    sim = asim.Simulation(on_floor(BOX), gravity=slope(angle, heading))
    sim.step(100)  # while it sinks in
    start = sim.velocities[:3].copy()
    sim.step(2000)
    speed = G * (math.sin(angle) - FRICTION * math.cos(angle)) * 2.0
    # The cone is round, so it slides straight down whatever the heading.
    expected = [speed * math.cos(heading), speed * math.sin(heading), 0]
    assert sim.velocities[:3] - start == approx(expected, abs=1e-3 * speed)
    assert sim.positions[2] == approx(RADIUS, abs=2e-5)  # and doesn't lift off


def test_a_pushed_box_stops_where_friction_says(on_floor):
    sim = asim.Simulation(on_floor(BOX))
    sim.set_velocities({"it/x": 2.0})
    sim.step(1000)
    assert sim.positions[0] == approx(2.0**2 / (2 * FRICTION * G), abs=1e-5)
    assert sim.velocities == approx(0, abs=1e-9)


@pytest.mark.parametrize("integrator", ["euler", "midpoint"])
@pytest.mark.parametrize("restitution", [0.5, 0.9])
def test_each_bounce_keeps_the_square_of_the_restitution(on_floor, restitution, integrator):
    ball = asim.Shape(asim.Sphere(RADIUS), restitution=restitution)
    sim = asim.Simulation(on_floor(ball, 1 + RADIUS), dt=2e-4, integrator=integrator)
    peaks, rising = [], False
    while len(peaks) < 3:
        sim.step()
        if rising and sim.velocities[2] <= 0:
            peaks.append(sim.positions[2] - RADIUS)
        rising = sim.velocities[2] > 0
    # It turns within one step's travel of the floor, which is under 1 mm.
    assert peaks == approx([restitution ** (2 * n) for n in (1, 2, 3)], abs=2e-3)


def test_a_bouncing_ball_comes_to_rest(on_floor):
    sim = asim.Simulation(on_floor(asim.Shape(asim.Sphere(RADIUS), restitution=0.7), 0.5))
    sim.step(3000)
    assert [sim.positions[2], sim.velocities[2]] == approx([RADIUS - SINK, 0], abs=1e-9)


ROLLERS = [
    pytest.param(asim.Sphere(RADIUS), 2 / 5, id="sphere"),
    pytest.param(asim.Cylinder(RADIUS, 0.3), 1 / 2, id="cylinder"),
]


@pytest.mark.parametrize(("solid", "inertia"), ROLLERS)
def test_it_rolls_down_a_slope_without_slipping(on_floor, solid, inertia):
    sim = asim.Simulation(on_floor(solid, rpy=(math.pi / 2, 0, 0)), gravity=slope(0.3))
    sim.step(2000)
    speed = G * math.sin(0.3) / (1 + inertia) * sim.time
    assert sim.velocities == approx([speed, 0, 0, 0, speed / RADIUS, 0], abs=1e-4)


@pytest.mark.parametrize(("solid", "inertia"), ROLLERS)
def test_a_skidding_one_ends_up_rolling(on_floor, solid, inertia):
    sim = asim.Simulation(on_floor(solid, rpy=(math.pi / 2, 0, 0)))
    sim.set_velocities({"it/x": 3.0})
    sim.step(1000)
    speed = 3.0 / (1 + inertia)  # angular momentum about the contact is kept
    assert sim.velocities[[0, 4]] == approx([speed, speed / RADIUS], rel=1e-4)


@pytest.mark.parametrize("solid", [BOX, asim.Sphere(RADIUS), asim.Cylinder(0.2, 0.2)], ids=str)
def test_a_resting_body_s_contacts_carry_its_weight(on_floor, solid):
    sim = asim.Simulation(on_floor(solid))
    sim.step(100)
    contacts = sim.contacts()
    assert sim.contact_wrench("it") == approx([0, 0, 2 * G, 0, 0, 0], abs=1e-9)
    assert sim.contact_wrench("floor")[:3] == approx([0, 0, -2 * G], abs=1e-9)
    assert abs(contacts.forces.sum(axis=0)) == approx([0, 0, 2 * G], abs=1e-9)
    assert contacts.positions[:, 2] == approx(-SINK / len(contacts) / 2, abs=1e-9)


def test_two_balls_exchange_momentum():
    shape = asim.Shape(asim.Sphere(RADIUS), restitution=0.8)
    balls = [
        asim.solid_object(n, shape, pose=pose((x, 0, 0)), mass=m)
        for n, x, m in (("a", 0, 1), ("b", 1, 3))
    ]
    sim = asim.Simulation(asim.compose(*balls), gravity=(0, 0, 0))
    sim.set_velocities({"a/x": 2.0})
    sim.step(1000)
    assert sim.velocities[[0, 6]] == approx([0.5 - 0.8 * 1.5, 0.5 + 0.8 * 0.5], abs=1e-9)


def test_a_kinematic_table_carries_a_box_along():
    table = asim.Link("table", kinematic=True, collisions=[asim.Shape(asim.Box((9, 9, 0.2)))])
    box = asim.solid_object("it", asim.Shape(BOX, friction=FRICTION), pose=pose((0, 0, 0.2)))
    sim = asim.Simulation(asim.compose(asim.Model("table", [table]), box))
    sim.move_link("table", velocity=(1.0, 0, 0, 0, 0, 0))
    sim.step(100)
    assert sim.velocities[0] == approx(FRICTION * G * sim.time, rel=1e-2)
    sim.step(400)
    assert sim.velocities == approx([1, 0, 0, 0, 0, 0], abs=1e-9)
