"""Semi-implicit Euler on the dense tree, behind the same calls as the compiled back end."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.calls.answers import Answers, Buffers, Question
from articulated_sim.engine.calls.rollouts import Tape
from articulated_sim.engine.reference.solver import Problem, Solution
from articulated_sim.engine.reference.tree import DenseTree
from articulated_sim.engine.tables import records
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.engine.tables.records import AT_REST, FASTEST
from articulated_sim.errors import ModelError
from articulated_sim.model.rotations import (
    Array,
    matrix_from_vector,
    spin_from_rate,
    vector_from_matrix,
)


def _refuse_the_rest(layout: Layout, memory: Memory) -> None:
    ties = layout.constraints.ties
    lacks = {
        "loops, cones or distance limits": layout.looped,
        "contacts": layout.touches,
        "actuators": layout.model.actuators,
        "springs on joints": len(memory.springs),
        "a medium": len(memory.immersed),
        "tendons": len(memory.rows) > len(ties),
        "compliant mimic joints": not all(tie.hard for tie in ties),
        "kinematic links": any(link.kinematic for link in layout.model.links),
        "joints that break or are off": layout.off or memory.option("weakest") < np.inf,
        "soft or bouncing limits": memory.option("soft_limits") or memory.restitution.any(),
        "performance envelopes": memory.option("envelopes"),
        "an integrator other than euler": memory.option("integrator") != records.EULER,
    }
    if found := [feature for feature, used in lacks.items() if used]:
        raise ModelError(
            f"The NumPy back end cannot run {layout.model.name!r} with {' or '.join(found)}. "
            "Use the compiled one, which needs llvmlite: pip install llvmlite"
        )


class Dense:
    """The NumPy back end for one `Memory`."""

    def __init__(self, layout: Layout, memory: Memory) -> None:
        _refuse_the_rest(layout, memory)
        self._layout, self._memory, self._n = layout, memory, layout.public
        self._tree = DenseTree(layout, memory)
        self.update_bodies = self._tree.update_bodies
        self.answers = Answers(layout, self._query)
        self._charted = [slice(k, k + 3) for k in memory.balls if memory.charted[k]]
        self._composed = [slice(k, k + 3) for k in memory.balls if not memory.charted[k]]
        self._ties = np.zeros((len(layout.constraints.ties), self._n))
        self._offsets = np.array([tie.offset for tie in layout.constraints.ties])
        for row, tie in zip(self._ties, layout.constraints.ties, strict=True):
            row[tie.follower], row[tie.leader] = 1.0, -tie.multiplier

    def renewed(self) -> Dense:
        """Return the back end for new parameters, or refuse them."""
        return Dense(self._layout, self._memory)

    def _table(self, name: str) -> Array:
        return getattr(self._memory, name)[: self._n]

    def _chart(self, q: Array) -> Array:
        """Return the map to velocities from the rates that laws act on; see physics/motion.py."""
        chart = np.eye(self._n)
        for ball in self._charted:
            chart[ball, ball] = spin_from_rate(q[ball])
        return chart

    def _mass(self) -> Array:
        mass, floors = self._tree.mass[: self._n, : self._n], self._table("least_inertia")
        singular = floors.any() and np.linalg.eigvalsh(mass)[0] < floors.max()
        return mass + np.diag(floors) if singular else mass

    def _effective_inertias(self, mass: Array) -> Array:
        """Return ``1 / (J M^-1 J')`` of each coordinate, with ties and locks in force."""
        rows = np.vstack(
            [self._ties, np.eye(self._n)[self._table("lower") >= self._table("upper")]]
        )
        inverse = np.linalg.inv(mass)
        held = inverse @ rows.T @ np.linalg.pinv(rows @ inverse @ rows.T) @ rows @ inverse
        return 1 / np.maximum((inverse - held).diagonal(), 1e-9 * inverse.diagonal())

    def _solve(self) -> tuple[Solution, Array, Array]:
        """Return the solved step, the chart, and the rates that the step starts with."""
        m, tree, table, h = self._memory, self._tree, self._table, self._memory.option("dt")
        q, chart = table("positions"), self._chart(table("positions"))
        tree.update()
        tree.add_surroundings()
        u, wanted = np.linalg.solve(
            chart, np.transpose([table("velocities"), table("target_velocities")])
        ).T
        drift = (self._chart(q + 1e-5 * u) - self._chart(q - 1e-5 * u)) @ u / 2e-5
        mass = chart.T @ self._mass() @ chart + np.diag(table("armature"))
        bias = chart.T @ (tree.bias[: self._n] + self._mass() @ drift)

        k, d, viscous = table("stiffness"), table("damping"), table("viscous_friction")
        if m.option("scaled_drives"):
            scale = np.where(table("acceleration_drive"), self._effective_inertias(mass), 1.0)
            k, d = scale * k, scale * d
        lower, upper, fastest = table("lower"), table("upper"), table("max_velocity")
        low = np.where(lower < upper, np.clip((lower - q) / h, -fastest, 0.0), 0.0)
        high = np.where(lower < upper, np.clip((upper - q) / h, 0.0, fastest), 0.0)
        grip = np.where(abs(u) < AT_REST, table("static_friction"), table("dynamic_friction"))
        problem = Problem(
            mass=mass + np.diag(h * viscous),
            bias=bias + viscous * u,
            push=k * (table("targets") - q - h * u)
            + d * (wanted - u)
            + table("applied_efforts") @ chart,
            slope=h * (h * k + d),
            most=table("max_effort"),
            grip=grip + table("load_friction") * table("loads"),
            stop=-u / h,
            lowest=(low - u) / h,
            highest=(high - u) / h,
            ties=self._ties,
            gaps=(self._offsets - self._ties @ (q + h * u)) / h**2,
        )
        drives, friction_limits = table("drive_set"), table("friction_limit_set")
        drives[np.isinf(problem.most)] = 0
        stays = np.where(
            friction_limits == 0,
            abs(u) < AT_REST,
            np.isfinite(np.where(friction_limits < 0, low, high)),
        )
        friction_limits[:] = np.where(
            low >= high, 2, np.where(stays, friction_limits, np.copysign(1, u))
        )
        solve = partial(
            problem.solve, drives, friction_limits, h, m.option("iterations"), m.option("tolerance")
        )
        solution = solve()
        for any_signs in False, True:  # see physics/ball_torques.py
            efforts, most = solution.drive_efforts, problem.most.copy()
            for ball in self._charted:
                to_torque, own = np.linalg.inv(chart[ball, ball].T), efforts[ball]
                if (abs(to_torque @ own) > table("max_effort")[ball] * (1 + 1e-9)).any():
                    torque = abs(to_torque) @ abs(own) if any_signs else abs(to_torque @ own)
                    most[ball] = abs(own) / (torque / (table("max_effort")[ball] + 1e-100)).max()
            if (most != problem.most).any():
                problem.most = most
                solution = solve()
        tree.accelerate(np.pad(chart @ solution.accelerations + drift, (0, len(self._ties))))
        return solution, chart, u

    def _step(self) -> int:
        m, table, h = self._memory, self._table, self._memory.option("dt")
        hard = table("limit_stiffness") + table("limit_damping") == 0
        hard &= table("lower") <= table("upper")
        table("positions")[hard] = table("positions").clip(table("lower"), table("upper"))[hard]
        if m.option("loads") and not m.age[0]:
            self._solve(), self._solve()  # loads lag by a step, so the first needs some
        solution, chart, u = self._solve()
        u, q, lower, upper = (
            u + h * solution.accelerations,
            table("positions"),
            table("lower"),
            table("upper"),
        )
        if not (abs(u) < FASTEST).all():
            m.failed[0] = 1 + abs(table("velocities")).argmax()
            return records.DIVERGED
        moved = np.where(lower > upper, q, np.clip(q + h * u, lower, upper))
        table("velocities")[:] = self._chart(moved) @ u
        for ball in self._composed:
            moved[ball] = vector_from_matrix(
                matrix_from_vector(h * u[ball]) @ matrix_from_vector(q[ball])
            )
        for ball in self._charted:
            if np.linalg.norm(moved[ball]) > np.pi:
                moved[ball] = vector_from_matrix(matrix_from_vector(moved[ball]))
        friction = solution.dry_efforts - table("viscous_friction") * u
        drive, limit, side = solution.drive_efforts, solution.limit_efforts, np.sign(u)
        eased = side * np.minimum(side * drive, -side * limit).clip(0)
        eased *= abs(u) > table("max_velocity") - AT_REST  # an actuator eases off at that bound
        efforts = np.transpose([drive - eased, limit + eased, friction])
        names = "efforts", "limit_efforts", "friction_efforts"
        for name, values in zip(names, np.linalg.solve(chart.T, efforts).T, strict=True):
            table(name)[:] = values
        q[:], m.residual[0] = moved, solution.residual
        m.settled_positions[: self._n], m.settled_velocities[: self._n] = q, table("velocities")
        m.steps[0] += 1
        m.age[0] += 1
        m.unconverged_steps[0] += solution.residual > m.option("tolerance")
        return records.DONE

    def _refusal(self) -> int:
        m, table = self._memory, self._table
        state = ("positions", "velocities")
        given = [
            table(name) for name in (*state, "targets", "target_velocities", "applied_efforts")
        ]
        if not (np.isfinite(given).all() and np.isfinite(m.link_wrenches).all()):
            return records.NOT_FINITE
        if not np.array_equal(m.parameters, m.accepted_parameters):
            return records.RETUNED
        edited = any((table(name) != table(f"settled_{name}")).any() for name in state)
        return records.EDITED if edited and len(self._ties) else records.DONE

    def advance(self, steps: int) -> int:
        return self.follow(Tape(steps, {}, {}), 0, steps)

    def advance_once(self) -> int:
        return self.advance(1)

    def follow(self, tape: Tape, first: int, stop: int) -> int:
        status, step = self._refusal(), first
        while step < stop and status == records.DONE:
            for name, rows in tape.inputs.items():
                np.copyto(self._table(name), rows[step], where=~np.isnan(rows[step]))
            with np.errstate(over="ignore", invalid="ignore"):
                status = self._step()
            for name, rows in tape.outputs.items():
                rows[step] = self._table(name)
            step += status == records.DONE
        return status + records.STATUSES * (stop - step)

    def probe(self) -> None:
        for _ in range(3 if self._memory.option("loads") else 1):
            self._solve()

    def direct(self, question: Question) -> None:
        return None

    def _query(self, name: str, buffers: Buffers) -> Callable[[], bool]:
        def run() -> bool:
            if finite := bool(np.isfinite(buffers.given).all()):
                buffers.result[:] = self._answer(name, buffers.given, int(buffers.path[0]))
            return finite

        return run

    def _answer(self, name: str, given: Array, link: int) -> Array:
        tree, memory = self._tree, self._memory
        if name.startswith("link_") or name == "jacobian":
            return tree.link_answer(name, link)
        tree.update()
        mass = tree.mass + np.diag(memory.armature[: memory.count])
        if name == "forward_dynamics":
            mass = self._mass() + np.diag(self._table("armature"))
            return np.pad(
                np.linalg.solve(mass, (given - tree.bias)[: self._n]), (0, len(self._ties))
            )
        known = {"gravity_forces": tree.weight, "centroid": tree.centroid, "contact_wrenches": 0.0}
        if name in known:
            return np.asarray(known[name])
        if name not in ("mass_matrix", "inverse_dynamics"):
            raise ModelError(
                "The NumPy back end has no sensors and no queries for whole-body control. "
                "Use the compiled one, which needs llvmlite: pip install llvmlite"
            )
        return mass if name == "mass_matrix" else mass @ given + tree.bias
