"""The controller manager: which controllers there are, and which of them have their joints."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from articulated_sim.errors import InputError
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.runtime.controllers_file import MANAGER, ControllerSpec, read_controllers
from articulated_sim.runtime.drives.controllers import controller_drive
from articulated_sim.runtime.keys import Keys
from articulated_sim.runtime.robot import Robot, is_control, runs_ros2_control, unread
from articulated_sim.runtime.topics.controllers.base import (
    Controller,
    Driving,
    Forward,
    broadcaster,
)
from articulated_sim.runtime.topics.controllers.broadcasters import (
    ImuBroadcaster,
    WrenchBroadcaster,
)
from articulated_sim.runtime.topics.controllers.gripper import Gripper, ParallelGripper
from articulated_sim.runtime.topics.controllers.trajectory import TrajectoryController
from articulated_sim.runtime.topics.frames import Frames
from articulated_sim.runtime.topics.messages import Fields, check_name, full_name
from articulated_sim.runtime.topics.offers import Host, Offers, Service

TYPES: dict[str, Callable[[Host, Robot, str, Keys], Controller]] = {
    "joint_state_broadcaster/JointStateBroadcaster": broadcaster,
    "joint_trajectory_controller/JointTrajectoryController": TrajectoryController,
    "ur_controllers/ScaledJointTrajectoryController": TrajectoryController,
    "position_controllers/GripperActionController": Gripper,
    "effort_controllers/GripperActionController": Gripper,
    "parallel_gripper_action_controller/GripperActionController": ParallelGripper,
    "forward_command_controller/ForwardCommandController": Forward,
    "position_controllers/JointGroupPositionController": partial(Forward, mode="position"),
    "velocity_controllers/JointGroupVelocityController": partial(Forward, mode="velocity"),
    "effort_controllers/JointGroupEffortController": partial(Forward, mode="effort"),
    "imu_sensor_broadcaster/IMUSensorBroadcaster": ImuBroadcaster,
    "force_torque_sensor_broadcaster/ForceTorqueSensorBroadcaster": WrenchBroadcaster,
}
_BEST_EFFORT = 1  # of SwitchController; so is 0, by default


class Manager:
    """Loads all of a robot's controllers, and activates each whose joints are free.

    That stands in for the spawner. Where one runs too, it has the last word.

    Attributes:
        findings: The controllers that are not loaded, and the parameters that have no effect.
    """

    def __init__(self, host: Host, robot: Robot) -> None:
        self._host, self._robot = host, robot
        self._specs = {spec.name: spec for spec in robot.controllers}
        self._loaded: dict[str, Controller] = {}
        self._given: dict[str, Any] = {}  # the manager's parameters, as the spawner sets them
        self.findings = [finding for spec in robot.controllers for finding in self._load(spec)]
        for controller in self._loaded.values():
            controller.active = not self._rivals(controller)
        self._unasked = {name for name, controller in self._loaded.items() if controller.active}
        names = dict.fromkeys(
            ["", *(x for x in host.settings.controllers if x not in self._loaded)]
        )
        self._plain = [TrajectoryController(host, robot, name) for name in names]
        for controller in self._plain:
            controller.active = True

    @property
    def drives(self) -> bool:
        """Whether any controller drives the base."""
        return any(isinstance(controller, Driving) for controller in self._loaded.values())

    def offer(self, offers: Offers, frames: Frames) -> None:
        """Add the controllers' topics; and its services, unless a real manager may have them."""
        for controller in *self._plain, *self._loaded.values():
            controller.offer(offers, frames)
        robot = self._robot
        asked = any(map(is_control, robot.model.plugins)) and not runs_ros2_control(
            robot.description
        )
        if not (robot.controllers or asked):
            return
        answers = {
            "list_controllers": self._list,
            "load_controller": self._load_named,
            "configure_controller": self._configure,
            "switch_controller": self._switch,
            "unload_controller": self._unload,
            "set_parameters": self._set_parameters,
        }
        for name, answer in answers.items():
            package = "rcl_interfaces" if name == "set_parameters" else "controller_manager_msgs"
            kind = f"{package}/srv/{name.title().replace('_', '')}"
            offers.serve(
                Service(self._name(f"{MANAGER}/{name}"), kind, partial(self._in_turn, answer))
            )

    def _name(self, name: str) -> str:
        return self._robot.topic(name, self._robot.plugins.control)

    def _in_turn(self, answer: Callable[[Any], Fields], request: Any) -> Fields:
        with self._host.turn():
            return answer(request)

    def _load(self, spec: ControllerSpec) -> Iterable[Finding]:
        host, robot, keys = self._host, self._robot, spec.keys()
        keys.accept("use_sim_time", "update_rate")
        try:
            check_name(spec.name)
            if spec.type in TYPES:
                self._loaded[spec.name] = TYPES[spec.type](host, robot, spec.name, keys)
            elif drive := controller_drive(spec.type, keys, robot.model):
                self._loaded[spec.name] = Driving(host, robot, spec.name, drive)
            else:
                raise InputError(f"Its type, {spec.type}, is not built in.")
        except InputError as error:
            message = f"It is not loaded. {error}"
            return [Finding("controller_unused", Severity.WARNING, spec.name, message)]
        return unread(spec.name, keys.unread)

    def _rivals(self, controller: Controller) -> list[Controller]:
        others = (x for x in self._loaded.values() if x.active and x is not controller)
        return [other for other in others if other.interfaces.keys() & controller.interfaces.keys()]

    def _list(self, request: Any) -> Fields:
        states = []
        for name, controller in self._loaded.items():
            joints = controller.interfaces
            commanded = [f"{joint}/{mode}" for joint in joints for mode in joints[joint]]
            states.append(
                {
                    "name": name,
                    "state": "active" if controller.active else "inactive",
                    "type": self._specs[name].type,
                    "claimed_interfaces": commanded if controller.active else [],
                    "required_command_interfaces": commanded,
                    "required_state_interfaces": [f"{joint}/position" for joint in joints],
                }
            )
        return {"controller": states}

    def _set_parameters(self, request: Any) -> Fields:
        results = []
        for parameter in request.parameters:
            known = parameter.name.endswith((".type", ".params_file"))
            texts = [*parameter.value.string_array_value] or [parameter.value.string_value]
            self._given |= {parameter.name: texts} if known else {}
            reason = "" if known else "Only a controller's type and params_file can be set."
            results.append({"successful": known, "reason": reason})
        return {"results": results}

    def _load_named(self, request: Any) -> Fields:
        if (name := request.name) in self._loaded:
            return {"ok": True}
        known = self._specs.get(name, ControllerSpec(name, "", {}))
        kind = self._given.get(f"{name}.type", [known.type])[0]
        try:
            specs = read_controllers(
                self._given.get(f"{name}.params_file", ()),
                namespace=full_name(self._name(MANAGER), self._host.namespace).removesuffix(
                    MANAGER
                ),
                types={name: kind} if kind else {},
            )
            if not (spec := next((spec for spec in specs if spec.name == name), None)):
                raise InputError("No file gives its type.")
        except InputError as error:
            self._host.warn(f"The controller {name!r} is not loaded. {error}")
            return {"ok": False}
        self._specs[name] = ControllerSpec(name, spec.type, {**known.parameters, **spec.parameters})
        for finding in self._load(self._specs[name]):
            self._host.warn(f"{name}: {finding.message}")
        try:
            self._host.refresh()
        except InputError as error:
            self._loaded.pop(name, None)
            self._host.refresh()
            self._host.warn(f"The controller {name!r} is not loaded. {error}")
        return {"ok": name in self._loaded}

    def _configure(self, request: Any) -> Fields:
        if request.name in self._unasked:
            self._deactivate(self._loaded[request.name])
        return {"ok": request.name in self._loaded}

    def _unload(self, request: Any) -> Fields:
        if not (controller := self._loaded.get(request.name)) or controller.active:
            return {"ok": False}
        del self._loaded[request.name]
        self._host.refresh()
        return {"ok": True}

    def _switch(self, request: Any) -> Fields:
        names = [*request.activate_controllers, *request.deactivate_controllers]
        faults = [f"{name!r} is not loaded." for name in names if name not in self._loaded]
        leaving = [self._loaded[x] for x in request.deactivate_controllers if x in self._loaded]
        staying = [x for x in self._loaded.values() if x.active and x not in leaving]
        coming: list[Controller] = []
        for controller in (
            self._loaded[x] for x in request.activate_controllers if x in self._loaded
        ):
            joints = controller.interfaces.keys()
            rivals = [
                x
                for x in (*staying, *coming)
                if x is not controller and joints & x.interfaces.keys()
            ]
            if firm := [x for x in rivals if x in coming or x.name not in self._unasked]:
                faults.append(f"{controller.name!r} needs joints that {firm[0].name!r} has.")
            else:
                leaving += rivals
                coming.append(controller)
        ok = not faults or request.strictness <= _BEST_EFFORT
        for controller in leaving if ok else ():
            self._deactivate(controller)
        for controller in coming if ok else ():
            self._unasked.discard(controller.name)
            controller.active = True
        if faults:
            self._host.warn(f"Not all controllers can be switched. {' '.join(faults)}")
        return {"ok": ok, "message": " ".join(faults)}

    def _deactivate(self, controller: Controller) -> None:
        self._unasked.discard(controller.name)
        if controller.active:
            controller.active = False
            controller.stop()

    def abandon(self) -> None:
        """End the goals that run, as the robot has gone."""
        for controller in self._loaded.values():
            controller.abandon()
