"""Constraint rows: the coordinates outside the tree, and their part of the linear solve."""

from __future__ import annotations

from articulated_sim.engine.tables.declaration import SCRATCH, table
from articulated_sim.engine.tables.records import PoseJacobian


class RowTables:
    """With the tree factored as ``L D L'``, the rows' matrix is ``A = Y D^-1 Y'``."""

    pose_jacobians = table(SCRATCH, "coordinate", PoseJacobian)
    drifts = table(SCRATCH)  # J-dot v [rad/s^2]
    row_Y = table(SCRATCH, "row_by_coordinate")  # the factored Jacobians, J L^-T
    active_rows = table(SCRATCH, "row_and_one", int)  # those that exert anything, then their count
    row_factor = table(SCRATCH, "row_by_row")  # L of A
    row_D_inv = table(SCRATCH, "row")  # D^-1 of A [kg m^2]
    row_softness = table(SCRATCH, "row")  # R, on the diagonal of A [1/(kg m^2)]
    row_noises = table(SCRATCH, "row")  # the size of its terms, for their round-off
    row_dependent = table(SCRATCH, "row")
    row_efforts = table(SCRATCH, "row")  # lambda [N m]
