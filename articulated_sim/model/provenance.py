"""Where a link's mass properties come from."""

from __future__ import annotations

from dataclasses import dataclass

from articulated_sim._fields import Fields
from articulated_sim.model.findings import Choice


class Material(Choice):
    """A material whose density is known."""

    STEEL = "steel"
    ALUMINUM = "aluminum"
    STAINLESS = "stainless"
    PA = "pa"
    POM = "pom"


# Nominal values for structural steel, pure aluminium, 1.4301, dry PA 6 and POM-C [kg/m^3].
DENSITIES = {
    Material.STEEL: 7850.0,
    Material.ALUMINUM: 2700.0,
    Material.STAINLESS: 7900.0,
    Material.PA: 1140.0,
    Material.POM: 1410.0,
}


class Source(Choice):
    """Where one value comes from."""

    FILE = "file"  # given as it is, by a file or by the code that made the link
    COMPUTED = "computed"
    ESTIMATED = "estimated"  # from a bounding box, or a simulation's stand-in
    PINNED = "pinned"


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Where a link's mass properties come from.

    Attributes:
        material: What the link is made of.
        density: In place of a material [kg/m^3].
        mass: The source of the mass.
        center: The source of the centre of mass.
        matrix: The source of the moments and products.
        reason: Why a value is an estimate.
    """

    material: Material | None = None
    density: float | None = None
    mass: Source = Source.FILE
    center: Source = Source.FILE
    matrix: Source = Source.FILE
    reason: str = ""

    def __post_init__(self) -> None:
        fields = Fields(self)
        for field in "mass", "center", "matrix":
            fields.choice(field, Source)
        if self.material is not None:
            fields.choice("material", Material)
        if self.density is not None:
            fields.numbers("density")
            if self.density <= 0:
                raise fields.error(f"density is {self.density:g}. Give a positive number.")
            if self.material is not None:
                raise fields.error("it has a material and a density. Give one of them.")

    @property
    def solid_density(self) -> float | None:
        """That of the material, or the one given [kg/m^3]."""
        return DENSITIES[self.material] if self.material else self.density

    @property
    def estimated(self) -> bool:
        """Whether any value is an estimate."""
        return Source.ESTIMATED in (self.mass, self.center, self.matrix)


AS_GIVEN = Provenance()
