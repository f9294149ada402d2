"""A few steps on a GPU and on the CPU, so that no fault of a driver or a card passes as physics."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from articulated_sim.engine.calls.rollouts import Tape
from articulated_sim.engine.tables.records import SINKS
from articulated_sim.engine.worlds.device_tiles import DeviceTiles
from articulated_sim.engine.worlds.running import run
from articulated_sim.engine.worlds.world import World
from articulated_sim.errors import DeviceError, SimulationError
from articulated_sim.model.rotations import Array

_WORLDS, _STEPS = 5, 3
# The share of the motion by which they may differ, and a speed that is no motion [m/s or rad/s].
_ALLOWED = {"float64": (1e-5, 1e-6), "float32": (2e-2, 5e-3)}


def check_against_cpu(tiles: DeviceTiles, load: Callable[[int], World]) -> None:
    """Raise DeviceError if most of the first worlds differ.

    One may, where round-off decides whether something touches. A world that the CPU cannot solve
    to its tolerance has no answer to compare with.
    """
    motion, number = tiles.rehearse(min(_WORLDS, tiles.worlds), _STEPS), tiles.state.dtype.name
    (share, least), excesses = _ALLOWED[number], []
    for index in range(len(motion["positions"])):
        world = load(index)
        if (expected := _on_cpu(world, SINKS[number])) is None:
            continue
        speed = share * abs(expected["velocities"]).max(initial=0.0) + least
        rounding = 10 * np.finfo(number).eps * abs(expected["positions"]).max(initial=0.0)
        allowed = {"velocities": speed, "positions": _STEPS * world.settings.dt * speed + rounding}
        gaps = [abs(motion[n][index] - expected[n]).max(initial=0.0) / allowed[n] for n in allowed]
        excesses.append(np.nan_to_num(np.max(gaps), nan=np.inf))
    if 2 * sum(excess > 1 for excess in excesses) > len(excesses):
        raise DeviceError(
            f"{_STEPS} steps on {tiles.device.name} differ from those on the CPU by "
            f"{max(excesses):.3g} times what {number} explains, so the batch will not go on. "
            'Use dtype="float64" or device="cpu", and report this with the model.'
        )


def _on_cpu(world: World, sink: float) -> dict[str, Array] | None:
    memory = world.memory
    motion = {name: np.zeros((_STEPS, memory.count)) for name in ("positions", "velocities")}
    own, unconverged = memory.option("sink"), float(memory.unconverged_steps[0])
    memory.options["sink"] = sink
    try:
        run(world, Tape(_STEPS, {}, motion), 0, _STEPS)
    except SimulationError:
        return None
    finally:
        world.memory.options["sink"] = own
    return motion if world.memory.unconverged_steps[0] == unconverged else None
