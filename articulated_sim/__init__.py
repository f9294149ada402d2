"""Load a robot or a machine, and simulate it in reduced coordinates."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from articulated_sim._optional import import_late
from articulated_sim.errors import (
    ArticulationError,
    DeviceError,
    InputError,
    MissingDependencyError,
    ModelError,
    SimulationError,
    UnknownNameError,
)
from articulated_sim.model.actuators import Actuator
from articulated_sim.model.anchors import snap_anchor
from articulated_sim.model.balance import mass_summary
from articulated_sim.model.contact import ContactGroup, ContactRules
from articulated_sim.model.couplings import Attachment, FixedTendon, Gear, Mimic, SpatialTendon
from articulated_sim.model.dof import Dof, Drive, DriveMode, Envelope, Friction, Limit, Spring
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import Frame
from articulated_sim.model.ground import with_ground
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.joint import Cone, Joint, JointType
from articulated_sim.model.keyframes import Keyframe
from articulated_sim.model.link import Link
from articulated_sim.model.mass import solid_inertia
from articulated_sim.model.medium import Medium
from articulated_sim.model.merging import merge_welded
from articulated_sim.model.model import Model
from articulated_sim.model.motion import Profile, RandomPositions, ReturnToZero
from articulated_sim.model.noise import Noise
from articulated_sim.model.objects import solid_object
from articulated_sim.model.scene import compose, place
from articulated_sim.model.sensors import (
    Camera,
    Encoder,
    ForceTorque,
    FrameSensor,
    Imu,
    Lidar,
    Touch,
)
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Ellipsoid,
    HeightField,
    Mesh,
    Plane,
    Shape,
    Sphere,
)
from articulated_sim.model.surfaces import FrictionDirection, Mixing
from articulated_sim.model.weighing import with_mass

if TYPE_CHECKING:
    from articulated_sim.building import Builder
    from articulated_sim.engine.batch import Batch
    from articulated_sim.engine.drives.tuning import with_drives
    from articulated_sim.engine.simulation import Simulation
    from articulated_sim.formats.decomposition import with_convex_parts
    from articulated_sim.formats.files import load, save
    from articulated_sim.formats.gltf.animation import save_animation
    from articulated_sim.identification.excitation import excite
    from articulated_sim.identification.fitting import identify
    from articulated_sim.mechanism import Mechanism, check, fix
    from articulated_sim.mechanism.motion.control import MotionControl
    from articulated_sim.sweeping import sweep
    from articulated_sim.viewer.widget import Viewer

__version__ = "0.1.0"

# Imported on first use, so that a program pays only for the layers that it needs.
_LATE = {
    "Mechanism": "mechanism",
    "check": "mechanism",
    "fix": "mechanism",
    "Batch": "engine.batch",
    "Builder": "building",
    "MotionControl": "mechanism.motion.control",
    "Simulation": "engine.simulation",
    "Viewer": "viewer.widget",
    "excite": "identification.excitation",
    "identify": "identification.fitting",
    "load": "formats.files",
    "save": "formats.files",
    "save_animation": "formats.gltf.animation",
    "sweep": "sweeping",
    "with_convex_parts": "formats.decomposition",
    "with_drives": "engine.drives.tuning",
}

__all__ = [
    "Actuator",
    "ArticulationError",
    "Attachment",
    "Batch",
    "Box",
    "Builder",
    "Camera",
    "Capsule",
    "Cone",
    "ContactGroup",
    "ContactRules",
    "Cylinder",
    "DeviceError",
    "Dof",
    "Drive",
    "DriveMode",
    "Ellipsoid",
    "Encoder",
    "Envelope",
    "Finding",
    "FixedTendon",
    "ForceTorque",
    "Frame",
    "FrameSensor",
    "Friction",
    "FrictionDirection",
    "Gear",
    "HeightField",
    "Imu",
    "Inertia",
    "InputError",
    "Joint",
    "JointType",
    "Keyframe",
    "Lidar",
    "Limit",
    "Link",
    "Mechanism",
    "Medium",
    "Mesh",
    "Mimic",
    "MissingDependencyError",
    "Mixing",
    "Model",
    "ModelError",
    "MotionControl",
    "Noise",
    "Plane",
    "Profile",
    "RandomPositions",
    "ReturnToZero",
    "Severity",
    "Shape",
    "Simulation",
    "SimulationError",
    "SpatialTendon",
    "Sphere",
    "Spring",
    "Touch",
    "UnknownNameError",
    "Viewer",
    "check",
    "compose",
    "excite",
    "fix",
    "identify",
    "load",
    "mass_summary",
    "merge_welded",
    "place",
    "save",
    "save_animation",
    "snap_anchor",
    "solid_inertia",
    "solid_object",
    "sweep",
    "with_convex_parts",
    "with_drives",
    "with_ground",
    "with_mass",
]


if not TYPE_CHECKING:  # else a type checker would accept any misspelt name
    if not find_spec("pythreejs"):  # help() and `import *` fetch every name that is listed
        __all__.remove("Viewer")

    def __getattr__(name: str) -> Any:
        return import_late(__name__, name, _LATE)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
