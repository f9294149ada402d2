"""The JSON Schema of Unity JSON in its proper spelling, which is the one that is written.

``python -m articulated_sim.formats.unity.schema`` prints it, for ``schemas/unity.schema.json``.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from articulated_sim.formats.json_text import format_json
from articulated_sim.formats.unity import vocabulary as unity

Schema = dict[str, Any]

_NUMBER, _SIZE = {"type": "number"}, {"type": "number", "minimum": 0}
_TEXT, _FLAG = {"type": "string"}, {"type": "boolean"}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _field(schema: Schema, description: str, default: Any = None) -> Schema:
    return {
        **schema,
        "description": description,
        **({} if default is None else {"default": default}),
    }


def _object(properties: Schema, required: Sequence[str] = ()) -> Schema:
    needed = {"required": list(required)} if required else {}
    return {"type": "object", "properties": properties, **needed, "additionalProperties": False}


_VECTOR, _ROTATION, _LOCK = _ref("Vector3"), _ref("Quaternion"), {"enum": list(unity.LOCKS)}
_STATE = _list(_NUMBER) | {"maxItems": 3}
_BODY = {
    "name": _field(_TEXT, "Unique in the document."),
    "parent": _field(_TEXT, "The name of the body above it; a root has none."),
    "children": _field(_list(_ref("Body")), "Bodies below it, in place of their parent keys."),
    "enabled": _field(_FLAG, "If not, it is only a transform.", True),
    "colliders": _field(_list(_ref("Shape")), "Its solid shapes."),
    "visuals": _field(_list(_ref("Shape")), "What is drawn; by default its colliders."),
    "localPosition": _field(_VECTOR, "In its parent's space [m]."),
    "localRotation": _field(_ROTATION, "In its parent's space."),
    "localScale": _field(_VECTOR, "Scales its shapes, its anchor and all below it."),
    "immovable": _field(_FLAG, "Whether a root is fixed.", False),
    "useGravity": _field(_FLAG, "Whether gravity pulls on it.", True),
    "mass": _field(_NUMBER, "[kg].", 1),
    "centerOfMass": _field(_VECTOR, "[m]; by default that of its colliders."),
    "inertiaTensor": _field(_VECTOR, "Principal moments [kg m^2]; by default of its colliders."),
    "inertiaTensorRotation": _field(_ROTATION, "The principal axes."),
    "automaticCenterOfMass": _field(_FLAG, "Whether centerOfMass is ignored."),
    "automaticInertiaTensor": _field(_FLAG, "Whether inertiaTensor is ignored."),
    "linearDamping": _field(_SIZE, "Drag on its world velocity [1/s].", unity.DEFAULT_DAMPING),
    "angularDamping": _field(_SIZE, "Drag on its world turning [1/s].", unity.DEFAULT_DAMPING),
    "jointName": _field(_TEXT, "By default the body's name."),
    "jointType": _field({"enum": list(unity.JOINT_TYPES)}, "Its joint.", unity.FIXED),
    "jointFriction": _field(_SIZE, "Dry friction for each unit of load.", unity.DEFAULT_FRICTION),
    "maxJointVelocity": _field(_SIZE, "[rad/s or m/s]; by default unlimited."),
    "mimic": _field(_ref("Mimic"), "Not Unity's own: makes the joint follow another."),
    "jointPosition": _field(_STATE, "At the start, for each unlocked axis [rad or m]."),
    "jointVelocity": _field(_STATE, "At the start, for each unlocked axis [rad/s or m/s]."),
    "matchAnchors": _field(_FLAG, "Whether the parent anchor follows from the transforms.", True),
    "anchorPosition": _field(_VECTOR, "The joint, in this body's space [m]."),
    "anchorRotation": _field(_ROTATION, "The joint's axes, in this body's space."),
    "parentAnchorPosition": _field(_VECTOR, "The joint, in the parent's space [m]."),
    "parentAnchorRotation": _field(_ROTATION, "The joint's axes, in the parent's space."),
    **dict.fromkeys(
        unity.LINEAR_LOCKS, _field(_LOCK, "A prismatic joint uses the first open one.")
    ),
    **dict.fromkeys(unity.ANGULAR_LOCKS, _field(_LOCK, "A revolute joint uses twistLock.")),
    **dict.fromkeys(unity.DRIVES, _field(_ref("Drive"), "The limits and the drive of that axis.")),
}
_DRIVE = {
    "lowerLimit": _field(_NUMBER, "With LimitedMotion [degrees or m].", 0),
    "upperLimit": _field(_NUMBER, "With LimitedMotion [degrees or m].", 0),
    "stiffness": _field(_SIZE, "[N m/rad or N/m].", 0),
    "damping": _field(_SIZE, "[N m s/rad or N s/m].", 0),
    "forceLimit": _field(_SIZE, "[N m or N]; the default is unlimited.", unity.FLOAT_MAX),
    "target": _field(_NUMBER, "[degrees or m].", 0),
    "targetVelocity": _field(_NUMBER, "[degrees/s or m/s].", 0),
    "driveType": _field({"enum": list(unity.DRIVE_TYPES)}, "How its gains act.", unity.FORCE),
}
_COMBINE = {"enum": [*unity.COMBINE_MODES, *range(len(unity.COMBINE_MODES))]}
_SHAPE = {
    "type": {"enum": ["box", "sphere", "capsule", "cylinder", "mesh"]},
    "name": _TEXT,
    "center": _field(_VECTOR, "In the body's space [m]."),
    "rotation": _field(_ROTATION, "In the body's space."),
    "color": _object({channel: _SIZE | {"maximum": 1} for channel in "rgba"}),
    "enabled": _field(_FLAG, "If not, it is left out.", True),
    "isTrigger": _field(_FLAG, "If so, it is left out.", False),
    "size": _field(_VECTOR, "A box's edges [m]."),
    "radius": _field(_SIZE, "[m].", 0.5),
    "height": _field(_SIZE, "Of a cylinder, or of a capsule with its caps [m].", 2),
    "direction": _field({"enum": [0, 1, 2]}, "The axis of that height: X, Y or Z.", 1),
    "mesh": _field(_TEXT, "A file in ROS's axes, by its path from this document."),
    "scale": _field(_VECTOR, "Of a mesh."),
    "convex": _field({"type": "boolean"}, "Whether a mesh collides as its hull.", False),
    "material": _object(
        {
            "staticFriction": _field(_SIZE, "Its coefficient of friction in sticking."),
            "dynamicFriction": _field(_SIZE, "That in sliding."),
            "bounciness": _field(_SIZE | {"maximum": 1}, "Its restitution.", 0),
            "frictionCombine": _field(_COMBINE, "How two frictions make one.", "Average"),
            "bounceCombine": _field(_COMBINE, "How two bouncinesses make one.", "Average"),
        }
    ),
}
_MIMIC = {
    "joint": _field(_TEXT, "The leader's name."),
    "multiplier": _field(_NUMBER, "Times the leader's position, in rad or m.", 1),
    "offset": _field(_NUMBER, "[rad or m].", 0),
}


def unity_schema() -> Schema:
    """Return the schema. `load` also reads looser spellings, and checks names."""
    document = {
        "$schema": _TEXT,
        "format": {"const": unity.FORMAT},
        "version": {"const": unity.VERSION},
        "name": _TEXT,
        "gravity": _field(_VECTOR, "[m/s^2].", {"x": 0, "y": -9.81, "z": 0}),
        "bodies": _list(_ref("Body")) | {"minItems": 1},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"{unity.FORMAT}, version {unity.VERSION}",
        "description": "ArticulationBody components in Unity's axes: X right, Y up, Z forward.",
        **_object(document, ["bodies"]),
        "$defs": {
            "Body": _object(_BODY, ["name"]),
            "Drive": _object(_DRIVE),
            "Mimic": _object(_MIMIC, ["joint"]),
            "Quaternion": _object(dict.fromkeys("xyzw", _NUMBER), "xyzw"),
            "Shape": _object(_SHAPE, ["type"]),
            "Vector3": _object(dict.fromkeys("xyz", _NUMBER)),
        },
    }


if __name__ == "__main__":
    sys.stdout.buffer.write(format_json(unity_schema()))
