"""Reaching that keeps clear of things."""

import math
import pickle

import numpy as np
import pytest
from pytest import approx

import articulated_sim as asim
from articulated_sim import Frame, Joint, Link, Mechanism, Model, Shape

RADIUS = 0.05


def arm(count, **obstacles):
    """Links of 1 m in the plane, stretched out along x, with a bare link "tip" at the end."""
    rod = Shape(asim.Capsule(RADIUS, 1), frame=Frame.from_rpy((0.5, 0, 0), (0, math.pi / 2, 0)))
    names, end = [f"rod{k}" for k in range(count)], Frame((1, 0, 0))
    joints = [
        Joint(
            name, "revolute", parent, name, axis=(0, 0, 1), parent_frame=end if parent else Frame()
        )
        for parent, name in zip([None, *names], names, strict=False)
    ]
    joints += [Joint("tip", "fixed", names[-1], "tip", parent_frame=end)]
    joints += [Joint(name, "fixed", None, name) for name in obstacles]
    shapes = dict.fromkeys(names, rod) | obstacles
    return Model("arm", [Link("tip"), *(Link(n, collisions=x) for n, x in shapes.items())], joints)


def ball(x, y):
    return Shape(asim.Sphere(0.2), frame=Frame((x, y, 0)))


@pytest.mark.parametrize(("obstacle", "elbow"), [((1, 0.1), (0, 1)), ((0.1, 1), (1, 0))])
def test_it_takes_the_elbow_that_is_free(obstacle, elbow):
    result = Mechanism(arm(2, post=ball(*obstacle))).reach("tip", (1, 1, 0), clearance=0.1)
    assert result.reachable
    assert result.link_pose("rod1")[:2, 3] == approx(elbow, abs=1e-6)


def test_it_stops_short_of_a_wall_and_names_it():
    wall = Shape(asim.Box((9, 2, 1)), frame=Frame((0, 2, 0)))
    mechanism = Mechanism(arm(2, wall=wall))
    assert mechanism.reach("tip", (0.5, 1.4, 0)).reachable
    for each in mechanism, pickle.loads(pickle.dumps(mechanism)):
        result = each.reach("tip", (0.5, 1.4, 0), clearance=0.1)
        assert not result.reachable
        assert 0 <= result.distance - (0.4 + 0.1 + RADIUS) < 3e-4  # it leaves 0.2 mm to spare
        assert (result.obstacle.code, result.obstacle.subject) == ("reach_blocked", "wall")
        assert "with rod1 0.1 m from wall" in result.obstacle.message


def test_it_keeps_clear_of_itself():
    mechanism = Mechanism(arm(3))
    start, sim = [0, 2.0, 2.2], asim.Simulation(mechanism.model)
    for clearance, gaps in (None, (-1, 0)), (0.1, (0.1, 1)):
        result = mechanism.reach("tip", (0.4, 0, 0), start=start, clearance=clearance)
        sim.positions = result.position_array
        assert result.reachable
        assert gaps[0] <= sim.distance("rod0", "rod2").distance < gaps[1]
    blocked = mechanism.reach("tip", (0, 0, 0), clearance=0)  # that is inside the first rod
    assert blocked.obstacle.subject == "rod0"
    assert blocked.distance == approx(2 * RADIUS, abs=3e-4)


def test_a_real_arm_reaches_round_a_post(shared_data):
    from benchmarks.support.robots import robot

    post = Link("post", collisions=Shape(asim.Cylinder(0.05, 2), frame=Frame((0.35, 0.0, 0))))
    model = robot("Panda").adding(post, Joint("post", "fixed", None, "post"))
    model = asim.with_ground(model)
    mechanism, sim, crowded = Mechanism(model), asim.Simulation(model), 0
    links = [x.name for x in model.links if x.collisions and x.name not in ("post", "ground")][2:]

    def least_gap(result):
        sim.positions = result.position_array
        return min(sim.distance(a, b).distance for a in links for b in ("post", "ground"))

    for target in np.random.default_rng(0).uniform((0.4, 0.2, 0.2), (0.55, 0.3, 0.5), (6, 3)):
        mechanism.reset()
        crowded += least_gap(mechanism.reach("panda_hand", target)) < 0.03
        result = mechanism.reach("panda_hand", target, clearance=0.03)
        assert result.reachable
        assert least_gap(result) >= 0.03
    assert crowded
