"""Which pairs of links may touch."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from articulated_sim.model.contact import ContactRules, Pairs
from articulated_sim.model.joint import JointType
from articulated_sim.model.machines import connected, ties
from articulated_sim.model.model import Model

Mask = NDArray[np.bool_]  # (links, links), symmetric


def alike(labels: Collection[int]) -> Mask:
    """Return which pairs have the same label."""
    return np.equal.outer(np.array(labels), np.array(labels))


def listed(model: Model, rules: ContactRules, pairs: Pairs) -> Mask:
    """Return which pairs of links the pairs of links and groups name."""
    mask = np.zeros((len(model.links),) * 2, bool)
    for pair in pairs:
        rows, columns = ([*map(model.link_index, rules.links_of(name))] for name in pair)
        mask[np.ix_(rows, columns)] = True
    return mask | mask.T


def may_touch(model: Model, rules: ContactRules, off: Collection[str]) -> Mask:
    """Return the pairs that the rules let collide, with the joints in `off` holding nothing."""
    joints = ties(model, off)
    parts = np.array(connected(model, (j for j in joints if j.type is JointType.FIXED)))
    if rules.self_collision:
        jointed = np.eye(len(parts), dtype=bool)
        for joint in joints:
            a, b = (parts[model.link_index(str(end))] for end in (joint.parent, joint.child))
            jointed[a, b] = jointed[b, a] = True
        apart = jointed[np.ix_(parts, parts)]
    else:
        apart = alike(connected(model, joints))
    apart |= listed(model, rules, rules.exclude)
    return (~apart | listed(model, rules, rules.include)) & ~alike(parts)
