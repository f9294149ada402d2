"""The poses of all that floats, and the services that spawn, find, move and delete entities."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any
from urllib.parse import unquote

import numpy as np

from articulated_sim.errors import ArticulationError, InputError, UnknownNameError
from articulated_sim.model.findings import Severity
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import JointType
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.bodies import free_joints
from articulated_sim.runtime.loading import read_robot
from articulated_sim.runtime.robot import Robot
from articulated_sim.runtime.scene import Scene
from articulated_sim.runtime.topics.frames import TF, Frames, Transforms
from articulated_sim.runtime.topics.messages import (
    Fields,
    Topic,
    check_name,
    full_name,
    time_fields,
    vector_fields,
)
from articulated_sim.runtime.topics.offers import Host, Offers
from articulated_sim.runtime.topics.standard import (
    FAILED,
    NOT_FOUND,
    OK,
    UNSUPPORTED,
    result,
    standard,
)

BODY_POSES = Topic("/body_poses", TF.type)
# The codes of SpawnEntity's own failures.
_NAME_NOT_UNIQUE, _NAME_INVALID, _NO_RESOURCE, _NAMESPACE_INVALID = 101, 102, 104, 105
_PARSE_ERROR, _INVALID_POSE = 106, 109
_CANNOT_SET_POSE = 101  # of SetEntityState


class _Refusal(InputError):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Entities:
    """Answers in the fields of simulation_interfaces 1 and 2."""

    def __init__(self, host: Host, scene: Scene, package_paths: Sequence[str]) -> None:
        self._host, self._scene, self._package_paths = host, scene, package_paths

    def offer(self, offers: Offers) -> None:
        """Add the topic and the services, for the present model."""
        model, settings = self._host.live.model, self._host.settings
        names = {top.link: name for name, top in self._scene.entities.items()}
        for robot in self._scene.robots:
            frames = Frames(model, robot, settings)
            names |= {link: frames.name(link) for link in robot.links}
        if links := [str(joint.child) for joint in free_joints(model)]:
            labels = [(settings.world_frame, names[link]) for link in links]
            poses = Transforms(model, [(None, link) for link in links], labels)
            offers.publish_doubles(BODY_POSES, poses.layout, poses.values)
        answers: dict[str, Callable[[Any], Fields]] = {
            "spawn_entity": self._spawn,
            "delete_entity": self._delete,
            "get_entities": self._list,
            "get_entities_states": partial(self._list, with_states=True),
            "get_entity_state": self._get,
            "set_entity_state": self._set,
        }
        offers.serve(*(standard(name, partial(_answer, x)) for name, x in answers.items()))

    def _spawn(self, request: Any) -> Fields:
        host, resource = self._host, getattr(request, "entity_resource", request)
        path = unquote(resource.uri[7:]) if resource.uri.startswith("file://") else resource.uri
        if not (source := path or resource.resource_string.encode()):
            raise _Refusal(_NO_RESOURCE, "There is nothing to spawn. Give uri or resource_string.")
        namespace = request.entity_namespace.strip("/")
        try:
            robot = read_robot(
                source,
                in_world=True,
                spawned=True,
                namespace=full_name(namespace or request.name, host.namespace),
                package_paths=self._package_paths,
            )
        except ArticulationError as error:
            raise _Refusal(_PARSE_ERROR, str(error)) from None
        with host.turn():
            robot = self._named(robot, request.name, namespace, rename=request.allow_renaming)
            header, pose = request.initial_pose.header, request.initial_pose.pose
            before = set(host.live.plant.findings)
            self._scene.spawn(robot, Frame.from_matrix(self._in_world(header, pose, _INVALID_POSE)))
            try:
                host.refresh()
            except InputError:
                self._scene.delete(robot.name)
                host.refresh()
                raise
            for finding in host.live.plant.findings:
                if finding not in before and finding.severity is not Severity.INFO:
                    host.warn(f"{finding.subject}: {finding.message} [{finding.code}]")
        return {"entity_name": robot.name}

    def _named(self, robot: Robot, name: str, namespace: str, *, rename: bool) -> Robot:
        name, taken = name or robot.model.name, self._scene.entities
        if not (name.isprintable() and name.strip("/")):
            raise _Refusal(_NAME_INVALID, f"The name {name!r} is no use. Give another.")
        if name in taken and not rename:
            raise _Refusal(_NAME_NOT_UNIQUE, f"{name!r} is there already. Give another name.")
        names = (f"{name}_{number}" if number else name for number in count())
        name = next(other for other in names if other not in taken)
        if any(joint.dofs and joint.type is not JointType.FREE for joint in robot.model.joints):
            namespace = namespace or re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII)
        try:
            check_name(namespace or "none")
            if namespace and namespace in (other.namespace for other in self._scene.robots):
                raise InputError(f"Another robot has the namespace {namespace!r}. Give it its own.")
        except InputError as error:
            raise _Refusal(_NAMESPACE_INVALID, str(error)) from None
        return replace(robot, name=name, prefix=f"{name}/", namespace=namespace)

    def _delete(self, request: Any) -> Fields:
        with self._host.turn():
            self._scene.delete(request.entity)
            self._host.refresh()
        return {}

    def _list(self, request: Any, *, with_states: bool = False) -> Fields:
        filters = request.filters
        if len(filters.categories) or len(filters.tags.tags) or filters.bounds.type:
            raise _Refusal(UNSUPPORTED, "Entities are chosen only by name. Give just a filter.")
        try:
            pattern = re.compile(filters.filter)
        except re.error as error:
            raise InputError(f"The filter is no regular expression: {error}.") from None
        with self._host.turn():
            names = list(filter(pattern.search, self._scene.entities))
            return {"entities": names} | (
                {"states": [*map(self._state, names)]} if with_states else {}
            )

    def _get(self, request: Any) -> Fields:
        with self._host.turn():
            return {"state": self._state(request.entity)}

    def _state(self, name: str) -> Fields:
        pose, twist = self._scene.state(name)
        frame, (linear, angular) = Frame.from_matrix(pose), twist.reshape(2, 3).tolist()
        stamp = time_fields(self._host.stamp())
        return {
            "header": {"stamp": stamp, "frame_id": self._host.settings.world_frame},
            "pose": {
                "position": vector_fields(frame.position),
                "orientation": vector_fields(frame.rotation),
            },
            "twist": {"linear": vector_fields(linear), "angular": vector_fields(angular)},
        }

    def _set(self, request: Any) -> Fields:
        state, scene = request.state, self._scene
        with self._host.turn():
            (pose, twist), model = scene.state(request.entity), scene.live.model
            if getattr(request, "set_pose", True):
                pose = self._in_world(state.header, state.pose, _CANNOT_SET_POSE)
            if getattr(request, "set_twist", True):
                given = np.array([_xyz(state.twist.linear), _xyz(state.twist.angular)])
                if not (abs(given) < 1e9).all():
                    raise InputError(f"The twist is {given.ravel().tolist()}. Give finite numbers.")
                twist = (given @ self._frame(state.header)[:3, :3].T).ravel()
            scene.move(request.entity, pose, twist)
            if scene.live.model is not model:
                self._host.refresh()
        return {}

    def _frame(self, header: Any) -> Array:
        if header.frame_id in ("", "world", self._host.settings.world_frame):
            return np.eye(4)
        return self._scene.state(header.frame_id)[0]

    def _in_world(self, header: Any, pose: Any, code: int) -> Array:
        try:
            frame = Frame(_xyz(pose.position), (*_xyz(pose.orientation), pose.orientation.w))
            if max(map(abs, frame.position)) > 1e9:
                raise InputError("It is over 1e9 m away. Give it in metres.")
            return self._frame(header) @ frame.matrix
        except ArticulationError as error:
            raise _Refusal(code, f"The pose is no use. {error}") from None


def _xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _answer(answer: Callable[[Any], Fields], request: Any) -> Fields:
    try:
        return {**answer(request), **result(OK)}
    except _Refusal as error:
        return result(error.code, str(error))
    except ArticulationError as error:
        return result(NOT_FOUND if isinstance(error, UnknownNameError) else FAILED, str(error))
