"""Worlds in a tile that sit part of a step out, so that none holds up or changes another."""

from __future__ import annotations

from articulated_sim.engine.physics.language import inline, stage, where
from articulated_sim.engine.physics.spatial import copy
from articulated_sim.engine.tables.records import Number
from articulated_sim.engine.tables.workspace import Workspace


@inline
def undo(w: Workspace, worlds: Number) -> None:
    """Put those worlds back at the start of the step."""
    for k in range(len(w.positions)):
        w.positions[k] = where(worlds, w.start_positions[k], w.positions[k])
        w.velocities[k] = where(worlds, w.start_velocities[k], w.velocities[k])


@stage
def keep_memory(w: Workspace) -> None:
    copy(w.memory, w.kept_memory)


@stage
def excuse(w: Workspace, due: Number) -> None:
    """Where `due` is 0, undo what was run for other lanes since the memory was kept."""
    undo(w, due == 0.0)
    for k in range(len(w.kept_memory)):
        w.memory[k] = where(due == 0.0, w.kept_memory[k], w.memory[k])


@stage
def leave_behind(w: Workspace, worlds: Number) -> None:
    """Leave this step of those worlds to the tile's companion, with their memory as it is now."""
    leaves = (worlds != 0.0) & (w.behind[0] == 0.0)
    w.behind[0] = where(leaves, 1.0, w.behind[0])
    for k in range(len(w.kept_memory)):
        w.kept_memory[k] = where(leaves, w.memory[k], w.kept_memory[k])
