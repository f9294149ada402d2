"""What sensors read where the answer is known."""

import math
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import articulated_sim as asim
from articulated_sim import Box, Frame, Inertia, Joint, Link, Model, Shape

G = 9.81
KINDS = [asim.Simulation, partial(asim.Batch, worlds=3)]
TILT = Frame.from_rpy((0.01, 0.02, 0.03), (0.3, -0.2, 2.9))
TURN = TILT.matrix[:3, :3]


def assert_reads(actual, expected, tolerance=1e-12):
    assert_allclose(actual, np.broadcast_to(expected, np.shape(actual)), rtol=0, atol=tolerance)


def brick():
    shapes = Shape(Box((0.4, 0.3, 0.2)))
    link = Link("brick", inertia=Inertia(2.0, moments=(0.02, 0.03, 0.04)), collisions=shapes)
    return Model("brick", link, floating=True)


def scenery(**shapes):
    """Each shape is a link that is fixed by itself, and so is the bare link "eye"."""
    links = [Link("eye"), *(Link(name, visuals=x, collisions=x) for name, x in shapes.items())]
    return Model("place", links, [Joint(f"{x.name}_mount", "fixed", None, x.name) for x in links])


@pytest.mark.parametrize("make", KINDS)
def test_at_rest_an_imu_feels_gravity_and_a_touch_sensor_the_weight(make):
    corner = asim.Touch("corner", "brick", frame=Frame((0.2, 0.15, -0.1)), zone=asim.Sphere(0.02))
    sensors = asim.Imu("imu", "brick", frame=TILT), asim.Touch("all", "brick"), corner
    sim = make(asim.with_ground(brick()).adding(*sensors, asim.Touch("floor", "ground")))
    sim.step(200)
    read = sim.read()
    # The solver's tolerance, over one step, is 1e-6 of an acceleration.
    assert_reads(read["imu"].linear_acceleration, TURN.T @ (0, 0, G), 1e-5)
    assert_reads(read["imu"].angular_velocity, 0, 1e-8)
    assert_reads(read["imu"].orientation, TILT.rotation, 1e-8)
    assert_reads(read["all"].force, (0, 0, 2 * G), 1e-5)
    assert_reads(read["floor"].force, (0, 0, -2 * G), 1e-5)
    assert_reads(read["corner"].normal_force, 2 * G / 4, 1e-5)
    assert np.all(read["corner"].touching)


@pytest.mark.parametrize("make", KINDS)
def test_in_free_fall_an_imu_feels_nothing_in_any_orientation(make):
    sim = make(brick().adding(asim.Imu("imu", "brick"), asim.Touch("skin", "brick")))
    turns = [*np.eye(3) * 3.1, *Rotation.random(8, random_state=0).as_rotvec()]
    for turn in turns:
        sim.positions[..., 3:] = turn
        sim.step(3)
        read = sim.read("imu")
        assert_reads(read.linear_acceleration, 0)
        assert_reads(read.orientation, Rotation.from_rotvec(turn).as_quat(canonical=True))
    assert not np.any(sim.read("skin").touching)


@pytest.mark.parametrize("make", KINDS)
def test_on_a_spinning_arm_an_imu_feels_the_centripetal_and_the_tangential(make):
    arm = Link("arm", inertia=Inertia(1.0, moments=(1, 1, 2)))
    tip = Frame((0.5, 0, 0))
    sensors = asim.Imu("imu", "arm", frame=tip), asim.FrameSensor("tip", "arm", frame=tip)
    hub = Joint("hub", "revolute", None, "arm", axis=(0, 0, 1))
    sim = make(Model("arm", arm, hub).adding(*sensors, asim.Encoder("hub", "hub")))
    sim.positions, sim.velocities, sim.applied_efforts = math.pi / 2, 3.0, 8.0
    read = sim.read()
    assert_reads(read["imu"].linear_acceleration, (-0.5 * 3**2, 0.5 * 8 / 2, G))
    assert_reads(read["imu"].angular_velocity, (0, 0, 3))
    assert_reads(read["tip"].position, (0, 0.5, 0))
    assert_reads(read["tip"].linear_velocity, (-1.5, 0, 0))
    assert_reads(read["hub"].velocity, 3)


@pytest.mark.parametrize("make", KINDS)
def test_a_wrist_reads_the_load_that_it_holds(make):
    links = [
        Link("arm", inertia=Inertia(5.0, moments=(1, 1, 1))),
        Link("load", inertia=Inertia(2.0, center=(0.1, 0, 0), moments=(1, 1, 1))),
    ]
    joints = [
        Joint("lift", "prismatic", None, "arm", axis=(0, 0, 1)),
        Joint("wrist", "fixed", "arm", "load", parent_frame=Frame((0.3, 0, 0))),
    ]
    sensors = [
        asim.ForceTorque("plain", "load"),
        asim.ForceTorque("turned", "arm", joint="wrist", frame=TILT, on_child=True),
    ]
    model = Model("lift", links, joints, sensors=sensors)
    for sim in make(model), make(asim.merge_welded(model)):
        sim.applied_efforts = 7 * (G + 4)  # it rises at 4 m/s^2
        weight, read = np.array([0, 0, -2 * (G + 4)]), sim.read()
        assert_reads(read["plain"].force, weight)
        assert_reads(read["plain"].torque, np.cross((0.1, 0, 0), weight))
        assert_reads(read["turned"].force, TURN.T @ -weight)
        arm = np.subtract((0.4, 0, 0), TILT.position)
        assert_reads(read["turned"].torque, TURN.T @ np.cross(arm, -weight))


@pytest.mark.parametrize("make", KINDS)
def test_a_lidar_in_a_box_sees_its_walls_and_not_its_own_housing(make):
    half, rows = np.array([3.0, 2.0, 1.0]), (-0.6, 0.0, 0.1, 1.5)
    model = scenery(room=Shape(Box(2 * half))).with_link("eye", visuals=Shape(asim.Sphere(0.2)))
    sim = make(
        model.adding(
            asim.Lidar("dome", "eye", frame=TILT, samples=101, elevations=rows),
            asim.Lidar("short", "eye", samples=3, angle_min=0, angle_max=math.pi, range_max=2),
        )
    )
    up, around = np.meshgrid(rows, np.arange(101) * math.tau / 101 - math.pi, indexing="ij")
    own = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)
    ways = own @ TURN.T
    ranges = ((np.sign(ways) * half - TILT.position) / ways).min(axis=-1)
    dome, short = sim.read(["dome", "short"]).values()
    assert_reads(dome.ranges, ranges)
    assert_reads(dome.points, ranges[..., None] * own)
    assert_reads(dome.links, 1)
    assert_reads(short.ranges, (np.inf, 2, np.inf))
    assert_reads(short.links, (-1, 1, -1))


@pytest.mark.parametrize("make", KINDS)
@pytest.mark.parametrize("lens", [{"fov": 1.2}, {"focal_lengths": (150, 120), "center": (70, 66)}])
def test_a_camera_projects_by_its_own_intrinsics(make, lens):
    center, radius = np.array([2.0, 0.4, 0.3]), 0.2  # ahead, to the left and above
    ball = Shape(asim.Sphere(radius), frame=Frame(center), color=(1, 0, 0, 1))
    wall = Shape(Box((2, 50, 50)), frame=Frame((5, 0, 0)), color=(0, 0, 1, 1))
    camera = asim.Camera("camera", "eye", width=161, height=120, **lens)
    image = make(scenery(ball=ball, wall=wall).adding(camera)).read("camera")
    depth, color, links = (x[0] if image.depth.ndim == 3 else x for x in image[:3])
    fx, fy = lens.get("focal_lengths", [80.5 / math.tan(0.6)] * 2)
    cx, cy = lens.get("center", (80, 59.5))
    assert_reads(camera.intrinsics, [[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    row, column = np.indices(depth.shape)
    ways = np.stack([np.ones(depth.shape), (cx - column) / fx, (cy - row) / fy], axis=-1)
    misses_by = np.linalg.norm(np.cross(ways, center), axis=-1) / np.linalg.norm(ways, axis=-1)
    assert_reads(links, np.where(misses_by < radius, 1, 2))
    points = (ways * depth[..., None])[links == 1]
    assert_reads(np.linalg.norm(points - center, axis=-1), radius, 1e-6)  # depth is float32
    assert_reads(depth[links == 2], 4)
    assert_reads(color > 0, np.where(links[..., None] == 1, (1, 0, 0), (0, 0, 1)))


@pytest.mark.parametrize("suffix", [".obj", ".glb", ".dae"])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_camera_sees_a_texture_the_right_way_round(tmp_path, suffix, mirror):
    import trimesh
    from PIL import Image

    quarters = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)
    (picture := Image.fromarray(quarters)).save(tmp_path / "my picture.png")
    corners = [(2, 1, -1), (2, -1, -1), (2, -1, 1), (2, 1, 1)]
    visual = trimesh.visual.TextureVisuals(uv=[(0, 0), (1, 0), (1, 1), (0, 1)], image=picture)
    path = tmp_path / f"poster{suffix}"
    if suffix == ".dae":
        path.write_text(POSTER)
    else:
        trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3)], visual=visual).export(path)
    poster = Shape(asim.Mesh("poster", path=path, scale=(1, mirror, 1)))
    camera = asim.Camera("camera", "eye", width=2, height=2, fov=0.9)
    color = asim.Simulation(scenery(poster=poster).adding(camera)).read("camera").color
    assert_reads(color > 0, quarters[:, ::mirror] > 0)


POSTER = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_images><image id="i"><init_from>my%20picture.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
<newparam sid="s"><surface type="2D"><init_from>i</init_from></surface></newparam>
<newparam sid="p"><sampler2D><source>s</source></sampler2D></newparam><technique sid="t">
<lambert><diffuse><texture texture="p" texcoord="uv"/></diffuse></lambert></technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="xyz"><float_array id="a" count="12">2 1 -1 2 -1 -1 2 -1 1 2 1 1</float_array>
<technique_common><accessor source="#a" count="4" stride="3"><param name="X"/><param name="Y"/>
<param name="Z"/></accessor></technique_common></source>
<source id="st"><float_array id="b" count="8">0 1 1 1 1 0 0 0</float_array>
<technique_common><accessor source="#b" count="4" stride="2"><param name="S"/><param name="T"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#xyz"/></vertices>
<polylist material="m" count="1"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#st" offset="1" set="0"/><vcount>4</vcount>
<p>0 3 1 2 2 1 3 0</p></polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node id="n"><instance_geometry url="#g">
<bind_material><technique_common><instance_material symbol="m" target="#m"/></technique_common>
</bind_material></instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>"""


def test_lidars_see_visuals_or_collisions_and_a_bare_floor_either_way():
    post = Link(
        "post",
        visuals=(
            Shape(asim.Sphere(0.5), frame=Frame((3, 0, 0))),
            Shape(asim.Sphere(0.5), frame=Frame((1, 0, 0)), color=(1, 1, 1, 0)),
        ),
        collisions=Shape(asim.Sphere(1.0), frame=Frame((3, 0, 0))),
    )
    model = scenery().adding(post, Joint("post", "fixed", None, "post"))
    rays = {"samples": 1, "angle_min": 0, "elevations": (0, -math.pi / 2)}
    lidars = [asim.Lidar(str(x), "eye", visuals=x, **rays) for x in (True, False)]
    read = asim.Simulation(asim.with_ground(model).adding(*lidars)).read()
    assert_reads(read["True"].ranges, [[2.5], [1]])
    assert_reads(read["False"].ranges, [[2], [1]])
