"""A document as MuJoCo's compiler resolves it, with a name for each of its parts."""

from __future__ import annotations

import re
import warnings
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from articulated_sim._optional import require
from articulated_sim.errors import ModelError
from articulated_sim.formats.mesh_paths import existing_file
from articulated_sim.formats.mjcf.sources import Sources
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.report import Report
from articulated_sim.model.frame import Frame


def frame(position: Any, wxyz: Any = (1.0, 0.0, 0.0, 0.0)) -> Frame:
    """Return the frame of a position and a quaternion in MuJoCo's order."""
    return Frame(position, np.roll(wxyz, -1).tolist())


class Compiled:
    """MuJoCo's arrays for one document. Nothing here steps them.

    Attributes:
        m: The `MjModel`.
        bodies: The bodies' names; likewise `joints`, `tendons` and `actuators`. A part that has
            none is called by its kind and its number.
        link_names: The names of links that are in use; likewise `joint_names` and `tendon_names`.
    """

    def __init__(self, data: bytes, top: Element, path: Path, report: Report) -> None:
        self._mujoco = require("mujoco", purpose="Reading MJCF", extra="mjcf")
        self.report, self.kind = report, cache(self._kind)
        path = path.with_suffix(".xml")  # MuJoCo goes by the name, and is given the text
        texts = Sources(top, path.parent, report).texts | {str(path): data}
        with warnings.catch_warnings(record=True) as remarks:
            warnings.simplefilter("always")
            handler = self._mujoco.get_mju_user_warning()
            self._mujoco.set_mju_user_warning(warnings.warn)  # or it writes a log where we stand
            try:
                m = self.m = self._compile(path, texts)
            except (ValueError, self._mujoco.FatalError) as error:
                raise ModelError(f"MuJoCo's compiler refuses it: {_sentence(error)}") from None
            finally:
                self._mujoco.set_mju_user_warning(handler)
        for remark in remarks:
            report.inform("compiler_remark", report.file_name, _sentence(remark.message))
        self.bodies, self.joints = self.names("body", m.nbody), self.names("joint", m.njnt)
        self.tendons = self.names("tendon", m.ntendon)
        self.actuators = self.names("actuator", m.nactuator)
        self.link_names, self.joint_names = set(self.bodies), set(self.joints)
        self.tendon_names = set(self.tendons)

    def _compile(self, path: Path, texts: dict[str, bytes]) -> Any:
        spec = self._mujoco.MjSpec.from_file(str(path), include=texts)
        # What only drawing or stepping needs would cost time and memory, or be missed if absent.
        for material in spec.materials:
            material.textures = [""] * len(material.textures)
        for light in spec.lights:
            light.texture = ""
        for unused in *spec.textures, *spec.skins:
            spec.delete(unused)
        spec.memory = spec.njmax = spec.nconmax = spec.nstack = -1
        spec.compiler.LRopt.mode = self._mujoco.mjtLRMode.mjLRMODE_NONE
        for asset in *spec.meshes, *spec.hfields:
            named = path.parent / spec.meshdir / asset.file
            if asset.file and (found := existing_file(named)) and found != named:
                asset.file = str(found)
        return spec.compile()

    def names(self, kind: str, count: int) -> list[str]:
        """Return a name of its own for each part of a kind, such as "geom"."""
        given = [self.label(kind, index) for index in range(count)]
        taken = set(given)
        return [name or claim_name(f"{kind}_{index}", taken) for index, name in enumerate(given)]

    def label(self, kind: str, index: int) -> str:
        """Return the name that the file gives a part, which may be empty."""
        code = getattr(self._mujoco.mjtObj, f"mjOBJ_{kind.upper()}")
        return self._mujoco.mj_id2name(self.m, code, int(index)) or ""

    def _kind(self, enum: str, value: int) -> str:
        """Return the word for a value of one of MuJoCo's enums: "hinge" for ("Joint", 3)."""
        return getattr(self._mujoco, f"mjt{enum}")(int(value)).name.partition("_")[2].lower()

    def on(self, *flags: str) -> bool:
        """Return whether none of these parts of the physics is disabled by ``<flag>``."""
        bits = (getattr(self._mujoco.mjtDisableBit, f"mjDSBL_{flag.upper()}") for flag in flags)
        return not any(self.m.opt.disableflags & int(bit) for bit in bits)

    def link(self, body: int) -> str | None:
        """Return a body's link, or None for the world."""
        return self.bodies[body] if body else None

    def site(self, site: int) -> tuple[str | None, Frame]:
        """Return the link that carries a site, and the site's frame there."""
        m = self.m
        return self.link(m.site_bodyid[site]), frame(m.site_pos[site], m.site_quat[site])

    def lacks(self, subject: str, what: str, outcome: str = "is left out") -> None:
        """Warn of something that changes the motion and is not simulated."""
        self.report.warn("mjcf_unsupported", subject, f"{what} is not simulated, and {outcome}.")


def _sentence(error: object) -> str:
    text = re.sub(r"^(XML )?Error: ", "", str(error).strip())
    return "; ".join(line.strip() for line in text.splitlines() if line.strip()).rstrip(".") + "."
