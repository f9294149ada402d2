"""From a USD stage to a model."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from articulated_sim.errors import ModelError
from articulated_sim.formats.json_text import parse_json
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.rigid import exact
from articulated_sim.formats.rigid.assembly import assemble
from articulated_sim.formats.rigid.filters import Collider, with_filters
from articulated_sim.formats.usd.bodies import read_bodies
from articulated_sim.formats.usd.couplings import Couplings
from articulated_sim.formats.usd.joints import Tie, find_articulations, find_ties, read_joint
from articulated_sim.formats.usd.library import Usd
from articulated_sim.formats.usd.materials import DEFAULT
from articulated_sim.formats.usd.scene import Item, Scene
from articulated_sim.formats.usd.stage import opened
from articulated_sim.formats.usd.unread import note_unread
from articulated_sim.model.joint import JointType
from articulated_sim.model.model import Model


def read_usd(data: bytes, *, path: Path | None, syntax: str, variants: Mapping[str, str]) -> Model:
    """Return the model in a document.

    Args:
        data: The document; text is in UTF-8.
        path: Where it lies, for what it refers to.
        syntax: The format of its content: "usda", "usdc" or "usdz".
        variants: The variant to choose for each set of that name.
    """
    report = new_report()
    with opened(data, path, syntax, variants, report) as stage:
        name = path.name.split(".")[0] if path else ""
        model = read_stage(stage, name, report)
        copy = stage.GetRootLayer().customLayerData.get(exact.KEY)
    return model if copy is None else exact.restored(model, parse_json(str(copy)), DEFAULT)


def new_report() -> Report:
    """Return a report for `read_stage`."""
    return Report("stage", skip_code="usd_ignored")


def read_stage(stage: Any, name: str, report: Report) -> Model:
    """Return what any program reads in a stage."""
    scene = Scene(stage)
    missing = " ".join(note.message for note in report.findings[:3])
    if not (bodies := read_bodies(scene, report)):
        cure = missing or "Apply PhysicsRigidBodyAPI to the prims that move."
        raise ModelError(f"It holds no bodies and no geometry. {cure}")
    try:
        ties = find_ties(scene, report)
    except ModelError as error:  # a missing reference may be why a body is missing
        raise ModelError(f"{error} {missing}".rstrip()) from None
    articulations = find_articulations(scene, ties)
    for tie in ties:
        with within(f"Joint {tie.prim.path}"):
            tie.joint = read_joint(scene, tie, report)
    if all(body.static for body in bodies):
        message = "Nothing in it moves. Apply PhysicsRigidBodyAPI to the prims that should."
        report.warn("no_physics", report.file_name, message)

    joints = [tie.joint for tie in ties]
    # PhysX floats an articulation by the link that is its root, or else by its most central.
    linked = {link for links in articulations.values() for link in links}
    bases = {body.name for body in bodies} - linked - {joint.child for joint in joints}
    bases |= {root.body.name for root in articulations if root.body}
    stated = {tie.joint.name for tie in ties if _states_its_start(tie)}
    model = assemble(name or "stage", bodies, joints, report, stated=stated, bases=bases)
    model = model.replace(couplings=list(Couplings(scene, ties, report)), gravity=_gravity(scene))
    model = _with_contacts(model, scene, ties, articulations)
    note_unread(scene, report)
    return model.replace(notes=report.findings)


def _states_its_start(tie: Tie) -> bool:
    """An articulation starts at its joints' states, 0 by default, however it was saved."""
    states = tie.prim.instances("PhysicsJointStateAPI")
    return tie.joint.type is not JointType.DISTANCE and (tie.articulated or bool(states))


def _gravity(scene: Scene) -> list[float]:
    prim = next(iter(scene.physics_scenes), None)
    if prim is None:
        return list(Model.gravity)
    if not prim.value("newton:gravityEnabled", True):
        return [0.0, 0.0, 0.0]
    with within(prim.path):
        direction = scene.turn @ prim.vector("physics:gravityDirection")
        size = prim.number("physics:gravityMagnitude") * scene.units.length
    down = direction / math.hypot(*direction) if direction.any() else np.array([0.0, 0.0, -1.0])
    return (down * (size if size >= 0 else -Model.gravity[2]) + 0.0).tolist()


def _with_contacts(
    model: Model, scene: Scene, ties: list[Tie], articulations: dict[Item, list[str]]
) -> Model:
    def shapes(items: Iterable[Item]) -> list[Collider]:
        return [item.collider for item in items if item.collider]

    def of_links(links: Iterable[str]) -> list[Collider]:
        return [(link, i) for link in links for i in range(len(model.link(link).collisions))]

    groups, apart = {}, []
    for root, members in articulations.items():
        switches = "physxArticulation:enabledSelfCollisions", "newton:selfCollisionEnabled"
        if False in [root.prim.value(name, True) for name in switches]:
            shy = set(members)  # also where the stage alone has no contact, and gets a floor later
            model = model.replace(
                links=[
                    replace(x, self_collision=False) if x.name in shy else x for x in model.links
                ]
            )
            groups[root.prim.path] = of_links(members)
            apart.append((root.prim.path, root.prim.path))
    sets = [item for item in scene.items if item.prim.type == "PhysicsCollisionGroup"]
    merged: dict[str, list[str]] = defaultdict(list)  # groups of one mergeGroup act as one
    for item in sets:
        merged[item.prim.value("physics:mergeGroup") or item.prim.path].append(item.prim.path)
    fellows = {path: paths for paths in merged.values() for path in paths}
    for item in sets:
        query = Usd.CollectionAPI(item.prim.usd, "colliders").ComputeMembershipQuery()
        inside = (x for x in scene.items[1:] if query.IsPathIncluded(x.prim.usd.GetPath()))
        groups[item.prim.path] = shapes(inside)
        named = item.prim.targets("physics:filteredGroups")
        listed = {fellow for path in named for fellow in fellows.get(path, ())}
        invert = bool(item.prim.value("physics:invertFilteredGroups"))
        apart += [
            (a, b) for a in fellows[item.prim.path] for b in fellows if (b in listed) != invert
        ]
    for item in (item for item in scene.items if item.prim.has("PhysicsFilteredPairsAPI")):
        for path in item.prim.targets(role := "physics:filteredPairs"):
            with within(item.prim.path):
                pair = item, scene.find(path, item, role)
            groups |= {
                x.prim.path: of_links(articulations.get(x, ())) or shapes(x.tree()) for x in pair
            }
            apart.append((item.prim.path, path))
    colliding = [tie.joint for tie in ties if tie.prim.value("physics:collisionEnabled")]
    touching = [(joint.parent, joint.child) for joint in colliding if joint.parent and joint.child]
    return with_filters(model, groups, apart, touching)
