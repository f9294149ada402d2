"""Which pairs of collision shapes the rules let touch.

A mask is symmetric. One of shapes has a row for each of `collision_shapes`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from articulated_sim.model.contact import ContactRules, Pairs
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.machines import built_ties, connected, ties
from articulated_sim.model.parts import Parts
from articulated_sim.model.shapes import Shape

Mask = NDArray[np.bool_]


def collision_shapes(model: Parts) -> list[tuple[int, Shape]]:
    """Return each collision shape after the index of its link, in the model's order."""
    return [(index, shape) for index, link in enumerate(model.links) for shape in link.collisions]


def may_touch(model: Parts, off: Collection[str] = ()) -> Mask:
    """Return the pairs of shapes that may collide, with the joints in `off` holding nothing.

    It does not ask whether a force can move either, nor whether they overlap at the start.
    """
    if (rules := model.contact) is None:
        return np.zeros((len(collision_shapes(model)),) * 2, bool)
    joints = ties(model, off)
    apart = _by_shape(model, kept_apart(model, joints, rules.self_collision))
    apart |= _listed(model, rules, rules.exclude)
    return (~apart | _listed(model, rules, rules.include)) & ~_by_shape(
        model, welded(model, joints)
    )


def may_overlap(model: Parts) -> Mask:
    """Return the pairs of shapes that never collide if they overlap at the start.

    Those are what was built as one, scenery on a link ``world`` included, whatever breaks later,
    unless `ContactRules.include` names them.
    """
    rules = model.contact or ContactRules()
    built = _by_shape(model, _alike(connected(model, built_ties(model))))
    return built & ~_listed(model, rules, rules.include)


def welded(model: Parts, joints: Sequence[Joint]) -> Mask:
    """Return the pairs of links that the fixed ones of these joints make one body."""
    return _alike(_bodies(model, joints))


def kept_apart(model: Parts, joints: Sequence[Joint], self_collision: bool) -> Mask:
    """Return the pairs of links that do not collide because these joints tie them."""
    machine = _alike(connected(model, joints))
    if not self_collision:
        return machine
    bodies = _bodies(model, joints)
    jointed = np.eye(len(bodies), dtype=bool)
    for joint in joints:
        a, b = (bodies[model.link_index(str(end))] for end in (joint.parent, joint.child))
        jointed[a, b] = jointed[b, a] = True
    shy = [not link.self_collision for link in model.links]
    return jointed[np.ix_(bodies, bodies)] | (machine & np.outer(shy, shy))


def _bodies(model: Parts, joints: Sequence[Joint]) -> list[int]:
    return connected(model, (joint for joint in joints if joint.type is JointType.FIXED))


def _alike(labels: Sequence[int]) -> Mask:
    return np.equal.outer(labels, labels)


def _by_shape(model: Parts, links: Mask) -> Mask:
    owners = [link for link, _ in collision_shapes(model)]
    return links[np.ix_(owners, owners)]


def _listed(model: Parts, rules: ContactRules, pairs: Pairs) -> Mask:
    shapes, members = collision_shapes(model), defaultdict[str, list[int]](list)
    for row, (link, shape) in enumerate(shapes):
        for name in model.link_names[link], *shape.groups:
            members[name].append(row)
    for group in rules.groups:
        members[group.name] += [row for link in group.links for row in members[link]]
    mask = np.zeros((len(shapes),) * 2, bool)
    for a, b in pairs:
        mask[np.ix_(members[a], members[b])] = True
    return mask | mask.T
