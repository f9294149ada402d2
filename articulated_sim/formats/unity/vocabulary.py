"""The keys and enums of Unity JSON. Enum members are in the order of Unity's numbers."""

from __future__ import annotations

import numpy as np

from articulated_sim.formats.unity.handedness import C
from articulated_sim.model.frame import Frame
from articulated_sim.model.rotations import quaternion_from_matrix
from articulated_sim.model.surfaces import MixingRule

FORMAT = "unity-articulation"
VERSION = 2
FLOAT_MAX = 3.4028235e38  # Unity's "unlimited"
STIFFEST = 1e12  # stands for the 1e25 of Target and Velocity drives
DEFAULT_DAMPING = DEFAULT_FRICTION = 0.05

JOINT_TYPES = FIXED, PRISMATIC, REVOLUTE, SPHERICAL = (
    "FixedJoint",
    "PrismaticJoint",
    "RevoluteJoint",
    "SphericalJoint",
)
LOCKS = LOCKED, LIMITED, FREE = "LockedMotion", "LimitedMotion", "FreeMotion"
DRIVE_TYPES = FORCE, ACCELERATION, TARGET, VELOCITY = "Force", "Acceleration", "Target", "Velocity"

LINEAR_LOCKS = ("linearLockX", "linearLockY", "linearLockZ")
ANGULAR_LOCKS = ("twistLock", "swingYLock", "swingZLock")
DRIVES = ("xDrive", "yDrive", "zDrive")

# Turns an anchor so that x, y and z are the axes of Unity's twist, Y swing and Z swing.
BALL_AXES = Frame(rotation=quaternion_from_matrix(np.negative(C)).tolist())

HEADER_KEYS = ("$schema", "format", "version", "gravity")
BODY_KEYS = (
    *("name", "parent", "children", "enabled", "colliders", "visuals"),
    *("localPosition", "localRotation", "localScale", "immovable", "useGravity"),
    *("mass", "centerOfMass", "inertiaTensor", "inertiaTensorRotation"),
    *("automaticCenterOfMass", "automaticInertiaTensor", "linearDamping", "angularDamping"),
    *("jointName", "jointType", "jointFriction", "maxJointVelocity", "mimic"),
    *("jointPosition", "jointVelocity", "matchAnchors", "anchorPosition", "anchorRotation"),
    *("parentAnchorPosition", "parentAnchorRotation", *LINEAR_LOCKS, *ANGULAR_LOCKS, *DRIVES),
)
DRIVE_KEYS = (
    *("lowerLimit", "upperLimit", "stiffness", "damping", "forceLimit"),
    *("target", "targetVelocity", "driveType"),
)
MIMIC_KEYS = ("joint", "multiplier", "offset")
SHAPE_KEYS = (
    *("type", "name", "center", "rotation", "color", "enabled", "isTrigger"),
    *("size", "radius", "height", "direction", "mesh", "scale", "convex", "material"),
)
MATERIAL_KEYS = (
    *("name", "staticFriction", "dynamicFriction", "bounciness"),
    *("frictionCombine", "bounceCombine"),
)
COMBINE_MODES = {  # in the order of their numbers
    "Average": MixingRule.AVERAGE,
    "Multiply": MixingRule.MULTIPLY,
    "Minimum": MixingRule.MINIMUM,
    "Maximum": MixingRule.MAXIMUM,
}

# Other spellings: those of saved scenes, less their "m_", and of older releases.
ALIASES = {
    "articulationJointType": "jointType",
    "computeParentAnchor": "matchAnchors",
    "implicitCom": "automaticCenterOfMass",
    "implicitTensor": "automaticInertiaTensor",
    "inertiaRotation": "inertiaTensorRotation",
    "localEulerAngles": "localRotation",
    **dict(zip(("linearX", "linearY", "linearZ"), LINEAR_LOCKS, strict=True)),
    **dict(zip(("twist", "swingY", "swingZ"), ANGULAR_LOCKS, strict=True)),
}
# Unity's bookkeeping, derived values, and settings of its own solver and collisions.
WITHOUT_EFFECT = (
    *("serializedVersion", "objectHideFlags", "gameObject", "isRoot", "index", "dofCount"),
    *("worldCenterOfMass", "jointAcceleration", "driveForce", "collisionDetectionMode"),
    *("maxDepenetrationVelocity", "sleepThreshold"),
    *("solverIterations", "solverVelocityIterations"),
)
# These would change the motion in Unity, unless zero.
NOT_SIMULATED = (
    *("maxAngularVelocity", "maxLinearVelocity", "jointForce", "includeLayers", "excludeLayers"),
    *("velocity", "linearVelocity", "angularVelocity"),
)
