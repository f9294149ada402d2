"""Models of one body, to put in a scene."""

from __future__ import annotations

import math
from numbers import Real

from numpy.typing import ArrayLike

from articulated_sim.errors import ModelError
from articulated_sim.model.dof import Dof
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.mass import WATER_DENSITY, solid_inertia
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import vector_from_matrix
from articulated_sim.model.scene import as_frame
from articulated_sim.model.shapes import Geometry, HeightField, Plane, Shape, bare


def solid_object(
    name: str,
    shape: Geometry | Shape,
    *,
    pose: Frame | ArrayLike | None = None,
    mass: float | None = None,
    density: float = WATER_DENSITY,
    fixed: bool = False,
) -> Model:
    """Return a model of one uniform solid, for `compose` or `place`.

    Args:
        name: Of its link and of its joint, so a loose one has the entries ``NAME/x`` and so on.
        shape: A geometry, or a `Shape` to give it a colour, a friction or a restitution.
        pose: Where it starts in the world: a `Frame` or a 4x4 pose.
        mass: [kg], in place of a density.
        density: [kg/m^3].
        fixed: Whether it is an obstacle that nothing moves, rather than loose.
    """
    shapes, frame = (shape if isinstance(shape, Shape) else Shape(shape),), as_frame(pose)
    for label, value in ("mass", 1.0 if mass is None else mass), ("density", density):
        if not isinstance(value, Real) or not 0 < float(value) < math.inf:
            raise ModelError(f"Object {name!r}: {label} is {value!r}. Give a positive number.")
    if isinstance(shapes[0].geometry, Plane | HeightField) and not fixed:
        raise ModelError(f"Object {name!r} is ground, and cannot be loose. Give fixed=True.")
    inertia = solid_inertia(shapes, density=density, mass=mass)
    if fixed:
        joint = Joint(name, JointType.FIXED, None, name, parent_frame=frame)
    else:
        start = *frame.position, *vector_from_matrix(frame.matrix[:3, :3])
        dofs = tuple(Dof(position=position) for position in start)
        joint = Joint(name, JointType.FREE, None, name, dofs=dofs)
    visuals = (bare(shapes[0]),)
    return Model(name, (Link(name, inertia=inertia, visuals=visuals, collisions=shapes),), (joint,))
