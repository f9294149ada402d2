"""Annotations that are drawn over the model, with sizes in pixels whatever the zoom.

Points [m] are in the frame of a mark's `link`, or in the world if that is None, so a mark follows
its link with no further message. Colours are CSS colours, or `INK`, which follows the theme.
"""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, MISSING, dataclass, fields
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.model.model import Model

INK = "ink"
RED, GREEN, BLUE = AXIS_COLORS = "#e5484d", "#30a46c", "#3e7bfa"
ORANGE, PURPLE = "#f08c00", "#a855f7"


@dataclass(frozen=True, eq=False, kw_only=True)
class _Placed:
    """What all marks in the scene share.

    Attributes:
        link: The link that carries it, or None for the world.
        tip: Plain text that is shown while the pointer is on it.
        key: If given, a click on it is a `Pointer` event with this key.
        draggable: Whether dragging it sends events, rather than turning the view.
    """

    link: str | None = None
    color: str = INK
    tip: str = ""
    key: str = ""
    draggable: bool = False


@dataclass(frozen=True, eq=False)
class Dot(_Placed):
    """A round marker of radius `size` [px], with a dashed `ring` and a `label` if wanted."""

    point: ArrayLike
    _: KW_ONLY
    size: float = 4
    style: Literal["filled", "hollow", "quartered", "target"] = "filled"
    ring: bool = False
    label: str = ""


@dataclass(frozen=True, eq=False)
class Line(_Placed):
    """A path through `points`, shape (n, 3), that is `width` [px] wide.

    Attributes:
        links: A link for each point, in place of `link`, for a path across several.
        fill: The opacity of the area that it encloses. Above 0, the path is closed.
        arrow: Whether it ends in an arrowhead.
    """

    points: ArrayLike
    _: KW_ONLY
    links: Sequence[str | None] = ()
    width: float = 1.5
    style: Literal["solid", "dashed", "dotted"] = "solid"
    fill: float = 0.0
    arrow: bool = False


@dataclass(frozen=True, eq=False)
class Tint:
    """Makes a link's surfaces glow in a colour, given as ``#rrggbb``."""

    link: str
    color: str


@dataclass(frozen=True, eq=False)
class Caption:
    """Plain text in a corner of the view, with a `tip` that is shown while it is pointed at."""

    text: str
    _: KW_ONLY
    corner: Literal["bottom-left", "bottom-right", "top-right"] = "bottom-left"
    color: str = INK
    tip: str = ""


@dataclass(frozen=True, eq=False)
class Wake:
    """In a page, the path of a `point` of a link over the last so many `frames`."""

    link: str
    point: ArrayLike
    frames: int
    color: str


@dataclass(frozen=True, eq=False)
class Rays:
    """A scan from a `point` of the world. Its `hits` are measured from there, in float32 (n, 3)."""

    point: ArrayLike
    hits: np.ndarray
    color: str
    link: None = None


@dataclass(frozen=True, eq=False)
class Picture:
    """An image, given by its data `uri`, in a corner of the view and under a `text`."""

    text: str
    uri: str
    corner: str = "bottom-left"


Mark = Dot | Line | Tint | Caption | Wake | Rays | Picture


def circle(
    center: ArrayLike, u: ArrayLike, v: ArrayLike, start: float = 0.0, end: float = 2 * np.pi
) -> np.ndarray:
    """Return points of ``center + u cos(a) + v sin(a)``, for angles a from `start` to `end`."""
    angles = np.linspace(start, end, 2 + int(8 * abs(end - start)))
    return np.asarray(center) + np.column_stack([np.cos(angles), np.sin(angles)]) @ np.array([u, v])


def encode(marks: Iterable[Mark], model: Model) -> list[dict[str, Any]]:
    """Return the marks as overlay.js reads them, with links as rows of `Stage.placements`."""

    def row(link: str | None) -> int:
        return len(model.links) if link is None else model.link_index(link)

    encoded = []
    for mark in marks:
        entry: dict[str, Any] = {"kind": type(mark).__name__.lower()}
        for field in fields(mark):
            value = getattr(mark, field.name)
            if field.name in ("point", "points"):
                entry["points"] = np.asarray(value, float).reshape(-1, 3).round(7).tolist()
            elif field.name == "hits":
                entry["hits"] = base64.b64encode(value.tobytes()).decode()
            elif field.name == "link":
                entry["row"] = row(value)
            elif field.name == "links" and value:
                entry["rows"] = [row(link) for link in value]
            elif value or field.default is MISSING:
                entry[field.name] = value
        # JSON has no NaN, and a point that is nowhere cannot be drawn.
        if np.isfinite(entry.get("points", 0)).all():
            encoded.append(entry)
    return encoded
