"""Rough treatment of other people's robots, and the check that every step of it is safe.

A step is bad if it is not finite, passes an effort or a speed limit, leaves a friction cone, or
gains more energy than the actuators gave. For energy there are these allowances:

- m g^2 h^2, twice the error of a first-order step in free fall;
- a ten-thousandth of the kinetic energy, for the integrator's error in a turn;
- m g times the overlap that the step parted, since parting lifts a body;
- what the contacts' springs give back of the energy that they took in the steps just before;
- rounding.
"""

import math
import time
import warnings
import zlib
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

import articulated_sim as asim
from articulated_sim.model.extents import reach
from articulated_sim.model.machines import machines
from articulated_sim.model.poses import start_poses
from articulated_sim.model.repairs import repair
from articulated_sim.model.surfaces import mixed

FOLDERS = ("urdf", "xacro", "robots", "unity", "usd", "gltf", "gazebo")
SCENARIOS = ("dropped", "lying", "driven", "shaken")
STEPS = (0.001, 0.002, 0.005)
KINDS = ("finite", "effort", "speed", "cone", "energy")

_SUFFIXES = (".urdf", ".xacro", ".prefab", ".unity", ".usda", ".gltf")
_UP = np.array([0.0, 0.0, 1.0])
_SLACK = 1e-6  # the share by which a limit or a cone may be passed
_ROUNDING = 1e-10  # of the energy
_TRUNCATION = 1e-4  # of the kinetic energy
_RECENT, _CRUSH, _SPRING = 51, 1e3, 2e-5  # steps, times the weight, and m
_CONE_STRIDE = 10  # steps between looks at the contact forces, each of which costs a solve
_DROP = (0.03, 3.0, 3.0)  # m above the floor, m/s towards it, and rad/s about each axis at most
_HOLD = {"driven": 0.15, "shaken": 0.05}  # s between new commands
# Pairs are for a sliding and a turning axis.
_TRAVEL = (0.3, math.pi)  # m, rad: how far a target lies past a limit, or from an endless start
_SHAKE = (20.0, 200.0)  # m/s^2, rad/s^2: for an axis whose file does not bound effort and speed
_WHIP = 20.0  # how many times faster than that it may start while the others are free


class Robot:
    """A model on a floor, named by its path in the data folder."""

    def __init__(self, name, model):
        self.name, self._grounded = name, asim.with_ground(model)

    def model(self, scenario):
        """Return it with or without drives and self-collision, as the scenario has it."""
        model = self._driven if scenario in ("dropped", "driven") else self._limp
        # Without self-collision, a batch of primitive shapes runs in SIMD lanes.
        return model.replace(contact=replace(model.contact, self_collision=scenario != "dropped"))

    @cached_property
    def _driven(self):
        return asim.with_drives(self._grounded)

    @cached_property
    def _limp(self):
        model = self._grounded
        axes = (zip(joint.dof_names, joint.dofs, strict=True) for joint in model.joints)
        return model.with_dofs({n: replace(d, drive=None) for pairs in axes for n, d in pairs})


def robots(data, names=()):
    """Yield each robot that loads and can touch a floor; with `names`, if its path has one."""
    for path in (path for folder in FOLDERS for path in sorted((data / folder).rglob("*"))):
        name = path.relative_to(data).as_posix()
        if path.suffix in _SUFFIXES and any(part in name for part in names or [""]):
            try:
                model = asim.load(path, floating=True, package_paths=[data / "xacro"])
            except asim.ModelError:  # a fragment, or a file that is meant to be refused
                continue
            if model.dofs and math.isfinite(reach(model.links, start_poses(model), _UP)):
                yield Robot(name, model)


def floor_of(model):
    """Return the link that `with_ground` gave it. Some files have a "ground" of their own."""
    return next(
        link
        for link in reversed(model.links)
        if link.collisions and isinstance(link.collisions[0].geometry, asim.Plane)
    )


class Script(NamedTuple):
    """A start, and the commands for each step. In a batch, an axis of worlds precedes the last."""

    positions: np.ndarray
    velocities: np.ndarray
    targets: np.ndarray
    applied_efforts: np.ndarray


class Trial:
    """One scenario for one robot at one step. Its random numbers depend on nothing else."""

    def __init__(self, robot, scenario, dt, seconds, seed=0):
        self.name = f"{robot.name}, {scenario}, {1e3 * dt:g} ms"
        self.scenario, self.steps = scenario, round(seconds / dt)
        self.sim = asim.Simulation(robot.model(scenario), dt=dt)
        self._rest, self._seed = self.sim.snapshot(), (zlib.crc32(self.name.encode()), seed)

    def alone(self, replays=0):
        """Run it in a `Simulation`. Each step's time is the least over the replays."""
        script = self.script()
        outcome = judge(self.started(script), script, _point_cones(self.sim.model))
        for _ in range(replays if not outcome.bad["finite"] else 0):
            times = [*_play(self.started(script), script)]
            outcome.times = np.minimum(outcome.times, times)
        return outcome

    def in_batch(self, worlds=2):
        """Run it in a `Batch`, each world with its own random numbers."""
        parts = zip(*map(self.script, range(1, worlds + 1)), strict=True)
        script = Script(*(np.stack(part, axis=-2) for part in parts))
        batch = asim.Batch(self.sim.model, worlds=worlds, dt=self.sim.dt, threads=1)
        batch.set_positions(script.positions)
        batch.set_velocities(script.velocities)
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*diverged", RuntimeWarning)
            return judge(batch, script, _floor_cone(batch.model))

    def started(self, script):
        """Return the simulation at the start of a script."""
        self.sim.restore(self._rest)
        self.sim.set_positions(script.positions)
        self.sim.set_velocities(script.velocities)
        return self.sim

    def script(self, world=0):
        sim, rng = self.sim, np.random.default_rng([*self._seed, world])
        sim.restore(self._rest)
        targets = np.tile(sim.targets, (self.steps, 1))
        efforts = np.zeros_like(targets)
        if self.scenario == "dropped":
            self._throw(rng, *_DROP)
        elif self.scenario == "lying":
            self._throw(rng, 0.0, 0.0, 0.0)
        elif self.scenario == "driven":
            targets = np.where(self._held(rng) < 0, *self._beyond_limits())
        else:
            efforts = self._held(rng) * self._strengths()
        return Script(sim.positions.copy(), sim.velocities.copy(), targets, efforts)

    def _held(self, rng):
        """Return a number from -1 to 1 for each step and axis, which changes now and then."""
        periods = (np.arange(self.steps) * self.sim.dt / _HOLD[self.scenario]).astype(int)
        return rng.uniform(-1, 1, (periods[-1] + 1, len(self.sim.positions)))[periods]

    def _beyond_limits(self):
        sim = self.sim
        travel = np.take(_TRAVEL, sim.model.dof_turns)
        ends = np.array([sim.parameters.lower, sim.parameters.upper])
        return np.where(abs(ends) < 100, ends, sim.positions) + np.outer([-1, 1], travel)

    def _strengths(self):
        model, limits = self.sim.model, self.sim.parameters
        masses = self.sim.mass_matrix()
        # An axis that holds a heavy limb may have next to nothing on its other side.
        least = 1e-12 * masses.max() * np.eye(len(masses))
        whip = masses.diagonal() * np.linalg.inv(masses + least).diagonal()
        modest = masses.diagonal() * np.take(_SHAKE, model.dof_turns) / (whip / _WHIP).clip(1)
        rated = np.isfinite(limits.max_effort) & np.isfinite(limits.max_velocity)
        strengths = np.where(rated, limits.max_effort, np.minimum(modest, limits.max_effort))
        for _, axes in _free_joints(model):
            strengths[axes] = 0.0
        return strengths

    def _throw(self, rng, height, speed, spin):
        """Send free bodies at the floor. One that has it to itself is turned over first."""
        sim, model = self.sim, self.sim.model
        for joint, axes in _free_joints(model):
            up = joint.parent_frame.matrix[2, :3]
            if len(machines(model)) == 2:
                sim.positions[axes[3:]] = rng.uniform(-1.8, 1.8, 3)
                poses = dict(zip(model.link_names, sim.link_poses(), strict=True))
                lowest = -reach(model.links, poses, -_UP) - poses[floor_of(model).name][2, 3]
                sim.positions[axes[:3]] += (height - lowest) * up
            sim.velocities[axes] = *(-speed * up), *rng.uniform(-spin, spin, 3)


def _free_joints(model):
    for joint in model.all_joints:
        if joint.type == "free" and joint.parent is None:
            yield joint, [*map(model.dof_index, joint.dof_names)]


@dataclass
class Outcome:
    """What a run showed.

    Attributes:
        bad: The number of bad steps, by kind. A run ends at its first step that is not finite.
        first: For each kind that occurred, the first step and by how much it missed.
        surplus: Whether the energy ever passed all that had been given since the start.
        penetration: The deepest [m].
        times: Each step's CPU time [s].
    """

    bad: Counter
    first: dict
    surplus: bool
    unconverged: int
    penetration: float
    times: np.ndarray

    def __str__(self):
        return "; ".join(
            f"{kind} in {self.bad[kind]} steps, first in step {step} by {miss:.2g}"
            for kind, (step, miss) in self.first.items()
        )


def _play(engine, script):
    """Take the script's steps, and yield the CPU time of each."""
    for targets, efforts in zip(script.targets, script.applied_efforts, strict=True):
        engine.targets[:], engine.applied_efforts[:] = targets, efforts
        start = time.thread_time()
        engine.step()
        yield time.thread_time() - start


def judge(engine, script, leaves_cone):
    """Play a script, and check every step.

    Args:
        engine: A `Simulation`, a `Batch`, or a peer with the same names.
        script: Its start has been set.
        leaves_cone: A function of the engine: the force by which a cone is left, if any [N].
    """

    def look():
        return (
            engine.velocities.copy(),
            engine.efforts.copy(),
            engine.energy(),
            engine.penetration(),
            _kinetic_energy(engine),
        )

    states, times, cones = [look()], [], np.zeros(len(script.targets))
    counted = np.sum(engine.unconverged_steps)
    with np.errstate(all="ignore"):
        try:
            for step, took in enumerate(_play(engine, script)):
                states.append(look())
                times.append(took)
                if step % _CONE_STRIDE == 0:
                    cones[step] = leaves_cone(engine)
        except (asim.SimulationError, RuntimeWarning):
            states.append([np.nan * value for value in states[-1]])
        velocities, efforts, energies, depths, kinetic = map(np.array, zip(*states, strict=True))
        gains = _unexplained_gains(engine, velocities, efforts[1:], energies, depths)
        gains -= _TRUNCATION * kinetic[:-1]
        limits = engine.parameters
        misses = {
            "finite": 1.0 * ~np.isfinite(energies[1:]),
            "effort": abs(efforts[1:]) - (1 + _SLACK) * limits.max_effort,
            "speed": abs(velocities[1:]) - (1 + _SLACK) * limits.max_velocity,
            "cone": cones,
            "energy": gains,
        }
    bad, first = Counter(), {}
    for kind, miss in misses.items():
        worst = miss.reshape(len(miss), -1).max(axis=1)
        if (steps := np.flatnonzero(worst > 0)).size:
            bad[kind], first[kind] = len(steps), (int(steps[0]), float(worst[steps[0]]))
    surplus = bool((gains.cumsum(axis=0) > 0).any())
    unconverged = int(np.sum(engine.unconverged_steps) - counted)
    return Outcome(bad, first, surplus, unconverged, float(np.nanmax(depths)), np.array(times))


def _kinetic_energy(engine):
    if hasattr(engine, "kinetic_energy"):
        return engine.kinetic_energy()
    velocities = engine.velocities
    return np.einsum("...i,...ij,...j", velocities, engine.mass_matrix(), velocities) / 2


def _unexplained_gains(engine, velocities, efforts, energies, depths):
    """Return each step's gain of energy, less the actuators' work and the allowances [J]."""
    h, g, mass = engine.dt, math.hypot(*engine.gravity), _moving_mass(engine.model)
    mean, end = (velocities[:-1] + velocities[1:]) / 2, velocities[1:]
    work = h * np.maximum(efforts * mean, efforts * end).clip(0).sum(axis=-1)
    for joint in engine.model.all_joints:
        if sum(joint.turns) == 3:  # a ball's torque turns with it, and only its start is reported
            axes = [*map(engine.model.dof_index, joint.dof_names[-3:])]
            torque, turn = (np.linalg.norm(x[..., axes], axis=-1) for x in (efforts, h * end))
            work += torque * turn**2
    parted = (depths[:-1] - depths[1:]).clip(0)
    allowed = mass * (g * h) ** 2 + mass * g * parted + _ROUNDING * abs(energies[:-1])
    taken = (
        maximum_filter1d(energies, _RECENT, axis=0, origin=_RECENT // 2, mode="nearest") - energies
    )
    allowed += np.minimum(taken[:-1], _CRUSH * mass * g * parted.clip(max=_SPRING))
    return np.diff(energies, axis=0) - work - allowed


def _moving_mass(model):
    """Return the mass that is simulated, without what is welded to the world [kg]."""
    model, moves = repair(model), {None: False}
    for branch in model.tree.branches:
        moves[branch.link] = moves[branch.parent] or bool(branch.joint and branch.joint.dofs)
    return sum(link.inertia.mass for link in model.links if moves[link.name])


def _outside_cone(forces, normals, friction):
    pressing = (forces * normals).sum(axis=-1)
    shear = np.linalg.norm(forces - pressing[..., None] * normals, axis=-1)
    excess = np.maximum(shear - friction * pressing, -pressing)
    return (excess - _SLACK * np.linalg.norm(forces, axis=-1).max(initial=0.0)).max(initial=0.0)


def _most_friction(firsts, seconds):
    """Return the most friction that two lists of shapes can have between them."""

    def most(shape):
        across = shape.friction_direction.across if shape.friction_direction else 0.0
        given = shape.static_friction or shape.friction
        return None if given is None else max(given, across)

    surfaces = ({(most(x), x.friction_mixing) for x in shapes} for shapes in (firsts, seconds))
    return max((mixed(*a, *b) for a, b in product(*surfaces)), default=0.0)


def _point_cones(model):
    """Return a check of each point, against the most friction that its two links can have."""
    friction = cache(lambda links: _most_friction(*(model.link(x).collisions for x in links)))

    def leaves_cone(sim):
        found = sim.contacts()
        return _outside_cone(found.forces, found.normals, np.array([*map(friction, found.links)]))

    return leaves_cone


def _floor_cone(model):
    """Return a check of the sum of the floor's forces, which is in its cone if each is."""
    floor, shapes = floor_of(model), [x for link in model.links for x in link.collisions]
    friction = _most_friction(floor.collisions, shapes)
    return lambda batch: _outside_cone(batch.contact_wrench(floor.name)[:, :3], -_UP, friction)
