"""Reading ``<link>``: mass properties, shapes and colours."""

from __future__ import annotations

from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.urdf.cleaning import frame_of, name_of, parse
from articulated_sim.formats.urdf.gazebo import LINK_TAGS, GazeboTags
from articulated_sim.formats.xml_names import first, note_unknown
from articulated_sim.formats.xml_numbers import spelled
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.link import MASSLESS, Link
from articulated_sim.model.shapes import Box, Capsule, Cylinder, Geometry, Mesh, Shape, Sphere
from articulated_sim.model.triangles import Color


class LinkReader:
    """Reads the links of `robot`."""

    def __init__(self, robot: Element, gazebo: GazeboTags, report: Report) -> None:
        self._report, self._gazebo = report, gazebo
        # Any material can be named from anywhere; those at the top come first.
        self._materials: dict[str, Element] = {}
        for material in robot.findall("material") + robot.findall("link/*/material"):
            if material.get("name") and len(material):
                self._materials.setdefault(material.attrib["name"], material)

    def read(self, element: Element) -> Link:
        """Return the link of a ``<link>``."""
        name = name_of(element)
        known = ("name", "inertial", "visual", "collision", *LINK_TAGS)
        note_unknown(element, known, name, self._report)
        with within(f"link {name!r}"):
            return Link(
                name,
                inertia=self._inertia(element, name),
                visuals=self._shapes(element, "visual", name),
                collisions=self._shapes(element, "collision", name),
            )

    def _inertia(self, link: Element, name: str) -> Inertia:
        if (element := first(link, "inertial", name, self._report)) is None:
            return MASSLESS
        inertial = parse(element, name, self._report)
        matrix = inertial.inertia.to_matrix() if inertial.inertia else MASSLESS.matrix
        return Inertia.from_matrix(inertial.mass, (0, 0, 0), matrix).moved(
            frame_of(inertial.origin)
        )

    def _shapes(self, link: Element, tag: str, name: str) -> tuple[Shape, ...]:
        shapes = []
        for element in link.findall(tag):
            try:
                parsed = parse(element, name, self._report)
                shape = Shape(
                    self._geometry(element, parsed.geometry),
                    frame=frame_of(parsed.origin),
                    color=self._color(parsed.material, name),
                    texture=self._texture(element) if tag == "visual" else "",
                    name=element.get("name", ""),
                )
                if tag == "collision":
                    shape = replace(shape, **self._gazebo.surface(element, link))
                shapes.append(shape)
            except ModelError as error:
                self._report.warn("shape_dropped", name, f"A <{tag}> is left out: {error}")
        return tuple(shapes)

    def _geometry(self, shape: Element, parsed: Any) -> Geometry:
        if hasattr(parsed, "filename"):
            return Mesh(parsed.filename, scale=parsed.scale or (1.0, 1.0, 1.0))
        if hasattr(parsed, "size"):
            return Box(parsed.size)
        if not hasattr(parsed, "length"):
            return Sphere(parsed.radius)
        kind = Cylinder if shape.find("geometry[1]/capsule") is None else Capsule
        return kind(parsed.radius, parsed.length)

    def _texture(self, visual: Element) -> str:
        material = visual.find("material")
        if material is not None and not len(material):
            material = self._materials.get(material.get("name", ""))
        texture = None if material is None else material.find("texture")
        return "" if texture is None else texture.get("filename", "").strip()

    def _color(self, material: Any, link: str) -> Color | None:
        if material is None:
            return None
        if material.color is None and material.name in self._materials:
            material = parse(self._materials[material.name], link, self._report)
        elif material.color is None and material.name:
            advice = suggestion(material.name, self._materials)
            message = f"No material of this name is defined, so it gives no colour. {advice}"
            self._report.inform("material_undefined", material.name, message)
        if material.color is None:
            return None
        rgba = material.color.rgba
        *rgb, opacity = rgba
        if max(rgb) >= 2:  # typed as bytes
            rgb, opacity = [x / 255 for x in rgb], opacity / 255 if opacity > 1 else opacity
        red, green, blue, opacity = (min(max(x, 0.0), 1.0) for x in (*rgb, opacity))
        if [red, green, blue, opacity] != rgba:
            message = (
                f'The colour "{spelled(*rgba)}" is read as "{red:.3g} {green:.3g} {blue:.3g} '
                f'{opacity:.3g}". Give numbers from 0 to 1.'
            )
            self._report.inform("color_out_of_range", material.name or link, message)
        return red, green, blue, opacity
