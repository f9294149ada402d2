"""From a model and a user's choices to something live, the same for every front end."""

from __future__ import annotations

from typing import Any

from articulated_sim.errors import InputError
from articulated_sim.model.model import Model
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.plant import Plant
from articulated_sim.runtime.runner import Runner


def start_live(
    model: Model,
    *,
    kinematic: bool = False,
    passive: bool = False,
    dt: float = 0.001,
    integrator: str | None = None,
    backend: str | None = None,
    speed_override: float = 1.0,
    **options: Any,
) -> Runner:
    """Return a kinematic mechanism, or a simulation with drives unless it is `passive`.

    `options` are those of `Runner`.
    """
    plant: Plant
    if kinematic:
        if integrator or backend:
            raise InputError("A kinematic run integrates nothing. Give no integrator or backend.")
        from articulated_sim.runtime.kinematic import KinematicPlant

        plant = KinematicPlant(model, dt=dt)
    else:
        from articulated_sim.engine.drives.tuning import with_drives
        from articulated_sim.engine.simulation import Simulation

        driven = model if passive else with_drives(model)
        plant = DynamicPlant(Simulation(driven, dt=dt, integrator=integrator, backend=backend))
    live = Runner(plant, **options)
    live.commander.profiles.override = speed_override
    if speed_override != 1 and not live.commander.profiles.names:
        live.commander.warn("No joint has a motion profile, so the speed override has no effect.")
    return live
