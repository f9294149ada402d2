"""The contacts of one pair of placed shapes, in one world."""

from __future__ import annotations

from articulated_sim.engine.physics.collision.contacts import fill_line
from articulated_sim.engine.physics.collision.hulls import touch_plane_with_hull
from articulated_sim.engine.physics.collision.meshes import touch_mesh
from articulated_sim.engine.physics.collision.passing import touch_in_passing
from articulated_sim.engine.physics.language import stage
from articulated_sim.engine.tables.shapes import MESH, PLANE
from articulated_sim.engine.tables.workspace import Workspace


@stage
def touch_pair(w: Workspace, a: int, b: int) -> None:
    if w.shapes[a].kind > w.shapes[b].kind:
        a, b = b, a
    first = w.contact_count[0]
    if w.shapes[b].kind >= MESH:
        touch_mesh(w, a, b)
        return
    if w.shapes[a].kind == PLANE:
        touch_plane_with_hull(w, a, b)
    else:
        touch_in_passing(w, a, b)
    fill_line(w, first)
