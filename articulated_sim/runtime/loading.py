"""From a user's files to robots in a world, the same for the node and the bridge."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from articulated_sim.errors import InputError, ModelError
from articulated_sim.formats.files import load, read_source
from articulated_sim.formats.packages import Packages
from articulated_sim.formats.report import Report
from articulated_sim.formats.urdf.description import own_urdf
from articulated_sim.formats.urdf.gazebo import GazeboTags
from articulated_sim.formats.xml_text import parse_xml
from articulated_sim.model.contact import ContactRules
from articulated_sim.model.extents import reach
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.ground import with_ground
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_poses
from articulated_sim.model.scene import place
from articulated_sim.model.sensors import Lidar, Mounted
from articulated_sim.runtime.bodies import free_joints
from articulated_sim.runtime.controllers_file import ControllerSpec, read_controllers
from articulated_sim.runtime.drives.controllers import controller_drive
from articulated_sim.runtime.drives.fitting import fitted
from articulated_sim.runtime.drives.spec import DriveSpec
from articulated_sim.runtime.gz_bridge import Routes, read_routes
from articulated_sim.runtime.robot import Plugins, Robot, is_control, runs_ros2_control
from articulated_sim.runtime.sensor_frames import with_links_at_sensors
from articulated_sim.runtime.sensor_topics import outlets

WORLD_PREFIX = "world/"  # of a world's names, if a robot has any of them
_NO_URDF_TREE = ("loop_assumed", "several_roots", "name_repeated")  # ROS would refuse the text


def read_robot(
    source: str | bytes,
    *,
    floating: bool | None = None,
    ground: bool = False,
    in_world: bool = False,
    spawned: bool = False,
    controllers_files: Sequence[str] = (),
    gz_bridge_file: str = "",
    namespace: str = "/",
    package_paths: Sequence[str] = (),
    xacro_args: Mapping[str, str] | None = None,
    **options: Any,
) -> Robot:
    """Read a model with its description and its controllers. `options` are those of `load`.

    Args:
        source: A file, an example's name or a document.
        floating: Whether its base is free. With None, a URDF that has no link ``world`` is free
            if it has a drive and something to drive on, or a plugin and a world.
        ground: Whether it will stand on a floor, and
        in_world: whether in a world.
        spawned: Whether it comes while the simulation runs. It is then free as in Gazebo, with
            a plugin or without.
        controllers_files: In place of those that its ros2_control plugin names.
        gz_bridge_file: The YAML file of ros_gz_bridge, if it has one.
        namespace: The full namespace of its topics.
        package_paths: As for `load`, and so are
        xacro_args: which also stand for ``$(var NAME)`` in a controllers file.
    """
    reading: dict[str, Any] = {"package_paths": package_paths, "xacro_args": xacro_args}
    model, (data, path) = load(source, floating=floating, **reading, **options), read_source(source)
    text, plugins = own_urdf(data, path=path, **reading), Plugins(model)
    packages, files, findings = Packages(path.parent if path else Path.cwd(), package_paths), [], []
    for uri in () if controllers_files or runs_ros2_control(text) else plugins.controllers_files:
        if found := packages.locate(uri):
            files.append(str(found))
        else:
            message = "The controllers file is not found. Give controllers_file, or package_paths."
            findings.append(Finding("controller_unused", Severity.WARNING, uri, message))
    whole = f"{namespace.rstrip('/')}/{plugins.control.namespace}"
    controllers = read_controllers(
        controllers_files or files, namespace=whole, variables=xacro_args
    )
    drives = bool(_drives(model, plugins, controllers))
    for_gazebo = spawned or (ground and drives) or (in_world and (drives or model.plugins))
    if floating is None and text and for_gazebo and model.root not in (None, "world"):
        model = load(source, floating=True, **reading, **options)
    if text and model.plugins:  # its shapes were never meant to meet each other
        model = GazeboTags(parse_xml(text.encode()), Report("")).with_self_collision(model)
    is_tree = not any(note.code in _NO_URDF_TREE for note in model.notes)
    entries = read_routes(gz_bridge_file, whole) if gz_bridge_file else []
    routes = Routes(entries, (model.name, namespace.rpartition("/")[2]))
    model = _as_routed(model, routes)
    return Robot(
        model if text and is_tree else with_links_at_sensors(model),
        description=text * is_tree,
        controllers=tuple(controllers),
        routes=routes,
        findings=tuple(findings),
    )


def _as_routed(model: Model, routes: Routes) -> Model:
    """Return the model with the frames and the types that ros_gz_bridge gives its sensors."""
    for sensor in model.sensors if routes.entries else ():
        found = [routes.find(outlet.name) for outlet in outlets(sensor)]
        if isinstance(sensor, Mounted) and (named := [x.frame_id for x in found if x.frame_id]):
            model = model.with_sensor(sensor.name, frame_id=named[0])
        if isinstance(sensor, Lidar) and found[0].type.endswith("/Range"):
            model = model.with_sensor(sensor.name, message="Range")
    return model


def first_scene(
    robot: Robot, *, pose: Frame | None = None, ground: bool = False, world: Model | None = None
) -> Model:
    """Return the model of a robot at a `pose`, with a floor or in a world. Its names stay."""
    model = _equipped(robot)
    if world and not ground:
        pose = _above_floor(model, pose)
    if pose:
        model = place(None, model, pose=pose).replace(name=model.name)
    if ground:
        model = with_ground(model)
    if not world:
        return model
    idle = [
        name for joint in world.joints for name in joint.dof_names if not world.dof(name).driven
    ]
    world = world.with_dofs({name: replace(world.dof(name), passive=True) for name in idle})
    model = _with_contacts(model)
    plugins, world = Plugins(world), with_links_at_sensors(world)
    notes = [*world.notes, *plugins.findings]
    prefixes = [x.prefix for x in plugins.drives] + [x.prefix for x in plugins.odometers]
    prefixes += [plugin.prefix for plugin in world.plugins if is_control(plugin)]
    for name in dict.fromkeys(prefix.partition("::")[0] or world.name for prefix in prefixes):
        message = "In the world's file it takes no commands and has no odometry. Name it in model."
        notes.append(Finding("plugin_unused", Severity.WARNING, name, message))
    model, world = model.replace(gravity=world.gravity), world.replace(notes=notes, plugins=())
    world = _with_own_roots(world)
    with suppress(ModelError):
        return place(model, world)
    return place(model, world, prefix=WORLD_PREFIX)


def _with_own_roots(world: Model) -> Model:
    """Name the joints that hold a world after their links, as the robot's has the plain name."""
    held, own = place(None, world), set(world.joint_names)
    joints = [x if x.name in own else replace(x, name=f"{x.child}_{x.name}") for x in held.joints]
    return held.replace(joints=joints)


def joined(scene: Model, robot: Robot, pose: Frame | None) -> Model:
    """Return a scene with one more robot or object in it, and with contacts on."""
    model = _equipped(robot).replace(gravity=scene.gravity)
    return place(_with_contacts(scene), model, prefix=robot.prefix, pose=_above_floor(model, pose))


def _with_contacts(model: Model) -> Model:
    return model.replace(contact=model.contact or ContactRules())


def _equipped(robot: Robot) -> Model:
    return fitted(robot.model, _drives(robot.model, robot.plugins, robot.controllers))


def _drives(
    model: Model, plugins: Plugins, controllers: Sequence[ControllerSpec]
) -> list[DriveSpec]:
    drives = [drive.spec for drive in plugins.drives]
    for controller in controllers:
        with suppress(InputError):  # the controller manager says why it is not loaded
            drives += filter(None, [controller_drive(controller.type, controller.keys(), model)])
    return drives


def _above_floor(model: Model, pose: Frame | None) -> Frame | None:
    """Lift a wheeled or legged robot that is put on z = 0 by its origin, as launch files do."""
    x, y, z = (frame := pose or IDENTITY).position
    free = free_joints(model)
    if z < 0 or len(free) != 1 or len(model.dof_names) == len(free[0].dofs):
        return pose
    poses = {link: frame.matrix @ matrix for link, matrix in start_poses(model).items()}
    depth = reach(model.links, poses, np.array([0.0, 0.0, -1.0]))
    return Frame((x, y, z + depth), frame.rotation) if depth > 0 else pose
