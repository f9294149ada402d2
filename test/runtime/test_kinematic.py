import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from runtime.rigs import Clock, sliders, started_kinematic

import articulated_sim as asim
from articulated_sim import Dof, Frame, Joint, Link
from articulated_sim.runtime.interface import Live
from articulated_sim.runtime.motion import Status
from articulated_sim.runtime.trajectory import Trajectory, Waypoint


def slider_crank(crank, rod, **options):
    """With no masses at all; `.warnings` holds what it says."""
    follows = {"dofs": Dof(passive=True)}
    joints = [
        Joint("crank", "revolute", None, "arm"),
        Joint("pin", "revolute", "arm", "rod", parent_frame=Frame((crank, 0, 0)), **follows),
        Joint("wrist", "revolute", "rod", "piston", parent_frame=Frame((rod, 0, 0)), **follows),
        Joint("slide", "prismatic", None, "piston", axis=(1, 0, 0), **follows),
    ]
    model = asim.Model("engine", [Link("arm"), Link("rod"), Link("piston")], joints)
    return started_kinematic(model.with_dof("slide", position=crank + rod), **options)


def test_it_follows_a_velocity_by_the_clock_through_several_turns():
    clock = Clock()
    live = slider_crank(0.1, 0.3, clock=clock)
    assert isinstance(live, Live)
    assert live.plant.findings == ()
    live.command(velocities={"crank": 10})
    for _ in range(40):
        clock.now += 0.05
        while live.advance():
            pass
        sine, cosine = math.sin(10 * live.time), math.cos(10 * live.time)
        run = math.sqrt(0.3**2 - (0.1 * sine) ** 2)
        assert live.positions[3] == pytest.approx(0.1 * cosine + run, abs=1e-6)
        assert live.velocities[3] == pytest.approx(-sine * (1 + 0.1 * cosine / run), abs=1e-5)
    assert (live.time, live.positions[0]) == pytest.approx((2, 20))
    assert not live.efforts.any()


def test_a_position_is_taken_at_once_or_at_the_speed_limit_and_velocities_stop_at_the_travel():
    live = started_kinematic(sliders().with_dof("a", max_velocity=math.inf))
    live.command(positions={"a": 3, "b": -3}, velocities={"c": 100})
    live.step(10)
    assert_allclose([live.positions, live.velocities], [[3, -2, 1], [0, -200, 100]])
    live.step(100)
    assert_allclose([live.positions, live.velocities], [[3, -3, 5], [0, 0, 0]])


def test_it_runs_a_trajectory_and_resets():
    live = slider_crank(0.1, 0.3)
    motion = live.follow(Trajectory(["crank"], [Waypoint(0.5, [math.pi], [0])]))
    live.step(520)
    assert motion.status is Status.SUCCEEDED
    assert live.positions[3] == pytest.approx(0.2, abs=1e-6)
    live.reset(rewind=True)
    live.step()
    assert_allclose(live.positions, [0, 0, 0, 0.4], atol=1e-6)


def test_a_move_that_the_loop_cannot_make_stops_where_it_jams_and_says_so_once():
    live = slider_crank(0.3, 0.15)
    for _ in range(2):
        live.command(positions={"crank": 1})
        live.step(5)
    assert live.positions[0] == pytest.approx(math.asin(0.5), abs=1e-3)
    assert live.plant.mechanism.loop_error() < 1e-6
    assert len(live.warnings) == 1
    assert "stopped short" in live.warnings[0]
    with pytest.raises(asim.InputError):
        live.place({"crank": 1})


def test_commands_that_cannot_act_are_told_once():
    live = slider_crank(0.1, 0.3)
    for _ in range(2):
        live.command(positions={"slide": 0.3}, efforts={"crank": 1})
        live.step()
    assert np.allclose(live.positions, [0, 0, 0, 0.4])
    no_drive, effort = live.warnings
    assert "No drive acts on the command for 'slide'" in no_drive
    assert "An effort cannot move 'crank'" in effort
