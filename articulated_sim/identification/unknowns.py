"""The parameters of a fit: their values in a model, how far they may be off, and what is physical.

A link has ten, in which efforts are linear. They are taken about the centre of mass that the model
gives it: the mass, the mass times the shift of the centre, and the inertia.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from articulated_sim._text import effort_unit, si_unit
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

GROUPS = ("inertia", "friction", "armature")
LAWS = ("friction", "damping", "armature")  # of an axis
_INERTIAL = {"mass": "kg"} | {f"moment_{axis}": "kg m" for axis in "xyz"}
_INERTIAL |= {f"i{pair}": "kg m^2" for pair in ("xx", "yy", "zz", "xy", "xz", "yz")}
_ENTRIES = (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)
_SHORTEST = 0.02  # m: the least size that a link is taken to have
_LAW_SHARE = 0.3  # of an axis's effort: what each of its laws might account for
_MARGIN = 0.01  # of the model's own mass distribution: the least that is left of it


def _pseudo_inertia(values: Array) -> Array:
    """Return the integral of ``(r, 1) (r, 1)' dm``. A real body's has no negative eigenvalue."""
    inertia = np.zeros((3, 3))
    inertia[_ENTRIES] = inertia[_ENTRIES[::-1]] = values[4:]
    spread, moment = 0.5 * np.trace(inertia) * np.eye(3) - inertia, values[1:4, None]
    return np.block([[spread, moment], [moment.T, values[:1, None]]])


_BASIS = np.array([_pseudo_inertia(unit) for unit in np.eye(10)])
_FROM_PSEUDO = np.linalg.pinv(_BASIS.reshape(10, 16))


def _values(inertia: Inertia) -> Array:
    return np.array([inertia.mass, 0, 0, 0, *inertia.moments, *inertia.products])


def _to_origin(center: Sequence[float]) -> Array:
    """Return the map from a link's ten about a centre to those about its origin."""
    shift = np.eye(4)
    shift[:3, 3] = center
    return ((shift @ _BASIS @ shift.T).reshape(10, 16) @ _FROM_PSEUDO).T


def _inertia(values: Array, about: Sequence[float]) -> Inertia:
    pseudo, mass = _pseudo_inertia(values), float(values[0])
    if mass <= 0:
        return Inertia()
    shift = values[1:4] / mass
    spread = pseudo[:3, :3] - mass * np.outer(shift, shift)
    return Inertia.from_matrix(mass, shift + about, np.trace(spread) * np.eye(3) - spread)


class Bound(NamedTuple):
    """``offset + change[places] @ basis`` must have no negative eigenvalue, as at `inside`."""

    places: slice
    offset: Array
    basis: Array
    inside: Array


class Unknowns:
    """First come the ten of each of `links`, then the `laws`: pairs of one of `LAWS` and an axis.

    Attributes:
        prior: Their values in the model.
        to_links: The map from the links' part to all links' values about their origins.
        inertias: Those values in the model.
        coefficients: The model's `LAWS`, shape (3, dofs).
    """

    def __init__(
        self, model: Model, links: Sequence[str], axes: Sequence[int], groups: Collection[str]
    ) -> None:
        self._model, self.links = model, list(links)
        self.laws = [
            (law, k)
            for k in axes
            for law, group in enumerate(("friction", "friction", "armature"))
            if group in groups
        ]
        self.coefficients = np.array(
            [(d.friction.dynamic, d.damping, d.armature) for d in model.dofs]
        ).T
        own = [link.inertia for link in model.links]
        self.inertias = np.concatenate([_to_origin(x.center) @ _values(x) for x in own])
        self.to_links = np.zeros((10 * len(own), 10 * len(links)))
        self.names, self.units, values = list[str](), list[str](), list[float]()
        for place, name in enumerate(links):
            index = model.link_index(name)
            self.to_links[_ten(index), _ten(place)] = _to_origin(own[index].center)
            self.names += [f"{name}.{part}" for part in _INERTIAL]
            self.units += _INERTIAL.values()
            values += list(_values(own[index]))
        for law, k in self.laws:
            turns = model.dof_turns[k]
            effort = effort_unit(turns)
            self.names.append(f"{model.dof_names[k]}.{LAWS[law]}")
            self.units.append(
                (effort, f"{effort} s/{si_unit(turns)}", "kg m^2" if turns else "kg")[law]
            )
            values.append(self.coefficients[law, k])
        self.prior = np.array(values)

    def _size(self, name: str) -> float:
        """Return how far a link's mass may be from its centre."""
        inertia, ends = self._model.link(name).inertia, []
        for joint in self._model.joints:
            ends += [joint.parent_frame.position] * (joint.parent == name)
            ends += [joint.child_frame.position] * (joint.child == name)
        reach = np.linalg.norm(np.reshape(ends, (-1, 3)) - inertia.center, axis=1).max(initial=0.0)
        gyration = np.sqrt(max(inertia.moments) / inertia.mass) if inertia.mass else 5 * _SHORTEST
        return max(reach, gyration, _SHORTEST)

    def scales(self, law_sizes: Array) -> Array:
        """Return how far each may be off. `law_sizes` (3, dofs) would take all an axis's effort."""
        scales = []
        for name in self.links:
            mass = self._model.link(name).inertia.mass or max(self._model.total_mass, 1.0)
            scales += list(mass * self._size(name) ** np.repeat([0, 1, 2], [1, 3, 6]))
        scales += [max(_LAW_SHARE * law_sizes[law], self.coefficients[law]) for law in self.laws]
        return np.array(scales)

    def bounds(self, scales: Array) -> list[Bound]:
        """Return what keeps each link and each law physical, for changes in units of `scales`."""
        bounds = []
        for place in map(_ten, range(len(self.links))):
            mass, moment = scales[place][:2]
            units = np.array([*[moment / mass**0.5] * 3, mass**0.5])
            basis = scales[place, None, None] * _BASIS / np.outer(units, units)
            pseudo = _pseudo_inertia(self.prior[place]) / np.outer(units, units)
            spreads, axes = np.linalg.eigh(pseudo)
            possible = axes * spreads.clip(0) @ axes.T
            inside = np.linalg.lstsq(
                basis.reshape(10, 16).T, (possible + 0.1 * np.eye(4) - pseudo).ravel(), rcond=None
            )[0]
            bounds.append(Bound(place, pseudo - _MARGIN * possible, basis, inside))
        for k in range(10 * len(self.links), len(scales)):
            offset = np.full((1, 1), self.prior[k] / scales[k])
            bounds.append(Bound(slice(k, k + 1), offset, np.ones((1, 1, 1)), np.full(1, 0.1)))
        return bounds

    def written_to(self, model: Model, values: Array) -> Model:
        """Return a model with these values. A link whose own have not changed stays as it is."""
        for place, name in enumerate(self.links):
            if (values[_ten(place)] != self.prior[_ten(place)]).any():
                center = self._model.link(name).inertia.center
                model = model.with_link(name, inertia=_inertia(values[_ten(place)], center))
        for (law, k), value in zip(self.laws, values[10 * len(self.links) :].tolist(), strict=True):
            old = model.dofs[k].friction
            dry = replace(old, dynamic=value, static=value + (old.static - old.dynamic))
            if value != self.coefficients[law, k]:
                model = model.with_dof(model.dof_names[k], **{LAWS[law]: value if law else dry})
        return model


def _ten(index: int) -> slice:
    return slice(10 * index, 10 * index + 10)
