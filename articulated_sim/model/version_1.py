"""What a model that was stored in version 1 meant, said in today's terms."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from articulated_sim.model.contact import ContactRules
from articulated_sim.model.link import Link
from articulated_sim.model.machines import built_ties, ties, world_links
from articulated_sim.model.parts import Parts
from articulated_sim.model.shapes import Mesh, MeshForm
from articulated_sim.model.touching import kept_apart, welded


def upgrades(model: Parts) -> dict[str, Any]:
    """Return the attributes with which a model that version 1 stored collides as it did."""
    rules = model.contact
    return {
        "links": tuple(map(_with_hulls, model.links)),
        "contact": _without_scenery(model, rules) if rules and world_links(model) else rules,
    }


def _with_hulls(link: Link) -> Link:
    """Every mesh collided as its hull."""
    shapes = tuple(
        replace(shape, collides_as=MeshForm.HULL) if isinstance(shape.geometry, Mesh) else shape
        for shape in link.collisions
    )
    return replace(link, collisions=shapes)


def _without_scenery(model: Parts, rules: ContactRules) -> ContactRules:
    """A link ``world`` made one machine of all that hung on it."""
    before, solid = built_ties(model), [bool(link.collisions) for link in model.links]
    released = kept_apart(model, before, rules.self_collision) & ~welded(model, before)
    released &= ~kept_apart(model, ties(model), rules.self_collision) & np.outer(solid, solid)
    names = model.link_names
    pairs = ((names[a], names[b]) for a, b in np.argwhere(np.triu(released)))
    return replace(rules, exclude=(*rules.exclude, *pairs))
