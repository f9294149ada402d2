"""Makes the recipes of `scene.solids` into pythreejs widgets."""

from __future__ import annotations

from typing import Any

from articulated_sim.viewer._toolkit import pythreejs as three
from articulated_sim.viewer.scene import solids
from articulated_sim.viewer.scene.stage import LOOK


def widgets(recipes: Any) -> Any:
    """Return what a recipe, or a list of them, describes. One that recurs is made once."""
    made: dict[int, Any] = {}

    def make(value: Any) -> Any:
        if isinstance(value, list):
            return [make(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "kind" not in value:
            return {name: make(item) for name, item in value.items()}
        if id(value) not in made:
            kind = getattr(three, value["kind"])
            made[id(value)] = kind(*map(make, value["arguments"]), **make(value["properties"]))
        return made[id(value)]

    return make(recipes)


def renderer(*contents: three.Object3D) -> three.Renderer:
    """Return a see-through renderer of a lit scene. The browser sizes it."""
    return three.Renderer(
        three.Scene(children=[*widgets(solids.lights()), *contents], background=None),
        widgets(solids.camera()),
        alpha=True,
        clearOpacity=0,
        gammaOutput=True,
        gammaFactor=LOOK.gamma,
        shadowMap=three.WebGLShadowMap(enabled=True, type="PCFSoftShadowMap"),
    )
