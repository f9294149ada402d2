"""Every array that a step reads or writes, declared once for NumPy and for the physics.

A coordinate is anything that has a position, a velocity and a force law. The first ones are
`Model.dof_names`. After them come those of kinematic and freed links, and the rows: the locked
axes of loop joints, mimic errors, tendon lengths and cone angles.
"""

from __future__ import annotations

from articulated_sim.engine.tables.actuation import ActuationTables
from articulated_sim.engine.tables.collision import CollisionTables
from articulated_sim.engine.tables.contact import ContactTables
from articulated_sim.engine.tables.declaration import Life, Table
from articulated_sim.engine.tables.model import ModelTables
from articulated_sim.engine.tables.records import Number
from articulated_sim.engine.tables.rows import RowTables
from articulated_sim.engine.tables.sensors import SensorTables
from articulated_sim.engine.tables.solver import SolverTables
from articulated_sim.engine.tables.state import StateTables
from articulated_sim.engine.tables.tree import TreeTables


class Workspace(
    ModelTables,
    StateTables,
    TreeTables,
    RowTables,
    SolverTables,
    CollisionTables,
    ContactTables,
    ActuationTables,
    SensorTables,
):
    """The tables. Kernels index them; in Python, `Memory` has them as arrays."""

    zero: Number  # in kernels only: 0 in every lane


TABLES = {
    name: declared
    for part in Workspace.__mro__
    for name, declared in vars(part).items()
    if isinstance(declared, Table)
}
SLOTS = {name: slot for slot, name in enumerate(TABLES)}


def _of_coordinates(life: Life) -> tuple[str, ...]:
    return tuple(n for n, t in TABLES.items() if t.life is life and t.per == "coordinate")


PARAMETERS, STATE = _of_coordinates(Life.PARAMETER), _of_coordinates(Life.STATE)
INPUTS = tuple(name for name in STATE if name != "efforts")
