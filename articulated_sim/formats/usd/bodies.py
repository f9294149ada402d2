"""The bodies of a stage, with their masses, colliders and visuals."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim.errors import ModelError
from articulated_sim.formats.names import unused_name
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.rigid.body import Body, Weight
from articulated_sim.formats.usd.library import UsdGeom
from articulated_sim.formats.usd.materials import DEFAULT, material_of, read_material
from articulated_sim.formats.usd.prim import DEGREE, Prim
from articulated_sim.formats.usd.scene import Item, Scene, distinct_names, rigid_pose
from articulated_sim.formats.usd.shapes import GEOMETRY, colored_solids, solid_of
from articulated_sim.model.frame import Frame, inverse_pose
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import Box, Mesh, MeshForm, Shape, Sphere

_BODY, _COLLIDER, _MASS = "PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"
_FORMS = {
    "convexHull": MeshForm.HULL,
    **dict.fromkeys(("convexDecomposition", "sdf", "sphereFill"), MeshForm.PARTS),
}
_ANGULAR_DAMPING = 0.05  # PhysX's, for a body that gives none [1/s]


def read_bodies(scene: Scene, report: Report) -> list[Body]:
    """Return the bodies, and set `Item.body`. A collider outside any body is a static one."""
    tops = [item for item in scene.items if _starts_body(item)]
    limits.LINKS.check(len(tops))
    names, bodies = distinct_names(tops), []
    scenery = Body(unused_name("scenery", names.values()), np.eye(4), static=True)
    for item in scene.items:
        with within(item.prim.path):
            item.body = item.parent.body if item.parent else None
            if item in names:
                bodies.append(body := Body(names[item], rigid_pose(item.world), static=True))
                item.body = body
                if item.prim.has(_BODY) and item.prim.value("physics:rigidBodyEnabled", True):
                    _read_motion(scene, item, body)
                    _read_mass(scene, item, body)
                moved = body.static or body.settings["kinematic"]
                if moved and any(_is_animated(x.prim) for x in item.ancestry()):
                    message = "Its animation is not played. Move it with Simulation.move_link."
                    report.warn("not_simulated", body.name, message)
            if item.prim.type in GEOMETRY:
                _read_geometry(scene, item, item.body or scenery)
            elif item.prim.type in ("TetMesh", "NurbsPatch", "Points", "BasisCurves"):
                report.skip(item.prim.type)
    return bodies + [scenery] * bool(scenery.visuals)


def _starts_body(item: Item) -> bool:
    above = [x.prim for x in item.ancestry()][1:]
    held = any(prim.has(_BODY) or prim.has(_COLLIDER) for prim in above)
    return item.prim.has(_BODY) or (item.prim.has(_COLLIDER) and not held)


def _is_animated(prim: Prim) -> bool:
    return bool((xform := UsdGeom.Xformable(prim.usd)) and xform.TransformMightBeTimeVarying())


def _read_motion(scene: Scene, item: Item, body: Body) -> None:
    prim = item.prim
    rates = np.array([prim.vector("physics:velocity"), prim.vector("physics:angularVelocity")])
    if item.parent and item.parent.prim.type == "PointInstancer":
        for row, name in enumerate(("velocities", "angularVelocities")):
            if len(given := item.parent.prim.rows(name, 3)) > item.copy[-1][1]:
                rates[row] = given[item.copy[-1][1]]
    body.static = False
    body.velocity = (rates @ scene.turn.T * [[scene.units.length], [DEGREE]]).ravel()
    body.settings = {
        "kinematic": bool(prim.value("physics:kinematicEnabled")),
        "gravity": not prim.value("physxRigidBody:disableGravity"),
        "linear_damping": prim.number("physxRigidBody:linearDamping"),
        "angular_damping": prim.number("physxRigidBody:angularDamping", _ANGULAR_DAMPING),
    }


def _read_mass(scene: Scene, item: Item, body: Body) -> None:
    if item.prim.has(_MASS):
        body.mass, _, body.center, body.matrix = _weight(scene, item, body)


def _weight(scene: Scene, item: Item, body: Body) -> Weight:
    """Return what a prim's PhysicsMassAPI states, but for the density."""
    prim, (length, mass) = item.prim, scene.units
    to_body = inverse_pose(body.pose)
    center: Array | None = None
    matrix: Array | None = None
    if np.isfinite(given := prim.vector("physics:centerOfMass")).all():
        center = (to_body @ item.world @ (*given, 1.0))[:3]
    axes = prim.rotation("physics:principalAxes")[:3, :3]
    if (moments := prim.vector("physics:diagonalInertia")).any():
        matrix = axes @ np.diag(moments) @ axes.T
    if len(prim.numbers("newton:inertia")):
        xx, yy, zz, xy, xz, yz = prim.vector("newton:inertia", (0.0,) * 6)
        matrix = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    if matrix is not None:
        turn = (to_body @ rigid_pose(item.world))[:3, :3]
        turn = np.eye(3) if np.allclose(turn, np.eye(3), rtol=0, atol=1e-12) else turn
        matrix = turn @ matrix @ turn.T * mass * length**2
    return Weight(_amount(prim, "physics:mass", mass), None, center, matrix)


def _amount(prim: Prim, name: str, unit: float) -> float | None:
    if (amount := prim.number(name)) < 0:
        raise ModelError(f"{name} is {amount:g}. Give a positive number, or 0 to leave it unset.")
    return amount * unit or None


def _read_geometry(scene: Scene, item: Item, body: Body) -> None:
    prim = item.prim
    for solid, pose, color in colored_solids(prim) if item.shown else ():
        if solid:
            body.visuals.append(body.shape(solid, item.world @ pose, prim.name, color=color))
    own = [x.prim for x in item.ancestry() if x.body is body]
    collider = next((x for x in own if x.has(_COLLIDER)), None)
    if not collider or not collider.value("physics:collisionEnabled", True):
        return
    solid, pose = solid_of(prim)
    if solid is None:
        return
    shape = body.shape(solid, item.world @ pose, prim.name)
    weighed = [above for above in own if above.has(_MASS)]
    shape = _approximated(shape, prim)
    material = material_of(scene, prim)
    shape = replace(shape, **(read_material(material) if material else DEFAULT).surface)
    if material and material.has("NewtonMaterialAPI"):
        shape = replace(
            shape,
            spinning_resistance=material.number("newton:torsionalFriction", 5e-3) * scene.units[0],
            rolling_resistance=material.number("newton:rollingFriction", 1e-4) * scene.units[0],
        )
    weighed += [material] if material else []
    item.collider = body.name, len(body.collisions)
    length, mass = scene.units
    densities = (_amount(x, "physics:density", mass / length**3) for x in weighed)
    weight = _weight(scene, item, body) if prim.has(_MASS) else Weight()
    body.add_collider(shape, weight._replace(density=next(filter(None, list(densities)), None)))


def _approximated(shape: Shape, prim: Prim) -> Shape:
    kind = prim.value("physics:approximation", "none")
    if kind not in ("boundingCube", "boundingSphere"):
        form = _FORMS.get(kind, MeshForm.MESH) if prim.type == "Mesh" else MeshForm.HULL
        return replace(shape, collides_as=form) if isinstance(shape.geometry, Mesh) else shape
    points = np.concatenate([part.vertices for part in shape_meshes(shape.geometry)])
    low, high = points.min(axis=0), points.max(axis=0)
    middle = (low + high) / 2
    ball = Sphere(np.linalg.norm(points - middle, axis=1).max())
    solid = Box((high - low).tolist()) if kind == "boundingCube" else ball
    return replace(shape, geometry=solid, frame=shape.frame @ Frame(middle.tolist()))
