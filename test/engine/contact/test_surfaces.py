"""Static and dynamic friction, its mixing and direction, and resistance to spin and roll."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx

import articulated_sim as asim
from articulated_sim import Shape
from articulated_sim.model.surfaces import MixingRule, mixed

G, R = 9.81, 0.1
PAD = asim.Box((0.4, 0.4, 0.02))
KINDS = [asim.Simulation, lambda model, **options: asim.Batch(model, worlds=2, **options)]


def on_floor(shape, **surface):
    floor = asim.solid_object("floor", Shape(asim.Plane(), **surface), fixed=True)
    height = R if isinstance(shape.geometry, asim.Sphere) else 0.01
    return asim.compose(
        asim.solid_object("it", shape, pose=asim.Frame((0, 0, height)), mass=2), floor
    )


def deceleration(sim, start):
    sim.step(50)
    sim.velocities = start
    sim.step(5)
    before = sim.velocities.copy()
    sim.step(100)
    return (before - sim.velocities) / 0.1


MIXINGS = [asim.Mixing(rule, rank) for rule in MixingRule for rank in (-1, 1)]


def test_each_pair_of_rules_mixes_as_the_model_says():
    for mine, theirs in itertools.product(MIXINGS, MIXINGS[1::2]):
        pad = Shape(PAD, friction=0.3, friction_mixing=mine)
        sim = asim.Simulation(on_floor(pad, friction=0.8, friction_mixing=theirs))
        expected = G * mixed(0.3, mine, 0.8, theirs)
        assert deceleration(sim, [3, 0, 0, 0, 0, 0])[0] == approx(expected, rel=1e-3)


@pytest.mark.parametrize("make", KINDS)
def test_it_takes_static_friction_to_start_and_dynamic_friction_to_go_on(make):
    sim = make(on_floor(Shape(PAD, friction=0.3, static_friction=0.8)))
    sim.step(50)
    sim.applied_efforts[..., 0] = 0.79 * 2 * G
    sim.step(500)
    assert abs(sim.positions[..., 0]).max() < 1e-6
    sim.applied_efforts[..., 0] = 0.81 * 2 * G
    sim.step(20)
    before = sim.velocities[..., 0].copy()
    sim.step(100)
    assert (sim.velocities[..., 0] - before) / 0.1 == approx((0.81 - 0.3) * G, rel=1e-3)


@pytest.mark.parametrize("across", [0.0, 0.2, 0.9])
@pytest.mark.parametrize("heading", [0.0, 0.7, math.pi / 2])
def test_friction_by_direction_takes_the_most_that_its_ellipse_allows(across, heading):
    way = asim.FrictionDirection((1, 0, 0), across)
    sim = asim.Simulation(on_floor(Shape(PAD, friction=0.5, friction_direction=way)))
    sim.step(50)
    sim.velocities[:2] = 5 * math.cos(heading), 5 * math.sin(heading)
    sim.step(10)
    grips = np.array([0.5, across])
    pull = grips * sim.velocities[:2].round(9)
    expected = -2 * G * grips * pull / (np.linalg.norm(pull) or 1)
    assert sim.contact_wrench("it")[:2] == approx(expected, abs=0.02)


@pytest.mark.parametrize("make", KINDS)
def test_a_spinning_ball_slows_by_its_resistance_and_stops(make):
    sim = make(on_floor(Shape(asim.Sphere(R), spinning_resistance=0.01)))
    assert deceleration(sim, [0, 0, 0, 0, 0, 10])[..., 5] == approx(
        0.01 * G / (0.4 * R**2), rel=1e-3
    )
    assert sim.contact_wrench("it")[..., 5] == approx(-0.01 * 2 * G, rel=1e-3)
    sim.step(1000)
    assert abs(sim.velocities).max() < 1e-9


@pytest.mark.parametrize("make", KINDS)
def test_a_rolling_ball_slows_by_its_resistance_and_holds_on_a_gentle_slope(make):
    model = on_floor(Shape(asim.Sphere(R)), rolling_resistance=0.005)
    slowing = deceleration(make(model), [1, 0, 0, 0, 1 / R, 0])[..., 0]
    assert slowing == approx(0.005 * G / R / 1.4, rel=1e-3)
    sim = make(model, gravity=(0.049 * G, 0, -G))
    sim.step(500)
    start = sim.positions.copy()
    sim.step(2000)
    assert abs(sim.positions - start).max() < 1e-9
