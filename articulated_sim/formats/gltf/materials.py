"""Physics materials, as glTF has them."""

from __future__ import annotations

from typing import Any

from articulated_sim.formats.gltf.entry import Entry
from articulated_sim.formats.materials import AVERAGE, Material
from articulated_sim.model.surfaces import Mixing, MixingRule

DEFAULT = Material(0.6, 0.6)

_RULES = ("multiply", "maximum", "minimum", "average")  # of two that are given, the later decides


def read_material(entry: Entry) -> Material:
    """Return one of a document's ``physicsMaterials``."""

    def mixing(key: str) -> Mixing:
        if key not in entry:
            return AVERAGE
        rule = entry.choice(key, _RULES)
        return Mixing(MixingRule(rule), 1 + _RULES.index(rule))

    return Material(
        entry.number("staticFriction", DEFAULT.static),
        entry.number("dynamicFriction", DEFAULT.dynamic),
        entry.number("restitution", DEFAULT.restitution),
        mixing("frictionCombine"),
        mixing("restitutionCombine"),
    )


def written_material(material: Material) -> dict[str, Any]:
    """Return an item for ``physicsMaterials``."""
    mixings = {
        "frictionCombine": material.friction_mixing,
        "restitutionCombine": material.restitution_mixing,
    }
    return {
        "staticFriction": material.static,
        "dynamicFriction": material.dynamic,
        "restitution": material.restitution,
        **{key: str(mixing.rule) for key, mixing in mixings.items() if mixing != AVERAGE},
    }
