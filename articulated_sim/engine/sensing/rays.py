"""Casting rays in all worlds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.build.sights import Sight
from articulated_sim.engine.calls.fans import BINS, CONE_ROWS
from articulated_sim.engine.calls.rays import cast_rays
from articulated_sim.engine.sensing.binding import bound
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.engine.target import LANES, Target
from articulated_sim.engine.worlds.worlds import Worlds
from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array

MOST_RAYS = 100_000_000  # in one call: their results take 4 GB
NOT_A_RAY = "A ray is not finite, or its direction is zero. Give finite numbers."
_BLOCK = 2**14  # rays whose results stay in the cache until they are used
_PACKETS = Target("float64", 2 * LANES)  # two registers to a number, so that neither waits
_SIZES = (), (), (3,), (4,)

Place = tuple[slice, slice]  # some worlds, and some of their rays


class View(NamedTuple):
    """Which shapes rays see. Links go by their indices."""

    visuals: bool
    only: frozenset[int] | None = None
    ignored: frozenset[int] = frozenset()
    housing: frozenset[int] = frozenset()

    def links(self, layout: Layout) -> frozenset[int]:
        every = frozenset(range(len(layout.link_bodies)))
        return (every if self.only is None else self.only) - self.ignored


class Bundle(NamedTuple):
    """`size` rays, of shape (worlds or 1, rays or 1, 3), in a frame (worlds or 1, 4, 4)."""

    size: int
    origins: Array
    directions: Array
    frames: Array
    start: float
    reach: float
    in_metres: bool = True


class Hits(NamedTuple):
    """Arrays of shape (worlds, rays, ...), as calls/rays.py writes them."""

    distances: Array
    links: NDArray[np.int64]
    normals: Array
    spots: Array

    @classmethod
    def room(cls, shape: tuple[int, int], fields: int, empty: Any = np.empty) -> Hits:
        """Return empty arrays, of which only the first `fields` have any rows."""
        shapes = [(shape[0] * (k < fields), shape[1], *size) for k, size in enumerate(_SIZES)]
        return cls(*map(empty, shapes, (float, np.int64, float, float)))


def check_count(worlds: int, rays: int) -> None:
    if worlds * rays > MOST_RAYS:
        raise InputError(
            f"That is {worlds * rays:,} rays, and the most in one call is {MOST_RAYS:,}. "
            "Use fewer rays or pixels, or fewer worlds."
        )


class _Eye:
    """One thread's kernel for one view."""

    def __init__(self, sight: Sight, view: View) -> None:
        self.sight = sight
        self._kernel = bound(
            cast_rays, Memory.bare(sight.tables(view.housing), sight.counts, _PACKETS)
        )
        self._scratch = (
            np.empty((CONE_ROWS, len(sight.pieces) + _PACKETS.width)),
            np.empty((3, max(_BLOCK, BINS)), np.int64),
        )

    def cast(self, poses: Array, frames: Array, rays: Bundle, place: Place, hits: Hits) -> None:
        given = (_rows(_part(x, place)) for x in (rays.origins, rays.directions))
        options = rays.start, rays.reach, rays.in_metres
        if not self._kernel(poses, frames, *given, *options, *map(_rows, hits), *self._scratch):
            raise InputError(NOT_A_RAY)


def _part(array: Array, place: Place) -> Array:
    rows = array[place[0]] if len(array) > 1 else array
    return rows[:, place[1]] if rows.shape[1] > 1 else rows


def _rows(array: NDArray[Any]) -> NDArray[Any]:
    """A block is whole worlds or a part of one, so this is a contiguous view."""
    return array.reshape(len(array), math.prod(array.shape[1:]))


class Caster:
    """Tables are built, and kernels compiled, when rays first need them."""

    def __init__(self, worlds: Worlds, threads: int) -> None:
        self._worlds, self._threads = worlds, threads
        self._sight = lru_cache(8)(lambda layout, links, seen: Sight(layout, links, visuals=seen))
        self._eye = lru_cache(64 * threads)(self._new_eye)
        self._pool = cache(lambda: ThreadPoolExecutor(threads))

    def _new_eye(self, layout: Layout, view: View, thread: int) -> _Eye:
        return _Eye(self._sight(layout, view.links(layout), view.visuals), view)

    def cast(self, view: View, rays: Bundle, *, normals: bool) -> Hits:
        """Return all hits, without their spots."""
        hits = Hits.room((self._worlds.count, rays.size), 2 + normals)
        self._share(view, rays, lambda place: Hits._make(x[place] for x in hits), lambda *_: None)
        return hits

    def sweep(self, view: View, rays: Bundle, use: Callable[[Place, Hits, Sight], None]) -> None:
        """Give `use` the hits a block at a time, on any thread."""
        self._share(view, rays, lambda place: Hits.room(_shape(place), len(_SIZES)), use)

    def _share(self, view: View, rays: Bundle, room: Callable[[Place], Hits], use: Any) -> None:
        worlds, blocks = self._worlds, list(self._blocks(rays.size))
        threads = max(min(self._threads, len(blocks) // 2), 1)
        layouts = {layout for layout, _ in blocks}
        eyes = [{x: self._eye(x, view, thread) for x in layouts} for thread in range(threads)]
        moves = any(eye.sight.moving for eye in eyes[0].values())
        poses = worlds.answer("link_poses") if moves else np.zeros(0)
        poses = np.ascontiguousarray(poses, float).reshape(worlds.count, -1)
        frames = np.empty((worlds.count, 16))
        frames[:] = rays.frames.reshape(-1, 16)

        def work(thread: int) -> None:
            for layout, place in blocks[thread::threads]:
                eye, hits = eyes[thread][layout], room(place)
                eye.cast(poses[place[0]], frames[place[0]], rays, place, hits)
                use(place, hits, eye.sight)

        list(map(work, [0]) if threads == 1 else self._pool().map(work, range(threads)))

    def _blocks(self, count: int) -> Iterator[tuple[Layout, Place]]:
        """Split the rays, so that the worlds of each block have the same joints off."""
        worlds, most = self._worlds, max(_BLOCK // max(count, 1), 1)
        ends = {*range(0, worlds.count, most), worlds.count}
        for first, stop in pairwise(sorted(ends.union(*((k, k + 1) for k in worlds.alone)))):
            layout = worlds.alone.get(first, worlds.world).layout
            for ray in range(0, count, _BLOCK):
                yield layout, (slice(first, stop), slice(ray, min(ray + _BLOCK, count)))


def _shape(place: Place) -> tuple[int, int]:
    return place[0].stop - place[0].start, place[1].stop - place[1].start
