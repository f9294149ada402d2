"""Sensors and plugins, whether an SDF file holds them or a URDF's ``<gazebo>`` tags.

Each is an `Addon`. Its kind picks its reader in `SENSORS` or `PLUGINS`. Any other sensor
becomes a finding, and any other plugin is kept in `Model.plugins`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from articulated_sim.errors import ModelError
from articulated_sim.formats.names import unused_name
from articulated_sim.formats.plugins import IDLE, read_plugin
from articulated_sim.formats.report import within
from articulated_sim.formats.sdf.joints import weld
from articulated_sim.formats.sdf.scopes import MODEL, Entry, Scope
from articulated_sim.formats.sdf.sensors import SENSORS
from articulated_sim.formats.sdf.tags import Tag
from articulated_sim.model.couplings import Mimic
from articulated_sim.model.model import Model


class Addon(NamedTuple):
    """A ``<sensor>`` or a ``<plugin>``.

    Attributes:
        tag: Its element.
        owner: The link, joint, model or world that has it. ``links.frame_in(owner, tag["pose"])``
            is a sensor's frame there.
        scope: Its names of links and joints are meant there: ``scope.find(name, ("joint",)).name``.
    """

    tag: Tag
    owner: Entry
    scope: Scope

    @property
    def kind(self) -> str:
        """A sensor's type, or a plugin's name without what differs between Gazebo's releases."""
        if self.tag.element.tag == "sensor":
            return self.tag.get("type")
        return read_plugin(self.tag.element).kind


def addons_in(tag: Tag, owner: Entry, scope: Scope) -> Iterator[Addon]:
    """Yield the sensors and the plugins of an element. A sensor's own plugins stay inside it."""
    return (Addon(child, owner, scope) for child in tag.all("sensor", "plugin"))


def with_addons(model: Model, addons: Iterable[Addon]) -> Model:
    """Return the model with those that it can hold."""
    plugins = list(model.plugins)
    for addon in map(_as_sensor, addons):
        tag, what = addon.tag, addon.tag.element.tag
        name = tag.get("name") or tag.get("filename")
        if what == "sensor":
            model = _with_sensor(model, addon)
        elif read := PLUGINS.get(addon.kind):
            with within(f"{what} {name!r}"):
                model = read(model, addon)
        else:
            plugins.append(read_plugin(tag.element, addon.scope.prefix))
            if IDLE.fullmatch(addon.kind):
                continue
            message = (
                f"The plugin {name!r} ({tag.get('filename')}) does not run, and moves nothing."
            )
            tag.report.warn("plugin_ignored", addon.owner.name, message)
    return model.replace(plugins=plugins) if plugins else model


def _as_sensor(addon: Addon) -> Addon:
    """Return the ``<sensor>`` that Gazebo Classic's plugin for a joint's wrench stands for."""
    tag = addon.tag
    if tag.element.tag != "plugin" or addon.kind != "ftsensor":
        return addon
    name = tag["joint_name"].text or tag["jointName"].text
    if not (joint := addon.scope.look_up(name, ("joint",))):
        return addon
    sensor = Element("sensor", name=f"{name}_wrench", type="force_torque")
    SubElement(sensor, "update_rate").text = tag["update_rate"].text
    SubElement(sensor, "topic").text = f"{tag['ros/namespace'].text}/wrench".lstrip("/")
    sensor.append(tag.element)
    return Addon(replace(tag, element=sensor), joint, addon.scope)


def _with_sensor(model: Model, addon: Addon) -> Model:
    """A sensor that is faulty must not cost the robot."""
    tag, owner, whole = addon.tag, addon.owner, model
    try:
        if addon.kind not in SENSORS:
            raise ModelError("that kind is not simulated.")
        for sensor in SENSORS[addon.kind](model, tag, owner):
            name = addon.scope.prefix + sensor.name
            if name in whole.sensor_names:  # it need only be unique on its link
                name = unused_name(f"{owner.name}::{sensor.name}", whole.sensor_names)
            whole = whole.adding(replace(sensor, name=name))
    except ModelError as error:
        message = f"Its {addon.kind} sensor {tag.get('name')!r} is left out: {error}"
        tag.report.warn("sensor_ignored", owner.name, message)
        return model
    return whole


def _detachable_joint(model: Model, addon: Addon) -> Model:
    """It welds two links at the start. `Simulation` can switch that joint off."""
    tag, scope = addon.tag, addon.scope
    other = tag["child_model"].text
    own = other in (MODEL, scope.name)
    holders = (x.look_up(MODEL if own else other, ("model",)) for x in scope.lineage())
    try:
        if not (holder := next(filter(None, holders), None)) or not holder.inner:
            raise ModelError(f"the model {other!r} is not in this file. Load a world with both.")
        parent = scope.find(tag["parent_link"].text, ("link",))
        child = holder.inner.find(tag["child_link"].text, ("link",))
        if child.name not in model.link_names:
            raise ModelError(f"the model {other!r} is not read. Load the whole world.")
    except ModelError as error:
        tag.report.warn(
            "plugin_ignored", addon.owner.name, f"A DetachableJoint is left out: {error}"
        )
        return model
    name = unused_name(f"{child.name}_detachable", model.joint_names)
    return model.adding(replace(weld(name, parent, child, child.pose), closes_loop=True))


def _mimic_joint(model: Model, addon: Addon) -> Model:
    """Gazebo Classic follows no ``<mimic>``, so files have this plugin beside one, or instead."""
    tag = addon.tag
    leader, follower = (
        addon.scope.look_up(tag[x].text, ("joint",)) for x in ("joint", "mimicJoint")
    )
    if follower and follower.name in model.followers:
        return model
    if not (
        leader
        and follower
        and leader != follower
        and {leader.name, follower.name} <= set(model.dof_names)
    ):
        message = "A mimic plugin does not name two joints that move, and is left out. Correct it."
        tag.report.warn("plugin_ignored", addon.owner.name, message)
        return model
    ratio, offset = tag["multiplier"].number(1.0), tag["offset"].number(0.0)
    return model.adding(Mimic(follower.name, leader.name, multiplier=ratio, offset=offset))


PLUGINS: dict[str, Callable[[Model, Addon], Model]] = {
    "detachablejoint": _detachable_joint,
    "roboticsgroupgazebomimicjointplugin": _mimic_joint,
    "roboticsgroupupatrasgazebomimicjointplugin": _mimic_joint,
}
