"""What a `Simulation` and a `Batch` sense."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.engine import inputs
from articulated_sim.engine.queries import Queries
from articulated_sim.engine.sensing.readings import RayHits, Separation
from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array

if TYPE_CHECKING:
    from articulated_sim.engine.sensing.senses import Senses

Names = str | Iterable[str]


class Perception(Queries):
    """Shapes are those of one world; a batch adds a leading axis."""

    _threads = 1

    @cached_property
    def _senses(self) -> Senses:
        from articulated_sim.engine.sensing.senses import Senses  # most programs never need it

        if inputs.on_device(self.positions):
            from articulated_sim.engine.sensing.device import DeviceSenses

            return DeviceSenses(self._worlds)  # type: ignore[arg-type]
        return Senses(self._worlds, self._threads)

    def read(self, sensor: Names | None = None) -> Any:
        """Return what a sensor measures now, as a named tuple of arrays.

        Given several names, or none for all sensors, it returns a dict of those by name. Reading
        changes nothing, and gives the same noise until the next step.
        """
        if isinstance(sensor, str):
            return self._senses.read([self.model.sensor(sensor)])[sensor]
        names = self.model.sensor_names if sensor is None else _listed(sensor, "sensor")
        return self._senses.read([*map(self.model.sensor, names)])

    def cast_rays(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        link: str | None = None,
        max_distance: float = math.inf,
        only: Names | None = None,
        ignore: Names = (),
        visuals: bool = False,
    ) -> RayHits:
        """Return what each ray hits first. One that starts inside a shape hits it from there.

        Args:
            origins: [m], shape (..., 3). It is broadcast with `directions`. In a batch, (3,) and
                (rays, 3) serve all worlds, and with more axes the first is that of the worlds.
            directions: Of any length.
            link: The one in whose frame both are given, or None for the world.
            max_distance: [m].
            only: The links that can be hit, or None for all.
            ignore: Links that cannot.
            visuals: Whether rays hit visual shapes, and not collision shapes.
        """
        from articulated_sim.engine.sensing.rays import Bundle, View, check_count

        model, worlds = self.model, self._worlds
        given = self._vectors(origins, "origins"), self._vectors(directions, "directions")
        shape = _ray_shape(given, worlds.shape)
        check_count(worlds.count, count := math.prod(shape))
        reach = max_distance if max_distance is math.inf else _reach(max_distance)
        seen = None if only is None else frozenset(self._indices(only, "only"))
        view = View(bool(visuals), seen, frozenset(self._indices(ignore, "ignore")))
        if link is not None:
            model.link_index(link)
        starts, ways = (_flat(vectors, shape, len(worlds.shape)) for vectors in given)
        frames, reach = self._senses.poses(link), math.nextafter(reach, math.inf)
        hits = self._senses.caster.cast(
            view, Bundle(count, starts, ways, frames, 0.0, reach), normals=True
        )
        distances, normals = (
            x.astype(worlds.dtype, copy=False) for x in (hits.distances, hits.normals)
        )
        shape = *worlds.shape, *shape
        return RayHits(
            distances.reshape(shape)[()], hits.links.reshape(shape)[()], normals.reshape(*shape, 3)
        )

    def distance(self, first: str, second: str) -> Separation:
        """Return the signed distance between two links' collision shapes, and the nearest points.

        The shapes are as they would collide, whether or not the rules let them.
        """
        for link in first, second:
            self.model.link_index(link)
        gaps = self._senses.gauge(first, second).measure(self.link_poses())
        return Separation(
            gaps.distance[..., 0][()], gaps.points[..., 0, :, :], gaps.normal[..., 0, :]
        )

    def _vectors(self, value: ArrayLike, what: str) -> Array:
        stays = inputs.on_device(value) and inputs.on_device(self.positions)
        array = inputs.beside(self.positions, value, what) if stays else inputs.numbers(value, what)
        if array.shape[-1:] != (3,):
            raise InputError(f"{what} has shape {array.shape}. Give shape (3,) or (rays, 3).")
        return array

    def _indices(self, links: Names, what: str) -> list[int]:
        return [self.model.link_index(name) for name in _listed(links, what)]


def _reach(value: Any) -> float:
    if (reach := inputs.numbers(value, "max_distance")).shape or not reach > 0:
        raise InputError(f"max_distance is {value!r}. Give a positive number.")
    return float(reach)


def _listed(names: Any, what: str) -> list[str]:
    if not isinstance(names, Iterable):
        raise InputError(f"{what} is {names!r}. Give a name, or several.")
    return [names] if isinstance(names, str) else list(names)


def _ray_shape(given: tuple[Array, Array], worlds: tuple[int, ...]) -> tuple[int, ...]:
    """Return the axes that the rays of one world have."""
    try:
        shape = np.broadcast_shapes(*(x.shape for x in given))[:-1]
        if not worlds or len(shape) < 2:
            return shape
        if shape[0] in (1, worlds[0]):
            return shape[1:]
    except ValueError:
        pass
    each = f", or ({worlds[0]}, rays, 3)" if worlds else ""
    raise InputError(
        f"origins has shape {given[0].shape}, and directions {given[1].shape}. "
        f"Give each as (3,) or (rays, 3){each}."
    )


def _flat(vectors: Array, shape: tuple[int, ...], world_axes: int) -> Array:
    """Return shape (worlds or 1, rays or 1, 3), with no copy for each world of what they share."""
    each = len(vectors) if world_axes and vectors.ndim > len(shape) + 1 else 1
    if vectors.size not in (3 * each, 3 * each * math.prod(shape)):
        vectors = np.broadcast_to(vectors, (each, *shape, 3))
    vectors = vectors if vectors.flags.c_contiguous else vectors.copy()
    return vectors.reshape(each, vectors.size // (3 * each), 3)
