"""A model that has contacts, given to MuJoCo."""

import mujoco
import numpy as np

from articulated_sim import Box, Capsule, Cylinder, Ellipsoid, HeightField, Plane, Sphere
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.rotations import quaternion_from_matrix
from benchmarks.support.mujoco_twin import MujocoTwin

_GEOM, _OFF = mujoco.mjtGeom, mujoco.mjtDisableBit


class ContactTwin(MujocoTwin):
    """A twin with the same shapes and friction, and MuJoCo's default contact settings.

    Args:
        apart: Links that touch the others but not each other, as those of one machine.
        solver: The end of a name of `mjtSolver`.
        islands: Whether MuJoCo solves islands apart, which pays only if there are several.
    """

    def __init__(self, source, *, apart=(), solver="NEWTON", islands=False, **options):
        self._apart, self._solver, self._islands = set(apart), solver, islands
        super().__init__(source, **options)

    def _add_body(self, link, branch):
        super()._add_body(link, branch)
        spec = self._spec
        spec.option.solver = getattr(mujoco.mjtSolver, f"mjSOL_{self._solver}")
        spec.option.disableflags &= ~int(_OFF.mjDSBL_CONTACT)
        if self._islands:
            spec.option.disableflags &= ~int(_OFF.mjDSBL_ISLAND)
        spec.memory = 2**30
        self._bodies[link.name].name = link.name
        for shape in link.collisions:
            geom = self._bodies[link.name].add_geom(
                pos=shape.frame.position, quat=np.roll(shape.frame.rotation, 1), density=0
            )
            # MuJoCo takes the greater of two frictions and we the lesser, so give all the same.
            geom.friction[0] = 1.0 if shape.friction is None else shape.friction
            geom.conaffinity = 2 if link.name in self._apart else 3
            geom.contype = 1 if link.name in self._apart else 2
            self._shape(geom, shape.geometry)

    def _shape(self, geom, solid):
        if isinstance(solid, Plane):
            geom.type, geom.size = _GEOM.mjGEOM_PLANE, (0, 0, 1)
        elif isinstance(solid, Box):
            geom.type, geom.size = _GEOM.mjGEOM_BOX, np.divide(solid.size, 2)
        elif isinstance(solid, Sphere):
            geom.type, geom.size = _GEOM.mjGEOM_SPHERE, (solid.radius, 0, 0)
        elif isinstance(solid, Capsule | Cylinder):
            geom.type = getattr(_GEOM, f"mjGEOM_{type(solid).__name__.upper()}")
            geom.size = solid.radius, solid.length / 2, 0
        elif isinstance(solid, Ellipsoid):
            geom.type, geom.size = _GEOM.mjGEOM_ELLIPSOID, solid.radii
        elif isinstance(solid, HeightField):
            heights, name = solid.heights, f"field{len(self._spec.hfields)}"
            size = *(np.subtract(heights.shape, 1) * solid.spacing / 2), np.ptp(heights) or 1, 0.1
            shape = {"nrow": heights.shape[1], "ncol": heights.shape[0]}
            self._spec.add_hfield(name=name, size=size, userdata=heights.T.ravel(), **shape)
            geom.type, geom.hfieldname = _GEOM.mjGEOM_HFIELD, name
            geom.pos[2] += heights.min()
        else:
            vertices = np.concatenate([part.vertices for part in shape_meshes(solid)])
            geom.type, geom.meshname = _GEOM.mjGEOM_MESH, f"mesh{len(self._spec.meshes)}"
            self._spec.add_mesh(name=geom.meshname, uservert=vertices.ravel())

    def reset(self):
        """Go to the start, free bodies included."""
        super().reset()
        source, poses = self._source, tree_poses(self._source)
        free = [b for b in source.tree.branches if b.joint and b.joint.type == "free"]
        joints = np.flatnonzero(self.model.jnt_type == mujoco.mjtJoint.mjJNT_FREE)
        for branch, joint in zip(free, joints, strict=True):
            pose, first = poses[branch.link], self.model.jnt_qposadr[joint]
            rotation = np.roll(quaternion_from_matrix(pose[:3, :3]), 1)
            self.data.qpos[first : first + 7] = *pose[:3, 3], *rotation
            first = self.model.jnt_dofadr[joint]
            self.data.qvel[first : first + 3] = [dof.velocity for dof in branch.joint.dofs[:3]]

    def places(self, links):
        """Return where these links' origins are. None may be welded to another."""
        mujoco.mj_kinematics(self.model, self.data)
        return np.array([self.data.body(link).xpos for link in links])

    def penetration(self):
        return max(0.0, -self.data.contact.dist.min(initial=0.0))
