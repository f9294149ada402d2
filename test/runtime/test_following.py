import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from runtime.rigs import MASS, STIFFNESS, sliders, started

from articulated_sim import InputError
from articulated_sim.runtime.motion import Status
from articulated_sim.runtime.trajectory import Tolerance, Tolerances, Trajectory, Waypoint


def to(position, time, names="a", **options):
    rest = [0.0] * len(names)
    return Trajectory(names, [Waypoint(time, [position] * len(names), rest, rest)], **options)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [(1, 0.25), (2, 3 / 16 - 2 / 64), (3, 10 / 64 - 15 / 256 + 6 / 1024)],
    ids=["linear", "cubic", "quintic"],
)
def test_the_fields_given_choose_the_interpolation(fields, expected):
    live = started()
    motion = live.follow(Trajectory("a", [Waypoint(1.0, *[[1.0], [0.0], [0.0]][:fields])]))
    live.step(250)
    assert live.targets[0] == pytest.approx(expected, abs=1e-12)
    live.step(749)
    assert motion.status is Status.RUNNING
    live.step(1)
    assert motion.status is Status.SUCCEEDED
    live.step(500)
    assert_allclose(live.positions, [1, 0, 0], atol=1e-9)


@pytest.mark.parametrize(("start", "end"), [(2.0, 3.0), (0.5, 1.5)], ids=["future", "past"])
def test_a_start_stamp_moves_the_end(start, end):
    live = started()
    live.step(1000)
    live.reset()  # the stamp is on the clock that users see, not the engine's
    motion = live.follow(to(1, 1.0, start=start))
    while motion.status is Status.RUNNING:
        live.step()
    assert live.time == pytest.approx(end)


def test_a_replacement_sets_out_from_the_targets_of_the_old_one():
    live = started()
    old = live.follow(to(1, 1.0))
    live.step(500)
    new = live.follow(to(-1, 1.0))
    assert old.status is Status.REPLACED
    assert_allclose(new.desired.ravel(), [0.5, 15 / 8])  # a quintic's middle
    live.step(1500)
    assert live.positions[0] == pytest.approx(-1)


def test_trajectories_on_other_axes_run_side_by_side_and_a_command_ends_only_its_own():
    live = started()
    arm, hand = live.follow(to(1, 1.0, "ab")), live.follow(to(2, 1.0, "c"))
    live.step(500)
    stopped_at = live.positions[1]
    live.command(positions={"a": -1})
    live.step(1000)
    assert (arm.status, hand.status) == (Status.REPLACED, Status.SUCCEEDED)
    assert_allclose(live.positions, [-1, stopped_at, 2], atol=1e-9)


def test_cancel_holds_where_it_is():
    live = started()
    motion = live.follow(to(1, 1.0))
    live.step(500)
    stopped_at = live.positions.copy()
    live.commander.cancel()
    live.step(1000)
    assert motion.status is Status.CANCELED
    assert_allclose(live.positions, stopped_at, atol=1e-9)


def test_efforts_are_fed_forward_and_end_with_the_trajectory():
    live = started()
    points = [Waypoint(t, [t * t / 2] * 2, [t] * 2, [1.0] * 2, [MASS, 0]) for t in (0.0, 1.0)]
    motion = live.follow(Trajectory("ab", points))
    live.step(900)
    assert motion.errors[0, 1] - motion.errors[0, 0] == pytest.approx(MASS / STIFFNESS)  # m a / k
    live.step(200)
    assert live.sim.applied_efforts[0] == 0


@pytest.mark.parametrize(
    ("tolerances", "status", "time"),
    [
        (Tolerances(path={"a": Tolerance(0.3)}), Status.OFF_PATH, 0.5),
        (Tolerances(goal={"a": Tolerance(0.01)}, goal_time=0.5), Status.OFF_GOAL, 1.5),
        (Tolerances(goal={"a": Tolerance(0.01)}), Status.SUCCEEDED, 2.475),
    ],
)
def test_tolerances_judge_a_joint_that_is_too_slow(tolerances, status, time):
    live = started(sliders().with_dof("a", max_velocity=0.4))
    motion = live.follow(Trajectory("a", [Waypoint(1.0, [1.0])]), tolerances)
    live.step(3000)
    assert motion.status is status
    assert motion.elapsed == pytest.approx(time, abs=0.03)  # judged every 20 steps


@pytest.mark.parametrize(
    ("trajectory", "cause"),
    [
        (to(1, 1.0, "x"), "no joint axis named 'x'"),
        (Trajectory("a", []), "no points"),
        (Trajectory("a", [Waypoint(2, [1]), Waypoint(1, [1])]), "times that rise"),
        (Trajectory("a", [Waypoint(1, [1]), Waypoint(1, [2])]), "times that rise"),
        (Trajectory("a", [Waypoint(-1, [1])]), "from 0 on"),
        (Trajectory("ab", [Waypoint(1, [1])]), "1 positions for 2 joints"),
        (Trajectory("a", [Waypoint(1, [1], [math.inf])]), "velocities of point 0 have inf"),
        (to(math.nan, 1.0), "positions of point 0 have nan"),
        (Trajectory("a", [Waypoint(1, [1], [0], [1e300])]), "the most is 1e"),
        (Trajectory("a", [Waypoint(0, [0]), Waypoint(5e-324, [1])]), "overflow"),
        (to(1, 1.0, start=-5.0), "ended 4 s ago"),
    ],
)
def test_a_bad_trajectory_leaves_the_running_one(trajectory, cause):
    live = started()
    running = live.follow(to(2, 0.5))
    with pytest.raises(InputError, match=cause):
        live.follow(trajectory)
    live.step(1000)
    assert running.status is Status.SUCCEEDED
    assert_allclose(live.positions, [2, 0, 0], atol=1e-9)


def test_waypoints_past_a_limit_are_clamped_with_a_warning():
    live = started()
    motion = live.follow(to(9, 1.0))
    assert np.all(motion.final_positions == 5)
    assert "clamped to 5" in live.warnings[0]
