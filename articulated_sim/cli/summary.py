"""What `run` prints of the state in which a simulation ended."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from articulated_sim._text import effort_unit, si_unit, table
from articulated_sim.cli.terminal import say
from articulated_sim.model.joint import JointType
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.runner import Runner

if TYPE_CHECKING:
    from articulated_sim.runtime.kinematic import KinematicPlant

_MOST_FREE = 3  # bodies that are listed, at six rows each


def summarise(live: Runner, peak_efforts: Array | None = None) -> None:
    """Print a row for each joint axis, then the loops' gap and the joints that broke."""
    model = live.model
    if sim := live.sim:
        has_target, events = list(sim.parameters.stiffness > 0), sim.events
        more = {
            "effort": _cells(live.efforts),
            **({} if peak_efforts is None else {"peak effort": _cells(peak_efforts)}),
            "units": [f"{si_unit(turns)}, {effort_unit(turns)}" for turns in model.dof_turns],
            "": ["at its effort limit" if saturated else "" for saturated in sim.saturated],
        }
    else:
        driven = cast("KinematicPlant", live.plant).mechanism.driven
        has_target, events = [name in driven for name in model.dof_names], ()
        more = {"units": [si_unit(turns) for turns in model.dof_turns]}
    targets = zip(_cells(live.targets), has_target, strict=True)
    columns = {
        "joint": list(model.dof_names),
        "position": _cells(live.positions),
        "target": [cell if shown else "-" for cell, shown in targets],
        "velocity": _cells(live.velocities),
        **more,
    }
    free = [joint for joint in model.all_joints if joint.type is JointType.FREE]
    left_out = {name for joint in free for name in joint.dof_names if len(free) > _MOST_FREE}
    if model.dof_names:
        align = "".join("<" if title in ("joint", "units", "") else ">" for title in columns)
        rows = [row for row in zip(*columns.values(), strict=True) if row[0] not in left_out]
        say(f"\n{table([list(columns), *rows], align)}\n" if rows else "")
    if left_out:
        say(f"The {len(free)} free bodies are not listed; --out writes their motion.")
    if model.tree.loops:
        say(f"The widest gap in a loop is {live.plant.loop_error():.1e} m.")
    for event in events:
        say(f"At {event.time:g} s, joint {event.joint} {event.kind}.")


def _cells(values: Array) -> list[str]:
    # Adding 0.0 leaves no "-0.0000".
    return [f"{round(x, 4) + 0.0:.4f}" if abs(x) < 1e9 else f"{x:.4e}" for x in values.tolist()]
