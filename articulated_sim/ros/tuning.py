"""The parameters that can change while the node runs: gains, limits, friction and pace."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rcl_interfaces.msg import SetParametersResult

from articulated_sim.errors import InputError
from articulated_sim.ros.parameters import Parameters, Spec
from articulated_sim.runtime.bodies import free_joints
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.player import Player

JOINTS = "joints."
PACE = ("real_time_factor", "command_timeout")

_LARGEST = 1e30  # for what must be finite
# Each entry of Simulation.parameters: its description, and its least and greatest value.
_OF_AN_AXIS = {
    "stiffness": ("The drive's stiffness [N m/rad or N/m].", 0.0, _LARGEST),
    "damping": ("The drive's damping [N m s/rad or N s/m].", 0.0, _LARGEST),
    "max_effort": ("The bound on drive plus applied effort [N m or N].", 0.0, math.inf),
    "max_velocity": ("The bound on the joint's speed [rad/s or m/s].", 0.0, math.inf),
    "lower": ("The lower limit [rad or m]; above upper, it locks.", -math.inf, _LARGEST),
    "upper": ("The upper limit [rad or m].", -_LARGEST, math.inf),
    "viscous_friction": ("Friction in step with speed [N m s/rad or N s/m].", 0.0, _LARGEST),
    "static_friction": ("What friction holds at rest [N m or N].", 0.0, _LARGEST),
    "dynamic_friction": ("Sliding friction [N m or N]; at most static_friction.", 0.0, _LARGEST),
    "armature": ("A geared rotor's inertia [kg m^2 or kg].", 0.0, _LARGEST),
}


class Tuning:
    """Applies ``joints.NAME.SETTING`` as given at the start, and changes to those and the pace.

    Only the joints of those `links` have parameters.

    Attributes:
        values: The joints' parameters at the start.
    """

    def __init__(self, parameters: Parameters, live: Runner, links: Collection[str]) -> None:
        self._specs, self._live = parameters.specs, live
        self._entries: dict[str, tuple[str, str]] = {}
        self.values: dict[str, float] = {}
        if plant := live.dynamics:
            base = {name for joint in free_joints(live.model) for name in joint.dof_names}
            for dof, axis in enumerate(live.model.dof_names):
                for entry, details in (
                    ()
                    if axis in base or plant.model.joint_of(axis).child not in links
                    else _OF_AN_AXIS.items()
                ):
                    spec = Spec(f"{JOINTS}{axis}.{entry}", plant.gains.get(entry, dof), *details)
                    self._entries[spec.name] = entry, axis
                    self.values[spec.name] = parameters.value(spec)
        self._apply(self.values)

    def change(self, player: Player, parameters: Sequence[Any]) -> SetParametersResult:
        """Apply all of a request to set parameters, or none of it."""
        try:
            values = {
                parameter.name: self._specs[parameter.name].checked(parameter.value)
                for parameter in parameters
                if parameter.name in self._specs
            }
            with player.turn():
                self._apply(values)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        player.wake()
        return SetParametersResult(successful=True)

    def _apply(self, values: Mapping[str, float]) -> None:
        live = self._live
        if plant := live.dynamics:
            given = [(*self._entries[n], x) for n, x in values.items() if n in self._entries]
            changes = {(entry, live.model.dof_index(axis)): x for entry, axis, x in given}
            _check_friction(plant, changes)
            for (entry, dof), value in changes.items():
                plant.gains.set(entry, dof, value)
        if "real_time_factor" in values:
            live.pacer.factor = values["real_time_factor"] or math.inf
        if "command_timeout" in values:
            live.commander.command_timeout = values["command_timeout"] or math.inf


def _check_friction(plant: DynamicPlant, changes: Mapping[tuple[str, int], float]) -> None:
    for dof in {dof for _, dof in changes}:
        static, dynamic = (
            changes.get((entry, dof), plant.gains.get(entry, dof))
            for entry in ("static_friction", "dynamic_friction")
        )
        if static < dynamic:
            raise InputError(
                f"The static_friction of {plant.model.dof_names[dof]!r} ({static:g}) would be "
                f"below its dynamic_friction ({dynamic:g}). Raise static_friction first."
            )
