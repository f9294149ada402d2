"""The engine's one door for analysis: a model in any state, with no time and no contact."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.sensing.gauges import Gauge
from articulated_sim.engine.settings import Settings
from articulated_sim.engine.tables import pursuit
from articulated_sim.engine.tables.records import FROZEN, IMPLIED, MOVED, TREE
from articulated_sim.engine.worlds import axes, differentiation, linearisation, links, wrenches
from articulated_sim.engine.worlds.settling import WIDEST_MISFIT, settle_first
from articulated_sim.engine.worlds.world import World
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

__all__ = ["IMPLIED", "WIDEST_MISFIT", "Gauge", "Multibody"]

_AT_REST = 1e-9  # of the fastest axis's rate: round-off, in an axis that does not move


class Multibody:
    """It remembers no state: a method is given one, or reads the one that was last laid out.

    Arrays run over `count` coordinates: the `public` ones of `dof_names`, then the engine's own.
    Points are in the world, and wrenches on links are about its origin.

    Attributes:
        names: For messages, as are the parts that are their `owners`.
        start: The closed pose that is nearest to the model's own.
        closure: The gap that counts as closed [m or rad].
        length: The size of a typical loop [m].
        turns: Which coordinates are angles.
        in_tree: Which are the tree's own. Those that are `off` belong to a disabled joint.
        movable: Which have a velocity to solve for.
        hard: Which have limits, `lower` and `upper`, that are no springs.
        ties: Those that are the error of a mimic joint or a gear.
        direct: Whether each rate that a law acts on is a velocity: there is no row and no ball.
    """

    def __init__(self, model: Model, gravity: ArrayLike | None = None) -> None:
        settings = Settings.checked(model, gravity=gravity)
        self._world = world = World(model.replace(contact=None), settings)
        world.velocities[:] = 0.0
        world.mark_settled()
        settle_first(world, world.positions != 0)
        layout, memory, rows = world.layout, world.memory, world.memory.rows
        self.count, self.public, self.looped = memory.count, layout.public, layout.looped
        self.names, self.owners = layout.coordinates.names, layout.coordinates.owners
        self.start, self.closure = world.positions.copy(), world.closure
        self.gravity, self.ties = settings.gravity, layout.constraints.tie_rows
        self.direct = not (len(rows) or len(memory.balls))
        sizes = rows["size"][rows["size"] != 1.0]
        self.length = float(np.median(sizes)) if len(sizes) else 1.0
        self.turns = np.array(layout.coordinates.turns, bool)
        self.in_tree, self.off, self._moved = (
            world.table("roles") == role for role in (TREE, FROZEN, MOVED)
        )
        self.movable = ~self.off & ~self._moved
        self.movable[rows["coordinate"][rows["coordinate"] >= self.public]] = False
        self.lower, self.upper = world.table("lower"), world.table("upper")
        self.hard, self.locked = world.hard, world.locked
        self.load_friction = world.table("load_friction")

    # Kinematics

    def _set(self, positions: Array, velocities: Array | float = 0.0) -> World:
        world = self._world
        world.positions[:], world.velocities[:] = positions, velocities
        return world

    def lay_out(self, positions: Array, velocities: Array | float = 0.0) -> None:
        """Place and move the bodies."""
        self._set(positions, velocities).kernels.update_bodies()

    def accelerate(self, positions: Array, velocities: Array, accelerations: Array) -> None:
        """Place, move and accelerate the bodies."""
        self._set(positions, velocities).kernels.answers.whole("inverse_dynamics", accelerations)

    def moved(self, positions: Array, velocities: Array) -> Array:
        """Return the positions after a second at these velocities; rotations are composed."""
        self._set(positions, velocities).kernels.coast()
        return self._world.positions.copy()

    def poses(self, indices: Any = slice(None)) -> Array:
        """Return the 4x4 poses of those links."""
        return links.poses(self._world, indices)

    def accelerations(self, points: Array, indices: Any = slice(None)) -> Array:
        """Return the acceleration of a point on each of those links, then their angular one."""
        return links.accelerations_at(self._world, points, indices)

    def jacobian(self, link: int, point: Array | None = None) -> Array:
        """Return the map (6, count) to a link's twist at a point, or else at its origin."""
        world = self._world
        jacobian = world.kernels.answers.whole(("jacobian", world.model.link_names[link]))
        if point is None:
            return jacobian.copy()
        return links.twists_at(jacobian.T, point - self.poses(link)[:3, 3]).T

    def carriers(self, link: int) -> Mask:
        """Return the coordinates of the tree between the world and a link."""
        return self._world.layout.support[0][self._world.layout.link_bodies[link]] != 0

    # Rows

    def hard_rows(self, positions: Array) -> tuple[Array, list[int]]:
        """Return C of the locks, ties and loops, with ``C @ v == 0``, and each row's coordinate."""
        if not (self.looped or self.locked.any()):
            return np.zeros((0, self.count)), []
        return linearisation.hard_rows(self._set(positions))[1:]

    def rate_jacobians(self, positions: Array) -> tuple[Array, Array]:
        """Return the maps to the rates that laws act on: from the tree, and each from its own."""
        return linearisation.linearise(self._set(positions))[1:]

    def independent_axes(self, preference: ArrayLike) -> list[int]:
        """Return as many coordinates as it has freedoms at `start`, by a factor for each axis."""
        return axes.independent_axes(self._set(self.start), None, preference)

    def regressor(self, positions: Array, velocities: Array, accelerations: Array) -> Array:
        """Return `Simulation.inertial_regressor` for a motion of the `public` axes, as a view."""
        world = self._world
        run, given, result = differentiation.query(world, "inertial_regressor")
        world.positions[: self.public], world.velocities[: self.public] = positions, velocities
        given[:] = accelerations
        run()
        return result

    # Closure. A pursuit is a pose, with the way that it came by and the report of its last move.

    def loop_error(self, positions: Array) -> float:
        """Return the widest gap of any loop [m]."""
        return linearisation.widest_gap(self._set(positions))

    def misfit(self, positions: Array) -> float:
        """Return how far joints whose numbers are rounded may open the loops [m or rad]."""
        return linearisation.misfit(self._set(positions))

    def goals(self, held: Mask) -> Array:
        """Return goals that keep these still and the locks shut: inf stays, and NaN is free."""
        goals = np.where(held | self.locked | self._moved, pursuit.STAY, np.nan)
        return np.where(self.locked & (self.lower == self.upper), self.lower, goals)

    @cached_property
    def pursue(self) -> Callable[[Array, Array, int, float, float], float]:
        """``pursue(state, goals, iterations, damping, tolerance)`` moves a pursuit; see closure."""
        return self._world.kernels.pursue

    def pursuit_from(self, positions: Array) -> Array:
        return pursuit.pursuit(positions)

    def positions_in(self, state: Array) -> Array:
        return state[pursuit.POSITIONS, : self.count]

    def heading_in(self, state: Array) -> Array:
        """Return the direction of a pursuit's last stride, as a writable view."""
        return state[pursuit.HEADING, : self.count]

    def report_in(self, state: Array) -> list[int]:
        """Return its Newton steps, the coordinate at a limit and the row most open; -1 is none."""
        return state[pursuit.REPORT, pursuit.ITERATIONS : pursuit.WIDEST + 1].astype(int).tolist()

    # Wrenches, in the state that `accelerate` laid out

    def needs(self) -> Array:
        """Return what each link needs against inertia, gravity and drag, shape (links, 6)."""
        return wrenches.unbalanced(self._world, self._dragged())

    def _dragged(self) -> links.Motion:
        motion = links.Motion(self._world)
        if len(self._world.memory.immersed):
            self._world.kernels.find_drags()
        return motion

    def carrying(self, link: int, mass: float, center: ArrayLike, inertia: Array) -> Array:
        """Return what a further body needs, whose centre and inertia are in a link's frame."""
        body = np.array([mass]), np.array([center]), inertia[None]
        motion = links.Motion(self._world, [link], body)
        return links.wrench_about_origin(motion.needs(self.gravity), motion.centers)[0]

    def applied(self, wrench: Array, point: Array) -> Array:
        """Return a wrench that acts at a point as one about the origin."""
        return links.wrench_about_origin(wrench, point)

    def on_tree(self, needs: Array) -> Array:
        """Return the efforts on the tree's coordinates that give the links these wrenches."""
        return links.generalised(self._world, needs) * self.in_tree

    def bearings(self, stresses: Array) -> wrenches.Bearings:
        """Return the joints as carriers of load, after `rate_jacobians` in the same pose."""
        return wrenches.Bearings(self._world, self.poses(), stresses)

    @cached_property
    def _sprung(self) -> Mask:
        """Tendons are springs, and so is a drive on an axis that has no actuator."""
        dofs = enumerate(self._world.layout.coordinates.dofs)
        return np.array([dof.passive or k >= self.public for k, dof in dofs], bool)

    def passive_efforts(
        self, positions: Array, rates: Array, accelerations: Array, loads: Array
    ) -> Array:
        """Return the efforts that no actuator exerts: those of the step's laws, in a step of 0.

        Dry friction slides, or breaks away. An axis that stays at rest has none.

        Args:
            loads: The size of the force plus that of the torque in each coordinate's joint.
        """
        world, table, sliding = self._world, self._world.table, _direction(rates)
        with world.borrowed():
            self._set(positions, rates * abs(sliding))
            table("loads")[:], world.memory.options["dt"] = loads, 0.0
            world.kernels.write_laws()
            world.memory.options["dt"] = world.settings.dt
        springs = table("drive_pushes").clip(-table("max_effort"), table("max_effort"))
        stops = np.maximum(table("lower_pushes"), 0.0) + np.minimum(table("upper_pushes"), 0.0)
        dry = np.where(sliding, sliding, _direction(accelerations)) * table("friction_bounds")
        friction = table("passive_pushes") - dry
        return self._sprung * springs + stops + friction - table("armature") * accelerations

    def resistance(self, positions: Array, velocities: Array) -> Array:
        """Return what the `public` axes need against drag and `passive_efforts`, with no load."""
        world, public, nothing = self._world, self.public, np.zeros(self.count)
        positions = np.concatenate([positions, self.start[public:]])
        velocities = np.concatenate([velocities, nothing[public:]])
        self.lay_out(positions, velocities)
        dragged = self.on_tree(wrenches.against_drag(world, self._dragged()))
        positions, jacobian, _ = linearisation.linearise(self._set(positions))
        passive = self.passive_efforts(positions, jacobian @ velocities, nothing, nothing)
        return (dragged - passive @ jacobian)[:public]


def _direction(rates: Array) -> Array:
    sizes = abs(rates)
    return np.where(sizes > _AT_REST * sizes.max(initial=0.0), np.sign(rates), 0.0)
