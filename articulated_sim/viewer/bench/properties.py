"""The properties of links and joints that can be edited, as lines of numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from articulated_sim._text import effort_unit, si_unit
from articulated_sim.errors import InputError
from articulated_sim.formats.urdf.angles import rpy_of
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.model import Model
from articulated_sim.model.provenance import Source
from articulated_sim.model.weighing import with_mass
from articulated_sim.viewer.bench.units import Units


@dataclass(frozen=True)
class Property:
    """One line of an inspector.

    Attributes:
        group: The heading that it stands under.
        values: In SI units; they are shown times `factor`, in `unit`.
        edit: Returns the model with other values.
    """

    group: str
    label: str
    unit: str
    values: tuple[float, ...]
    edit: Callable[..., Model]
    factor: float = 1.0


def with_limits(model: Model, axis: str, lower: float, upper: float) -> Model:
    """Return the model with typed limits. In a file, limits the wrong way round lock an axis."""
    if lower > upper:
        raise InputError(
            f"The lower limit of {axis!r} is above the upper. Type the lower first, or the same "
            "number twice to lock it."
        )
    return model.with_dof(axis, limit=replace(model.dof(axis).limit, lower=lower, upper=upper))


def link_properties(model: Model, name: str, units: Units) -> Iterator[Property]:
    """Yield a link's mass properties and drag. A mass or a centre that is edited is pinned."""
    link = model.link(name)
    inertia, record = link.inertia, link.inertia.provenance

    def with_matrix(**changes: Any) -> Model:
        pinned = replace(record, matrix=Source.PINNED)
        return model.with_link(name, inertia=replace(inertia, provenance=pinned, **changes))

    group = f"Link {name}"
    yield Property(group, "Mass", "kg", (inertia.mass,), lambda m: with_mass(model, name, mass=m))
    yield Property(
        group,
        "Centre",
        units.length,
        inertia.center,
        lambda *center: with_mass(model, name, center=center),
        units.factor(False),
    )
    yield Property(
        group, "Ixx Iyy Izz", "kg m²", inertia.moments, lambda *x: with_matrix(moments=x)
    )
    yield Property(
        group, "Ixy Ixz Iyz", "kg m²", inertia.products, lambda *x: with_matrix(products=x)
    )
    yield Property(
        group,
        "Linear, angular drag",
        "1/s",
        (link.linear_damping, link.angular_damping),
        lambda a, b: model.with_link(name, linear_damping=a, angular_damping=b),
    )


def joint_properties(model: Model, name: str, units: Units) -> Iterator[Property]:
    """Yield what acts on each of a joint's axes, and then its anchors."""
    joint = model.joint(name)
    for axis, turns in zip(joint.dof_names, joint.turns, strict=True):
        yield from _axis_properties(model, axis, turns, units, f"{joint.type.capitalize()} {axis}")
    if joint.type in (JointType.REVOLUTE, JointType.PRISMATIC):
        group = f"{joint.type.capitalize()} {name}"
        yield Property(group, "Axis", "", joint.axis, lambda *a: model.with_joint(name, axis=a))
    for end in ("parent", "child"):
        yield from _anchor_properties(model, joint, end, units)


def _axis_properties(
    model: Model, name: str, turns: bool, units: Units, group: str
) -> Iterator[Property]:
    dof, effort, si = model.dof(name), effort_unit(turns), si_unit(turns)
    unit, factor = units.name(turns), units.factor(turns)

    def own(label: str, unit: str, field: str, factor: float = 1.0) -> Property:
        def edit(value: float) -> Model:
            return model.with_dof(name, **{field: value})

        return Property(group, label, unit, (getattr(dof, field),), edit, factor)

    def nested(label: str, unit: str, field: str, part: Any, *keys: str) -> Property:
        def edit(*values: float) -> Model:
            changed = replace(part, **dict(zip(keys, values, strict=True)))
            return model.with_dof(name, **{field: changed})

        return Property(group, label, unit, tuple(getattr(part, key) for key in keys), edit)

    ends = dof.limit.lower, dof.limit.upper
    yield Property(group, "Limits", unit, ends, partial(with_limits, model, name), factor)
    yield own("Max velocity", f"{unit}/s", "max_velocity", factor)
    yield own("Max effort", effort, "max_effort")
    yield own("Damping", f"{effort} s/{si}", "damping")
    yield nested("Stick, slip", effort, "friction", dof.friction, "static", "dynamic")
    yield own("Armature", "kg m²" if turns else "kg", "armature")


def _anchor_properties(model: Model, joint: Joint, end: str, units: Units) -> Iterator[Property]:
    frame: Frame = getattr(joint, f"{end}_frame")
    group = f"Anchor on {getattr(joint, end) or 'the world'}"

    def placed(new: Frame) -> Model:
        return model.with_joint(joint.name, **{f"{end}_frame": new})

    yield Property(
        group,
        "Position",
        units.length,
        frame.position,
        lambda *position: placed(replace(frame, position=position)),
        units.factor(False),
    )
    yield Property(
        group,
        "Roll pitch yaw",
        units.angle,
        rpy_of(frame),
        lambda *rpy: placed(Frame.from_rpy(frame.position, rpy)),
        units.factor(True),
    )
