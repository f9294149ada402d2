"""Inverse dynamics through loops, with all that it cannot determine said out loud."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from articulated_sim.mechanism import rates
from articulated_sim.mechanism.forces.balance import Balance, State
from articulated_sim.mechanism.forces.loads import Load, Loads, Payload, checked_loads
from articulated_sim.mechanism.forces.masses import estimated_masses, unusable_masses
from articulated_sim.mechanism.forces.results import AnalysisError, Bearing, Forces
from articulated_sim.mechanism.inputs import Inputs
from articulated_sim.mechanism.mobility import idle_spins
from articulated_sim.mechanism.solution import Solution
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.rotations import Array

_NEGLIGIBLE = 1e-6  # of the loads: what may be left unbalanced
_FRICTION_ROUNDS = 200


class Analysis:
    """The forces of one linkage, at any of its solutions."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._linkage = inputs, inputs.linkage

    @cached_property
    def _masses(self) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
        model = self._linkage.model
        return tuple(unusable_masses(model)), tuple(estimated_masses(model))

    def holding(self, solution: Solution, loads: Loads) -> dict[str, float]:
        at_rest = Solution(self._inputs, solution._hold, solution._state, 0.0, solution.blame)
        forces = self.forces(at_rest, loads, bearings=False)
        if shared := [finding for finding in forces.findings if finding.code == "overactuated"]:
            raise AnalysisError(shared)
        return dict(forces.efforts)

    def forces(self, solution: Solution, loads: Loads, *, bearings: bool) -> Forces:
        linkage, model, (unusable, estimated) = self._linkage, self._linkage.model, self._masses
        loads = checked_loads(model, loads)
        if faults := unusable or [*filter(None, [solution.blame])]:
            raise AnalysisError(faults)
        drives = [model.dof_index(name) for name in solution.driven]
        driven = np.isin(np.arange(linkage.count), drives)
        spare = self._inputs.freedoms - self._inputs.controlled(solution.driven)
        state = solution._positions, solution._velocities, solution._accelerations
        idle, spinners = np.zeros((linkage.count, 0)), list[str]()
        if spare:
            idle, spinners = idle_spins(
                linkage, state[0], solution._rows, linkage.movable & ~driven
            )
            state = self._unspun(solution, idle) if spinners else state
        balance = Balance(linkage, driven, state)

        applied = balance.applied([load for load in loads if isinstance(load, Load)])
        needs = balance.needs([load for load in loads if isinstance(load, Payload)]) - applied
        reactions, passive = self._balanced(balance, needs, state)
        findings = [*estimated, *self._unheld(balance, needs, passive, spare, idle, spinners)]
        unknown = np.where(balance.undetermined, math.nan, 0.0)

        def by_drive(reactions: Array) -> dict[str, float]:
            values = balance.own.T @ (reactions * driven) + unknown
            return dict(zip(solution.driven, values[drives].tolist(), strict=True))

        efforts = by_drive(reactions)
        external = by_drive(balance.reactions(linkage.on_tree(-applied)))
        findings += self._shared([name for name in efforts if math.isnan(efforts[name])])
        table = self._bearings(balance, needs, reactions + passive) if bearings else {}
        if loose := [name for name, bearing in table.items() if not bearing.determined]:
            message = (
                f"Redundant constraints leave part of the load undetermined in {', '.join(loose)}. "
                "The least that balances is given; misalignment can add to it."
            )
            findings.append(Finding("bearings_undetermined", Severity.INFO, model.name, message))
        return Forces(efforts, external, table, tuple(findings))

    def _unspun(self, solution: Solution, idle: Array) -> State:
        """Return the state in which idle links do not spin, since nothing turns them."""
        linkage, positions, free = self._linkage, solution._positions, ~solution._hold.mask
        linkage.lay_out(positions)
        spins = linkage.spins()
        undo = idle @ np.linalg.pinv(spins @ idle)
        velocities = solution._velocities - undo @ spins @ solution._velocities
        drift = rates.drift(linkage, positions, velocities)
        accelerations = solution._accelerations
        accelerations = rates.follow(
            linkage, solution._rows, linkage.movable & free, accelerations, drift
        )
        linkage.accelerate(positions, velocities, accelerations)
        spin_ups = linkage.accelerations(np.zeros(3))[:, 3:].ravel()
        return positions, velocities, accelerations - undo @ spin_ups

    def _balanced(self, balance: Balance, needs: Array, state: State) -> tuple[Array, Array]:
        """Return the efforts of drives and locks, and the passive ones, by coordinate."""
        linkage, (positions, velocities, accelerations) = self._linkage, state
        hidden = np.arange(linkage.count) >= linkage.public
        speeds = np.where(hidden, balance.jacobian @ velocities, balance.own @ velocities)
        gains = balance.own @ accelerations
        needed = linkage.on_tree(needs)
        carried = np.zeros(linkage.count)
        for _ in range(_FRICTION_ROUNDS):
            passive = linkage.passive_efforts(positions, speeds, gains, carried)
            reactions = balance.reactions(needed - passive @ balance.jacobian)
            if not linkage.load_friction.any():
                return reactions, passive
            # Friction grows with the load on its joint, and adds to the load on the others.
            wrenches = balance.bearings.wrenches(needs, reactions + passive).reshape(-1, 2, 3)
            counts = [len(joint.dofs) for joint in linkage.model.all_joints]
            before, carried = carried, np.zeros(linkage.count)
            carried[: linkage.public] = np.linalg.norm(wrenches, axis=2).sum(axis=1).repeat(counts)
            if abs(carried - before).max() <= 1e-12 * carried.max():
                return reactions, passive
            if carried.max() > 1e100:
                break
        message = "Its friction grows faster than the load that causes it, so the mechanism jams."
        subject = linkage.owners[(linkage.load_friction * carried).argmax()]
        raise AnalysisError([Finding("self_locking", Severity.ERROR, subject, message)])

    def _unheld(
        self,
        balance: Balance,
        needs: Array,
        passive: Array,
        spare: int,
        idle: Array,
        spinners: list[str],
    ) -> Iterator[Finding]:
        """Refuse a load that nothing holds; an idle spin's is only noted."""
        if not len(balance.slack):
            return
        linkage, units = self._linkage, self._linkage.units
        needed = linkage.on_tree(needs) - passive @ balance.jacobian
        slack = balance.slack / units
        left = slack.T @ (slack @ (needed * units))
        spins = (
            np.linalg.qr(idle / units[:, None] * linkage.in_tree[:, None])[0] if spinners else idle
        )
        on_spins = spins @ (spins.T @ left)
        bound = _NEGLIGIBLE * abs(needed * units).max() + 1e-12
        subject = linkage.owners[abs(left - on_spins).argmax()]
        if len(slack) > spare:
            subject = linkage.owners[abs(slack).sum(axis=0).argmax()]
            message = (
                "The pose is singular: the drives have no leverage there, and forces no bound."
            )
            raise AnalysisError([Finding("singular_pose", Severity.ERROR, subject, message)])
        if abs(left - on_spins).max() > bound:
            message = "It is loaded, and no drive holds it. Drive it, lock it or fix the base."
            raise AnalysisError([Finding("underactuated", Severity.ERROR, subject, message)])
        if abs(on_spins).max() > 1e3 * bound:
            message = (
                "A load would turn it about its idle axis, and that share is not counted. "
                "Make one of its ball joints a universal joint to hold it."
            )
            yield Finding("idle_spin_loaded", Severity.WARNING, ", ".join(spinners), message)

    def _shared(self, names: list[str]) -> Iterator[Finding]:
        for name in names:
            others = ", ".join(other for other in names if other != name) or "a lock"
            message = (
                f"It drives the same motion as {others}, so how they share the load is not "
                "determined. Remove a drive, or name the ones to size as driven."
            )
            yield Finding("overactuated", Severity.WARNING, name, message)

    def _bearings(self, balance: Balance, needs: Array, efforts: Array) -> dict[str, Bearing]:
        model, anchors = self._linkage.model, balance.bearings.frames[:, :3, 3]
        columns = balance.bearings.wrenches(needs, efforts), anchors, balance.loose_directions()
        rows = list(zip(model.all_joints, *columns, strict=True))
        return {
            joint.name: Bearing(wrench[:3], wrench[3:], anchor, loose)
            for joint, wrench, anchor, loose in rows[len(rows) - len(model.joints) :]
            if joint.enabled
        }
