"""A model as tables, for one choice of the joints that are switched off."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.build.actuators import actuator_tables
from articulated_sim.engine.build.assemblies import assembly_tables
from articulated_sim.engine.build.bodies import Bodies
from articulated_sim.engine.build.colliders import Colliders
from articulated_sim.engine.build.constraints import Constraints
from articulated_sim.engine.build.coordinates import Coordinates
from articulated_sim.engine.build.masses import Welding, body_tables
from articulated_sim.engine.build.overlaps import leave_out_overlaps
from articulated_sim.engine.build.passive import passive_tables
from articulated_sim.engine.build.sensors import measured_joints, sensor_tables
from articulated_sim.engine.tables.contact import solver_counts
from articulated_sim.engine.tables.memory import Memory, item_dtype, padded
from articulated_sim.engine.tables.records import MOVED, TREE, Anchor
from articulated_sim.engine.tables.workspace import TABLES
from articulated_sim.engine.target import ONE_WORLD, Target
from articulated_sim.model.couplings import SpatialTendon
from articulated_sim.model.dof import Dof, Drive
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import IDENTITY
from articulated_sim.model.joint import AXIS_LABELS, JointType
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array, vector_from_matrix
from articulated_sim.model.tree import Branch, Mount, Node, span

_TUMBLING = 8.0  # a loose body's errors go into its flight, and add up there


def free_coordinates(pose: Array) -> Array:
    """Return the six positions of a free joint that has this pose."""
    return np.concatenate([pose[:3, 3], vector_from_matrix(pose[:3, :3])])


def most_coordinates(model: Model) -> int:
    """Return a bound on the number of coordinates, whichever joints are off."""
    points = sum(2 * len(c.attachments) for c in model.couplings if isinstance(c, SpatialTendon))
    hidden = 6 * len(model.links) + 8 * len(model.joints) + len(model.couplings) + points
    return len(model.dof_names) + hidden + len(model.actuators)


def _level_by_level(branches: Sequence[Branch]) -> list[Branch]:
    """Interleave the limbs, so that a CPU can work on one while another waits for its parent."""
    levels: dict[Node, int] = {None: 0}
    for branch in branches:
        levels[branch.link] = levels[branch.parent] + bool(branch.joint and branch.joint.dofs)
    return sorted(branches, key=lambda branch: levels[branch.link])


class Layout:
    """The bodies, coordinates and rows of a model, and the tables that all its worlds share.

    Attributes:
        free_links: The first internal coordinate of each kinematic or freed link.
    """

    def __init__(self, model: Model, *, off: Collection[str], gravity: Array, dt: float) -> None:
        self.model, self.off, self.gravity, self._dt = model, frozenset(off), gravity, dt
        self.tree = span(model, off=off) if off else model.tree
        self.public = len(model.dof_names)
        self.coordinates, self.bodies = Coordinates(model), Bodies(measured_joints(model))
        self.free_links: dict[str, int] = {}
        for branch in _level_by_level(self.tree.branches):
            self.bodies.hang(model.link(branch.link), branch, self._claim_coordinates(branch))
        drafts = self.bodies.drafts
        self.coordinates.balls += [d.first + d.slides for d in drafts if d.turns == 3]

        self.constraints = Constraints(model, self.bodies, self.coordinates)
        for joint in self.tree.loops:
            self.constraints.close_loop(joint)
        for joint in model.joints:
            if joint.name not in off:
                self.constraints.limit(joint)
        for coupling in model.couplings:
            self.constraints.couple(coupling)
        actuators = actuator_tables(model, self.coordinates, self.constraints, dt)

        self.looped = bool(self.constraints.frame_pairs)
        places = [self.bodies.places[name] for name in model.link_names]
        self.link_bodies = np.array([place.body for place in places])
        self.link_offsets = np.array([place.pose for place in places])
        self.welding = Welding(self.link_bodies, self.link_offsets, len(drafts))
        self.colliders = Colliders(model, self.bodies, off, self.dynamic_bodies())
        self.tables = {
            "bodies": self.bodies.table(dt, looped=self.looped),
            "links": np.array([place.record() for place in places], item_dtype(Anchor)),
            "balls": np.array(self.coordinates.balls, np.int64),
            **self.constraints.tables(),
            **actuators,
            **passive_tables(model, self.coordinates, self.bodies, dt),
            **self.colliders.tables(),
            **sensor_tables(model, self.bodies, self.colliders.sources),
        }
        self.tables |= assembly_tables(self.bodies, self.coordinates.roles, self.tables)
        if leave_out_overlaps(model, self.colliders, self.bodies, self.allocate):
            self.tables |= self.colliders.tables()
        self.touches = bool(self.colliders.pairs.any())
        table = self.tables["bodies"]
        table["thickness"], table["extent"] = self.colliders.thicknesses(
            self.tables["body_assemblies"]
        )

    def _claim_coordinates(self, branch: Branch) -> int:
        coordinates, first = self.coordinates, 0
        if branch.joint is not None and branch.joint.dofs:
            first = self.model.dof_index(branch.joint.dof_names[0])
            count = len(branch.joint.dofs)
            coordinates.roles[first : first + count] = [TREE] * count
        elif branch.mount in (Mount.KINEMATIC, Mount.FREED):
            first = self.free_links[branch.link] = len(coordinates)
            role = MOVED if branch.mount is Mount.KINEMATIC else TREE
            start = free_coordinates((self.model.link(branch.link).pose or IDENTITY).matrix)
            speeds = self.model.link(branch.link).velocity if role == MOVED else (0.0,) * 6
            for axis, q, v in zip(AXIS_LABELS[JointType.FREE], start.tolist(), speeds, strict=True):
                drive = Drive(target_velocity=v) if v else None
                dof = Dof(position=q, velocity=v, drive=drive)
                coordinates.add(branch.link, axis, dof, role, turns=len(coordinates) >= first + 3)
        return first

    def dynamic_bodies(self) -> NDArray[np.bool_]:
        """Return, for each body, whether a force can move it."""
        roles, dynamic = self.coordinates.roles, [False]
        for draft in self.bodies.drafts[1:]:
            own = any(roles[k] == TREE for k in draft.coordinates)
            dynamic.append(own or dynamic[draft.mount.body])
        return np.array(dynamic)

    @cached_property
    def support(self) -> tuple[Array, NDArray[np.intp], NDArray[np.bool_]]:
        """1 at (body, coordinate) if that moves it; each one's own body; and whether it slides."""
        drafts, count = self.bodies.drafts, len(self.coordinates)
        moves = np.zeros((len(drafts), count))
        bodies, slides = np.zeros(count, np.intp), np.zeros(count, bool)
        for body, draft in enumerate(drafts[1:], 1):
            moves[body], own = moves[draft.mount.body], list(draft.coordinates)
            moves[body, own], bodies[own], slides[own[: draft.slides]] = 1.0, body, True
        return moves, bodies, slides

    @cached_property
    def least_inertias(self) -> dict[int, float]:
        return self.bodies.least_inertias()

    @cached_property
    def mass_properties(self) -> tuple[Array, ...]:
        """The links' masses, centres of mass and inertias, each in its own frame."""
        parts = [(x.inertia.mass, x.inertia.center, x.inertia.matrix) for x in self.model.links]
        return tuple(np.array(column) for column in zip(*parts, strict=True))

    @cached_property
    def child_frames(self) -> tuple[NDArray[np.intp], Array]:
        """For each joint, its child's index (-1 for the world) and its frame on that child."""
        model, joints = self.model, self.model.all_joints
        carriers = [
            -1 if joint.child is None else model.link_index(joint.child) for joint in joints
        ]
        frames = np.reshape([joint.child_frame.matrix for joint in joints], (-1, 4, 4))
        return np.array(carriers, np.intp), frames

    def findings(self) -> Iterator[Finding]:
        """Yield the shapes' findings, and one for each joint that is given inertia."""
        yield from self.colliders.findings
        reaches, pull = self.tables["bodies"]["reach"], float(np.linalg.norm(self.gravity))
        for joint, inertia in self.bodies.steadied(reaches, self._dt, pull):
            message = (
                "Its load could shake its light link faster than a step can follow. While it "
                f"does, the joint is given about {inertia:.2g} kg m^2. A shorter dt needs less."
            )
            yield Finding("inertia_added", Severity.WARNING, joint.name, message)
        for draft, record in zip(self.bodies.drafts, self.tables["bodies"], strict=True):
            if record["children"] or not draft.turns or not draft.joint:
                continue
            k = draft.coordinates[-1]
            least = (
                draft.inertia[2, 2] if draft.turns == 1 else np.linalg.eigvalsh(draft.inertia)[0]
            )
            if least + self.coordinates.dofs[k].armature < self.least_inertias.get(k, 0.0):
                message = (
                    f"It can turn with no inertia, and is given {self.least_inertias[k]:.2g} "
                    "kg m^2. Give its link an inertia, or the joint an armature."
                )
                yield Finding("inertia_singular", Severity.WARNING, draft.joint.name, message)

    def allocate(
        self, target: Target = ONE_WORLD, given: Mapping[str, Any] | None = None, contacts: int = 0
    ) -> Memory:
        """Return new memory for a tile of worlds, with room for at least that many contacts.

        It shares the arrays that are `given`.
        """
        counts = {TABLES[name].per: len(table) for name, table in self.tables.items()}
        counts |= self.colliders.counts(contacts)
        counts |= solver_counts(counts, self.bodies.depth())
        count = counts["coordinate"] = len(self.coordinates)
        roles, least, unrest = np.zeros((3, padded(count)))
        roles[:count] = self.coordinates.roles
        least[list(self.least_inertias)] = list(self.least_inertias.values())
        unrest[:count] = 1 - self.tables["drifting"]
        for draft in self.bodies.drafts:
            if draft.slides == draft.turns == 3:
                unrest[draft.first + 3 : draft.first + 6] = _TUMBLING
        shared = {**self.tables, "roles": roles, "least_inertia": least, "unrest": unrest}
        shared.update(given or {})
        memory = Memory(counts, target, shared)
        if "masses" not in shared:
            tables = body_tables(self.welding, *(values[None] for values in self.mass_properties))
            tables |= {"gravity": self.gravity, "contact_friction": np.array(np.nan)}
            for name, values in tables.items():
                memory.numbers(name)[:] = np.reshape(values, (-1, 1))
        for axis in range(3):
            memory.poses["rotation"][0, axis, axis] = 1.0
        if (target.width > 1 or target.number == "float32") and counts["contact"]:
            own: dict[str, Any] = {
                name: shared[name] for name in ("options", "charted") if name in shared
            }
            memory.accompany(self.allocate(ONE_WORLD, own, contacts))
        return memory
