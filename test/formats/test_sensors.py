"""Sensors from SDF, URDF and MJCF, and in the files that we write."""

import math
import pickle
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import articulated_sim as asim
from articulated_sim import Frame, Noise

CASES = Path(__file__).parent / "sensor_cases"


def warnings_of(model):
    return [(x.code, x.subject) for x in model.notes if x.code.startswith("sensor")]


def test_each_kind_of_sdf():
    model = asim.load(CASES / "mast.sdf")
    assert model.sensor("imu") == asim.Imu(
        "imu",
        "base",
        frame=Frame((0, 0, 0.1)),
        rate=200,
        topic="imu/data",
        frame_id="imu_link",
        noise=(
            Noise(0.1, on="angular_velocity", axis=2, bias=0.2, bias_stddev=0.3, precision=0.01),
            Noise(0.5, on="linear_acceleration", mean=0.25),
        ),
    )
    lidar, camera = model.sensor("lidar"), model.sensor("eyes")
    assert (lidar.samples, lidar.angles[-1], lidar.elevations) == (20, 1, (-0.25, 0, 0.25))
    assert (lidar.range_min, lidar.range_max, lidar.visuals) == (0.2, 12, True)
    assert_allclose(camera.intrinsics, [[30, 0, 15.5], [0, 31, 11.5], [0, 0, 1]])
    topics = camera.topic, camera.depth_topic, camera.info_topic, camera.points_topic
    assert topics == ("eyes/image", "eyes/depth_image", "eyes/camera_info", "eyes/points")
    assert (camera.frame.position, camera.frame_id) == ((0.5, 0, 0.25), "optical")
    assert model.sensor("bumper").shapes == ("front",)
    assert model.sensor("head::imu").link == "head"
    assert len(warnings_of(model)) == 4
    messages = " ".join(note.message for note in model.notes if note.severity == "warning")
    for word in "navsat", "20,000,000 rays", "<distortion>", "'many'":
        assert word in messages
    read = asim.Simulation(model).read()
    # The head weighs 19.6 N, at 0.1 m along x. The joint's frame is a quarter turn about x.
    assert_allclose([*read["neck"][:2]], [(0, 0, -19.6), (0, 1.96, 0)], atol=1e-12)
    assert_allclose([*read["turned"][:2]], [(0, 19.6, 0), (0, 0, 1.96)], atol=1e-12)


def test_gazebo_and_ros2_control_tags():
    model = asim.load(CASES / "cart.urdf")
    scan, left = model.sensor("laser"), model.sensor("stereo/left")
    assert (scan.topic, scan.frame_id, scan.message) == ("/cart/scan", "laser_frame", "PointCloud2")
    assert (scan.visuals, scan.variances("ranges")) == (False, (0.25,))
    assert (left.topic, left.rate, left.images) == ("head/left/image_raw", 5, ("color",))
    assert model.sensor("stereo/right").frame.position == (0, -0.125, 0)
    assert model.sensor("toe").link == "foot"
    assert model.sensor("wrist") == asim.ForceTorque("wrist", "foot", frame_id="foot")
    assert model.sensor("imu").variances("linear_acceleration") == (4, 4, 4)
    assert warnings_of(model) == [("sensor_ignored", "nowhere"), ("sensor_ignored", "thermometer")]


def test_turtlebot_sees_its_world(shared_data):
    folder = shared_data / "gazebo/turtlebot3/turtlebot3_gazebo"
    paths = {"package_paths": [folder / "models"]}
    world = asim.load(folder / "worlds/turtlebot3_world.world", **paths)
    for file in "model.sdf", "model-1_4.sdf":
        robot = asim.load(folder / "models/turtlebot3_waffle" / file, **paths)
        lidar = robot.sensor("hls_lfcd_lds")
        assert (lidar.topic, lidar.frame_id) == ("scan", "base_scan")
        model = asim.place(world, robot, pose=Frame((-2, 0, 0.01)))
        sim = asim.Simulation(model.with_sensor("camera", width=33, height=19))
        # A pillar of radius 0.15 m stands at x = -1.1 m. The lidar's noise is 0.01 m.
        for name, seen in (
            ("hls_lfcd_lds", lambda x: x.ranges[0]),
            ("camera", lambda x: x.depth[9, 16]),
        ):
            sensor = model.sensor(name)
            x, y = (sim.link_pose(sensor.link) @ sensor.frame.matrix)[:2, 3]
            expected = -1.1 - math.sqrt(0.15**2 - y**2) - x
            assert seen(sim.read(name)) == approx(expected, abs=0.04 if sensor == lidar else 1e-6)


def test_no_sensor_of_the_corpus_is_lost(shared_data):
    total = 0
    for path in (shared_data / "urdf").glob("*.urdf"):
        if b"<sensor " in path.read_bytes():
            given = ElementTree.parse(path).findall("gazebo/sensor")
            count = sum(max(len(sensor.findall("camera")), 1) for sensor in given)
            model, total = asim.load(path), total + count
            lost = [subject for _, subject in warnings_of(model)]
            assert len(model.sensors) + len(lost) == count, path.name
            assert not set(lost) & {*model.link_names, *model.joint_names}, path.name
    assert total > 100


FIELDS = {
    **{"accelerometer": "linear_acceleration", "gyro": "angular_velocity"},
    **{"force": "force", "torque": "torque", "touch": "normal_force", "rangefinder": "ranges"},
    **{"framepos": "position", "framelinvel": "linear_velocity", "framequat": "orientation"},
    **{"frameangvel": "angular_velocity", "velocimeter": "local_velocity"},
    **{"jointpos": "position", "jointvel": "velocity"},
}


@pytest.mark.parametrize("seed", range(4))
def test_mjcf_sensors_agree_with_mujoco_in_motion(seed):
    theirs, rng = mujoco.MjModel.from_xml_path(str(CASES / "arm.xml")), np.random.default_rng(seed)
    data, model = mujoco.MjData(theirs), asim.load(CASES / "arm.xml")
    sim, batch = asim.Simulation(model), asim.Batch(model, worlds=2)
    state = rng.uniform(-1, 1, (3, theirs.nv))
    data.qpos, data.qvel, data.qfrc_applied = state
    for each in sim, batch:
        each.positions, each.velocities, each.applied_efforts = state
    mujoco.mj_forward(theirs, data)
    for name in model.sensor_names[:-2]:
        expected, field = data.sensor(name).data, FIELDS[name.partition("_")[0]]
        if field == "orientation":
            expected = np.roll(expected, -1) * np.sign(expected[0])
        assert_allclose(getattr(sim.read(name), field), expected, atol=1e-10, err_msg=name)
        assert_allclose(getattr(batch.read(name), field)[1], expected, atol=1e-10, err_msg=name)
    assert_allclose(sim.read("plain").depth.ravel(), data.sensor("of_plain").data, rtol=1e-5)
    assert {x[1] for x in warnings_of(model)} == {"of_plain", "relative", "compass"}


def test_an_mjcf_lens_has_the_frustum_of_mujocos_renderer():
    theirs = mujoco.MjModel.from_xml_path(str(CASES / "arm.xml"))
    scene, view = mujoco.MjvScene(theirs, 1), mujoco.MjvCamera()
    view.type, view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, theirs.camera("lens").id
    mujoco.mjv_updateCamera(theirs, mujoco.MjData(theirs), view, scene)
    eye, ours = scene.camera[0], asim.load(CASES / "arm.xml").sensor("lens")
    left, right = eye.frustum_center - eye.frustum_width, eye.frustum_center + eye.frustum_width
    corners = [(left, right), (-eye.frustum_top, -eye.frustum_bottom), (eye.frustum_near,) * 2]
    pixels = ours.intrinsics @ corners / eye.frustum_near
    assert_allclose(pixels[:2], [(-0.5, 7.5), (-0.5, 5.5)], atol=1e-5)  # MuJoCo's are in float32
    assert ours.range_min == approx(eye.frustum_near)


def test_mjcf_touch_agrees_with_mujoco_at_rest():
    text = """<mujoco><worldbody><geom type="plane" size="1 1 1"/><body pos="0 0 0.05"><freejoint/>
    <geom type="capsule" size="0.05" fromto="-0.2 0 0 0.2 0 0"/>
    <site name="all" type="box" size="0.3 0.1 0.1"/><site name="top" size="0.02" pos="0.2 0 0.03"/>
    <site name="beyond" type="cylinder" size="0.02 0.01" pos="0.2 0 -0.1"/></body></worldbody>
    <sensor><touch site="all"/><touch site="top"/><touch site="beyond"/></sensor></mujoco>"""
    data = mujoco.MjData(theirs := mujoco.MjModel.from_xml_string(text))
    mujoco.mj_step(theirs, data, 1000)
    sim = asim.Simulation(asim.load(text))
    sim.step(300)
    whole, top, beyond = (reading.normal_force for reading in sim.read().values())
    assert (whole, top) == approx(data.sensordata[:2], rel=1e-6)
    # MuJoCo has two points on a line of contact. We have three, with a quarter at each end.
    assert beyond == approx(data.sensordata[2] / 2, rel=1e-3)


@pytest.mark.parametrize("suffix", [".json", ".urdf", ".glb", ".usda", ".unity.json", ".xml"])
@pytest.mark.parametrize("file", ["mast.sdf", "arm.xml"])
def test_sensors_are_saved_or_named_as_lost(file, suffix, tmp_path):
    model = asim.load(CASES / file)
    lost = asim.save(model, path := tmp_path / f"saved{suffix}")
    assert asim.load(path).sensors == (() if suffix in (".unity.json", ".xml") else model.sensors)
    assert any("sensors" in x.message for x in lost) == (suffix != ".json")
    assert pickle.loads(pickle.dumps(model)) == model
