"""Findings about what a scene holds and its model lacks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

from articulated_sim.formats.mesh_paths import MESH_MISSING, PACKAGE_PATHS
from articulated_sim.formats.unity.scene.connections import CONNECTIONS
from articulated_sim.formats.unity.scene.documents import Fields, file_id, table
from articulated_sim.formats.unity.scene.nodes import BODIES, Node
from articulated_sim.formats.unity.scene.project import ABSENT
from articulated_sim.model.findings import Finding, Severity

_NOT_SIMULATED = ("Joint", "WheelCollider", "TerrainCollider", "ConstantForce")
_FIND_IT = f"Load the file from its Unity project, or add the asset's folder to {PACKAGE_PATHS}."


def left_out(
    nodes: list[Node], links: Mapping[Node, str], *, everything: bool
) -> Iterator[Finding]:
    """Yield findings about the nodes of `links`, and with `everything` about all others too."""
    lacking: dict[str, list[str]] = defaultdict(list)
    for node in nodes:
        link = links.get(node.owner) if node.owner else None
        if link is None and not everything:
            continue
        if not node.body and any(item.kind in BODIES for item in node.components):
            fate = f"its colliders belong to {link!r}" if link and node.active else "is left out"
            message = f"Its body is switched off, so it is no link, and {fate}."
            yield Finding("body_disabled", Severity.INFO, node.name, message)
        if not node.active:
            continue
        if node.body and link and any(map(_has_bits, _layer_masks(node))):
            message = "Its layer overrides are not simulated, so it meets what Unity may not."
            yield Finding("not_simulated", Severity.WARNING, link, message)
        if node.transform.lacking:
            lacking[link or node.name].append(f"{node.name!r} ({node.transform.lacking})")
        if link and not node.transform.placed and node.components:
            yield _unplaced(node, link)
        for item in node.components:
            if item.kind.endswith(_NOT_SIMULATED) and item.kind not in CONNECTIONS and item.enabled:
                message = f"The {item.kind} on {node.name!r} is not simulated."
                yield Finding("not_simulated", Severity.WARNING, link or node.name, message)
    for subject, prefabs in lacking.items():
        message = (
            "Whatever is in these nested prefabs is left out: "
            f"{', '.join(dict.fromkeys(prefabs))}. {_FIND_IT} A model file has to be unpacked."
        )
        yield Finding("prefab_missing", Severity.WARNING, subject, message)


def settings_lacking(fields: Fields) -> Iterator[Finding]:
    """Yield findings about a project's physics settings."""
    lacking = {
        "layer collision matrix": str(fields.get("m_LayerCollisionMatrix", "")).strip("f"),
        "default material": file_id(table(fields, "m_DefaultMaterial")),
    }
    for name in (name for name, given in lacking.items() if given):
        message = f"The project's {name} is not used, so contacts may differ from Unity's."
        yield Finding("not_simulated", Severity.WARNING, "DynamicsManager.asset", message)


def _layer_masks(node: Node) -> Iterator[Fields]:
    keys = "m_IncludeLayers", "m_ExcludeLayers"
    return (table(item.fields, key) for item in node.components for key in keys)


def _has_bits(mask: Fields) -> bool:
    return mask.get("m_Bits", "0") != "0"


def _unplaced(node: Node, link: str) -> Finding:
    root = node.parent.name if node.parent else ""
    basis = "placed by its saved parent anchor" if node.joined_to else "put at that prefab's root"
    message = (
        f"Components lie on an object inside the prefab {root!r}, whose transform is unknown. "
        f"It is {basis}, at that root's scale, so its shapes and its inertia may be far too large "
        "or small. Unpack the prefab in Unity."
    )
    return Finding("pose_unknown", Severity.WARNING, link, message)


def meshes_missing(link: str, reasons: list[str]) -> Finding:
    """Make the finding for a link whose meshes cannot be had."""
    absent = [reason.split()[1] for reason in reasons if reason.endswith(ABSENT)]
    if len(absent) > 1:  # a decomposed collider has dozens
        reasons = [reason for reason in reasons if not reason.endswith(ABSENT)]
        reasons.append(f"the project lacks the guids {', '.join(absent)}")
    listed = "; ".join(reasons)
    message = f"Meshes are left out of its shapes and its inertia: {listed}. {_FIND_IT}"
    return Finding(MESH_MISSING, Severity.WARNING, link, message)


def joint_lost(link: str, kind: str) -> Finding:
    """Make the finding for a joint whose connected body is not in the model."""
    message = (
        f"Its {kind} is left out: the connected body is switched off, is itself, or is in a "
        "prefab that cannot be read."
    )
    return Finding("joint_unresolved", Severity.WARNING, link, message)
