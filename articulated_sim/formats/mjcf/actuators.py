"""From MJCF's actuators to ours: one for each entry of ``ctrl``, whether or not we can run it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from articulated_sim.formats.mjcf.compiled import Compiled
from articulated_sim.formats.names import claim_name
from articulated_sim.model.actuators import UNBOUNDED, Actuator, Dynamics, Range
from articulated_sim.model.couplings import Gear, Mimic, SpatialTendon, coupled_dofs
from articulated_sim.model.model import Model

_DYNAMICS = {
    "none": Dynamics.NONE,
    "filter": Dynamics.FILTER,
    "filterexact": Dynamics.FILTER,
    "integrator": Dynamics.INTEGRATOR,
}
_INSTANT = 1e-15  # s: MuJoCo's least time constant


def read_actuators(source: Compiled) -> Iterator[Actuator]:
    m, taken = source.m, set(source.actuators)
    for a, name in enumerate(source.actuators):
        lacking = _lacking(source, a)
        if lacking:
            source.lacks(name, lacking, "its control does nothing")
        group = m.actuator_group[a]
        off = not source.on("actuation") or (0 <= group < 31 and m.opt.disableactuator >> group & 1)
        for entry in range(m.actuator_ctrlnum[a]):
            u = m.actuator_ctrladr[a] + entry
            controls = _range(
                m.actuator_ctrllimited[u] and source.on("clampctrl"), m.actuator_ctrlrange[u]
            )
            label = claim_name(name, taken) if entry else name
            yield Actuator(
                label, control_range=controls, **({} if lacking or off else _law(source, a))
            )


def with_idle_axes_passive(model: Model) -> Model:
    """Mark the axes that no actuator moves, so that `with_drives` leaves a walker's root free."""
    pulled = {actuator.tendon for actuator in model.actuators}
    tendons = [c for c in model.couplings if not isinstance(c, Mimic | Gear) and c.name in pulled]
    moved = {actuator.axis for actuator in model.actuators if actuator.axis}
    moved.update(axis for tendon in tendons for axis in coupled_dofs(tendon))
    if not moved or any(isinstance(tendon, SpatialTendon) for tendon in tendons):
        return model
    idle = (name for name in model.dof_names if name not in moved)
    return model.with_dofs({name: replace(model.dof(name), passive=True) for name in idle})


def _range(limited: bool, ends: Any) -> Range:
    return (ends[0], ends[1]) if limited else UNBOUNDED


def _lacking(source: Compiled, a: int) -> str:
    """Return what an actuator is, if it is something that we lack."""
    m = source.m
    transmission = source.kind("Trn", m.actuator_trntype[a])
    if m.actuator_plugin[a] >= 0:
        return "An actuator of a plugin"
    for enum, types, known in (
        ("Dyn", m.actuator_dyntype, _DYNAMICS),
        ("Gain", m.actuator_gaintype, ("fixed", "affine")),
        ("Bias", m.actuator_biastype, ("none", "affine")),
    ):
        if (kind := source.kind(enum, types[a])) not in known:
            return f"A {kind} actuator"
    if transmission.startswith("joint"):
        joint = source.kind("Joint", m.jnt_type[m.actuator_trnid[a, 0]])
        return "" if joint in ("hinge", "slide") else f"An actuator on a {joint} joint"
    return {"tendon": "", "body": "Adhesion"}.get(transmission, f"An actuator on a {transmission}")


def _law(source: Compiled, a: int) -> dict[str, Any]:
    m, target = source.m, source.m.actuator_trnid[a, 0]
    gain, bias = m.actuator_gainprm[a], m.actuator_biasprm[a]
    law: dict[str, Any] = {
        "gear": m.actuator_gear[m.actuator_outadr[a], 0],
        "gain": gain[0],
        "force_range": _range(m.actuator_forcelimited[a], m.actuator_forcerange[a]),
        "dynamics": _DYNAMICS[source.kind("Dyn", m.actuator_dyntype[a])],
        "activation_range": _range(m.actuator_actlimited[a], m.actuator_actrange[a]),
    }
    if source.kind("Trn", m.actuator_trntype[a]) == "tendon":
        law["tendon"] = source.tendons[target]
    else:
        law["axis"] = source.joints[target]
    if source.kind("Gain", m.actuator_gaintype[a]) == "affine":
        law["gain_slopes"] = gain[1:3]
    if source.kind("Bias", m.actuator_biastype[a]) == "affine":
        law |= {"bias": bias[0], "stiffness": 0.0 - bias[1], "damping": 0.0 - bias[2]}
    if law["dynamics"] is Dynamics.FILTER:
        law["time_constant"] = max(m.actuator_dynprm[a, 0], _INSTANT)
    return law
