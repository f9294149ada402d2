"""From an MJCF document to a model."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element

from articulated_sim import _limits as limits
from articulated_sim.formats.mjcf.actuators import read_actuators, with_idle_axes_passive
from articulated_sim.formats.mjcf.base import with_base
from articulated_sim.formats.mjcf.bodies import read_bodies
from articulated_sim.formats.mjcf.compiled import Compiled
from articulated_sim.formats.mjcf.contacts import Contacts
from articulated_sim.formats.mjcf.equalities import read_equalities
from articulated_sim.formats.mjcf.geoms import is_shown, read_geoms
from articulated_sim.formats.mjcf.keyframes import read_keyframes
from articulated_sim.formats.mjcf.sensors import with_sensors
from articulated_sim.formats.mjcf.tendons import read_tendons
from articulated_sim.formats.mjcf.unread import note_unread
from articulated_sim.formats.report import Report
from articulated_sim.model.joint import Joint
from articulated_sim.model.link import Link
from articulated_sim.model.medium import Medium
from articulated_sim.model.model import Model
from articulated_sim.model.shapes import Shape


def read_mjcf(
    data: bytes, top: Element, *, path: Path | None = None, floating: bool | None = None
) -> Model:
    """Return the model of a document, given as UTF-8 and as parsed.

    With no `path`, what it names is sought from the working folder.

    Raises:
        ModelError: If MuJoCo's compiler refuses it, or it is over a limit.
    """
    report = Report(path.name if path else "the document")
    source = Compiled(data, top, (path or Path("document.xml")).absolute(), report)
    m, contacts = source.m, Contacts(source)
    limits.JOINTS.check(m.njnt, "it")
    model = _tree(source, top.get("model") or (path.stem if path else "model"), contacts)
    model = model.adding(*read_tendons(source), *read_equalities(source, model))
    model = with_idle_axes_passive(model.adding(*read_actuators(source)))
    model = contacts.with_rules(model.adding(*read_keyframes(source, model)))
    model = with_sensors(source, model)
    if floating is not None:
        model = with_base(model, floating, report)
    note_unread(source, contacts.geoms[contacts.touching.any(axis=1)].tolist())
    medium = Medium(density=m.opt.density, viscosity=m.opt.viscosity, wind=m.opt.wind)
    drags = (medium.density or medium.viscosity) and (source.on("spring") or source.on("damper"))
    return model.replace(
        gravity=m.opt.gravity if source.on("gravity") else (0.0, 0.0, 0.0),
        medium=medium if drags else None,
        notes=report.findings,
    )


def _tree(source: Compiled, name: str, contacts: Contacts) -> Model:
    shapes = read_geoms(source)
    visuals, collisions = (defaultdict[int, list[Shape]](list) for _ in range(2))
    for g, shape in enumerate(shapes):
        if is_shown(source, g, shape):
            visuals[source.m.geom_bodyid[g]].append(shape)
    for body, shape in contacts.collisions(shapes):
        collisions[body].append(shape)
    parts = list(read_bodies(source, visuals, collisions))
    links = tuple(part for part in parts if isinstance(part, Link))
    return Model(name, links, tuple(part for part in parts if isinstance(part, Joint)))
