"""A recorded motion as one HTML file, which plays anywhere with no network."""

from __future__ import annotations

import base64
import dataclasses
import json
import math
import os
from collections.abc import Callable, Iterable, Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim._atomic import atomic_path
from articulated_sim._optional import require
from articulated_sim.errors import InputError
from articulated_sim.model.findings import Finding
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.viewer.scene import solids
from articulated_sim.viewer.scene.description import Scene, describe
from articulated_sim.viewer.scene.layers import tendons
from articulated_sim.viewer.scene.marks import Mark, encode
from articulated_sim.viewer.scene.stage import LOOK
from articulated_sim.viewer.scene.surfaces import Surface
from articulated_sim.viewer.text import asset, findings_html, script

_VERSION = 1
_MOST_MARKS = 30e6  # bytes of marks that change; beyond that, each is shown for several frames


@dataclasses.dataclass(frozen=True)
class Film:
    """All that a page shows.

    Attributes:
        times: [s], shape (frames,).
        poses: Of each world's links in turn, shape (frames, worlds * links, 4, 4).
        scene: With the surfaces that are on show.
        collisions: The see-through ones that are drawn over those.
        marks: Those that never change.
        marks_at: Returns the others, in the frame with that index.
        findings: Beside the scene's.
    """

    model: Model
    times: Array
    poses: Array
    scene: Scene
    collisions: Sequence[Surface] = ()
    marks: Iterable[Mark] = ()
    marks_at: Callable[[int], Iterable[Mark]] = lambda _: ()
    findings: Iterable[Finding] = ()


def save_page(
    model: Model,
    times: ArrayLike,
    link_poses: ArrayLike,
    path: str | os.PathLike[str],
    *,
    marks: Iterable[Mark] | None = None,
) -> None:
    """Write a page that plays a motion, and that can be orbited, paused and scrubbed.

    Args:
        model: What moves.
        times: Of the frames, increasing [s], shape (frames,). The player interpolates between.
        link_poses: In the world and the order of `model.link_names`, shape (frames, links, 4, 4).
        path: The file to write.
        marks: What to draw over the model; by default, its tendons.

    Raises:
        InputError: If the arrays do not fit the model or each other, or `path` cannot be written.
    """
    times, link_poses = _checked(model, times, link_poses)
    scene, marks = describe(model, link_poses), tendons(model) if marks is None else marks
    write_page(Film(model, times, link_poses, scene, marks=marks, findings=model.findings), path)


def write_page(film: Film, path: str | os.PathLike[str]) -> None:
    """Write the page that plays a film."""
    pythreejs = require("pythreejs", purpose="An HTML page", extra="notebook")
    model, scene = film.model, film.scene
    images = list(dict.fromkeys(surface.image for surface in scene.surfaces if surface.image))
    surfaces = [  # which name their images by number, since many share one
        dataclasses.replace(x, image=str(images.index(x.image))) if x.image else x
        for x in scene.surfaces
    ]
    recording = {
        "version": _VERSION,
        "gamma": LOOK.gamma,
        "stage": scene.stage,
        "camera": solids.camera(),
        "lights": solids.lights(),
        "floor": solids.floor(),
        "images": images,
        "meshes": [*solids.meshes(surfaces), *solids.meshes(film.collisions, on_top=True)],
        "rows": [surface.link for surface in (*surfaces, *film.collisions)],
        "marks": encode(film.marks, model),
        "changing": _changing_marks(film),
        "times": film.times,
        "placements": scene.stage.placements(film.poses),
    }
    page = Template(asset("page.html")).substitute(
        name=escape(model.name),
        findings=findings_html([*film.findings, *scene.findings]),
        style=asset("view.css", "page.css"),
        # With no "<" in it, no name can end the script element that holds it.
        recording=json.dumps(recording, default=_plain).replace("<", "\\u003c"),
        three=Path(pythreejs.__path__[0], "static", "three.js").read_text(encoding="utf-8"),
        player=script("solids.js", "player.js"),
    )
    with atomic_path(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="xmlcharrefreplace")


def _changing_marks(film: Film) -> dict[str, Any]:
    """Return each distinct mark once, and for every `stride`-th frame the indices of its own."""

    def texts(frame: int) -> list[str]:
        return [json.dumps(mark) for mark in encode(film.marks_at(frame), film.model)]

    count, pool = len(film.times), dict[str, int]()
    probes = np.unique(np.linspace(0, count - 1, 5).astype(int)).tolist()
    size = count * np.mean([sum(map(len, texts(frame))) for frame in probes])
    stride = max(math.ceil(size / _MOST_MARKS), 1)
    frames = [
        [pool.setdefault(text, len(pool)) for text in texts(frame)]
        for frame in range(0, count, stride)
    ]
    return {"pool": [json.loads(text) for text in pool], "frames": frames, "stride": stride}


def _checked(model: Model, times: ArrayLike, link_poses: ArrayLike) -> tuple[Array, Array]:
    try:
        seconds, poses = np.asarray(times, float), np.asarray(link_poses, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"times and link_poses must be arrays of numbers: {error}") from error
    if seconds.ndim != 1 or not len(seconds):
        raise InputError(f"times has shape {seconds.shape}. Give one time for each frame.")
    if poses.shape != (expected := (len(seconds), len(model.links), 4, 4)):
        raise InputError(
            f"link_poses has shape {poses.shape}. Give {expected}: sim.link_poses() at each time."
        )
    finite = np.isfinite(seconds) & np.isfinite(poses).all(axis=(1, 2, 3))
    if not finite.all():
        raise InputError(f"Frame {finite.argmin()} has a NaN or an infinity. Leave it out.")
    if not (later := np.diff(seconds) > 0).all():
        raise InputError(f"Frame {later.argmin() + 1} is no later than the one before. Sort them.")
    return seconds, poses


def _plain(value: Any) -> dict[str, Any]:
    """Turn what JSON cannot hold into what it can; `readRecording` in player.js undoes it."""
    if isinstance(value, np.ndarray):
        data = value.astype(value.dtype.newbyteorder("<"), copy=False).tobytes()
        return {"dtype": value.dtype.name, "base64": base64.b64encode(data).decode()}
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
