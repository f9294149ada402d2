"""Gazebo's ``<plugin>`` element, which URDF and SDF share."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from articulated_sim.model.plugins import Plugin


def read_plugin(element: Element) -> Plugin:
    """Return all that a ``<plugin>`` says, in its order."""
    settings, stack = [], [(child.tag, child) for child in reversed(element)]
    while stack:
        path, inner = stack.pop()
        stack += [(f"{path}/{child.tag}", child) for child in reversed(inner)]
        if not len(inner):
            settings.append((path, (inner.text or "").strip()))
    return Plugin(element.get("filename", ""), element.get("name", ""), tuple(settings))
