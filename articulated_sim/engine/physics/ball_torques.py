"""The effort limits of a charted ball, whose laws act on its rotation vector r; see `motion.py`.

Its efforts e give the torque ``chart(r)^-T e``, which can pass a limit that e keeps.
"""

from __future__ import annotations

from articulated_sim.engine.physics.joint_laws import solved_drive
from articulated_sim.engine.physics.kinematics import in_chart
from articulated_sim.engine.physics.language import inline, maximum, stage, where
from articulated_sim.engine.physics.rotations import chart
from articulated_sim.engine.physics.spatial import put_vec, reciprocal, tiny, vec_at
from articulated_sim.engine.tables.records import Number, Vec
from articulated_sim.engine.tables.workspace import Workspace


@stage(when=lambda w: w.options.charts)
def bound_ball_torques(w: Workspace, due: Number, for_any_signs: bool) -> Number:
    """Where `due`, lower the bounds of each ball that passes a limit. Return whether any did."""
    passed = w.zero
    for b in range(len(w.balls)):
        k = w.balls[b]
        if in_chart(w, k):
            to_torque = reciprocal(chart(vec_at(w.start_positions, k)))
            efforts = Vec(solved_drive(w, k), solved_drive(w, k + 1), solved_drive(w, k + 2))
            passes = (due != 0.0) & (_load(w, k, to_torque @ efforts) > 1.0 + 1e-9)
            torques = abs(to_torque) @ abs(efforts) if for_any_signs else to_torque @ efforts
            bounds = (1.0 / _load(w, k, torques)) * abs(efforts)
            put_vec(w.effort_bounds, k, where(passes, bounds, vec_at(w.effort_bounds, k)))
            passed = where(passes, 1.0, passed)
    for k in range(len(w.positions)):
        w.rounded[k] = where(passed != 0.0, 0.0, w.rounded[k])
    return passed


@inline
def _load(w: Workspace, k: int, torque: Vec) -> Number:
    """Return the greatest share that a torque takes of an axis's limit."""
    load = w.zero
    for axis in range(3):
        load = maximum(load, abs(torque[axis]) / (w.max_effort[k + axis] + tiny(w.zero)))
    return load
