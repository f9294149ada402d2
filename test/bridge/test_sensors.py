"""Sensors through the socket, read by a client that shares no code with the bridge."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from runtime.topics.test_sensors import LIDAR, RGBD, WALL, rover, sensor
from runtime.topics.test_world import room

import articulated_sim as asim
from articulated_sim.runtime.loading import first_scene, read_robot
from benchmarks.support.unity_client import Reader

TYPES = {"scan": "LaserScan", "eye/imu": "Imu", "cam/depth_image": "Image"}
TYPES |= {"cam/points": "PointCloud2", "cam/camera_info": "CameraInfo"}


def test_in_lock_step_each_reading_comes_before_the_response(serve):
    robot = read_robot(rover(LIDAR.replace('"eye"', '"laser"'), RGBD, sensor("imu")), in_world=True)
    model = asim.with_drives(first_scene(robot, world=room()))
    client = serve(model, robot=robot, steps_per_call=300).connect()
    for topic, kind in TYPES.items():
        client.subscribe(topic, f"sensor_msgs/{kind}")
    _, frames = client.call("articulated_sim/step")
    readers = {topic: {} for topic in TYPES}
    for topic, payload in frames:
        reader = Reader(payload)
        stamp, _ = reader.time(), reader.text()
        readers[topic][stamp] = reader
    assert all(set(each) - {0} == {0.1, 0.2, 0.3} for each in readers.values())
    scan, imu, depth, cloud, info = (each[0.3] for each in readers.values())

    assert scan.get("f", 7) == pytest.approx((-0.5, 0.5, 0.025, 0, 0.1, 0.1, 9))
    expected = (WALL - 0.4) / np.cos(np.linspace(-0.5, 0.5, 41))
    assert_allclose(scan.get("f", *scan.get("I")), expected, atol=1e-4)
    assert scan.get("I") == (0,)  # intensities
    assert_allclose(imu.get("d", 28)[25:], [0, 0, 9.81], atol=1e-3)
    assert depth.get("I", 2) == cloud.get("I", 2) == info.get("I", 2) == (64, 96)
    assert (depth.text(), depth.get("B"), depth.get("I", 2)) == ("32FC1", (0,), (384, 384 * 64))
    assert_allclose(depth.get("f", 64 * 96), WALL - 0.4, atol=1e-4)
    fields = [
        (cloud.text(), *cloud.get("I"), *cloud.get("B"), *cloud.get("I"))
        for _ in range(*cloud.get("I"))
    ]
    assert fields == [(name, 4 * k, 7, 1) for k, name in enumerate(("x", "y", "z", "rgb"))]
    assert (cloud.get("?"), cloud.get("I", 3)) == ((False,), (16, 16 * 96, 16 * 96 * 64))
    assert_allclose(cloud.get("f", 4 * 64 * 96)[2::4], WALL - 0.4, atol=1e-4)
    assert cloud.get("?") == (False,)  # is_dense
