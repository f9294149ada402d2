"""Total mass and centre of gravity, and how far they can be trusted."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.errors import InputError, UnknownNameError
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model, check_model
from articulated_sim.model.rotations import Array


@dataclass(frozen=True, eq=False)
class MassSummary:
    """The mass of a model, or of one mechanism in it, in one pose. Its text is the readout.

    Attributes:
        mass: Of the links that count [kg].
        center: Their centre of gravity in the world [m], or None if none counts.
        centers: The centre of mass of each link that counts, in the world [m].
        left_out: Why each other link does not count.
        estimated: Why, for each counted link that has an estimated value.
        shared: The mechanisms of each counted link that belongs to several.
    """

    mass: float
    center: Array | None
    centers: Mapping[str, Array]
    left_out: Mapping[str, str]
    estimated: Mapping[str, str]
    shared: Mapping[str, tuple[str, ...]]

    @property
    def ambiguous(self) -> bool:
        """Whether a link that counts here counts in another mechanism too."""
        return bool(self.shared)

    @property
    def coverage(self) -> str:
        """Such as "from 7 of 9 links, estimated"."""
        counted, count = len(self.centers), len(self.centers) + len(self.left_out)
        doubts = ["estimated"] * bool(self.estimated) + ["ambiguous"] * self.ambiguous
        return ", ".join([f"from {counted} of {count} link{'s' * (count != 1)}", *doubts])

    @property
    def reasons(self) -> tuple[str, ...]:
        """A sentence for each link that is left out, estimated or shared."""
        return (
            *(f"{name} is left out: {why}." for name, why in self.left_out.items()),
            *(f"{name} is estimated: {why}." for name, why in self.estimated.items()),
            *(f"{name} belongs to {' and '.join(own)}." for name, own in self.shared.items()),
        )

    def __str__(self) -> str:
        if self.center is None:
            return f"No mass, {self.coverage}"
        place = ", ".join(f"{x:.4f}" for x in self.center.round(4) + 0.0)
        return f"{self.mass:.5g} kg at ({place}) m, {self.coverage}"


def mass_summary(
    model: Model, link_poses: ArrayLike, *, mechanism: str | None = None
) -> MassSummary:
    """Return the total mass and the centre of gravity. Nothing is assumed for a link without mass.

    Args:
        model: The links.
        link_poses: Their world poses, shape (links, 4, 4), as from `Simulation.link_poses`.
        mechanism: Count only the links that have this name among their `Link.mechanisms`.
    """
    check_model(model)
    poses = np.asarray(link_poses, float)
    if poses.shape != (len(model.links), 4, 4):
        raise InputError(f"link_poses has shape {poses.shape}. Give ({len(model.links)}, 4, 4).")
    links = [link for link in model.links if mechanism is None or mechanism in link.mechanisms]
    if not links:
        known = dict.fromkeys(name for link in model.links for name in link.mechanisms)
        raise UnknownNameError.among("mechanism", mechanism, known)
    counted = [link for link in links if link.inertia.mass > 0]
    centers = {
        x.name: poses[model.link_index(x.name), :3] @ (*x.inertia.center, 1) for x in counted
    }
    masses = [link.inertia.mass for link in counted]
    records = {link.name: link.inertia.provenance for link in counted}
    return MassSummary(
        mass=float(sum(masses)),
        center=np.average(list(centers.values()), axis=0, weights=masses) if counted else None,
        centers=centers,
        left_out={link.name: why for link in links if (why := why_massless(link))},
        estimated={name: record.reason for name, record in records.items() if record.estimated},
        shared={link.name: link.mechanisms for link in counted if len(set(link.mechanisms)) > 1},
    )


def why_massless(link: Link) -> str:
    """Say why a link has no usable mass, or "" if it has one."""
    inertia = link.inertia
    if inertia.mass > 0:
        return ""
    if inertia.mass < 0:
        return f"its mass is negative ({inertia.mass:g} kg)"
    if not (link.collisions or link.visuals):
        return "it is a frame, with no shape and no mass"
    if inertia.provenance.reason:
        return f"{inertia.provenance.reason}, and its bounding box has no volume"
    if inertia.provenance.solid_density:
        return "its shapes have no volume"
    return "it has neither a mass nor a density"
