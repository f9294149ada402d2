"""Recording the forces of a cycle, as it runs or all at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from articulated_sim._text import figure, si_unit
from articulated_sim.errors import InputError, ModelError, suggestion
from articulated_sim.mechanism.forces.loads import Load, Loads, Payload, acts_at, checked_loads
from articulated_sim.mechanism.forces.results import AnalysisError, Forces
from articulated_sim.mechanism.mechanism import Mechanism
from articulated_sim.mechanism.sizing.cycle import Cycle
from articulated_sim.mechanism.sizing.motor import Motor, Motors
from articulated_sim.mechanism.sizing.records import BearingRecord, DriveRecord
from articulated_sim.mechanism.sizing.result import Sizing
from articulated_sim.mechanism.solution import Solution
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.joint import BALL_TYPES
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.model.scenery import unmoved_links


def size(
    mechanism: Mechanism,
    cycle: Cycle,
    *,
    loads: Loads = (),
    motors: Motors = None,
    bearings: bool = False,
    progress: Callable[[float], object] | None = None,
) -> Sizing:
    """Run a cycle, and return what it asks of the drives.

    Args:
        mechanism: It does not move. Drives that the cycle leaves out hold their positions.
        cycle: The motion, with its own loads and motors.
        loads: More `Load`s and `Payload`s.
        motors: A `Motor` for each drive by name, or one for all, in place of the cycle's.
        bearings: Whether to record every joint's bearing load too.
        progress: Called with the share of the samples that are done.

    Raises:
        AnalysisError: If a link has no usable mass, or no drive can hold a load.
        ModelError: If the mechanism cannot follow the cycle.
    """
    if not isinstance(mechanism, Mechanism) or not isinstance(cycle, Cycle):
        given = f"{type(mechanism).__name__} and a {type(cycle).__name__}"
        raise InputError(f"size was given a {given}. Give a Mechanism, then a Cycle.")
    model, gravity = mechanism.model, cycle.gravity or mechanism.gravity
    runner = Mechanism(
        model, driven=mechanism.driven, tolerance=mechanism.tolerance, gravity=gravity
    )
    if isinstance(motors, Mapping | None):
        common = cycle.motors or {}
        common = common if isinstance(common, Mapping) else dict.fromkeys(cycle.positions, common)
        motors = {**common, **(motors or {})}
    loads = (*checked_loads(model, cycle.loads), *checked_loads(model, loads))
    recorder = Recorder(runner, loads=loads, motors=motors, bearings=bearings)
    _refuse_ball_axes(model, cycle)
    solution, skipped = mechanism.solution, list[Finding]()
    for index, time in enumerate(cycle.times.tolist()):
        q, v, a = (
            {name: samples[index] for name, samples in state.items()}
            for state in (cycle.positions, cycle.velocities, cycle.accelerations)
        )
        solution = runner.solve(q, velocities=v, accelerations=a, start=solution)
        if blame := solution.blame:
            raise ModelError(f"At {time:.6g} s of the cycle, {blame.subject}: {blame.message}")
        try:
            recorder.add(time, solution)
        except AnalysisError as error:
            fault = error.findings[0]
            if fault.code != "singular_pose" or len(skipped) > len(cycle.times) / 20:
                raise
            message = f"The sample at {time:.6g} s is left out. {fault.message}"
            skipped.append(replace(fault, message=message))
        if progress:
            progress((index + 1) / len(cycle.times))
    sizing = recorder.sizing()
    return replace(
        sizing,
        conditions=(*sizing.conditions, *_motion(cycle, sizing)),
        findings=(*cycle.findings, *skipped, *sizing.findings),
    )


def _motion(cycle: Cycle, sizing: Sizing) -> Iterator[str]:
    if cycle.name:
        yield f"The cycle is {cycle.name}."
    for name, drive in sizing.drives.items():
        if name not in cycle.positions:
            place = f"{figure(drive.positions[0])} {si_unit(drive.turns)}"
            yield f"{name} is not in the cycle, and is held at {place}."


def _refuse_ball_axes(model: Model, cycle: Cycle) -> None:
    """A ball's velocities are not the rates of its positions, which are what a cycle holds."""
    for joint in model.all_joints:
        turning = joint.dof_names[-3:] if joint.type in BALL_TYPES else ()
        free = [name for name in turning if not model.dof(name).limit.locked]
        if len(free) > 1 and any(np.ptp(cycle.positions.get(name, 0.0)) for name in free):
            raise InputError(
                f"The cycle turns the ball joint {joint.name!r}, which no one motor drives. "
                "Model it as revolute joints, or add its solutions to a Recorder."
            )


class Recorder:
    """Gathers the forces of a mechanism while something else moves it.

    Args:
        mechanism: Whose solutions are added.
        loads: `Load`s and `Payload`s.
        motors: A `Motor` for each drive by name, or one for all. A drive without one is judged by
            its own `max_effort`, `envelope` and `max_velocity`.
        bearings: Whether to record every joint's bearing load too.
    """

    def __init__(
        self,
        mechanism: Mechanism,
        *,
        loads: Loads = (),
        motors: Motors = None,
        bearings: bool = False,
    ) -> None:
        self._mechanism, self._with_bearings = mechanism, bearings
        self._loads = checked_loads(mechanism.model, loads)
        self._motors = checked_motors(mechanism.model, motors)
        self._named_motors = set(motors) if isinstance(motors, Mapping) else set()
        self._drives: tuple[str, ...] = ()
        self._times: list[float] = []
        self._positions: list[Array] = []
        self._states: list[Array] = []
        self._bearings: dict[str, list[Array]] = {}
        self._undetermined: set[str] = set()
        self._findings: dict[tuple[str, str], Finding] = {}

    def add(self, time: float, solution: Solution | None = None, *, loads: Loads = ()) -> Forces:
        """Analyse a solution, or the mechanism's own, as the sample at `time` [s].

        `loads` act in this sample alone, as `contact_loads` do.
        """
        solution = solution or self._mechanism.solution
        latest = self._times[-1] if self._times else -math.inf
        if not (math.isfinite(time) and time >= latest):
            raise InputError(f"time is {time:g}, after {latest:g}. Give times that never fall.")
        drives = self._drives or solution.driven
        if set(solution.driven) != set(drives):
            raise InputError(
                f"The drives were {', '.join(drives)} and are now {', '.join(solution.driven)}. "
                "Keep to one set in a recording."
            )
        for name in self._named_motors.difference(drives):
            raise InputError(f"{name!r} has a motor but is not driven. {suggestion(name, drives)}")
        given = (*self._loads, *checked_loads(self._mechanism.model, loads))
        loads = [load for load in given if acts_at(load, time)]
        forces = self._mechanism.inverse_dynamics(
            solution, loads=loads, bearings=self._with_bearings
        )
        self._drives = drives
        self._times.append(float(time))
        self._positions.append(solution.position_array)
        tables = solution.positions, solution.velocities, solution.accelerations
        state = [[table[n] for table in (*tables, forces.efforts, forces.external)] for n in drives]
        self._states.append(np.reshape(state, (-1, 5)))
        for name, bearing in forces.bearings.items():
            row = np.array([bearing.force, bearing.moment, bearing.position])
            self._bearings.setdefault(name, []).append(row)
            self._undetermined.update([] if bearing.determined else [name])
        for finding in forces.findings:
            self._findings.setdefault((finding.code, finding.subject), finding)
        return forces

    def sizing(self) -> Sizing:
        """Return the record so far."""
        if not self._times:
            raise InputError("Nothing is recorded yet. Call add first.")
        model, times = self._mechanism.model, np.array(self._times)
        drives = {}
        for name, state in zip(self._drives, np.transpose(self._states, (1, 2, 0)), strict=True):
            motor, (q, v, a, efforts, external) = self._motors.get(name), state
            motor = motor or Motor.of(model.dof(name))
            known = bool(np.isfinite(efforts).all())
            verdict = motor.judge(times, v, a, efforts) if motor and known else None
            turns = model.dof_turns[model.dof_index(name)]
            drives[name] = DriveRecord(turns, times, q, v, a, efforts, external, verdict)
        bearings = {}
        for name, rows in self._bearings.items():
            forces, moments, anchors = np.swapaxes(rows, 0, 1)
            known = name not in self._undetermined
            bearings[name] = BearingRecord(times, forces, moments, anchors, known)
        findings = (*self._findings.values(), *self._idle_loads(times))
        positions, conditions = np.array(self._positions), tuple(self._conditions())
        return Sizing(model.name, times, positions, drives, bearings, conditions, findings)

    def _idle_loads(self, times: Array) -> Iterator[Finding]:
        fixed = unmoved_links(self._mechanism.model)
        for load in self._loads:
            if load.link in fixed:
                message = "It never moves, so no drive feels its load. Load a link that moves."
                yield Finding("load_on_fixed_link", Severity.WARNING, load.link, message)
            start, end = load.during
            if not ((start <= times) & (times < end)).any():
                message = f"No sample lies between {start:g} and {end:g} s, when its load acts."
                yield Finding("load_unused", Severity.WARNING, load.link, message)

    def _conditions(self) -> Iterator[str]:
        yield f"Gravity is {_vector(self._mechanism.gravity)} m/s^2."
        yield from map(load_sentence, self._loads)


def load_sentence(load: Load | Payload) -> str:
    """Return what a load is, where it acts and when."""
    start, end = load.during
    when = f" from {start:g} s" * math.isfinite(start) + f" until {end:g} s" * math.isfinite(end)
    if isinstance(load, Payload):
        return f"{load.link} carries {load.mass:g} kg at {_vector(load.center)} m{when}."
    what = f"{_vector(load.force)} N at {_vector(load.point)} m"
    what += f" and {_vector(load.torque)} N m" * any(load.torque)
    return f"{load.link} takes {what}, in {'its own' if load.local else 'world'} axes{when}."


def _vector(values: tuple[float, ...]) -> str:
    return f"({', '.join(f'{round(value, 9) + 0.0:g}' for value in values)})"


def checked_motors(model: Model, motors: Motors) -> Mapping[str, Motor]:
    """Return the motors by axis, having checked their names and kinds."""
    if motors is None:
        return {}
    motors = motors if isinstance(motors, Mapping) else dict.fromkeys(model.dof_names, motors)
    for name, motor in motors.items():
        model.dof_index(name)
        if not isinstance(motor, Motor):
            raise InputError(f"The motor of {name!r} is {motor!r}. Give a Motor.")
    return motors
