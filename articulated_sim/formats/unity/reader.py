"""Unity JSON to a model."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from articulated_sim.errors import ModelError
from articulated_sim.formats.json_text import check_version, shown
from articulated_sim.formats.names import unused_name
from articulated_sim.formats.unity import vocabulary as unity
from articulated_sim.formats.unity.colliders import read_inertia, read_shapes
from articulated_sim.formats.unity.hierarchy import Body, read_bodies
from articulated_sim.formats.unity.joints import read_joint, read_mimic
from articulated_sim.formats.unity.record import Record, plain
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import IDENTITY
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.scenery import implied_contact
from articulated_sim.model.shapes import Shape

_DOCUMENT_KEYS = (*unity.HEADER_KEYS, "name", "bodies")
_MAY_BE_NULL = {  # there null means none
    *(
        "name",
        "parent",
        "children",
        "jointname",
        "mimic",
        "joint",
        "jointposition",
        "jointvelocity",
    ),
    *("rotation", "localrotation", "anchorrotation", "parentanchorrotation"),
    *("colliders", "visuals", "material", "color", "mesh", "$schema", "schema"),
}


def read_unity(document: Any, *, folder: Path, name: str = "") -> Model:
    """Return the model in a parsed document.

    Args:
        document: An object with "bodies", a list of bodies, or one root body.
        folder: Where mesh paths start from.
        name: The model's name if the document gives none.
    """
    notes = list(_nulls(document, name or "document"))
    header = Record(_wrapped(document), _DOCUMENT_KEYS, notes, name or "document")
    check_version(version := header.number("version", unity.VERSION), unity.VERSION)
    everything = read_bodies(header.items("bodies"), notes)
    bodies = [body for body in everything if body.enabled]
    if not bodies:
        raise ModelError('It has no enabled bodies. List at least one under "bodies".')
    visuals, colliders = _shapes(everything, folder, version_1=version == 1)
    links = [read_link(body, visuals[body], colliders[body]) for body in bodies]

    joints, mimics = [], []
    for body in bodies:
        if body.parent:
            joints.append(read_joint(body, body.parent))
            mimics.append(read_mimic(body.record, joints[-1]))
    root, *others = (body for body in bodies if not body.parent)
    for body in filter(_is_immovable, others):
        weld = unused_name(body.name, {joint.name for joint in joints})
        joints.append(Joint(weld, JointType.FIXED, None, body.name, parent_frame=body.frame))
    model = Model(
        header.text("name") or name or root.name,
        tuple(links),
        tuple(joints),
        couplings=tuple(filter(None, mimics)),
        root=root.name,
        floating=not _is_immovable(root),
        gravity=header.point("gravity", (0.0, -9.81, 0.0)),
        notes=tuple(dict.fromkeys(notes)),
    )
    return model if version == 1 else model.replace(contact=implied_contact(model))


def _nulls(document: Any, subject: str) -> Iterator[Finding]:
    """Yield a finding for each null in place of a value, which is how many programs write NaN."""
    pending = [(document, subject)]
    for value, owner in pending:
        if isinstance(value, list):
            pending += [(item, owner) for item in value if isinstance(item, dict)]
        elif isinstance(value, dict):
            owner = own if isinstance(own := value.get("name"), str) and own else owner
            pending += [(item, owner) for item in value.values()]
            for key in value:
                if value[key] is None and plain(key) not in _MAY_BE_NULL:
                    message = f"Its {key} is null, so it has Unity's default. Give a value."
                    yield Finding("value_null", Severity.WARNING, owner, message)


def _wrapped(document: Any) -> dict[str, Any]:
    """Give every layout the form of an object with "bodies"."""
    if isinstance(document, list):
        return {"bodies": document}
    keys = set(map(plain, document))
    if "bodies" in keys:
        return document
    if keys.isdisjoint(plain(key) for key in unity.BODY_KEYS if key != "name"):
        raise ModelError(
            f'It has the keys {shown(list(document))}, and neither "bodies" (Unity JSON) nor '
            '"links" (articulated-sim JSON). Give a model in one of these forms.'
        )
    shared = set(map(plain, unity.HEADER_KEYS))
    header = {key: document[key] for key in document if plain(key) in shared}
    return {**header, "bodies": [{key: document[key] for key in document if key not in header}]}


def _shapes(
    bodies: list[Body], folder: Path, *, version_1: bool
) -> tuple[dict[Body | None, list[Shape]], dict[Body | None, list[Shape]]]:
    """Return the visuals and the colliders of each body, with those of disabled ones below it."""
    visuals: dict[Body | None, list[Shape]] = defaultdict(list)
    colliders: dict[Body | None, list[Shape]] = defaultdict(list)
    for body in bodies:
        solid = read_shapes(body, "colliders", folder, version_1=version_1)
        drawn = read_shapes(body, "visuals", folder) if "visuals" in body.record else solid
        owner = body if body.enabled else body.parent
        if not body.enabled:
            solid, drawn = (
                [dataclasses.replace(shape, frame=body.frame @ shape.frame) for shape in shapes]
                for shapes in (solid, drawn)
            )
            fate = f"belong to {owner.name!r}" if owner else "are left out"
            body.record.inform("body_disabled", f"It is no link, and its colliders {fate}.")
        visuals[owner] += drawn
        colliders[owner] += solid
    return visuals, colliders


def _is_immovable(body: Body) -> bool:
    return body.record.flag("immovable", False)


def read_link(body: Body, visuals: list[Shape], colliders: list[Shape]) -> Link:
    """Return the link of a body, whose shapes are given in its frame."""
    record, fixed = body.record, _is_immovable(body)
    if body.parent and fixed:
        record.warn("immovable_ignored", "Only a root can be immovable. Use a FixedJoint.")
    if not body.parent and "immovable" not in record:
        record.inform("root_floats", 'It has no parent, and falls freely. Set "immovable" if not.')
    return Link(
        body.name,
        inertia=read_inertia(record, colliders, moves=bool(body.parent) or not fixed),
        visuals=tuple(visuals),
        collisions=tuple(colliders),
        gravity=record.flag("useGravity", True),
        linear_damping=record.number("linearDamping", unity.DEFAULT_DAMPING, least=0),
        angular_damping=record.number("angularDamping", unity.DEFAULT_DAMPING, least=0),
        pose=None if body.parent or (fixed and body.frame == IDENTITY) else body.frame,
    )
