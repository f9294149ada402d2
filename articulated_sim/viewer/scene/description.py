"""A model as any renderer can draw it: surfaces and a stage once, then seven numbers a link."""

from __future__ import annotations

from dataclasses import dataclass, replace

from articulated_sim.model.findings import Finding
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.model.scenery import unmoved_links
from articulated_sim.viewer.scene.stage import Stage, stage_for
from articulated_sim.viewer.scene.surfaces import Surface, link_surfaces


@dataclass(frozen=True, eq=False)
class Scene:
    """What to draw.

    Attributes:
        surfaces: The links' triangles.
        stage: The framing.
        findings: What could not be drawn as the model gives it.
    """

    surfaces: tuple[Surface, ...]
    stage: Stage
    findings: tuple[Finding, ...]


def describe(model: Model, motion: Array) -> Scene:
    """Make the scene that frames `motion`, the link poses (frames, worlds * links, 4, 4)."""
    surfaces, findings = link_surfaces(model, motion[0, : len(model.links)])
    return Scene(tuple(surfaces), stage_for(model, surfaces, motion), tuple(findings))


def describe_edit(scene: Scene, old: Model, new: Model, link_poses: Array) -> Scene:
    """Make the scene of an edited model, keeping the framing and, if it can, the surfaces."""
    # A skeleton, which comes with a finding, depends on the joints too.
    if _looks(new) == _looks(old) and not scene.findings:
        return scene
    fresh = describe(new, link_poses[None])
    anchored = fresh.stage.followed is None and scene.stage.followed is None
    return replace(fresh, stage=scene.stage) if anchored else fresh


def _looks(model: Model) -> list[object]:
    shapes = [(link.visuals, link.collisions, link.inertia.mass > 0) for link in model.links]
    return [*shapes, unmoved_links(model)]
