import math
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from runtime.rigs import STIFFNESS, Clock, body, sliders, started
from runtime.topics.listening import Listener, seconds

import articulated_sim as asim
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics import endpoint
from articulated_sim.runtime.topics.throttle import Throttle


def clock_times(listener):
    return [seconds(message.clock) for message in listener.sent["/clock"]]


def catch_up(listener):
    while listener.player.tick() <= 0:
        pass


def test_states_come_at_the_publishing_rate_of_simulated_time():
    clock = Clock()
    listener = Listener(started(real_time_factor=2, clock=clock), publish_rate=20.0)
    for _ in range(100):
        clock.now += 0.005
        while listener.endpoint.live.pacer.lag(10) >= 0:
            listener.player.tick()
    assert_allclose(clock_times(listener), np.arange(1, 21) / 20)


def test_a_stall_brings_no_burst_of_states():
    clock = Clock()
    listener = Listener(started(clock=clock))
    clock.now += 30
    catch_up(listener)
    times = clock_times(listener)
    assert times[-1] < 0.11
    assert len(times) < 15  # one for each period would be 26, and 7,500 without the write-off


def test_the_step_service_works_only_while_paused_and_sends_the_state_before_it_answers():
    listener = Listener(started(), steps_per_call=10)
    assert "Pause it first" in listener.call("~/step")["message"]
    listener.call("~/pause")
    assert listener.call("~/step")["success"]
    assert_allclose(clock_times(listener), [0, 0.004, 0.008, 0.01])


def test_commands_and_a_stop_get_through_a_loop_that_never_sleeps():
    live = started(real_time_factor=math.inf)
    listener = Listener(live, publish_rate=1.0)
    loop = threading.Thread(target=listener.player.run, daemon=True)
    loop.start()
    for target in range(5):
        listener.publish("position_commands", data=[float(target)] * 3)
    listener.player.stop()
    loop.join(60)
    assert not loop.is_alive()
    assert_allclose(live.targets, 4)


def test_array_topics_take_the_joints_with_that_interface_or_those_named():
    live = started(sliders([["position"], ["velocity"], []]))
    listener = Listener(live, effort_joints=("c",))
    for mode, value in ("position", 1.0), ("velocity", 2.0), ("effort", 3.0):
        assert listener.publish(f"{mode}_commands", data=[value]) == ""
    live.step(1000)
    assert_allclose([live.positions[0], live.velocities[1], live.efforts[2]], [1, 2, 3])
    assert "2 values for the 1 joints a" in listener.publish("position_commands", data=[0.0, 0.0])


def test_without_drives_the_array_topics_take_a_loops_inputs_alone():
    live = started(asim.load("four_bar"))
    assert Listener(live).publish("effort_commands", data=[0.01]) == ""
    assert live.sim.applied_efforts[live.model.dof_index("crank")] == 0.01


def test_a_wrench_names_its_link_with_or_without_the_prefix():
    live = started()
    listener = Listener(live, frame_prefix="left/")
    for topic, frame in ("link_wrench", "left/a_link"), ("link_wrench_world", "b_link"):
        listener.publish(topic, header={"frame_id": frame}, wrench={"force": {"x": 10.0}})
    live.step(500)
    assert_allclose(live.positions, [10 / STIFFNESS, 10 / STIFFNESS, 0], atol=1e-12)
    assert "no link named ''" in listener.publish("link_wrench")


def test_diagnostics_name_what_is_wrong(monkeypatch):
    monkeypatch.setattr(endpoint, "_DIAGNOSTICS_PERIOD", 0.0)
    weak = asim.Joint("weak", "fixed", "a_link", "load", break_force=1.0)
    live = started(sliders().with_dof("b", max_effort=1.0).adding(body("load"), weak))
    listener = Listener(live)
    assert listener.last("/diagnostics").status[0].level == 0
    listener.publish("joint_commands", name=["b"], position=[4.0])
    for _ in range(50):
        listener.publish("joint_commands", name=["x"], position=[1.0])
    live.step(10)
    (status,) = listener.last("/diagnostics").status
    values = {pair.key: pair.value for pair in status.values}
    assert status.level == 1
    expected = {"saturated_drives": "b", "broken_joints": "weak", "rejected_commands": "50"}
    assert expected.items() <= values.items()
    assert listener.log == [values["last_rejection"]]


def test_a_failure_pauses_and_is_reported(monkeypatch):
    monkeypatch.setattr(endpoint, "_DIAGNOSTICS_PERIOD", 0.0)
    live = started(real_time_factor=math.inf)
    listener = Listener(live)
    live.sim.applied_efforts[0] = math.nan
    listener.player.tick()
    assert live.paused
    assert [line.partition(" The simulation is paused")[0] for line in listener.log] == [
        live.failure
    ]
    assert listener.last("/diagnostics").status[0].level == 2


def test_each_cause_is_logged_once_in_a_while():
    clock, log = Clock(), []
    warn = Throttle(log.append, clock)
    for value in range(100):
        warn(f"The position {value}.5 for 'joint1' is past its limit.")
    warn("The position 1 for 'joint2' is past its limit.")
    clock.now += 6
    warn("The position 1 for 'joint1' is past its limit.")
    assert len(log) == 3
    for value in range(100):
        warn(f"There is no joint named 'x{value}{'y' * 10_000}'.")
    assert len(log) == 22
    assert len(log[-1]) < 1000


@pytest.mark.parametrize("name", ["~/reset", "~/restart"])
def test_only_restart_rewinds_the_clock(name):
    live = started()
    listener = Listener(live)
    live.step(100)
    listener.call(name)
    assert_allclose(clock_times(listener), [0.1 if name == "~/reset" else 0])


def test_unconverged_steps_are_counted_and_warned_of_once(monkeypatch):
    monkeypatch.setattr(endpoint, "_DIAGNOSTICS_PERIOD", 0.0)
    sim = asim.Simulation(asim.with_drives(asim.load("arm")), iterations=1)
    live = Runner(DynamicPlant(sim))
    listener = Listener(live)

    def health():
        (status,) = listener.last("/diagnostics").status
        values = {pair.key: pair.value for pair in status.values}
        return int(values["unconverged_steps"]), "steps unconverged" in status.message

    assert health() == (0, False)
    for target in 1.0, -1.0:
        sim.targets[:] = target
        live.step(1)
        assert health() == (live.sim.unconverged_steps, True)
    assert health() == (2, False)
    (warning,) = listener.log
    assert "short of its tolerance in 1 of the steps" in warning
    live.reset()
    assert health() == (0, False)
