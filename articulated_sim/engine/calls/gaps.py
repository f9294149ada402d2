"""The distances between pairs of links, whose poses come from users' arrays."""

from __future__ import annotations

from articulated_sim.engine.calls.rays import pose_at
from articulated_sim.engine.physics.collision.separation import separate
from articulated_sim.engine.physics.language import Integers, Matrix, entry
from articulated_sim.engine.physics.spatial import put_vec
from articulated_sim.engine.tables.records import Pose
from articulated_sim.engine.tables.shapes import Contact, Placed
from articulated_sim.engine.tables.workspace import Workspace

GAP_SIZE = 10


@entry
def measure_gaps(w: Workspace, link_poses: Matrix, pairs: Integers, gaps: Matrix) -> None:
    """Lower each gap to that of its nearest shapes, whose poses are given in their links.

    Args:
        link_poses: A row for each world, with a 4x4 pose for each link.
        pairs: Two shapes, the index of their gap, and whether that runs from the second.
        gaps: A row for each world. Each gap has its size, its two ends and its normal.
    """
    for world in range(len(gaps)):
        row = gaps[world]
        for p in range(len(pairs)):
            first = GAP_SIZE * pairs[p, 2]
            for s in pairs[p, 0], pairs[p, 1]:
                (turn, shift), own = pose_at(link_poses[world], 16 * w.shapes[s].link), w.shapes[s]
                pose = Pose(turn @ own.pose.rotation, shift + turn @ own.pose.position)
                w.placed[s] = Placed(pose, 0.0, 0.0)
            w.contacts[0] = Contact(0.0, 0.0, row[first])
            separate(w, pairs[p, 0], pairs[p, 1])
            end, normal, gap = w.contacts[0]
            if gap < row[first]:
                row[first], start = gap, end - gap * normal
                if pairs[p, 3]:
                    start, end, normal = end, start, -normal
                for k, v in enumerate((start, end, normal)):
                    put_vec(row, first + 1 + 3 * k, v)
