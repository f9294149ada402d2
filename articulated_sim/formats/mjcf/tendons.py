"""From MJCF's fixed and spatial tendons to ours."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from articulated_sim.formats.mjcf.bodies import reflected
from articulated_sim.formats.mjcf.compiled import Compiled
from articulated_sim.formats.names import claim_name
from articulated_sim.model.couplings import Attachment, FixedTendon, SpatialTendon
from articulated_sim.model.dof import UNLIMITED, Limit

Tendon = FixedTendon | SpatialTendon


def read_tendons(source: Compiled) -> Iterator[Tendon]:
    """Yield the tendons. A spring with a dead band is the soft limit of one more, `NAME_spring`."""
    m = source.m
    for t, name in enumerate(source.tendons):
        route = route_of(source, t)
        limited = m.tendon_limited[t] and source.on("constraint", "limit")
        stiffness, (short, long) = (
            m.tendon_stiffness[t] * source.on("spring"),
            m.tendon_lengthspring[t],
        )
        damping, armature = reflected(source, "tendon", t)
        if armature or m.tendon_armature[t]:
            source.lacks(name, "A tendon's armature")
        damping = (damping + m.tendon_damping[t]) * source.on("damper")
        tendon = replace(route, stiffness=stiffness * (short == long), damping=damping)
        yield with_length(tendon, Limit(*m.tendon_range[t]) if limited else UNLIMITED, short)
        if stiffness and short != long:
            band = replace(route, name=claim_name(f"{name}_spring", source.tendon_names))
            yield with_length(band, Limit(short, long, stiffness=stiffness))


def with_length(tendon: Tendon, limit: Limit, rest: float = 0.0) -> Tendon:
    """Return a tendon with that range and rest length."""
    if isinstance(tendon, FixedTendon):
        return replace(tendon, limit=limit, rest_length=rest)
    *points, end = tendon.attachments
    return replace(tendon, attachments=(*points, replace(end, limit=limit, rest_length=rest)))


def route_of(source: Compiled, t: int) -> Tendon:
    """Return a tendon that has the length of MuJoCo's, and no law."""
    m, name = source.m, source.tendons[t]
    wraps = [
        (source.kind("Wrap", m.wrap_type[i]), m.wrap_objid[i], m.wrap_prm[i])
        for i in range(m.tendon_adr[t], m.tendon_adr[t] + m.tendon_num[t])
    ]
    if wraps[0][0] == "joint":
        return FixedTendon(name, tuple((source.joints[j], weight) for _, j, weight in wraps))
    points: list[Attachment] = []
    share, joined = 1.0, True
    for kind, index, divisor in wraps:
        if kind == "pulley":  # the gap between two branches is a segment that counts for nothing
            share, joined = 1 / divisor, False
        elif kind == "site":
            link, place = source.site(index)
            label = claim_name(source.label("site", index) or "site", {x.name for x in points})
            parent, weight = (points[-1].name, share * joined) if points else (None, 1.0)
            points.append(Attachment(label, link, place.position, parent=parent, weight=weight))
            joined = True
        else:
            source.lacks(name, f"Wrapping round a {kind}", "the tendon runs straight")
    return SpatialTendon(name, tuple(points))
