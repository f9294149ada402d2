"""A mechanism under construction."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim import mechanism
from articulated_sim.building import edits
from articulated_sim.building.feature import Feature
from articulated_sim.building.parts import is_model_file, read_parts
from articulated_sim.building.snapping import snap
from articulated_sim.errors import InputError, UnknownNameError
from articulated_sim.formats.files import FilePath, load, save
from articulated_sim.formats.names import unused_name
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import Frame
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.rotations import Array
from articulated_sim.model.weighing import with_mass


@dataclass(frozen=True)
class _State:
    model: Model | None  # None until there is a link
    parts: tuple[Link, ...] = ()
    tuned: tuple[str, ...] = ()  # the axes whose gains follow the model


class Builder:
    """Turns CAD parts into a model, or edits a model, one undoable step at a time.

    Points and poses are in the world, with the model at its start. An edit that fails changes
    nothing. Wherever a link is named, a loose part may be: it then becomes a link.

    Args:
        source: A `Model` or its file; or GLB, STEP, STL or OBJ files, or a folder of them. The
            example "four_bar_parts" comes with the package.
        unit: Of the numbers in the files: "m", "cm", "mm" or "in".
        name: Of the new model; by default that of the first file or folder.
    """

    def __init__(
        self,
        source: Model | FilePath | Iterable[FilePath],
        *,
        unit: str | None = None,
        name: str = "",
    ) -> None:
        self._notes: tuple[Finding, ...] = ()
        if isinstance(source, str | os.PathLike) and is_model_file(source):
            if unit is not None:
                raise InputError(f"{source} is a model, which is in metres. Leave unit out.")
            source = load(source)
        if isinstance(source, Model):
            self._name, self._state = source.name, _State(source, tuned=edits.tuned_axes(source))
        else:
            paths = [source] if isinstance(source, str | os.PathLike) else list(source)
            if not paths:
                raise InputError("There is nothing to build from. Give CAD files, or a Model.")
            parts, notes = read_parts(paths, unit=unit)
            self._name = name or Path(os.path.abspath(paths[0])).stem
            self._state, self._notes = _State(None, tuple(parts)), tuple(notes)
        self._past: list[_State] = []
        self._future: list[_State] = []
        self._observers: list[Callable[[], None]] = []

    @property
    def model(self) -> Model:
        """What has been built. Loose parts are not in it."""
        if self._state.model is None:
            raise InputError("No part is a link yet. Call add_link or add_joint first.")
        return self._state.model

    @property
    def link_names(self) -> tuple[str, ...]:
        """The links so far."""
        return self._state.model.link_names if self._state.model else ()

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the loose parts, which are in no link yet."""
        return tuple(part.name for part in self._state.parts)

    @property
    def scene(self) -> Model:
        """The model with the loose parts standing still in it, to be drawn."""
        model = self._state.model
        loose = [replace(part, kinematic=True) for part in self._state.parts]
        if model is None:
            return Model(self._name, tuple(loose), notes=self._notes)
        if not loose:
            return model
        # Kinematic links would otherwise take the place of a base that is only implied.
        bases = [r.link for r in model.roots if not (r.joint or model.link(r.link).kinematic)]
        return model.adding(*loose).replace(root=bases[0] if bases else model.root)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What `check` finds, and the links that nothing ties to the world."""
        if (model := self._state.model) is None:
            return self._notes
        message = "No joint ties it to the world or to the rest, so it would fall. Add a joint."
        adrift = [root.link for root in model.roots if root.joint and not model.floating]
        loose = (Finding("link_loose", Severity.WARNING, link, message) for link in adrift)
        return (*mechanism.check(model), *loose)

    def snap(self, link: str, point: ArrayLike) -> Feature:
        """Return the face, edge, circle, cylinder or bore of a link that is nearest to a point."""
        scene = self.scene
        body, pose = scene.link(link), tree_poses(scene)[link]
        return snap(body, point, pose=pose)

    def add_link(self, parts: str | Iterable[str], *, name: str = "") -> str:
        """Make one rigid link of loose parts, and return its name: by default the first part's."""
        names = [parts] if isinstance(parts, str) else list(dict.fromkeys(parts))
        if not names:
            raise InputError("A link needs a part. Choose one or more.")
        self._commit(self._linked(self._state, names, name or names[0]))
        return name or names[0]

    def add_joint(
        self,
        kind: str,
        parent: str | None,
        child: str | None,
        at: Feature | Frame | ArrayLike,
        *,
        name: str = "",
    ) -> str:
        """Join two bodies where they lie, and return the joint's name. It has no drive yet.

        Args:
            kind: A `JointType`, such as "revolute".
            parent: A link, or None for the world.
            child: A link, or None for the world.
            at: A feature, or a pose whose z is the joint's axis.
            name: By default the child's, with "_joint".
        """
        state = self._with_links(parent, child)
        model = state.model or self.model
        name = name or unused_name(f"{child or parent}_joint", model.joint_names)
        pose = at.pose if isinstance(at, Feature) else _matrix(at)
        model = edits.with_new_joint(model, name, kind, parent, child, pose)
        self._commit(replace(state, model=model))
        return name

    def remove_joint(self, joint: str) -> None:
        """Take a joint away; its links stay where they are."""
        self.edit(lambda model: edits.without_joint(model, joint))

    def rename_joint(self, joint: str, name: str) -> None:
        """Give a joint, and so its axes, another name."""
        model = self.model.with_joint(joint, name=name)
        axes = dict(zip(self.model.dof_names, model.dof_names, strict=True))
        tuned = tuple(axes[axis] for axis in self._state.tuned)
        self._commit(replace(self._state, model=model, tuned=tuned))

    def anchors(self, joint: str) -> Array:
        """Return the poses (2, 4, 4) of a joint's parent and child anchor, z along its axis."""
        return edits.anchors(self.model, joint)

    def move_anchor(
        self, joint: str, to: Feature | Frame | ArrayLike, *, side: str = "both"
    ) -> None:
        """Put a joint's "parent" or "child" anchor, or "both", on a feature or at a pose.

        Moving both leaves the links where they are. Moving one mates the links anew, unless the
        joint closes a loop: then its anchors part, which is a finding.
        """
        place = to if isinstance(to, Feature) else _matrix(to)
        self.edit(lambda model: edits.with_anchor(model, joint, place, side))

    def set_drive(self, axis: str, driven: bool = True, **settings: Any) -> None:
        """Give a joint axis a position drive, or take it away. Its gains follow later edits.

        `settings` are other attributes of its `Dof`, such as `limit`, `profile` or `max_effort`.
        """
        model = self.model.with_dof(axis, drive=None, passive=not driven, **settings)
        tuned = [name for name in self._state.tuned if name != axis] + [axis] * driven
        self._commit(replace(self._state, model=model, tuned=tuple(tuned)))

    def set_mass(self, links: str | Iterable[str] | None = None, **options: Any) -> None:
        """Weigh some links, or all, with the `density`, `mass` and `center` of `with_mass`."""
        names = [links] if isinstance(links, str) else None if links is None else list(links)
        state = self._with_links(*(names or ()))
        self._commit(replace(state, model=with_mass(state.model or self.model, names, **options)))

    def fix(self, *findings: Finding) -> None:
        """Apply the fixes of some findings, or all that have one."""
        self.edit(lambda model: mechanism.fix(model, findings or None)[0])

    def edit(self, change: Callable[[Model], Model]) -> None:
        """Make any other change, as one step: ``builder.edit(lambda model: ...)``."""
        model = change(self.model)
        kept = edits.still_tuned(self.model, model, self._state.tuned)
        self._commit(replace(self._state, model=model, tuned=kept))

    def adopt(self, scene: Model) -> None:
        """Take over, as one step, the changes that were made to a copy of `scene`."""
        if scene != self.scene and self._state.model:
            links = [link for link in scene.links if link.name not in self.parts]
            self.edit(
                lambda old: scene.replace(links=links, root=old.root) if self.parts else scene
            )

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        """Take back the last step, if there is one."""
        self._travel(self._past, self._future)

    def redo(self) -> None:
        """Take an undone step again, if there is one."""
        self._travel(self._future, self._past)

    def observe(self, changed: Callable[[], None]) -> None:
        """Call `changed` after every step, undo and redo."""
        self._observers.append(changed)

    def unobserve(self, changed: Callable[[], None]) -> None:
        """Stop calling `changed`."""
        self._observers = [other for other in self._observers if other != changed]

    def save(self, path: FilePath) -> tuple[Finding, ...]:
        """Write the model as `articulated_sim.save` does, and its parts to ``NAME_meshes`` beside.

        Returns:
            What the format could not hold, and the loose parts that were left out.
        """
        file = Path(path).expanduser().absolute()
        message = "It is in no link, and was not saved. Make it a link, or part of one."
        left = (Finding("part_left_out", Severity.WARNING, part, message) for part in self.parts)
        return (*save(self.model, file), *left)

    def _with_links(self, *names: str | None) -> _State:
        state = self._state
        for name in filter(None, dict.fromkeys(names)):
            self.scene.link(name)
            state = self._linked(state, [name], name) if name in self.parts else state
        return state

    def _linked(self, state: _State, names: list[str], name: str) -> _State:
        loose = {part.name: part for part in state.parts}
        if unknown := [part for part in names if part not in loose]:
            raise UnknownNameError.among("loose part", unknown[0], loose)
        link = edits.merged(name, [loose.pop(part) for part in names])
        if name in loose:
            raise InputError(f"A loose part is named {name!r}. Give the link another name.")
        first = partial(Model, self._name, notes=self._notes)
        model = state.model.adding(link) if state.model else first((link,))
        return replace(state, model=model, parts=tuple(loose.values()))

    def _commit(self, state: _State) -> None:
        if state.model:
            state = replace(state, model=edits.retuned(state.model, state.tuned))
        if state != self._state:
            self._future = [state]
            self.redo()

    def _travel(self, ahead: list[_State], behind: list[_State]) -> None:
        if ahead:
            behind.append(self._state)
            self._state = ahead.pop()
            for changed in self._observers:
                changed()


def _matrix(pose: Frame | ArrayLike) -> Array:
    return (pose if isinstance(pose, Frame) else Frame.from_matrix(np.asarray(pose))).matrix
