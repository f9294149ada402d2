"""Which of MJCF's geoms collide, and with what friction."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim.formats.mjcf.compiled import Compiled
from articulated_sim.formats.names import claim_name
from articulated_sim.model.contact import ContactRules
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import Mesh, MeshForm, Shape, bare
from articulated_sim.model.surfaces import Mixing, MixingRule
from articulated_sim.model.touching import Mask, may_touch


class Contacts:
    """The geoms that collide, in the order of the model's collision shapes.

    Attributes:
        geoms: Their numbers.
        touching: The pairs of them that MuJoCo collides.
    """

    def __init__(self, source: Compiled) -> None:
        m, self._source = source.m, source
        solid = (m.geom_contype | m.geom_conaffinity) != 0
        solid[m.pair_geom1] = solid[m.pair_geom2] = True
        self.geoms = np.flatnonzero(solid)
        limits.COLLIDERS.check(len(self.geoms), "it")
        self._bodies = m.geom_bodyid[self.geoms]
        self._pairs = tuple(np.searchsorted(self.geoms, x) for x in (m.pair_geom1, m.pair_geom2))
        moves = np.zeros(m.nbody, bool)
        for body in range(1, m.nbody):
            moves[body] = m.body_jntnum[body] or moves[m.body_parentid[body]]
        self._moves = moves[self._bodies]
        self._possible = self._moves[:, None] | self._moves
        self.touching = self._filtered() & self._possible
        names = source.names("geom", m.ngeom)
        self._names = [names[g] for g in self.geoms]

    def _filtered(self) -> Mask:
        m, bodies = self._source.m, self._bodies
        touching = m.geom_contype[self.geoms, None] & m.geom_conaffinity[self.geoms] != 0
        welds = m.body_weldid[bodies]
        apart = np.equal.outer(welds, welds)
        if self._source.on("filterparent"):  # but for the world's children
            apart |= np.equal.outer(m.body_weldid[m.body_parentid[welds]], welds) & (welds != 0)
        for signature in m.exclude_signature.tolist():
            apart[np.ix_(bodies == signature >> 16, bodies == signature & 0xFFFF)] = True
        touching = (touching | touching.T) & ~(apart | apart.T)
        touching[self._pairs] = touching[self._pairs[::-1]] = True
        return touching

    def collisions(self, shapes: list[Shape]) -> Iterator[tuple[int, Shape]]:
        """Yield each colliding geom's body, and its shape with a surface."""
        m = self._source.m
        rule = {"min": MixingRule.MINIMUM}.get(self._mixing(), MixingRule.OWN)
        for g, friction in zip(self.geoms, self._frictions().tolist(), strict=True):
            shape, dimensions = bare(shapes[g]), m.geom_condim[g]
            hull = isinstance(shape.geometry, Mesh)
            surface: dict[str, Any] = {
                "friction": friction,
                "friction_mixing": Mixing(rule, int(m.geom_priority[g])),
                "spinning_resistance": m.geom_friction[g, 1] * (dimensions > 3),
                "rolling_resistance": m.geom_friction[g, 2] * (dimensions > 4),
                "collides_as": MeshForm.HULL if hull else MeshForm.MESH,
            }
            yield m.geom_bodyid[g], replace(shape, **surface)

    def _mixing(self) -> str:
        return self._source.kind("FricMix", self._source.m.opt.fricmix)

    def _mixed(self, values: Array, rule: str = "max") -> Array:
        """Return each pair's value: that of the higher priority, or else by the rule."""
        ranks, a, b = self._source.m.geom_priority[self.geoms], values[:, None], values
        even = {"max": np.maximum(a, b), "min": np.minimum(a, b)}.get(rule, np.sqrt(a * b))
        return np.where(ranks[:, None] > ranks, a, np.where(ranks[:, None] < ranks, b, even))

    def _frictions(self) -> Array:
        """Return a friction for each geom, and warn of the pairs that those do not suit.

        A geom with ``condim="1"`` slides freely on its like, yet its friction counts against the
        others. So it is given none only where that loses nothing.
        """
        m, touching = self._source.m, self.touching
        own, rough = m.geom_friction[self.geoms, 0], m.geom_condim[self.geoms] > 1
        wanted = self._mixed(own, self._mixing()) * self._mixed(rough.astype(float))
        given = m.pair_friction[:, 0] * (m.pair_dim > 1)
        wanted[self._pairs] = wanted[self._pairs[::-1]] = given
        needed = (touching & (wanted == own[:, None]) & (wanted > own * rough)).any(axis=1)
        settled = (touching & (rough | ~self._moves)).any(axis=1) | ~self._moves
        rule = "min" if self._mixing() == "min" else "max"
        frictions = np.where(rough | needed | ~settled | (rule == "min"), own, 0.0)
        found = self._mixed(frictions, rule)
        wrong = np.argwhere(np.triu(touching & ~np.isclose(found, wanted, atol=1e-4)))
        if len(wrong) and self._source.on("constraint", "contact"):
            a, b = wrong[0]
            message = (
                f"Friction is by shape here, not by pair, so {len(wrong)} pairs have another "
                f"than in MuJoCo. {self._names[a]!r} on {self._names[b]!r} has {found[a, b]:g} for "
                f"{wanted[a, b]:g}."
            )
            self._source.report.warn(
                "pair_friction_differs", self._source.report.file_name, message
            )
        return frictions

    def with_rules(self, model: Model) -> Model:
        """Return the model with contact rules under which the same pairs collide as in MuJoCo."""
        if not len(self.geoms) or not self._source.on("constraint", "contact"):
            return model
        taken, groups = set(model.link_names), defaultdict[int, list[str]](list)
        exclude = list(self._mask_rules(groups, taken))
        model = _grouped(model, groups).replace(contact=ContactRules(exclude=tuple(exclude)))
        found, include = may_touch(model) & self._possible, list[tuple[str, str]]()
        self._spare_bases(found)
        alone: dict[int, str] = {}

        def single(row: int) -> str:
            if row not in alone:
                groups[row].append(alone.setdefault(row, claim_name(self._names[row], taken)))
            return alone[row]

        differs = np.argwhere(np.triu(found != self.touching))
        for ends in dict.fromkeys(map(tuple, self._bodies[differs].tolist())):
            rows, columns = (np.flatnonzero(self._bodies == body) for body in ends)
            wanted = self.touching[np.ix_(rows, columns)]
            if wanted.all() or not wanted.any():
                a, b = (self._source.bodies[body] for body in ends)
                (include if wanted.all() else exclude).append((a, b))
                continue
            for i, j in np.argwhere(wanted != found[np.ix_(rows, columns)]):
                (include if wanted[i, j] else exclude).append((single(rows[i]), single(columns[j])))
        rules = ContactRules(exclude=tuple(exclude), include=tuple(include))
        return _grouped(model, groups).replace(contact=rules)

    def _spare_bases(self, found: Mask) -> None:
        """MuJoCo collides a fixed body with what is jointed to it. That would jam a rigid joint."""
        m, welds = self._source.m, self._source.m.body_weldid[self._bodies]
        based = self.touching & ~found & (welds == 0)[:, None]
        based &= m.body_weldid[m.body_parentid[welds]] == 0
        based[self._pairs] = based[self._pairs[::-1]] = False
        self.touching &= ~(based | based.T)
        if len(bodies := np.unique(self._bodies[based.any(axis=0)])):
            names = ", ".join(self._source.bodies[body] for body in bodies)
            message = (
                f"These do not collide with the fixed link that they are jointed to, as they do in "
                f"MuJoCo: {names}. If they should, add the pairs to ContactRules.include."
            )
            self._source.report.warn("base_not_touched", self._source.report.file_name, message)

    def _mask_rules(
        self, groups: dict[int, list[str]], taken: set[str]
    ) -> Iterator[tuple[str, str]]:
        """Put geoms in a group for each ``contype`` and ``conaffinity``; yield those kept apart."""
        m = self._source.m
        masks = [
            *zip(
                *(x[self.geoms].tolist() for x in (m.geom_contype, m.geom_conaffinity)), strict=True
            )
        ]
        pairs = combinations_with_replacement(dict.fromkeys(masks), 2)
        apart = [(a, b) for a, b in pairs if not (a[0] & b[1] or a[1] & b[0])]
        names = {
            mask: claim_name(f"contype_{mask[0]}_conaffinity_{mask[1]}", taken)
            for mask in dict.fromkeys(mask for pair in apart for mask in pair)
        }
        for row, mask in enumerate(masks):
            groups[row] += [names[mask]] if mask in names else []
        return ((names[a], names[b]) for a, b in apart)


def _grouped(model: Model, groups: dict[int, list[str]]) -> Model:
    links, row = [], 0
    for link in model.links:
        shapes = (replace(x, groups=tuple(groups[i])) for i, x in enumerate(link.collisions, row))
        links.append(replace(link, collisions=tuple(shapes)))
        row += len(link.collisions)
    return model.replace(links=links)
