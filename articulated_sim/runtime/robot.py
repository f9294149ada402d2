"""A model that has topics of its own, with all that its files ask of a simulator."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from articulated_sim.errors import InputError
from articulated_sim.formats.plugins import IDLE
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.model import Model
from articulated_sim.model.plugins import Plugin
from articulated_sim.runtime.controllers_file import ControllerSpec
from articulated_sim.runtime.drives.odometers import plugin_odometry
from articulated_sim.runtime.drives.plugins import plugin_drive
from articulated_sim.runtime.drives.spec import DriveSpec, OdometrySpec, Source
from articulated_sim.runtime.gz_bridge import Routes
from articulated_sim.runtime.keys import Keys

# What these do in Gazebo needs no plugin here.
_BUILT_IN = {"physics", "usercommands", "scenebroadcaster", "jointstatepublisher"}
_BUILT_IN |= {"sensors", "imu", "forcetorque", "contact"}


def is_control(plugin: Plugin) -> bool:
    """Whether it is one of those that run ros2_control."""
    return plugin.kind.endswith("2control")


def _is_built_in(plugin: Plugin) -> bool:
    """ROS 1's IMU plugin, which names a body in place of a sensor, shares a kind with Gazebo's."""
    return plugin.kind in _BUILT_IN and "bodyName" not in dict(plugin.settings)


def runs_ros2_control(description: str) -> bool:
    """Whether a URDF's hardware is topics, so that a real controller manager runs beside us."""
    return bool(
        re.search(r"<plugin>\s*(topic_based_ros2_control|joint_state_topic_\w+)/", description)
    )


class Naming(NamedTuple):
    """The `namespace` of a plugin's topics, and their `remappings`."""

    namespace: str = ""
    remappings: Mapping[str, str] = {}

    @classmethod
    def of(cls, keys: Keys, prefix: str = "") -> Naming:
        """Read a plugin's ``<ros>`` element. A copy in a scene has its prefix as a namespace."""
        given = keys.text("ros/namespace", "robot_namespace", default="")
        parts = re.sub(r"^(?=\d)|\W", "_", prefix.strip("/_:"), flags=re.ASCII), given.strip("/")
        rules = (rule.partition(":=") for rule in keys.texts("ros/remapping", "ros/argument"))
        remappings = {old.strip().lstrip("/"): new.strip() for old, _, new in rules if new}
        return cls("/".join(filter(None, parts)), remappings)

    def topic(self, name: str) -> str:
        """Return a topic's name, relative to the robot's namespace unless it starts with /."""
        for spelling in self._inside(name), name:
            if spelling.lstrip("/") in self.remappings:
                return self._inside(self.remappings[spelling.lstrip("/")])
        return self._inside(name)

    def _inside(self, name: str) -> str:
        return f"{self.namespace}/{name}" if self.namespace and name[:1] != "/" else name


class PluginDrive(NamedTuple):
    """The drive of a plugin, how it names its topics, and the `prefix` of its frames."""

    spec: DriveSpec
    naming: Naming
    prefix: str


class PluginOdometry(NamedTuple):
    """The same for a plugin that publishes the true motion."""

    spec: OdometrySpec
    naming: Naming
    prefix: str

    @property
    def topic(self) -> str:
        """Its topic, before ros_gz_bridge renames it."""
        return self.naming.topic(self.spec.topic).lstrip("/")


class Plugins:
    """Sorts a model's plugins by what becomes of them.

    Attributes:
        drives: Those that drive a base.
        odometers: Those that publish its true motion.
        joint_states: The topics on which they would publish the joints.
        control: How ros2_control's names the controllers' topics.
        controllers_files: Those that it names, as written.
        findings: What is not honoured, but for the plugins that the model's own findings name.
    """

    def __init__(self, model: Model, routes: Routes | None = None) -> None:
        self.drives: list[PluginDrive] = []
        self.odometers: list[PluginOdometry] = []
        self.joint_states: list[str] = []
        self.control = Naming()
        self.controllers_files: list[str] = []
        self.findings: list[Finding] = []
        unused = []
        for plugin in model.plugins:
            keys = Keys(plugin.settings)
            try:
                if self._take(plugin, keys, model, routes or Routes()):
                    self.findings += unread(plugin.name or plugin.filename, keys.unread)
                elif IDLE.fullmatch(plugin.kind) and not _is_built_in(plugin):
                    unused.append(plugin.filename or plugin.name)
            except InputError as error:
                message = f"It is not run. {error}"
                self.findings.append(
                    Finding("plugin_unused", Severity.WARNING, plugin.filename, message)
                )
        if unused:
            message = f"These plugins are not run: {', '.join(dict.fromkeys(unused))}."
            self.findings.append(Finding("plugin_unused", Severity.WARNING, model.name, message))
        self.drives = [*map(self._beside_odometers, self.drives)]

    def _take(self, plugin: Plugin, keys: Keys, model: Model, routes: Routes) -> bool:
        naming = Naming.of(keys, plugin.prefix)
        if not plugin.prefix and (is_control(plugin) or plugin.kind == "jointstatepublisher"):
            self.joint_states.append(naming.topic(keys.text("topic", default="joint_states")))
        if is_control(plugin):
            keys.accept("robot_param", "robot_param_node")
            keys.accept_if("hold_joints", True)
            self.control = Naming.of(keys)
            self.controllers_files += keys.texts("parameters")
        elif spec := plugin_drive(plugin, keys, model):
            if spec.odometry and routes.omits_tf(naming.topic(spec.odometry.topic)):
                spec = replace(spec, odometry=replace(spec.odometry, tf=False))
            self.drives.append(PluginDrive(spec, naming, plugin.prefix))
        elif odometry := plugin_odometry(plugin, keys, model, routes):
            self.odometers.append(PluginOdometry(odometry, naming, plugin.prefix))
        else:
            return False
        return True

    def _beside_odometers(self, drive: PluginDrive) -> PluginDrive:
        """Leave a topic, and the base's transform, to one plugin. Gazebo would mix them."""
        if not (own := drive.spec.odometry):
            return drive
        for other in [x for x in self.odometers if x.prefix == drive.prefix]:
            own = replace(own, tf=own.tf and not other.spec.tf)
            if not own.topic or PluginOdometry(own, *drive[1:]).topic != other.topic:
                continue
            if other.spec.source is not Source.LINK and other.spec.named >= own.named:
                own = replace(own, topic="")
            else:
                silent = other._replace(spec=replace(other.spec, topic=""))
                self.odometers[self.odometers.index(other)] = silent
        return drive._replace(spec=replace(drive.spec, odometry=own))


def unread(subject: str, keys: Sequence[str]) -> Iterable[Finding]:
    """Yield a finding if a plugin or a controller has settings that nothing has read."""
    if keys:
        message = f"These settings have no effect: {', '.join(keys)}."
        yield Finding("setting_unused", Severity.WARNING, subject, message)


@dataclass(frozen=True, eq=False)
class Robot:
    """One file's model in a scene. Its topics and frames have the file's own names.

    Attributes:
        model: As it was read.
        name: Its name as an entity, if not the model's.
        prefix: What comes before its links' and joints' names in the scene.
        namespace: Of its topics, below the endpoint's. It also comes before its frames.
        description: Its URDF, or "" if one is to be written.
        controllers: Those of ros2_control.
        routes: Those of ros_gz_bridge.
        findings: What was assumed in setting it up.
    """

    model: Model
    _: KW_ONLY
    name: str = ""
    prefix: str = ""
    namespace: str = ""
    description: str = ""
    controllers: tuple[ControllerSpec, ...] = ()
    routes: Routes = field(default_factory=Routes)
    findings: tuple[Finding, ...] = ()

    @cached_property
    def plugins(self) -> Plugins:
        """What its plugins come to."""
        return Plugins(self.model, self.routes)

    @cached_property
    def links(self) -> frozenset[str]:
        """Its links, by their names in the scene."""
        return frozenset(self.prefix + name for name in self.model.link_names)

    def topic(self, name: str, naming: Naming | None = None) -> str:
        """Return the name of one of its topics, services or actions in the endpoint."""
        return Naming(self.namespace).topic(naming.topic(name) if naming else name)

    def routed(self, name: str, naming: Naming | None = None) -> str:
        """Return the same for one that Gazebo would have, which ros_gz_bridge may rename."""
        return self.topic(self.routes.find(naming.topic(name) if naming else name).ros)

    def tf_topic(self, naming: Naming) -> str:
        """Return where a plugin's transform goes. One with a namespace may have its own TF."""
        return naming.topic("/tf") if naming.namespace and not self.namespace else "/tf"

    def in_scene(self, names: Iterable[str]) -> list[str]:
        """Return the scene's names for some of its own."""
        return [self.prefix + name for name in names]
