"""What users may change in each world, besides its state."""

from __future__ import annotations

from typing import Any

import numpy as np

from articulated_sim.engine import inputs
from articulated_sim.engine.build.masses import body_tables, check_masses
from articulated_sim.engine.build.parameters import check_parameters, laws_of
from articulated_sim.engine.worlds.world import World
from articulated_sim.model.couplings import FixedTendon, SpatialTendon
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

MASSES = ("masses", "centers", "inertias")
SURROUNDINGS = ("gravity", "contact_friction")
_TENDON_LAWS = ("stiffness", "damping", "lower", "upper", "limit_stiffness", "limit_damping")
TENDON_TABLES = {"rest_length": "targets", **{name: name for name in _TENDON_LAWS}}


def tendon_names(model: Model) -> list[str]:
    names = []
    for tendon in model.couplings:
        if isinstance(tendon, FixedTendon):
            names.append(f"{tendon.name}/length")
        elif isinstance(tendon, SpatialTendon):
            names += [f"{tendon.name}/{path[-1].name}" for path in tendon.paths]
    return names


class Variations:
    """An array is made when it is first asked for. Until then all worlds share the model's values.

    Attributes:
        arrays: Those that were asked for, by keys such as "masses" and "tendons.damping".
        laws: The coordinates' parameters, with a leading axis of worlds where they may differ.
        tables: The other tables that may differ, each with that axis.
    """

    def __init__(self, world: World, count: int, dtype: Any) -> None:
        self._layout, self._count, self._dtype = world.layout, count, dtype
        self.arrays: dict[str, Array] = {}
        self.tables: dict[str, Array] = {}
        self.laws = {name: values.copy() for name, values in laws_of(world.memory).items()}
        self._accepted: dict[str, Array] = {}
        self._tendons = tendon_names(world.model)
        self._defaults = dict(zip(MASSES, world.layout.mass_properties, strict=True))
        self._defaults["gravity"] = world.memory.gravity[0].copy()
        self._defaults["contact_friction"] = world.memory.contact_friction.copy()
        self._defaults["targets"] = world.memory.targets[self._columns(world)]
        self._tendon_columns = self._columns(world)

    def _columns(self, world: World) -> list[int]:
        return [world.layout.coordinates.names.index(name) for name in self._tendons]

    def array(self, key: str) -> Array:
        if key not in self.arrays:
            group, _, field = key.partition(".")
            if field in SURROUNDINGS:
                array = self.tables[field] = self._for_each_world(self._defaults[field])
            elif group == "parameters":
                array = self._law(field)[:, : self._layout.public]
            elif field == "rest_length":
                array = self._for_each_world(self._defaults["targets"])
            elif group == "tendons":
                array = self._law(field)[:, self._tendon_columns]
            else:
                array = self._for_each_world(self._defaults[key], float)
            self.arrays[key], self._accepted[key] = array, array.copy()
        return self.arrays[key]

    def _for_each_world(self, values: Array, dtype: Any = None) -> Array:
        return np.repeat(values[None].astype(dtype or self._dtype), self._count, axis=0)

    def _law(self, name: str) -> Array:
        if self.laws[name].ndim == 1:
            self.laws[name] = self._for_each_world(self.laws[name])
        return self.laws[name]

    def _mass_properties(self, worlds: Any) -> list[Array]:
        shared = {key: self._defaults[key] for key in MASSES}
        shared = {key: np.broadcast_to(a, (self._count, *a.shape)) for key, a in shared.items()}
        return [self.arrays.get(key, shared[key])[worlds] for key in MASSES]

    def accept(self) -> bool:
        """Check what was written since the last call, and return whether anything was."""
        written = [
            key
            for key, array in self.arrays.items()
            if not np.array_equal(array, self._accepted[key], key.endswith("contact_friction"))
        ]
        links = self._layout.model.link_names
        if any(key in MASSES for key in written):
            masses, centers, inertias = self._mass_properties(slice(None))
            check_masses(masses, centers, inertias, links)
            tables = body_tables(self._layout.welding, masses, centers, inertias)
            self.tables |= {n: np.ascontiguousarray(t, self._dtype) for n, t in tables.items()}
        for key in written:
            array, (group, _, field) = self.arrays[key], key.partition(".")
            if field == "gravity":
                inputs.refuse_not_finite(array, key, "xyz")
            elif field == "contact_friction":
                cure = "Give 0 or more, or NaN for that of its shapes."
                inputs.refuse((array < 0) | np.isinf(array), array, key, links, cure)
            elif field == "rest_length":
                inputs.refuse_not_finite(array, key, self._tendons)
            elif group == "tendons":
                self.laws[field][:, self._tendon_columns] = array
        if any(key not in MASSES for key in written):
            check_parameters(self.laws, self._layout.coordinates.names)
        for key in written:
            self._accepted[key][:] = self.arrays[key]
        return bool(written)

    def write_rest_lengths(self, targets: Array) -> None:
        """Give the tendons in all worlds' targets the rest lengths that a user has set."""
        if "tendons.rest_length" in self.arrays:
            targets[:, self._tendon_columns] = self._accepted["tendons.rest_length"]

    def write_to(self, world: World, index: int) -> None:
        """Give a single world, with any joints off, the values of the one at `index`."""
        memory, layout = world.memory, world.layout
        for key, array in self._accepted.items():
            group, _, field = key.partition(".")
            if field in SURROUNDINGS:
                memory.numbers(field)[:, 0] = array[index]
            elif group == "parameters":
                getattr(memory, field)[: layout.public] = array[index]
            elif group == "tendons":
                getattr(memory, TENDON_TABLES[field])[self._columns(world)] = array[index]
        if "masses" in self.tables:
            properties = self._mass_properties([index])
            world.mass_properties = tuple(values[0] for values in properties)
            tables, row = self.tables, index
            if layout is not self._layout:
                tables, row = body_tables(layout.welding, *properties), 0
            for name in "masses", "own_moments":
                memory.numbers(name)[:, 0] = tables[name][row]
