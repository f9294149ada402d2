"""Profiles and behaviours, in a simulation and in a kinematic mechanism alike."""

import numpy as np
import pytest
from runtime.rigs import DAMPING, DT, MASS, STIFFNESS, sliders, started, started_kinematic

import articulated_sim as asim
from articulated_sim.runtime.motion import Status
from articulated_sim.runtime.trajectory import Trajectory, Waypoint

TRAPEZOID = asim.Profile(1, 2)
# A drive trails an accelerating target by m a / k, and an implicit step adds c a dt / 2 k.
LAG = 1.1 * 2 * (MASS + DAMPING * DT) / STIFFNESS
BEHAVIOURS = [asim.RandomPositions(1, 2, seed=3), asim.ReturnToZero()]


@pytest.fixture(params=[started, started_kinematic], ids=["dynamic", "kinematic"])
def start(request):
    def started_with(dof=None, **options):
        return request.param(sliders().with_dof("a", profile=TRAPEZOID, **dof or {}), **options)

    return started_with


def after(live, seconds):
    live.step(round(seconds / DT))
    return pytest.approx(live.positions[0], abs=LAG)


def test_a_position_is_reached_along_the_profile_and_other_axes_go_at_once(start):
    live = start()
    live.command(positions={"a": 2, "b": 2})
    assert [after(live, 0.5) for _ in range(6)] == [0.25, 0.75, 1.25, 1.75, 2, 2]
    assert live.positions[1] == pytest.approx(2)


def test_a_repeated_command_does_not_disturb_the_move(start):
    live = start()
    for _ in range(100):
        live.command(positions={"a": 2})
        live.step(10)
    assert after(live, 0) == 0.75


def test_a_velocity_is_ramped_up_and_braked_when_it_times_out(start):
    live = start(command_timeout=1.0)
    live.command(velocities={"a": 0.5})
    assert [after(live, 1), after(live, 1)] == [0.5 - 1 / 16, 0.5]


def test_the_override_pauses_the_move(start):
    live = start()
    live.command(positions={"a": 2})
    live.step(1000)
    live.commander.profiles.override = 0
    assert after(live, 1) == 0.75
    live.commander.profiles.override = 0.5
    assert after(live, 1) == 1.25


def test_a_drive_target_in_the_model_is_reached_by_the_profile_also_after_a_reset(start):
    live = start({"drive": asim.Drive(stiffness=STIFFNESS, damping=DAMPING, target=2)})
    assert after(live, 1) == 0.75
    live.reset()
    assert after(live, 1) == 0.75


def test_a_command_takes_over_from_a_trajectory_at_its_speed(start):
    live = start()
    points = [Waypoint(0, [0], [1]), Waypoint(4, [4], [1])]
    motion = live.follow(Trajectory(["a"], points))
    assert after(live, 1) == 1
    live.command(positions={"a": 3})
    assert motion.status is Status.REPLACED
    assert after(live, 1) == 2


def test_behaviours_run_by_themselves_and_a_falling_signal_returns_to_zero(start):
    live = start({"behaviours": BEHAVIOURS})
    planned = asim.MotionControl(live.model).sample(0.5, 12)[0, :, 0]
    assert [after(live, 0.5) for _ in planned] == list(planned)
    assert np.ptp(planned[6:]) > 0.05
    live.commander.set_signal("enable", False)
    assert after(live, 4) == 0
    live.reset()
    assert after(live, 3) == planned[5]


def test_placing_an_axis_leaves_its_behaviour_running(start):
    live = start({"behaviours": BEHAVIOURS})
    live.place({"a": -3})
    assert after(live, 1) == -2.25


def test_an_effort_passes_the_profile_by():
    live = started(sliders().with_dof("a", profile=TRAPEZOID, behaviours=BEHAVIOURS))
    live.command(efforts={"a": 3 * MASS})
    live.step(1000)
    assert live.velocities[0] == pytest.approx(3)
