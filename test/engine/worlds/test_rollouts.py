import signal

import numpy as np
import pytest
from engine.rigs import MASS, busy_tree, slider
from numpy.testing import assert_allclose, assert_array_equal

from articulated_sim import Batch, InputError, Simulation

OUTPUTS = "positions", "velocities", "efforts", "limit_efforts", "friction_efforts"
MAKERS = {
    "simulation": Simulation,
    "numpy": lambda model: Simulation(model, backend="numpy"),
    "batch": lambda model: Batch(model, worlds=11),
}
each_kind = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


@each_kind
def test_a_rollout_is_a_loop_of_steps(make):
    rolled, stepped = make(model := busy_tree(0, mimic=True)), make(model)
    shape = (*rolled.positions.shape[:-1], 130, len(model.dofs))
    targets, rates, efforts = np.random.default_rng(0).uniform(-1, 1, (3, *shape))
    targets[..., 40:, 1] = np.nan
    efforts = np.asfortranarray(efforts)
    seen = rolled.rollout(targets, target_velocities=rates, applied_efforts=efforts, record=OUTPUTS)
    for step in range(130):
        np.copyto(stepped.targets, row := targets[..., step, :], where=~np.isnan(row))
        stepped.target_velocities, stepped.applied_efforts = (
            rates[..., step, :],
            efforts[..., step, :],
        )
        stepped.step()
        for name in OUTPUTS:
            assert_array_equal(seen[name][..., step, :], getattr(stepped, name), err_msg=name)
    assert_array_equal(rolled.targets, stepped.targets)
    assert rolled.time == stepped.time


@each_kind
def test_efforts_add_up_to_momentum_and_arrays_are_reused(make):
    sim, efforts = make(slider()), np.linspace(0, 3, 50)[:, None]
    seen = sim.rollout(applied_efforts=efforts, record="velocities")
    velocities = seen["velocities"]
    gained = np.broadcast_to(np.cumsum(efforts, axis=0) * sim.dt / MASS, velocities.shape)
    assert_allclose(velocities, gained, rtol=1e-12)
    assert sim.rollout(steps=50, record=["velocities"], out=seen)["velocities"] is velocities
    assert_allclose(velocities[..., -1, 0], gained.max() + 50 * sim.dt * 3 / MASS, rtol=1e-12)


def test_progress_is_reported(capsys):
    sim, calls = Simulation(slider()), []
    sim.rollout(steps=5000, progress=lambda *call: calls.append(call))
    assert len(calls) > 1
    assert calls == sorted(calls)
    assert calls[-1] == (5000, 5000)
    sim.rollout(steps=5000, progress=True)
    assert "5000/5000" in capsys.readouterr().err


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize("make", [Simulation, lambda model: Batch(model, worlds=999, threads=2)])
def test_ctrl_c_stops_a_long_call_with_all_worlds_at_one_time(make):
    sim = make(slider(pull=1))
    sim.step()
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            sim.step(10**12)
    finally:
        signal.signal(signal.SIGALRM, handler)
    sim.step()
    assert_allclose(sim.velocities, sim.time, rtol=1e-9)


@each_kind
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "no inputs"),
        ({"targets": np.zeros(3)}, r"Give shape \(steps, 1\)"),
        ({"targets": np.zeros((2, 3, 1))}, r"Give shape \(steps, 1\)"),
        ({"targets": [[0], [np.inf]]}, "'joint' in row 1"),
        ({"targets": [[0]], "applied_efforts": [[0], [0]]}, "has 2 rows"),
        ({"steps": 2, "record": ["position"]}, "positions"),
        ({"steps": 2, "out": {"positions": np.zeros((3, 1))}}, "out does not fit"),
        ({"steps": 2, "progress": "yes"}, "progress"),
    ],
)
def test_bad_arguments_take_no_step(make, arguments, message):
    sim = make(slider())
    with pytest.raises(InputError, match=message):
        sim.rollout(**arguments)
    assert sim.time == 0
