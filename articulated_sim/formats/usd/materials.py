"""Physics materials, as UsdPhysics and PhysX have them."""

from __future__ import annotations

from articulated_sim.formats.materials import Material
from articulated_sim.formats.usd.prim import Prim
from articulated_sim.formats.usd.scene import Scene
from articulated_sim.formats.usd.shapes import bound_material
from articulated_sim.model.surfaces import Mixing, MixingRule

DEFAULT = Material(0.5, 0.5)  # that of PhysX in Omniverse
RULES = {
    "average": MixingRule.AVERAGE,
    "min": MixingRule.MINIMUM,
    "multiply": MixingRule.MULTIPLY,
    "max": MixingRule.MAXIMUM,
}


def material_of(scene: Scene, collider: Prim) -> Prim | None:
    """Return the physics material of a collider, or else that of the physics scene."""
    for prim in collider, *scene.physics_scenes[:1]:
        bound = bound_material(prim, "physics")
        if bound and (material := scene.prim(bound.GetPrim())).has("PhysicsMaterialAPI"):
            return material
    return None


def read_material(prim: Prim) -> Material:
    """Return what a prim with PhysicsMaterialAPI says."""

    def mixing(name: str) -> Mixing:
        return Mixing(RULES[prim.choice(f"physxMaterial:{name}CombineMode", (*RULES,), "average")])

    return Material(
        prim.number("physics:staticFriction"),
        prim.number("physics:dynamicFriction"),
        prim.number("physics:restitution"),
        mixing("friction"),
        mixing("restitution"),
    )
