"""A URDF's ``<gazebo>`` tags, which are read as the SDF that Gazebo makes of them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.sdf.addons import addons_in, with_addons
from articulated_sim.formats.sdf.contents import Contents, read_contents, with_contact
from articulated_sim.formats.sdf.documents import NEWEST, read_scopes
from articulated_sim.formats.sdf.joints import spring
from articulated_sim.formats.sdf.links import SETTINGS, read_settings
from articulated_sim.formats.sdf.resources import Resources
from articulated_sim.formats.sdf.scopes import Entry, Scope
from articulated_sim.formats.sdf.surfaces import Dialect, read_masks, read_surface
from articulated_sim.formats.sdf.tags import Tag
from articulated_sim.model.dof import Limit
from articulated_sim.model.frame import Frame
from articulated_sim.model.graph import Partition
from articulated_sim.model.model import Model
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.rotations import Array
from articulated_sim.model.scenery import implied_contact

# Other simulators' tags that may lie in a <collision>, and in a <link>.
SHAPE_TAGS = ("contact_coefficients", "drake:proximity_properties")
LINK_TAGS = ("contact", "contact_coefficients")

_DIALECT = Dialect(
    sliding=("mu1", "mu", "lateral_friction", "drake:mu_dynamic"),
    static=("drake:mu_static",),
    restitution=("restitution", "restitution_coefficient"),
    spinning=("spinning_friction",),
    rolling=("rolling_friction",),
    stiffness=("kp", "stiffness"),
    friction=None,
)
_SURFACE = ("mu", "mu1", "mu2", "fdir1", "restitution_coefficient", "collision", "surface")
_OF_LINK = (*SETTINGS, *_SURFACE, "selfCollide", "turnGravityOff", "dampingFactor")
_OF_JOINT = ("springStiffness", "springReference")


class GazeboTags:
    """The tags of `robot`, of which a later one overrides an earlier."""

    def __init__(self, robot: Element, report: Report) -> None:
        self._report, self._name = report, robot.get("name", "")
        self._links = {link.get("name", "") for link in robot.findall("link")}
        self._given: dict[str, list[Tag]] = defaultdict(list)
        self._whole = Element("model", name=self._name)
        for element in robot.findall("gazebo"):
            if name := element.get("reference", ""):
                self._given[name].insert(0, Tag(element, name, report))
            else:
                self._whole.extend(element)
        self._used = len(self._whole) or self._given

    def surface(self, collision: Element, link: Element) -> dict[str, Any]:
        """Return the surface that a shape's own tags give it, or else its link's."""
        name = link.attrib["name"]
        own, shared = (Tag(element, name, self._report) for element in (collision, link))
        holders = [*own.all(*SHAPE_TAGS), *self._given.get(name, ()), *shared.all(*LINK_TAGS)]
        return read_surface(holders, _DIALECT, self._guide) if holders else {}

    def _guide(self, name: str) -> tuple[str, Array]:
        if name not in self._links:
            raise ModelError(f"there is no link named {name!r}. {suggestion(name, self._links)}")
        return name, np.eye(3)

    def applied(self, model: Model, resources: Resources) -> Model:
        """Return the model with all but its surfaces from the tags, and with its contact rules."""
        if not self._used:
            return model.replace(contact=implied_contact(model))
        with within("<gazebo>"):
            scope = Scope(Tag(self._whole, self._name, self._report), NEWEST, resources)
            known = self._frames(model, scope)
            contents = read_contents(read_scopes(scope), besides=known)
            for entry in known:
                model = self._with_own_tags(model, entry, contents)
            for name in self._given.keys() - {entry.name for entry in known}:
                cure = suggestion(name, (*model.link_names, *model.joint_names))
                message = f"No link or joint has this name, so its <gazebo> is unused. {cure}"
                self._report.inform("surface_unused", name, message)
                for sensor in (x for tag in self._given[name] for x in tag.all("sensor")):
                    lost = f"The sensor {sensor.get('name')!r} is left out. {message}"
                    self._report.warn("sensor_ignored", name, lost)
            model = with_addons(_joined(model, contents), contents.addons)
            if scope.tag["self_collide"].text:
                model = self.with_self_collision(model)
            return with_contact(self._frozen(model) if scope.static else model, contents.masks)

    def with_self_collision(self, model: Model) -> Model:
        """Return the model under Gazebo's rule: only links that ask to collide with the rest."""
        if Tag(self._whole, self._name, self._report)["self_collide"].flag():
            return model
        chosen = {name for name in self._links if self._settings(name).get("self_collision")}
        links = [replace(link, self_collision=link.name in chosen) for link in model.links]
        return model.replace(links=links)

    def _frames(self, model: Model, scope: Scope) -> list[Entry]:
        """Tell the scope of the URDF's links and joints, as they lie with every joint at 0."""
        poses = tree_poses(model, np.zeros(len(model.dofs)))
        places = [("link", name, poses[name]) for name in model.link_names]
        places += [("joint", x.name, poses[x.parent] @ x.parent_frame.matrix) for x in model.joints]
        entries = []
        for kind, name, pose in places:
            element = Element(kind)
            if kind == "joint":
                element.append(Element("child", value=model.joint(name).child or ""))
            entries.append(scope.add(kind, Tag(element, name, self._report), name))
            entries[-1].fix(pose)
        return entries

    def _settings(self, link: str) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for tag in reversed(self._given.get(link, ())):
            settings |= read_settings(tag)
            if tag["selfCollide"].text:
                settings["self_collision"] = tag["selfCollide"].flag()
            if tag["turnGravityOff"].text:
                settings["gravity"] = not tag["turnGravityOff"].flag()
            if tag["dampingFactor"].number(0.0):
                tag.lacks("Its <dampingFactor>, which Gazebo Classic applies in each step,")
        return settings

    def _with_own_tags(self, model: Model, entry: Entry, contents: Contents) -> Model:
        name, tags = entry.name, self._given.get(entry.name, [])
        if entry.kind == "link" or name not in self._links:  # they may share a name
            for tag in reversed(tags):
                tag.expect(("reference", "sensor", "plugin", *_OF_LINK, *_OF_JOINT))
                contents.addons += addons_in(tag, entry, entry.scope)
        if entry.kind == "link":
            contents.masks[name] = [read_masks(tags)] * len(model.link(name).collisions)
            settings = self._settings(name)
            return model.with_link(name, **settings) if settings else model
        stiffness, reference = (
            next((tag[key].number(0.0) for tag in tags if tag[key]), 0.0) for key in _OF_JOINT
        )
        if not stiffness or name not in model.dof_names:
            return model
        contents.couplings.append(spring(name, stiffness, reference))
        return model.with_dof(name, passive=True)

    def _frozen(self, model: Model) -> Model:
        message = "Its <gazebo> says that it is <static>, so its joints are locked."
        self._report.warn("limit_locked", model.name, f"{message} Remove that to let them move.")
        own = ((x, dof) for j in model.joints for x, dof in zip(j.dof_names, j.dofs, strict=True))
        locked = {x: replace(dof, limit=Limit(dof.position, dof.position)) for x, dof in own}
        return model.with_dofs(locked)


def _joined(model: Model, contents: Contents) -> Model:
    """Add the links and the joints of the tags. One that closes a loop has no actuator."""
    tree, joints = Partition((joint.parent, joint.child) for joint in model.joints), []
    for joint in contents.joints:
        if not tree.join(joint.parent, joint.child):
            dofs = tuple(replace(dof, passive=True) for dof in joint.dofs)
            joint = replace(joint, closes_loop=True, dofs=dofs)
        elif None in (joint.parent, joint.child):  # it holds the robot, in place of its fixed root
            model = model.replace(root=None)
        joints.append(joint)
    held = {end for joint in joints for end in (joint.parent, joint.child)}
    links = [
        x if x.name in held else replace(x, pose=Frame.from_matrix(contents.entries[x.name].pose))
        for x in contents.links
    ]
    return model.adding(*links, *joints, *contents.couplings)
