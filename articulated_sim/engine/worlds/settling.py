"""After some positions or velocities are set, making mimic followers and loops agree with them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from articulated_sim.engine.build.constraints import Tie
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.tables.pursuit import POSITIONS, pursuit
from articulated_sim.engine.tables.records import FROZEN, LINEAR, MOVED
from articulated_sim.engine.worlds.linearisation import hard_rows, is_row, misfit, widest_gap
from articulated_sim.engine.worlds.world import World
from articulated_sim.errors import InputError, ModelError
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.rotations import Array

WIDEST_MISFIT = 1e-3  # m or rad: loops that close no better than this are refused


def follow_ties(ties: Sequence[Tie], values: Array, given: Mask, *, rates: bool) -> Mask:
    """Carry given values (..., coordinates) along ties, in place, and return which are now set.

    A follower that is given moves its leader, unless that is given too. A compliant one stays.
    """
    given = np.broadcast_to(given, values.shape).copy()
    leaders = {tie.follower: tie.leader for tie in ties}

    def depth(tie: Tie) -> int:
        chain = [tie.follower]
        while chain[-1] in leaders and leaders[chain[-1]] not in chain:
            chain.append(leaders[chain[-1]])
        return len(chain)

    ordered = sorted(ties, key=depth)
    for follower, leader, multiplier, offset, hard in reversed(ordered):
        if hard and multiplier:
            pulls = given[..., follower] & ~given[..., leader]
            wanted = (values[..., follower] - (0.0 if rates else offset)) / multiplier
            values[..., leader] = np.where(pulls, wanted, values[..., leader])
            given[..., leader] |= pulls
    for follower, leader, multiplier, offset, hard in ordered:
        follows = hard | (given[..., leader] & ~given[..., follower])
        wanted = multiplier * values[..., leader] + (0.0 if rates else offset)
        values[..., follower] = np.where(follows, wanted, values[..., follower])
        given[..., follower] |= given[..., leader]
    return given


def _goals(world: World, held: Mask, wanted: Array) -> Array:
    """Return where the `held` and the locked coordinates must be, and NaN for the others."""
    roles, lower, upper = map(world.table, ("roles", "lower", "upper"))
    shut = np.where(lower == upper, lower, world.positions)
    goals = np.where(held | (roles == MOVED), wanted, np.where(world.locked, shut, np.nan))
    return np.where(roles == FROZEN, np.nan, goals)


def _jump(world: World, goals: Array, iterations: int) -> float:
    """Close the loops from the present pose, whatever the limits, and return the gap left."""
    world.memory.goals[:] = np.nan
    world.memory.goals[: len(goals)] = goals
    return world.kernels.assemble(iterations, 0.1, 1e-13)


def _travel(world: World, goals: Array) -> float:
    """Move to the goals on the present assembly branch and within limits; return the gap left."""
    state = pursuit(world.positions)
    gap = world.kernels.pursue(state, goals.copy(), 0, 0.3, world.closure)
    world.positions[:] = state[POSITIONS, : len(goals)]
    return _jump(world, goals, 10) if gap <= world.closure else gap


def _choices(world: World, given: Mask, *, strict: bool) -> Iterator[Mask]:
    """Yield the coordinates to hold, from the most that might be held to the fewest."""
    driven = (world.memory.stiffness[: len(given)] > 0) & ~is_row(world)
    if (driven & ~given).any():
        yield given | driven
    yield given
    if not strict:
        derived = is_row(world)
        derived[[tie.follower for tie in world.layout.constraints.ties]] = True
        yield given & ~derived


def settle_positions(world: World, given: Mask, *, strict: bool = False) -> float:
    """Make the other positions follow the `given` ones, and return the gap that is left.

    If the given ones cannot all hold, the nearest closed pose is taken, unless `strict`.
    """
    given = follow_ties(world.layout.constraints.ties, world.positions, given, rates=False)
    if not world.layout.looped:
        return 0.0
    world.accept_parameters()
    world.memory.leeway[:] = 0.0
    goal, before = world.positions.copy(), world.memory.settled_positions[: len(given)]
    if (gap := _jump(world, _goals(world, given, goal), 0)) <= 1e-12:
        return gap
    frozen = world.memory.roles[: len(given)] == FROZEN
    for held in _choices(world, given, strict=strict):
        world.positions[:] = np.where(frozen, goal, before)
        if (gap := _travel(world, _goals(world, held, goal))) <= world.closure:
            return gap
    if strict:
        return gap
    world.positions[:] = goal
    return _jump(world, _goals(world, np.zeros_like(given), goal), 200)


def settle_first(world: World, given: Mask) -> float:
    """Settle a new world's positions, and let its `closure` allow for rounded joint frames."""
    exact = world.closure
    world.closure = max(exact, misfit(world))
    gap = settle_positions(world, given)
    world.closure = max(exact, misfit(world))  # an open pose may have shown more, or less
    return gap


def settle_velocities(world: World, given: Mask) -> None:
    """Change the other velocities as little as will agree with the `given` ones."""
    velocities = world.velocities
    given = follow_ties(world.layout.constraints.ties, velocities, given, rates=True)
    if world.layout.looped and velocities.any():
        rows, moved = hard_rows(world)[1], world.memory.roles[: len(given)] == MOVED
        for held in *_choices(world, given, strict=False), np.zeros_like(given):
            free, error = ~(held | moved), rows @ velocities
            change = np.linalg.lstsq(rows[:, free], -error, rcond=1e-7)[0]
            left = abs(error + rows[:, free] @ change).max(initial=0.0)
            if left <= 1e3 * world.closure * abs(velocities).max():
                break
        velocities[free] += change
        world.kernels.measure_rows()


def settle(
    world: World,
    positions: Mask | None = None,
    velocities: Mask | None = None,
    *,
    strict: bool = False,
) -> float:
    """Settle around the marked entries and all that were written since the last step.

    Returns:
        The gap that is left. If `strict` and that is too wide, the pose is spoilt.
    """
    memory, count, gap = world.memory, world.memory.count, 0.0
    if not len(memory.rows):
        return gap
    placed = world.positions != memory.settled_positions[:count]
    launched = world.velocities != memory.settled_velocities[:count]
    for written, marked in (placed, positions), (launched, velocities):
        if marked is not None:
            written[: len(marked)] |= marked
    wanted = world.velocities.copy()
    if placed.any() or positions is not None:
        gap = settle_positions(world, placed, strict=strict)
    world.velocities[:] = wanted  # assembling has measured those of the loop joints
    if not strict or gap <= world.closure:
        settle_velocities(world, launched)
        world.mark_settled()
    return gap


def _past_limits(world: World) -> Mask:
    ranged = world.hard & ~world.locked & (world.table("roles") != LINEAR)
    return np.asarray(ranged & (abs(world.overruns()) > WIDEST_MISFIT))


def _fetch_kinematic_links(world: World, past: Mask) -> bool:
    """Put those joints on their limits if moving only kinematic links then closes the loops."""
    closed, moved = world.positions.copy(), world.table("roles") == MOVED
    allowed = closed.clip(world.table("lower"), world.table("upper"))
    goals = _goals(world, ~is_row(world), np.where(past, allowed, closed))
    if moved.any() and _jump(world, np.where(moved, np.nan, goals), 200) <= world.closure:
        return True
    world.positions[:] = closed
    return False


def settle_start(world: World) -> list[Finding]:
    """Close the loops and ties of a new world, and say what that took."""
    model, wanted = world.model, world.velocities.copy()
    world.mark_settled()
    if not len(world.memory.rows):
        return []
    ties, opening, exact = world.layout.constraints.ties, widest_gap(world), world.closure
    given = world.positions != 0
    given[[tie.follower for tie in ties]] = [not tie.hard for tie in ties]
    gap = settle_first(world, given)
    names = ", ".join(repr(joint.name) for joint in world.layout.tree.loops)
    if not gap <= WIDEST_MISFIT:
        raise ModelError(
            f"The loops of {model.name!r}, at {names}, cannot close: a gap of {gap:.3g} remains. "
            "Check the joints' frames, and start the model nearer to a closed pose."
        )
    found = {}
    if opening > max(1e-6, 10 * gap):
        found["loop_open"] = (
            f"Its loops start {opening:.3g} m open, and joints are moved to close them. "
            "Give start positions that close them."
        )
    past = _past_limits(world)
    if past.any() and world.layout.looped and _fetch_kinematic_links(world, past):
        axes = ", ".join(repr(world.layout.coordinates.names[k]) for k in np.flatnonzero(past))
        found["loop_open"] = (
            f"Its loops would close only with {axes} past a limit, so its kinematic "
            "links are moved to close them. Start those within reach."
        )
    if gap > exact:
        world.closure = max(world.closure, 10 * gap)
        found["loop_misfit"] = f"Its loops close only to {gap:.2g}. Check the frames of {names}."
    world.velocities[:], launched = wanted, wanted != 0
    launched[[tie.follower for tie in ties if not tie.hard]] = True
    settle_velocities(world, launched)
    world.mark_settled()
    for k, dof in enumerate(model.dofs):
        if dof.drive is None or dof.drive.target is None:
            world.memory.targets[k] = world.positions[k]
    return [Finding(code, Severity.WARNING, model.name, text) for code, text in found.items()]


def settle_named(world: World, name: str, values: Array, given: Mask, *, strict: bool) -> None:
    """Write the first "positions" or "velocities", and settle around the given ones.

    Raises:
        InputError: If `strict` and the loops cannot take them. Nothing changes then.
    """
    before = world.positions.copy(), world.velocities.copy()
    getattr(world, name)[: len(values)] = values
    if (gap := settle(world, **{name: given}, strict=strict)) > world.closure and strict:
        world.positions[:], world.velocities[:] = before
        names = ", ".join(repr(world.layout.coordinates.names[k]) for k in np.flatnonzero(given))
        raise InputError(
            f"The loops cannot close with {names} there: a gap of {gap:.3g} remains. "
            "Give positions within reach and limits, and no more of them than the mobility."
        )
