"""From a model to an MJCF document."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from articulated_sim.formats.mjcf.draft import STEP, Draft, add, wxyz
from articulated_sim.formats.mjcf.written_bodies import Bodies
from articulated_sim.formats.mjcf.written_couplings import Couplings
from articulated_sim.formats.mjcf.written_geoms import Geoms
from articulated_sim.formats.mjcf.written_joints import Convert
from articulated_sim.formats.names import unused_name
from articulated_sim.formats.report import Report
from articulated_sim.formats.xml_text import format_xml
from articulated_sim.model.actuators import Actuator, Dynamics
from articulated_sim.model.findings import Finding
from articulated_sim.model.frame import IDENTITY
from articulated_sim.model.keyframes import Keyframe
from articulated_sim.model.model import Model
from articulated_sim.model.repairs import repair


def write_mjcf(model: Model, *, path: Path) -> tuple[bytes, tuple[Finding, ...]]:
    """Return the document of a model, to lie at `path`, and what it cannot hold.

    Meshes are written beside it.
    """
    model = repair(model)
    draft = Draft(model, Report(model.name))
    states = Bodies(draft).states
    Geoms(draft, path)
    actuators = Couplings(draft).actuators
    draft.lacks(model.name, {"sensors": model.sensors, "Gazebo plugins": model.plugins})
    keys = list(model.keyframes)
    if any(x.control or x.activation for x in actuators) or any(x.velocity for x in model.dofs):
        keys.append(Keyframe(name := unused_name("start", [key.name for key in keys])))
        message = (
            f"Only the key {name!r} holds its start velocities, targets and controls, which are "
            f"else 0. Begin with mj_resetDataKeyframe, or here with at_keyframe({name!r})."
        )
        draft.report.warn("start_in_key", model.name, message)
    for key in keys:
        _write_key(draft, key, states, actuators)

    top = Element("mujoco", model=model.name)
    add(top, "compiler", angle="radian", inertiafromgeom=False)
    medium = vars(model.medium) if model.medium else {}
    option = add(
        top, "option", timestep=STEP, integrator="implicitfast", gravity=model.gravity, **medium
    )
    if model.contact is None:
        add(option, "flag", contact="disable")
    top.extend(section for section in draft.sections.values() if len(section))
    return format_xml(top).encode(), draft.report.findings


def _write_key(
    draft: Draft, key: Keyframe, states: Mapping[Element, Convert], actuators: Sequence[Actuator]
) -> None:
    model, elements = draft.model, list(draft.bodies[None].iter())
    positions = draft.start | dict(key.positions)
    velocities = {axis: model.dof(axis).velocity for axis in model.dof_names} | dict(key.velocities)
    joints = [states[element](positions, velocities) for element in elements if element in states]
    links = {body: link for link, body in draft.bodies.items()}
    mocaps = [model.link(str(links[element])) for element in elements if element.get("mocap")]
    poses = [dict(key.poses).get(link.name, link.pose or IDENTITY) for link in mocaps]
    controls, activations = dict(key.controls), dict(key.activations)
    lagging = [x for x in actuators if x.dynamics is not Dynamics.NONE]
    values = {
        "qpos": [value for qpos, _ in joints for value in qpos],
        "qvel": [value for _, qvel in joints for value in qvel],
        "ctrl": [controls.get(x.name, x.control) for x in actuators],
        "act": [activations.get(x.name, x.activation) for x in lagging],
        "mpos": [pose.position for pose in poses],
        "mquat": [wxyz(pose) for pose in poses],
    }
    draft.add("keyframe", "key", name=key.name, **{k: v for k, v in values.items() if v})
