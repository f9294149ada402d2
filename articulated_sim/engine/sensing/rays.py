"""Casting rays in all worlds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.build.sights import Sight
from articulated_sim.engine.calls import rays as kernels
from articulated_sim.engine.sensing.binding import bound, workspace
from articulated_sim.engine.sensing.readings import Indices
from articulated_sim.engine.target import DOUBLE_LANES
from articulated_sim.engine.worlds.worlds import Worlds
from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array

MOST_RAYS = 100_000_000  # in one call: their results take 4 GB
_BLOCK = 2**14  # rays whose results stay in the cache until they are used
_SIZES = {"distances": (), "shapes": (), "normals": (3,), "spots": (3,)}


class View(NamedTuple):
    """Which shapes rays see. Links go by their indices."""

    visuals: bool
    links: frozenset[int]
    housing: frozenset[int] = frozenset()


class Bundle(NamedTuple):
    """Rays, of shape (worlds or 1, rays or 1, 3), in a frame (worlds or 1, 4, 4)."""

    origins: Array
    directions: Array
    frames: Array
    start: float
    reach: float
    in_metres: bool = True


class Block(NamedTuple):
    """The hits of the rays ``[place]``. The arrays are those of `Hit`, and are soon reused."""

    place: tuple[slice, slice]
    sight: Sight
    distances: Array
    shapes: Indices
    links: Indices
    normals: Array
    spots: Array


def check_count(worlds: int, rays: int) -> None:
    if worlds * rays > MOST_RAYS:
        raise InputError(
            f"That is {worlds * rays:,} rays, and the most in one call is {MOST_RAYS:,}. "
            "Use fewer rays or pixels, or fewer worlds."
        )


class Caster:
    """Tables are built, and kernels compiled, when rays first need them."""

    def __init__(self, worlds: Worlds, threads: int) -> None:
        self._worlds, self._threads = worlds, threads
        self._sight = lru_cache(8)(lambda layout, links, seen: Sight(layout, links, visuals=seen))
        self._kernel = lru_cache(16 * threads)(self._bind)
        self._pool = cache(lambda: ThreadPoolExecutor(threads))

    def _bind(self, layout: Layout, view: View, thread: int) -> tuple[Sight, Any, Indices]:
        sight = self._sight(layout, view.links, view.visuals)
        memory = workspace(sight.tables(view.housing), sight.counts, DOUBLE_LANES)
        links = np.array([*(piece.link for piece in sight.pieces), -1], np.int32)
        return sight, bound(kernels.cast_rays, memory), links

    def cast(
        self, view: View, rays: Bundle, count: int, use: Callable[[Block], None], *extras: str
    ) -> None:
        """Cast `count` rays in each world, and give `use` each block, on any thread.

        Of "normals" and "spots", only those among the `extras` are filled in.
        """
        worlds, blocks = self._worlds, list(self._blocks(count))
        threads = max(min(self._threads, len(blocks) // 2), 1)
        layouts = {layout for layout, _ in blocks}
        ready = [{x: self._kernel(x, view, k) for x in layouts} for k in range(threads)]
        moves = any(sight.moving for sight, *_ in ready[0].values())
        poses = worlds.answer("link_poses") if moves else np.zeros(0)
        poses = np.ascontiguousarray(poses, float).reshape(worlds.count, -1)
        frames = np.empty((worlds.count, 16))
        frames[:] = rays.frames.reshape(-1, 16)

        def work(thread: int) -> None:
            room = min(worlds.count * count, _BLOCK)
            wanted = "distances", "shapes", *extras
            out = {n: np.empty((room * (n in wanted), *size)) for n, size in _SIZES.items()}
            for layout, (some, these) in blocks[thread::threads]:
                sight, kernel, links = ready[thread][layout]
                shape = some.stop - some.start, these.stop - these.start
                given = [_described(x, some, these) for x in (rays.origins, rays.directions)]
                given += [
                    (len(x) and x.ctypes.data, shape[1] * x.strides[0], x.strides[0])
                    for x in out.values()
                ]
                arguments = shape[1], rays.start, rays.reach, rays.in_metres
                if not kernel(poses[some], frames[some], np.array(given, np.int64), *arguments):
                    raise InputError(
                        "A ray is not finite, or its direction is zero. Give finite numbers."
                    )
                distances, shapes, normals, spots = (
                    x[: math.prod(shape)].reshape(*shape, *x.shape[1:]) if len(x) else x
                    for x in out.values()
                )
                hit = shapes.astype(np.int32)
                use(Block((some, these), sight, distances, hit, links.take(hit), normals, spots))

        list(map(work, [0]) if threads == 1 else self._pool().map(work, range(threads)))

    def _blocks(self, count: int) -> Iterator[tuple[Layout, tuple[slice, slice]]]:
        """Split the rays, so that the worlds of each block have the same joints off."""
        worlds, most = self._worlds, max(_BLOCK // max(count, 1), 1)
        ends = {*range(0, worlds.count, most), worlds.count}
        firsts = sorted(ends.union(*((index, index + 1) for index in worlds.alone)))
        for first, stop in pairwise(firsts):
            layout = worlds.alone.get(first, worlds.world).layout
            for ray in range(0, count, _BLOCK):
                yield layout, (slice(first, stop), slice(ray, min(ray + _BLOCK, count)))


def _described(array: Array, some: slice, these: slice) -> tuple[int, int, int]:
    by_world, by_ray = (array.strides[k] * (array.shape[k] > 1) for k in (0, 1))
    return array.ctypes.data + some.start * by_world + these.start * by_ray, by_world, by_ray
