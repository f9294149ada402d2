"""Findings for what an MJCF file says that no other part of the reader takes up."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from articulated_sim.formats.mjcf.compiled import Compiled
from articulated_sim.formats.mjcf.tendons import route_of
from articulated_sim.model.couplings import FixedTendon

# By the kind of part: each array whose entries we take as zero, and what it holds.
_DROPPED = {
    "joint": {
        "jnt_stiffnesspoly": "A spring's nonlinear part",
        "jnt_springyield": "A spring's yield",
    },
    "tendon": {
        "tendon_frictionloss": "A tendon's friction",
        "tendon_stiffnesspoly": "A spring's nonlinear part",
        "tendon_dampingpoly": "Nonlinear damping",
        "tendon_springyield": "A spring's yield",
        "tendon_actfrclimited": "A tendon's actuatorfrcrange",
    },
    "actuator": {"actuator_delay": "A delay", "actuator_dampingpoly": "Nonlinear damping"},
    "geom": {"geom_surfacevel": "A surface's velocity", "geom_adhesion": "Adhesion"},
    "pair": {"pair_adhesion": "Adhesion"},
}
_SOFT = 0.02  # s: MuJoCo's default time constant, which stands for a rigid constraint
_SHOWN = 3  # names in a message


def note_unread(source: Compiled, colliding: Sequence[int]) -> None:
    """Name all that is left out, given the geoms that can touch any."""
    m, report = source.m, source.report
    for kind, arrays in _DROPPED.items():
        for array, what in arrays.items():
            values = getattr(m, array)
            for index in np.unique(np.nonzero(values)[0]):
                source.lacks(source.label(kind, index) or f"{kind} {index}", what)
    for k in np.unique(np.nonzero(m.dof_dampingpoly)[0]):
        source.lacks(source.joints[m.dof_jntid[k]], "Nonlinear damping")
    for j in np.flatnonzero(m.jnt_actgravcomp & m.jnt_actfrclimited).tolist():
        source.lacks(source.joints[j], "actuatorgravcomp", "its compensation has no bound")
    for j in np.flatnonzero(m.jnt_actfrclimited).tolist():
        if _escapes_range(source, j):
            source.lacks(
                source.joints[j],
                "actuatorfrcrange on tendons or several servos",
                "bounds the others alone",
            )
    if m.opt.density or m.opt.viscosity:
        for body in np.unique(m.geom_bodyid[m.geom_fluid[:, 0] > 0]):
            source.lacks(source.bodies[body], "The ellipsoid model of a fluid", "a box's is used")
    for f, name in enumerate(source.names("flex", m.nflex)):
        source.lacks(name, f"A flex of {m.flex_vertnum[f]} vertices", "its bodies move apart")
    for p, name in enumerate(source.names("plugin", m.nplugin)):
        if p not in m.sensor_plugin:
            source.lacks(name, "A plugin")
    if m.opt.enableflags & 1:
        source.lacks(report.file_name, "The override of contact parameters")
    _note_softness(source, np.array(colliding, int))
    for what, count in ("site", m.nsite), ("light", m.nlight):
        for _ in range(count):
            report.skip(f"<{what}>")
    message = f"It asks for steps of {m.opt.timestep:g} s. A model holds no step: give that as dt."
    report.inform("timestep_unused", report.file_name, message)


def _escapes_range(source: Compiled, j: int) -> bool:
    """Return whether an actuator that may load a joint is solved apart from the joint's law."""
    m, servos = source.m, []
    for a, target in enumerate(m.actuator_trnid[:, 0]):
        kind = source.kind("Trn", m.actuator_trntype[a])
        if kind == "tendon":
            route = route_of(source, target)
            if not isinstance(route, FixedTendon) or source.joints[j] in dict(route.weights):
                return True
        elif kind.startswith("joint") and target == j and m.actuator_biasprm[a, 1:3].any():
            servos.append(m.actuator_forcelimited[a])
    return len(servos) > 1 and any(servos)


def _note_softness(source: Compiled, geoms: np.ndarray) -> None:
    m, found = source.m, []

    def soft(solref: np.ndarray) -> np.ndarray:
        return (solref[:, 0] > _SOFT) | (solref[:, 0] <= 0) | (solref[:, 1] < 1)

    def add(what: str, kind: str, indices: np.ndarray) -> None:
        if len(indices):
            names = ", ".join(source.label(kind, i) or f"{kind} {i}" for i in indices[:_SHOWN])
            more = f" and {len(indices) - _SHOWN} more" * (len(indices) > _SHOWN)
            found.append(f"the {what} of {names}{more}")

    if source.on("constraint", "limit"):
        for kind, limited, solref, margin in (
            ("joint", m.jnt_limited, m.jnt_solref, m.jnt_margin),
            ("tendon", m.tendon_limited, m.tendon_solref_lim, m.tendon_margin),
        ):
            add("solreflimit", kind, np.flatnonzero(limited & soft(solref)))
            add("limit's margin", kind, np.flatnonzero(limited & (margin != 0)))
    if source.on("constraint", "equality"):
        add("solref", "equality", np.flatnonzero(soft(m.eq_solref)))
    if source.on("constraint", "contact"):
        add("solref", "geom", geoms[soft(m.geom_solref[geoms])])
        add("margin", "geom", geoms[m.geom_margin[geoms] != 0])
        add("solref or margin", "pair", np.flatnonzero(soft(m.pair_solref) | (m.pair_margin != 0)))
    if found:
        message = (
            "Limits, equalities and contacts are rigid here, and act where they are drawn. "
            f"So these are left out: {'; '.join(found)}."
        )
        source.report.warn("softness_ignored", source.report.file_name, message)
