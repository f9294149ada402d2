import asyncio
import math
import threading

import numpy as np
import pytest
from pytest import approx
from viewer.loop import in_loop, until
from viewer.samples import on_rod, rod

import articulated_sim as asim
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.runner import Runner
from articulated_sim.viewer.bench.pointer import Pointer

WEIGHT_MOMENT = 2 * 9.81 * 0.5  # of the level rod [N m]


def test_a_model_gets_drives_and_a_simulation_is_left_as_it_is():
    sim = asim.Simulation(rod())
    viewers = asim.Viewer(rod()), asim.Viewer(rod(), passive=True), asim.Viewer(sim)
    for viewer in viewers:
        viewer.run(0.1)
    fallen = 0.5 * WEIGHT_MOMENT / (2 / 3) * 0.1**2
    assert [v.sim.positions[0] for v in viewers] == approx([0, fallen, fallen], abs=1e-3)
    assert viewers[2].sim is sim
    assert viewers[0].model == rod()


def test_wrong_calls_say_what_to_do():
    with pytest.raises(asim.InputError, match=r"not a str. For a file, use Viewer\(load"):
        asim.Viewer("arm.urdf")
    with pytest.raises(asim.UnknownNameError, match="Did you mean 'frames'"):
        asim.Viewer(rod(), show="frame")
    with pytest.raises(asim.UnknownNameError, match="Did you mean 'Reach'"):
        asim.Viewer(rod(), tab="reach")
    viewer = asim.Viewer(rod())
    with pytest.raises(asim.InputError, match=r"In a script, call run\(seconds\)"):
        viewer.play()
    with pytest.raises(asim.InputError, match="positive"):
        viewer.run(math.nan)


def test_scrubbing_shows_the_past_and_leaves_the_simulation_alone():
    viewer = asim.Viewer(rod(velocity=1.0).replace(gravity=(0, 0, 0)), passive=True)
    viewer.run(2)
    viewer.bench.scrub(0.5)
    state = viewer.bench.state
    assert 0.5 - 1 / 30 < state.time <= 0.5
    assert (state.link_poses[0] @ (1, 0, 0, 1))[:3] == approx(on_rod(1, state.time))
    assert viewer.sim.positions == approx([2])
    viewer.reset()
    assert (viewer.sim.positions[0], viewer.bench.state.time, len(viewer.bench.history)) == (
        0,
        0,
        1,
    )


def test_a_controller_acts_before_each_step():
    def hold(sim):
        sim.applied_efforts[:] = sim.gravity_forces()

    viewer = asim.Viewer(rod(), passive=True, control=hold)
    viewer.run(0.5)
    assert viewer.bench.state.positions == approx([0], abs=1e-12)
    assert viewer.bench.state.efforts == approx([-WEIGHT_MOMENT])


@in_loop
async def test_playing_sliders_set_targets_and_a_frame_is_one_message():
    viewer = asim.Viewer(asim.load("arm"), show=["mass", "joints", "trace"])
    viewer.play()
    viewer.sliders["elbow"].value = -1
    elbow = viewer.model.dof_index("elbow")
    assert (viewer.sim.targets[elbow], viewer.sim.positions[elbow]) == (-1, 0)
    await until(lambda: viewer.bench.readout.time > 0)

    messages, frames = [], []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ipywidgets.Widget._send", lambda self, *_, **__: messages.append(self))
        viewer.bench.observe(frames.append, "state")
        await until(lambda: len(frames) >= 15)
    assert messages == [viewer.canvas._bridge] * len(frames)
    await until(lambda: abs(viewer.sim.positions[elbow] + 1) < 1e-3)
    viewer.close()
    assert len(asyncio.all_tasks()) <= 3  # this test, what waits for it, and the one cancelled


@in_loop
async def test_a_browser_that_falls_behind_is_sent_few_frames_and_then_the_last():
    viewer, frames = asim.Viewer(rod(), passive=True), []
    bridge = viewer.canvas._bridge
    bridge._handle_custom_msg({"frame": 0}, [])

    def pause_at_50(change):
        frames.append(change.new)
        if len(frames) == 50:
            viewer.pause()

    viewer.bench.observe(pause_at_50, "state")
    viewer.play()
    await until(lambda: not viewer.playing)
    assert bridge.frame == 12 + 1  # and one to ask whether it is back
    assert bridge.placements == viewer.bench.scene.stage.placements(frames[-1].link_poses).tobytes()
    bridge._handle_custom_msg({"frame": 13}, [])
    assert not viewer.bench.backlog.full
    viewer.close()


@in_loop
async def test_an_error_while_playing_pauses_and_is_shown():
    viewer = asim.Viewer(rod())
    viewer.play()
    await until(lambda: viewer.sim.time > 0)
    viewer.sim.targets[0] = math.nan
    await until(lambda: not viewer.playing)
    assert "hinge" in viewer._error.value
    viewer.reset()
    viewer.play()
    await until(lambda: viewer.sim.time > 0)
    assert not viewer._error.value
    viewer.close()


@in_loop
async def test_play_from_the_past_replays_and_stops_at_the_present():
    viewer = asim.Viewer(rod(), passive=True)
    viewer.run(1)
    viewer.bench.scrub(0.2)
    viewer.bench.speed, times = 4, []
    viewer.bench.observe(lambda change: times.append(change.new.time), "state")
    viewer.play()
    await until(lambda: not viewer.playing)
    assert times == sorted(times)
    assert times[-1] == viewer.sim.time == approx(1)


@in_loop
async def test_a_callback_from_another_thread_runs_between_frames():
    viewer, threads = asim.Viewer(rod()), []
    viewer.bench.observe(lambda _: threads.append(threading.current_thread()), "state")
    await asyncio.to_thread(setattr, viewer.sliders["hinge"], "value", 0.5)
    await until(lambda: threads)
    assert threads == [threading.current_thread()]
    assert viewer.sim.positions == approx([0.5])


@in_loop
async def test_two_viewers_of_one_simulation_do_not_both_step_it():
    sim = asim.Simulation(rod())
    first, second = asim.Viewer(sim), asim.Viewer(sim)
    first.play()
    second.play()
    assert (first.playing, second.playing) == (False, True)
    second.close()


@in_loop
async def test_a_drag_pulls_a_link_to_the_pointer_and_lets_go():
    viewer = asim.Viewer(rod().replace(gravity=(0, 0, 0)), passive=True)
    ray = np.zeros(3), np.array([0.0, 1, 0])
    viewer.play()
    viewer.bench.point(Pointer("press", *ray, "rod", np.array(on_rod(0.8, 0))))
    viewer.bench.point(Pointer("drag", *ray, "rod", np.array(on_rod(0.8, -1))))
    await until(lambda: abs(viewer.sim.positions[0] + 1) + abs(viewer.sim.velocities[0]) < 0.01)
    viewer.bench.point(Pointer("release", *ray))
    assert not viewer.sim.link_wrenches.any()
    viewer.close()


@in_loop
async def test_something_that_runs_by_itself_is_followed_and_commanded():
    live = Runner(DynamicPlant(asim.Simulation(asim.with_drives(rod()))))
    viewer = asim.Viewer(live)
    assert viewer.playing
    viewer.sliders["hinge"].value = 0.5
    await until(lambda: abs(viewer.bench.state.positions[0] - 0.5) < 1e-3)
    viewer.bench.scrub(0)
    now = live.time
    await until(lambda: live.time > now)
    assert viewer.bench.state.time == 0
    with pytest.raises(asim.InputError, match="can edit"):
        viewer.model = rod()
    viewer.close()
    assert not live.paused


@in_loop
async def test_a_mechanism_without_masses_follows_its_sliders():
    mechanism = asim.Mechanism(rod().with_link("rod", inertia=asim.Inertia()))
    viewer = asim.Viewer(mechanism)
    viewer.sliders["hinge"].value = 0.5
    assert mechanism.positions == approx([0.5])
    viewer.play()
    viewer.sliders["hinge"].value = 1
    await until(lambda: viewer.bench.state.positions == approx([1]))
    viewer.close()
