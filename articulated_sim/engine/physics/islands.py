"""Islands: the parts of a world that exchange no force in this step, and so are solved apart."""

from __future__ import annotations

import math
from typing import Any

from articulated_sim.engine.physics.language import inline, lane_count, maximum, minimum, stage
from articulated_sim.engine.physics.sorting import sort_by_keys
from articulated_sim.engine.tables.records import Span, Vec
from articulated_sim.engine.tables.workspace import Workspace

PILE = 8  # an island of more assemblies than this is a pile


def touches(w: Any) -> bool:
    """Return whether a model needs the stages for contacts."""
    return len(w.contacts) > 0


@inline
def contact_count(w: Workspace) -> int:
    return min(w.contact_count[0], len(w.contacts))


@inline
def is_crowded(w: Workspace) -> bool:
    return w.contact_count[0] > len(w.contacts)


@inline
def contact_bodies(w: Workspace, c: int) -> tuple[int, int]:
    return w.shapes[w.contact_pairs[c].a].body, w.shapes[w.contact_pairs[c].b].body


@inline
def body_island(w: Workspace, i: int) -> int:
    return w.assembly_islands[w.body_assemblies[i]]


@inline
def _contact_island(w: Workspace, c: int) -> int:
    a, b = contact_bodies(w, c)
    return max(body_island(w, a), body_island(w, b))


@inline
def is_pile(w: Workspace, island: int) -> bool:
    return w.island_assemblies[island].stop - w.island_assemblies[island].first > PILE


@inline
def _leader(w: Workspace, assembly: int) -> int:
    while w.leaders[assembly] != assembly:
        w.leaders[assembly] = assembly = w.leaders[w.leaders[assembly]]
    return assembly


@inline
def _number_islands(w: Workspace) -> int:
    for assembly in range(len(w.assemblies)):
        w.leaders[assembly] = assembly
    for c in range(contact_count(w)):
        i, j = contact_bodies(w, c)
        a, b = _leader(w, w.body_assemblies[i]), _leader(w, w.body_assemblies[j])
        if a and b:  # scenery joins nothing
            w.leaders[max(a, b)] = min(a, b)
    count = 0
    for assembly in range(len(w.assemblies)):
        leader = _leader(w, assembly)
        w.assembly_islands[assembly] = count if leader == assembly else w.assembly_islands[leader]
        count += leader == assembly
    return count


@inline
def _lengthen(spans: Any, island: int) -> int:
    """Add a place to the end of an island's span, and return it."""
    first, stop = spans[island]
    spans[island] = Span(first, stop + 1)
    return stop


@inline
def _make_room(spans: Any, count: int) -> None:
    """Turn spans that were counted from 0 into empty ones, each after the room for the last."""
    first = 0
    for island in range(count):
        spans[island], first = Span(first, first), first + spans[island].stop


@stage
def find_islands(w: Workspace) -> None:
    """List each island's assemblies, coordinates and contacts. Island 0 is the scenery."""
    count = w.island_count[0] = _number_islands(w)
    for island in range(count):
        w.island_assemblies[island] = w.island_contacts[island] = Span(0, 0)
    for assembly in range(len(w.assemblies)):
        _lengthen(w.island_assemblies, w.assembly_islands[assembly])
    for c in range(contact_count(w)):
        _lengthen(w.island_contacts, _contact_island(w, c))
    _make_room(w.island_assemblies, count)
    _make_room(w.island_contacts, count)
    for assembly in range(len(w.assemblies)):
        w.listed_assemblies[_lengthen(w.island_assemblies, w.assembly_islands[assembly])] = assembly
    for c in range(contact_count(w)):
        w.listed_contacts[_lengthen(w.island_contacts, _contact_island(w, c))] = c
    stop = 0
    for island in range(count):
        if lane_count(w) == 1 and is_pile(w, island):
            _order_by_place(w, island)
        first, members = stop, w.island_assemblies[island]
        for index in range(members.first, members.stop):
            member = w.assemblies[w.listed_assemblies[index]]
            for j in range(member.first, member.stop):
                w.listed_coordinates[stop], stop = w.assembly_coordinates[j], stop + 1
        w.island_coordinates[island] = Span(first, stop)


@inline
def _place(w: Workspace, assembly: int) -> Vec:
    return w.poses[w.assemblies[assembly].root].position


@stage(when=lambda w: len(w.assemblies) > PILE)
def _order_by_place(w: Workspace, island: int) -> None:
    """Sort a pile along its longest side, which keeps its Newton matrix narrow."""
    (first, stop), order = w.island_assemblies[island], w.listed_assemblies
    low, high = Vec(math.inf, math.inf, math.inf), Vec(-math.inf, -math.inf, -math.inf)
    for j in range(first, stop):
        low, high = minimum(low, _place(w, order[j])), maximum(high, _place(w, order[j]))
    size = high - low
    axis = 0 if size.x >= max(size.y, size.z) else 1 if size.y >= size.z else 2
    for j in range(first, stop):
        w.assembly_keys[j] = _place(w, order[j])[axis]
    sort_by_keys(order, w.assembly_keys, first, stop)
