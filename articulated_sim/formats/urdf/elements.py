"""The XML of a standard model, in the strict URDF 1.0 that every reader takes."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, SubElement

from articulated_sim.formats.urdf.angles import rpy_of
from articulated_sim.formats.xml_numbers import NO_LIMIT, spelled
from articulated_sim.model.couplings import Mimic
from articulated_sim.model.dof import UNLIMITED, Dof
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import MASSLESS, Link
from articulated_sim.model.model import Model
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Geometry,
    Mesh,
    Shape,
    Sphere,
)


def robot_element(model: Model) -> Element:
    """Return the ``<robot>`` of what `standard_model` made."""
    robot = Element("robot", name=model.name)
    looks = dict.fromkeys((s.color, s.texture) for link in model.links for s in link.visuals)
    looks.pop((None, ""), None)
    materials = {look: f"color_{number}" for number, look in enumerate(looks, 1)}
    for (color, texture), name in materials.items():
        material = SubElement(robot, "material", name=name)
        if color:
            SubElement(material, "color", rgba=spelled(*(min(share, 1.0) for share in color)))
        if texture:
            SubElement(material, "texture", filename=texture)
    for link in model.links:
        _add_link(robot, link, materials)
    mimics = {c.follower: c for c in model.couplings if isinstance(c, Mimic)}
    for joint in model.joints:
        _add_joint(robot, joint, mimics.get(joint.name))
    for link in model.links:
        _add_surface(robot, link)
    return robot


def _add_link(robot: Element, link: Link, materials: dict[tuple, str]) -> None:
    element = SubElement(robot, "link", name=link.name)
    if link.inertia != MASSLESS:
        _add_inertial(element, link.inertia)
    for tag, shapes in ("visual", link.visuals), ("collision", link.collisions):
        for shape in _without_capsules(map(Shape.bounded, shapes)):
            holder = SubElement(element, tag, {"name": shape.name} if shape.name else {})
            _add_origin(holder, shape.frame)
            SubElement(holder, "geometry").append(_geometry(shape.geometry))
            if (shape.color or shape.texture) and tag == "visual":
                SubElement(holder, "material", name=materials[shape.color, shape.texture])


def _add_surface(robot: Element, link: Link) -> None:
    """Gazebo has one surface for a whole link."""
    surfaces = {(x.friction, x.friction_direction, x.restitution) for x in link.collisions}
    if len(surfaces) != 1 or surfaces == {(None, None, 0.0)}:
        return
    friction, direction, restitution = surfaces.pop()
    element = SubElement(robot, "gazebo", reference=link.name)

    def inside(holder: Element, path: str) -> Element:
        for tag in path.split("/"):
            holder = SubElement(holder, tag) if (found := holder.find(tag)) is None else found
        return holder

    if direction and friction is not None:
        ode = inside(element, "collision/surface/friction/ode")
        values = {"mu": [friction], "mu2": [direction.across], "fdir1": list(direction.axis)}
        for tag, numbers in values.items():
            SubElement(ode, tag).text = spelled(*numbers)
        if direction.link:
            robot.set("xmlns:gz", "http://gazebosim.org/schema")
            ode[-1].set("gz:expressed_in", direction.link)
    elif friction is not None:
        for tag in "mu1", "mu2":
            SubElement(element, tag).text = spelled(friction)
    if restitution:
        path = "collision/surface/bounce/restitution_coefficient"
        inside(element, path).text = spelled(restitution)


def _add_inertial(link: Element, inertia: Inertia) -> None:
    inertial = SubElement(link, "inertial")
    _add_origin(inertial, Frame(inertia.center))
    SubElement(inertial, "mass", value=spelled(inertia.mass))
    (xx, yy, zz), (xy, xz, yz) = inertia.moments, inertia.products
    entries = {"ixx": xx, "ixy": xy, "ixz": xz, "iyy": yy, "iyz": yz, "izz": zz}
    SubElement(inertial, "inertia", {key: spelled(value) for key, value in entries.items()})


def _without_capsules(shapes: Iterable[Shape]) -> Iterator[Shape]:
    for shape in shapes:
        if not isinstance(solid := shape.geometry, Capsule):
            yield shape
            continue
        yield dataclasses.replace(shape, geometry=Cylinder(solid.radius, solid.length))
        for end in -0.5, 0.5:
            frame = shape.frame @ Frame((0.0, 0.0, end * solid.length))
            yield dataclasses.replace(shape, geometry=Sphere(solid.radius), frame=frame, name="")


def _geometry(solid: Geometry) -> Element:
    if isinstance(solid, Mesh):
        scale = {} if solid.scale == (1, 1, 1) else {"scale": spelled(*solid.scale)}
        return Element("mesh", {"filename": solid.uri, **scale})
    if isinstance(solid, Box):
        return Element("box", size=spelled(*solid.size))
    if isinstance(solid, Sphere):
        return Element("sphere", radius=spelled(solid.radius))
    assert isinstance(solid, Cylinder)
    return Element("cylinder", radius=spelled(solid.radius), length=spelled(solid.length))


def _add_origin(parent: Element, frame: Frame) -> None:
    if frame != IDENTITY:
        SubElement(parent, "origin", xyz=spelled(*frame.position), rpy=spelled(*rpy_of(frame)))


def _add_joint(robot: Element, joint: Joint, mimic: Mimic | None) -> None:
    kind = "floating" if joint.type is JointType.FREE else str(joint.type)
    if kind == "revolute" and _range(joint.dofs[0]) == (UNLIMITED.lower, UNLIMITED.upper):
        kind = "continuous"
    element = SubElement(robot, "joint", name=joint.name, type=kind)
    SubElement(element, "parent", link=str(joint.parent))
    SubElement(element, "child", link=str(joint.child))
    _add_origin(element, joint.parent_frame)
    if kind in ("fixed", "floating"):
        return
    SubElement(element, "axis", xyz=spelled(*joint.axis))
    dof = joint.dofs[0]
    bounds = {"effort": dof.max_effort, "velocity": dof.max_velocity}
    if kind in ("revolute", "prismatic"):
        bounds = dict(zip(("lower", "upper"), _range(dof), strict=True)) | bounds
    if len(bounds) > 2 or min(bounds.values()) < NO_LIMIT:
        finite = {key: spelled(min(max(x, -NO_LIMIT), NO_LIMIT)) for key, x in bounds.items()}
        SubElement(element, "limit", finite)
    if dof.damping or dof.friction.dynamic:
        losses = {"damping": spelled(dof.damping), "friction": spelled(dof.friction.dynamic)}
        SubElement(element, "dynamics", losses)
    if mimic:
        numbers = {"multiplier": spelled(mimic.multiplier), "offset": spelled(mimic.offset)}
        SubElement(element, "mimic", {"joint": mimic.leader, **numbers})


def _range(dof: Dof) -> tuple[float, float]:
    limit = dof.limit
    if limit.soft and limit.lower == limit.upper:  # a spring, which must not become a lock
        limit = UNLIMITED
    return (limit.lower, limit.upper) if limit.lower <= limit.upper else (dof.position,) * 2
