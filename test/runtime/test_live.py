import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from runtime.rigs import DT, MASS, STIFFNESS, body, sliders, started

import articulated_sim as asim
from articulated_sim.runtime.interface import Live

NAN = math.nan


def test_it_offers_the_live_interface():
    assert isinstance(started(), Live)


def test_position_velocity_and_effort_mix_in_one_command():
    live = started()
    live.commander.command("abc", [1, NAN, NAN], [NAN, 0.5, NAN], [NAN, NAN, 3])
    live.step(1000)
    assert_allclose(live.positions[0], 1, atol=1e-9)
    assert_allclose(live.velocities, [0, 0.5, 3 / MASS], atol=1e-9)
    assert_allclose(live.efforts, [0, 0, 3], atol=1e-6)
    assert live.warnings == []


def test_an_axis_keeps_its_command_until_the_next_one_for_it():
    live = started()
    live.command(positions={"a": 1}, velocities={"b": 0.5})
    live.commander.command(["c", "a", "b"], [2, NAN, NAN])
    live.step(1000)
    assert_allclose([*live.positions[[0, 2]], live.velocities[1]], [1, 2, 0.5], atol=1e-9)


def test_a_gain_changed_while_off_counts_once_it_is_on_again():
    live = started()
    live.command(efforts={"a": 0})
    live.dynamics.gains.set("stiffness", 0, STIFFNESS / 2)
    assert live.sim.parameters.stiffness[0] == 0
    live.command(positions={"a": 0}, efforts={"a": 100})
    live.step(2000)
    assert live.positions[0] == pytest.approx(100 / (STIFFNESS / 2))


def test_short_arrays_are_explained_by_ros2_control_interfaces():
    live = started(sliders([["position"], ["velocity"], ["position"]]))
    live.commander.command("abc", [1, 2], [0.5])
    live.step(1000)
    assert_allclose([*live.positions[[0, 2]], live.velocities[1]], [1, 2, 0.5], atol=1e-9)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ((["a", "x"], [2, 2]), "no joint axis named 'x'"),
        ((["a", "a"], [2, 2]), "'a' is named more than once"),
        ((["a", "b"], [2]), "1 position values for 2 names"),
        ((["a"], [2], [1, 1]), "2 velocity values for 1 names"),
        (([], [2]), "1 position values for 0 names"),
        ((["a", "b"], [2, 2], [], [0, -math.inf]), "effort for 'b' is infinite"),
        ((["a"], ["far"]), "Give numbers"),
    ],
)
def test_a_bad_command_is_rejected_whole(command, cause):
    live = started()
    live.command(positions={"a": 1})
    with pytest.raises(asim.InputError, match=cause):
        live.commander.command(*command)
    live.step(1000)
    assert_allclose(live.positions, [1, 0, 0], atol=1e-9)


def test_a_target_past_a_limit_is_clamped_with_a_warning():
    live = started()
    live.command(positions={"a": -7})
    assert live.targets[0] == -5
    assert live.warnings == ["The position -7 for 'a' is past its limit, and was clamped to -5."]


def test_a_command_that_no_drive_acts_on_is_reported_once():
    live = started(sliders().with_dof("b", drive=None))
    for _ in range(3):
        live.command(positions={"a": 1, "b": 1})
    assert len(live.warnings) == 1
    assert "No drive acts on the command for 'b'" in live.warnings[0]


def test_the_time_out_stops_velocities_and_efforts_at_its_step_and_keeps_positions():
    live = started(command_timeout=0.25)
    live.command(positions={"a": 1}, velocities={"b": 1}, efforts={"c": 4})
    live.step(2000)
    assert_allclose(live.velocities, 0, atol=1e-9)
    pushed = 4 / MASS * 0.25**2 / 2
    assert_allclose(live.positions[[0, 2]], [1, pushed], atol=1e-9)
    assert live.positions[1] == pytest.approx(0.25, abs=0.01)  # it takes 5 ms to reach its speed


def test_a_renewed_command_does_not_time_out():
    live = started(command_timeout=0.25)
    for _ in range(5):
        live.command(velocities={"b": 1})
        live.step(200)
    assert live.velocities[1] == pytest.approx(1)


def test_a_wrench_stays_until_it_is_cleared_or_times_out():
    live = started(command_timeout=1.0)
    for link in "a_link", "b_link":
        live.dynamics.push(link, [50, 0, 0, 0, 0, 0])
    live.step(400)
    live.dynamics.push("a_link", np.zeros(6))
    live.step(400)
    assert_allclose(live.positions, [0, 50 / STIFFNESS, 0], atol=1e-12)
    live.step(600)
    assert_allclose(live.positions, 0, atol=1e-12)


def test_a_wrench_in_link_axes_turns_with_the_link():
    live = started(asim.Model("puck", [body("puck")], floating=True, gravity=(0, 0, 0)))
    live.sim.set_velocities({"root/rz": math.pi})
    live.dynamics.push("puck", [MASS, 0, 0, 0, 0, 0], link_axes=True)
    live.step(1000)
    # Half a turn: the integral of (cos, sin)(pi t), to within one step's worth.
    assert_allclose(live.velocities[:3], [0, 2 / math.pi, 0], atol=1.1 * DT)


@pytest.mark.parametrize("wrench", [[1, 2, 3], [0, 0, math.inf, 0, 0, 0], [NAN] * 6])
def test_a_bad_wrench_is_refused(wrench):
    with pytest.raises(asim.InputError, match="six finite numbers"):
        started().dynamics.push("a_link", wrench)


def test_placed_joints_rest_where_they_are_put():
    live = started()
    live.command(velocities={"a": 1})
    live.step(100)
    live.place({"a": 3})
    live.step(100)
    assert_allclose(live.positions, [3, 0, 0], atol=1e-12)


def test_joints_are_not_placed_past_their_limits():
    live = started()
    live.place({"a": 1e308})
    assert (live.positions[0], live.targets[0]) == (5, 5)
    assert "clamped to 5" in live.warnings[0]


def test_reset_drops_commands_and_keeps_the_clock_and_the_gains():
    live = started()
    live.command(positions={"a": 1}, velocities={"b": 1}, efforts={"c": 1})
    live.dynamics.push("a_link", [5, 0, 0, 0, 0, 0])
    for dof in range(3):
        live.dynamics.gains.set("stiffness", dof, 123.0)
    live.step(500)
    live.reset()
    live.step(500)
    assert_array_equal(live.positions, 0)
    assert_array_equal(live.sim.parameters.stiffness, 123)
    assert live.time == pytest.approx(1)
    live.reset(rewind=True)
    assert live.time == 0


def test_a_failed_step_pauses_in_the_last_good_state():
    live = started()
    live.command(positions={"a": 1})
    live.step(10)
    before = live.positions.copy()
    live.sim.applied_efforts[1] = NAN
    with pytest.raises(asim.ArticulationError):
        live.step()
    assert live.paused
    assert "'b'" in live.failure
    assert_array_equal(live.positions, before)
    live.reset()
    live.step()
    assert live.failure == ""
