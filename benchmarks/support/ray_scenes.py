"""Scenes for rays, and the same scenes in MuJoCo."""

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

import articulated_sim as asim
from articulated_sim import Frame, Joint, Link, Model, Shape
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.poses import start_poses
from articulated_sim.model.triangles import joined

_GEOM = mujoco.mjtGeom


def scattered(geometries, seed=0):
    """Return a floor with the geometries over it. Every other one is loose, and the rest fixed."""
    rng = np.random.default_rng(seed)
    links = [Link("floor", collisions=Shape(asim.Plane()))]
    joints = [Joint("floor", "fixed", None, "floor")]
    for k, geometry in enumerate(geometries):
        turn = Rotation.random(random_state=rng).as_quat()
        frame = Frame(rng.uniform((-5, -5, 0.3), (5, 5, 2.5)), turn)
        inertia = asim.Inertia(1, moments=(1, 1, 1))
        links.append(Link(f"thing{k}", inertia=inertia, collisions=Shape(geometry)))
        kind = "free" if k % 2 else "fixed"
        joints.append(Joint(f"thing{k}", kind, None, f"thing{k}", parent_frame=frame))
    return Model("scattered", links, joints)


def primitives(count=100):
    sizes = np.random.default_rng(1).uniform(0.15, 0.5, (count, 3))
    makers = (
        lambda size: asim.Box(2 * size),
        lambda size: asim.Sphere(size[0]),
        lambda size: asim.Cylinder(size[0], 2 * size[1]),
        lambda size: asim.Capsule(size[0], 2 * size[1]),
        asim.Ellipsoid,
    )
    return scattered([makers[k % 5](size) for k, size in enumerate(sizes)])


def terrain(side=129):
    x, y = np.meshgrid(*[np.linspace(-10, 10, side)] * 2, indexing="ij")
    heights = 0.4 * np.sin(x) * np.cos(0.7 * y) + np.random.default_rng(0).uniform(0, 0.05, x.shape)
    field = asim.HeightField(heights, (20 / (side - 1),) * 2)
    return Model("terrain", Link("terrain", collisions=Shape(field)))


class RayTwin:
    """A model's collision shapes where they start, with a body for each link."""

    def __init__(self, source):
        spec, poses = mujoco.MjSpec(), start_poses(source)
        for link in source.links:
            body = spec.worldbody.add_body(**_placed(Frame.from_matrix(poses[link.name])))
            for shape in link.collisions:
                _add_geom(spec, body, shape)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        mujoco.mj_kinematics(self.model, self.data)

    def caster(self, origin, directions):
        """Return a call of `mj_multiRay` for unit directions, and the arrays that it fills."""
        count, flat = len(directions), np.ascontiguousarray(directions).ravel()
        geoms, distances, normals = np.empty(count, np.int32), np.empty(count), np.zeros(3 * count)
        given = self.model, self.data, np.array(origin, float), flat, None, True, -1
        arrays = geoms, distances, normals
        return lambda: mujoco.mj_multiRay(*given, *arrays, count, mujoco.mjMAXVAL), arrays

    def cast(self, origin, directions):
        """Return distances, links and normals, as `cast_rays` has them."""
        call, (geoms, distances, normals) = self.caster(origin, directions)
        call()
        links = np.where(geoms < 0, -1, self.model.geom_bodyid[geoms] - 1)
        return np.where(geoms < 0, np.inf, distances), links, normals.reshape(-1, 3)


def _placed(frame):
    return {"pos": frame.position, "quat": np.roll(frame.rotation, 1)}


def _add_geom(spec, body, shape):
    solid, geom = shape.geometry, body.add_geom(**_placed(shape.frame), contype=0, conaffinity=0)
    if isinstance(solid, asim.Mesh):
        geom.type, geom.meshname = _GEOM.mjGEOM_MESH, f"mesh{len(spec.meshes)}"
        mesh = joined(shape_meshes(solid))
        added = spec.add_mesh(
            name=geom.meshname, uservert=mesh.vertices.ravel(), userface=mesh.faces.ravel()
        )
        added.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
    elif isinstance(solid, asim.HeightField):
        heights = solid.heights
        half = np.multiply(solid.spacing, np.subtract(heights.shape, 1)) / 2
        spec.add_hfield(
            name="field",
            size=(*half, np.ptp(heights), 1e-6),
            nrow=heights.shape[1],
            ncol=heights.shape[0],
            userdata=heights.T.ravel(),
        )
        geom.type, geom.hfieldname = _GEOM.mjGEOM_HFIELD, "field"
        geom.pos[2] += heights.min()
    else:
        geom.type, geom.size = (
            getattr(_GEOM, f"mjGEOM_{type(solid).__name__.upper()}"),
            _size(solid),
        )


def _size(solid):
    if isinstance(solid, asim.Plane):
        return 0, 0, 1
    if isinstance(solid, asim.Box):
        return np.divide(solid.size, 2)
    if isinstance(solid, asim.Ellipsoid):
        return solid.radii
    return solid.radius, getattr(solid, "length", 0) / 2, 0
