"""What an agent can do with a model. The docstrings are what it reads."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from articulated_sim._text import unconverged
from articulated_sim.cli.agent import answers
from articulated_sim.cli.agent.answers import Answer
from articulated_sim.engine.drives.tuning import with_drives
from articulated_sim.engine.simulation import Simulation
from articulated_sim.errors import InputError
from articulated_sim.formats.files import load
from articulated_sim.formats.native.codec import decode
from articulated_sim.mechanism import Load, Mechanism, Payload, check, read_cycle, size
from articulated_sim.mechanism.sizing.cycle_file import read_document
from articulated_sim.model.frame import Frame
from articulated_sim.model.ground import with_ground
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.kinematic import KinematicPlant
from articulated_sim.runtime.runner import Runner

Point = tuple[float, float, float]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]

_MOST_STEPS = 200_000  # so that a call ends well before a client gives up on it


class Tools:
    """One model, in one pose."""

    def __init__(self) -> None:
        self._loaded: Mechanism | None = None

    @property
    def _mechanism(self) -> Mechanism:
        if self._loaded is None:
            raise InputError("No model is loaded. Call load first.")
        return self._loaded

    def load(
        self,
        model: str,
        floating: bool | None = None,
        package_paths: list[str] | None = None,
        xacro_args: dict[str, str] | None = None,
        ground: bool = False,
        articulation: str | None = None,
        variants: dict[str, str] | None = None,
    ) -> Answer:
        """Load a model in place of the last one, and list its joints, links and findings.

        model is a URDF, SDF, xacro, MJCF, USD, glTF, Unity or JSON file or text, or an example:
        "arm", "four_bar", "scissor_lift" or "delta". floating frees or fixes its base. ground adds
        a floor and rests the model on it, for simulate; to stand, a URDF needs floating too.
        articulation picks one of a Unity scene, and variants those of a USD stage, by set.
        """
        read = load(
            model,
            floating=floating,
            package_paths=package_paths or (),
            xacro_args=xacro_args,
            articulation=articulation,
            variants=variants,
        )
        read = with_ground(read) if ground else read
        mechanism, findings = Mechanism(read), check(read)
        self._loaded = mechanism
        return {
            "name": read.name,
            "driven": mechanism.driven,
            "joints": answers.joints(read, mechanism.driven),
            "links": read.link_names,
            "findings": findings,
        }

    def inspect(self) -> Answer:
        """Report the findings, the mobility, the total mass and the centre of gravity.

        Each link has its world pose, and its mass and centre of mass with their sources.
        """
        mechanism = self._mechanism
        return {
            "findings": check(mechanism.model),
            "mobility": mechanism.mobility(),
            "positions": mechanism.solution.positions,
            **answers.masses(mechanism.model, mechanism.link_poses()),
        }

    def jog(self, positions: dict[str, float]) -> Answer:
        """Put joint axes at positions [rad or m], and solve the loops for the others.

        If converged is false the pose has not changed, and blame names the joint or limit at fault.
        """
        return answers.solved(self._mechanism.solve(positions))

    def reach(
        self,
        link: str,
        position: Point,
        rotation: tuple[float, float, float, float] | None = None,
        point: Point = (0.0, 0.0, 0.0),
    ) -> Answer:
        """Move the driven joints so that a point of a link comes to a world position [m].

        rotation, a quaternion, also sets the link's orientation. Out of reach, it goes to the
        closest pose and reachable is false.
        """
        target = position if rotation is None else Frame(position, rotation).matrix
        result = self._mechanism.reach(link, target, point=point)
        miss = {"distance": result.distance, "angle": result.angle}
        return {"reachable": result.reachable, **miss, **answers.solved(result)}

    def holding_forces(
        self,
        payloads: list[dict[str, Any]] | None = None,
        loads: list[dict[str, Any]] | None = None,
    ) -> Answer:
        """Compute the effort [N m or N] with which each drive holds the present pose at rest.

        A payload is {"link": NAME, "mass": KG, "center": [X, Y, Z]}. A load is {"link": NAME,
        "force": [X, Y, Z], "torque": [X, Y, Z], "point": [X, Y, Z]}, in world axes at a point of
        the link. Every moving link needs a mass.
        """
        carried = decode(tuple[Payload, ...], payloads or [], where="payloads")
        applied = decode(tuple[Load, ...], loads or [], where="loads")
        return {"efforts": self._mechanism.holding_forces(loads=carried + applied)}

    def size(self, cycle: dict[str, Any] | str, bearings: bool = False) -> Answer:
        """Run a cycle, and report each drive's peak and RMS effort, speed, power and motor verdict.

        cycle is a JSON or CSV file, or an object such as {"waypoints": [{"crank": 0}, {"crank":
        "90deg", "duration": 0.5, "dwell": 0.1}, {"link": "tool", "target": [0, 0, 0.3],
        "duration": 1}], "motors": {"*": {"max_effort": 0.5, "rated_effort": 0.2, "max_speed": 300,
        "gear_ratio": 20}}}. It may also hold "payloads" and "loads" as for holding_forces, and
        "profiles": {"*": {"speed": 2, "acceleration": 10, "jerk": 100}}. The pose does not change.
        """
        mechanism = self._mechanism
        if isinstance(cycle, str):
            planned = read_cycle(cycle, mechanism)
        else:
            planned = read_document(cycle, Path.cwd(), mechanism)
        return size(mechanism, planned, bearings=bearings).to_dict()

    def identify(
        self,
        logs: list[str],
        payload: str | None = None,
        fit: list[str] | None = None,
        names: dict[str, str] | None = None,
        hold: dict[str, float] | None = None,
        adopt: bool = False,
    ) -> Answer:
        """Fit the model to logs of positions and efforts: CSV files, MCAP files or ROS 2 bags.

        fit lists any of "inertia", "friction" and "armature". payload names a link whose unknown
        load is fitted in place of the inertias. names maps the log's joint names to the model's,
        and hold gives the positions of joints that it lacks. It reports each parameter with its
        uncertainty, and each axis's RMS error before and after, on a part that was not fitted.
        With adopt, the fitted model replaces the loaded one, in its start pose.
        """
        from articulated_sim.identification.fitting import (
            identify,
        )  # SciPy's filters are slow to load

        model = self._mechanism.model
        fitted = identify(model, logs, payload=payload, fit=fit, names=names, hold=hold)
        if adopt:
            self._loaded = Mechanism(fitted.model)
        return fitted.to_dict()

    def simulate(
        self,
        duration: Positive = 1.0,
        targets: dict[str, float] | None = None,
        dt: Positive = 0.001,
        passive: bool = False,
        kinematic: bool = False,
        samples: Annotated[int, Field(ge=2, le=1000)] = 11,
    ) -> Answer:
        """Simulate for a duration [s] from the present pose at rest, driving axes to targets.

        Axes without a drive get one that holds them, unless passive. kinematic leaves out masses
        and forces. It returns evenly spaced samples and each peak effort, and the contacts at the
        end, with the force [N] on the second link of each. unconverged_steps counts the steps that
        ended short of the solver's tolerance. The pose does not change.
        """
        if duration / dt > _MOST_STEPS:
            raise InputError(
                f"{duration:g} s is over {_MOST_STEPS} steps. Shorten it, or raise dt."
            )
        warnings: list[str] = []
        live, findings = self._start(dt, passive, kinematic, warnings)
        live.command(positions=targets)
        steps = max(1, math.ceil(duration / dt - 1e-6))
        kept = set(np.linspace(0, steps, samples).round().tolist())
        times, states, peaks = [], [], np.zeros(len(live.positions))
        for step in range(steps + 1):
            live.step(min(step, 1))
            np.maximum(peaks, abs(live.efforts), out=peaks)
            if step in kept:
                times.append(live.time)
                states.append(np.array([live.positions, live.velocities, live.efforts]))
        axes = {
            name: {"positions": q, "velocities": v, "efforts": effort, "peak_effort": peak}
            for name, (q, v, effort), peak in zip(
                live.model.dof_names, np.transpose(states), peaks, strict=True
            )
        }
        answer = {"times": times, "axes": axes, "findings": findings, "warnings": warnings}
        if sim := live.sim:
            answer["unconverged_steps"] = sim.unconverged_steps
            if sim.unconverged_steps:
                warnings.append(unconverged(sim.unconverged_steps))
            if sim.model.contact:
                answer |= {"contacts": sim.contacts(), "penetration": sim.penetration()}
        return answer

    def _start(
        self, dt: float, passive: bool, kinematic: bool, warnings: list[str]
    ) -> tuple[Runner, object]:
        model, pose = self._mechanism.model, self._mechanism.solution
        if kinematic:
            copy = Mechanism(model)
            copy.solve(start=pose)
            live = Runner(KinematicPlant(copy, dt=dt), warn=warnings.append)
            return live, live.plant.findings
        sim = Simulation(model if passive else with_drives(model), dt=dt)
        sim.set_positions(pose.position_array)
        # A drive whose model names no target holds where it starts.
        holding = [not dof.drive or dof.drive.target is None for dof in model.dofs]
        sim.targets[holding] = sim.positions[holding]
        return Runner(DynamicPlant(sim), warn=warnings.append), sim.findings
