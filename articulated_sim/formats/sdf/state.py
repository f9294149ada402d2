"""A world's ``<state>``: where its models were, and how they moved, when it was saved."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from articulated_sim.formats.sdf.joints import axis_name
from articulated_sim.formats.sdf.scopes import Entry, Scope
from articulated_sim.formats.sdf.tags import Tag
from articulated_sim.model.frame import inverse_pose
from articulated_sim.model.rotations import Array


@dataclass
class State:
    """All is in the world's frame.

    Attributes:
        moves: What takes each model from where it is drawn to where it was.
        poses: Of links, by name.
        twists: Of links, at their origins.
        axes: Start values of the entries of `Model.dof_names`.
    """

    moves: dict[Scope, Array] = field(default_factory=dict)
    poses: dict[str, Array] = field(default_factory=dict)
    twists: dict[str, Array] = field(default_factory=dict)
    axes: dict[str, dict[str, float]] = field(default_factory=dict)

    def pose_of(self, entry: Entry) -> Array:
        """Return where a link was, or where a joint was as its model moved."""
        if entry.kind == "link" and entry.name in self.poses:
            return self.poses[entry.name]
        moves = (self.moves[scope] for scope in entry.scope.lineage() if scope in self.moves)
        return next(moves, np.eye(4)) @ entry.pose


def read_state(world: Scope) -> State:
    """Return the state of a world, which is empty if it has none."""
    state, pending = State(), [(world.tag["state"], world)]
    for tag, scope in pending:
        for saved, model in _named(tag, scope, "model"):
            assert model.inner is not None
            pending.append((saved, model.inner))
            if saved["pose"]:
                state.moves[model.inner] = saved["pose"].pose() @ inverse_pose(model.pose)
            if saved["scale"].numbers(1, 1, 1) != [1, 1, 1]:
                saved.lacks("The <scale> in its state")
        for saved, link in _named(tag, scope, "link"):
            if saved["pose"]:
                state.poses[link.name] = saved["pose"].pose()
            twist = saved["velocity"].numbers(0, 0, 0, 0, 0, 0)
            linear = saved["linear_velocity"].numbers(*twist[:3])
            turning = saved["angular_velocity"]
            angular = np.multiply(turning.numbers(*twist[3:]), _unit(turning))
            state.twists[link.name] = np.array([*linear, *angular])
        for saved, joint in _named(tag, scope, "joint"):
            for angle in saved.all("angle"):
                axis = "axis2" if angle.get("axis") == "1" else "axis"
                state.axes[axis_name(joint, axis)] = {"position": angle.number(0.0)}
            for axis in "axis", "axis2":
                for value in saved[f"{axis}_state"].all("position", "velocity"):
                    own = state.axes.setdefault(axis_name(joint, axis), {})
                    own[value.element.tag] = value.number(0.0) * _unit(value)
    return state


def _unit(value: Tag) -> float:
    return math.pi / 180 if value.flag(attribute="degrees") else 1.0


def _named(tag: Tag, scope: Scope, kind: str) -> Iterator[tuple[Tag, Entry]]:
    for saved in tag.all(kind, f"{kind}_state"):
        if entry := scope.look_up(saved.get("name"), (kind,)):
            yield Tag(saved.element, entry.name, tag.report), entry
        else:
            message = f"The <state> has a {kind} of this name, and the world has none."
            tag.report.inform("state_unused", saved.get("name"), message)
