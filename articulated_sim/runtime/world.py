"""A world's file, out of which robots may be taken."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from articulated_sim.formats.files import load
from articulated_sim.formats.sdf.resources import find_world
from articulated_sim.runtime.robot import Robot
from articulated_sim.runtime.scene import without


class World:
    """Reads the world of a name, unless that is empty.

    Attributes:
        source: Its file or its text.
        model: What is left of it, if anything.
    """

    def __init__(self, name: str, package_paths: Sequence[str]) -> None:
        self.source = find_world(name, package_paths)
        self.model = load(self.source, package_paths=package_paths) if name else None

    def hand_over(self, name: str | bytes) -> str:
        """If it has a model of that name with a plugin, give that up and return the name."""
        if not (isinstance(name, str) and (model := self.model)):
            return ""
        prefix = f"{name}::"
        plugins = [x for x in model.plugins if not x.prefix.startswith(prefix)]
        if len(plugins) == len(model.plugins):
            return ""
        links = {link for link in model.link_names if link.startswith(prefix)}
        notes = [x for x in model.notes if not f"{x.subject}::".startswith(prefix)]
        model = model.replace(plugins=plugins, notes=notes)
        self.model = without(model, links) if len(links) < len(model.links) else None
        return name

    def own_notes(self, robot: Robot) -> Robot:
        """Return a robot that was read from its file, without the notes that the world has too."""
        said = self.model.notes if self.model else ()
        notes = [note for note in robot.model.notes if note not in said]
        return replace(robot, model=robot.model.replace(notes=notes))
