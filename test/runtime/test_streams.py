"""Commands as ros2_control sends them: in streams, with idle interfaces, and past limits."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from runtime.rigs import sliders, started

import articulated_sim as asim
from articulated_sim.runtime.motion import Status
from articulated_sim.runtime.starting import start_live
from articulated_sim.runtime.trajectory import Tolerance, Tolerances, Trajectory, Waypoint

HINGE = """<robot name="r"><link name="base"/><link name="a"><inertial><mass value="1"/>
<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="j" type="{}"><parent link="base"/><child link="a"/><axis xyz="0 0 1"/>
<limit lower="-3" upper="3" effort="100" velocity="3"/></joint>
<ros2_control name="r" type="system"><joint name="j"><command_interface name="position"/>
<command_interface name="velocity"/><command_interface name="effort"/></joint></ros2_control>
</robot>"""


@pytest.mark.parametrize("gaps", [[10], [8, 12], [2]], ids=["100 Hz", "jitter", "500 Hz"])
@pytest.mark.parametrize(
    ("file", "joint", "angle", "seconds"),
    [("ds__panda", "panda_joint1", 1.0, 0.8), ("erd__ur5_robot", "shoulder_pan_joint", 1.5, 1.5)],
)
def test_streamed_positions_are_followed_well_within_stock_tolerances(
    shared_data, file, joint, angle, seconds, gaps
):
    """UR's controller aborts at 0.2 rad, and Panda's MoveIt set-up at 1.2 times plus 0.5 s."""
    live = start_live(asim.load(shared_data / f"urdf/{file}.urdf"))
    dof, errors = live.model.dof_index(joint), []
    while live.time < seconds + 0.2:
        share = min(live.time / seconds, 1.0)
        target = angle * share**2 * (3 - 2 * share)
        errors.append(target - live.positions[dof])
        live.command(positions={joint: target})
        live.step(gaps[len(errors) % len(gaps)])
    assert max(map(abs, errors)) < 0.05
    assert abs(errors[-1]) < 0.005
    assert abs(live.velocities[dof]) < 0.03


def test_a_stream_that_stops_leaves_the_target_at_its_last_position():
    live = started()
    for position in np.arange(1, 21) / 100:
        live.command(positions={"a": position})
        live.step(10)
    assert live.targets[0] == 0.2
    live.step(500)
    assert live.positions[0] == pytest.approx(0.2)


@pytest.mark.parametrize("speed", [0.0, 0.002])
def test_a_velocity_is_kept_under_a_load(speed):
    live = start_live(asim.load("arm"))
    start, names = live.positions.copy(), ["shoulder_lift", "elbow"]
    for _ in range(50):
        live.command(velocities=dict.fromkeys(names, speed))
        live.step(200)
    moved = (live.positions - start)[[live.model.dof_index(name) for name in names]]
    assert_allclose(moved, 10 * speed, atol=2e-4)  # the most that a tuned drive sags


def test_a_blocked_velocity_does_not_wind_up():
    live = started(sliders().with_dof("a", max_effort=10.0))
    live.dynamics.gains.set("static_friction", 0, 100.0)
    live.command(velocities={"a": 1.0})
    live.step(2000)
    live.dynamics.gains.set("static_friction", 0, 0.0)
    live.step(1000)
    assert live.positions[0] == pytest.approx(1 - 1 / (2 * 10 / 2), abs=0.005)  # less v^2 / 2a


@pytest.mark.parametrize(("velocity", "effort"), [(0.5, 0.0), (0.0, 0.5)])
def test_an_idle_position_interface_does_not_hold_a_joint_back(velocity, effort):
    live = start_live(asim.load(HINGE.format("revolute")))
    for _ in range(200):
        live.commander.command(["j"], [0.0], [velocity], [effort])
        live.step(10)
    assert live.positions[0] == pytest.approx(1, abs=0.005)
    for _ in range(200):  # a position controller takes over
        live.commander.command(["j"], [0.5], [0.0], [0.0])
        live.step(10)
    assert live.positions[0] == pytest.approx(0.5, abs=1e-4)


def test_a_continuous_joint_takes_a_plan_in_the_turn_that_it_is_in():
    live = start_live(asim.load(HINGE.format("continuous")))
    live.place({"j": math.tau + 0.5})
    plan = Trajectory(["j"], [Waypoint(0, [0.5], [0]), Waypoint(2, [0.7], [0])])
    motion = live.follow(plan, Tolerances(path={"j": Tolerance(position=0.1)}))
    live.step(2500)
    assert (motion.status, live.positions[0]) == (Status.SUCCEEDED, pytest.approx(math.tau + 0.7))
    live.follow(Trajectory(["j"], [Waypoint(5, [0.0])]))  # this one says nothing of the present
    live.step(5500)
    assert live.positions[0] == pytest.approx(0, abs=1e-6)


def test_a_goal_past_a_limit_fails_its_tolerance():
    live = started()
    tolerances = Tolerances(goal={"a": Tolerance(position=0.01)})
    motion = live.follow(Trajectory(["a"], [Waypoint(1, [6.0])]), tolerances)
    live.step(1100)
    assert (motion.status, "past a joint's limit" in motion.reason) == (Status.OFF_GOAL, True)


def test_a_stamp_from_the_wall_clock_is_refused_with_the_cure():
    with pytest.raises(asim.InputError, match="use_sim_time"):
        started().follow(Trajectory(["a"], [Waypoint(1, [1.0])], start=1.7e9))


def test_a_trajectory_runs_on_until_a_later_one_starts():
    live = started()
    live.follow(Trajectory(["a"], [Waypoint(4, [4.0])]))
    live.step(500)
    live.follow(Trajectory(["a"], [Waypoint(1, [0.0])], start=2.0))
    for steps, position in (1000, 1.5), (1000, 1.0), (1000, 0.0):
        live.step(steps)
        assert live.positions[0] == pytest.approx(position, abs=1e-4)
