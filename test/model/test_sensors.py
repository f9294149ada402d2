import math

import pytest

import articulated_sim as asim
from articulated_sim import Camera, ForceTorque, Frame, Imu, Lidar, Noise


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Imu("a", "hull"), "names the link 'hull'"),
        (lambda: asim.Encoder("a", "elbwo"), "Did you mean 'elbow'"),
        (lambda: ForceTorque("a", "tool0", joint="neck"), "names the joint 'neck'"),
        (lambda: asim.Touch("a", "tool0", shapes="pad"), "collision shape 'pad'"),
        (lambda: Imu("imu", "tool0"), "2 sensors are named 'imu'"),
        (lambda: Imu("a", "tool0", rate=0), "rate is 0"),
        (lambda: Imu("a", "tool0", noise=0.1), "Give a Noise"),
        (lambda: Imu("a", "tool0", noise=Noise(1, on="acceleration")), "'linear_acceleration'"),
        (lambda: Lidar("a", "tool0", noise=Noise(1, axis=0)), "on no vector"),
        (lambda: Lidar("a", "tool0", angle_min=-135), "Give radians"),
        (lambda: Lidar("a", "tool0", elevations=()), "elevations"),
        (lambda: Lidar("a", "tool0", samples=0.5), "whole number"),
        (lambda: Lidar("a", "tool0", samples=10**12), "20,000,000 rays"),
        (lambda: Lidar("a", "tool0", range_min=2, range_max=1), "range_max is 1"),
        (lambda: Camera("a", "tool0", width=10**5, height=10**5), "lower resolution"),
        (lambda: Camera("a", "tool0", fov=60), "Give radians"),
    ],
)
def test_a_faulty_sensor_is_refused(make, message):
    with pytest.raises(asim.ModelError, match=message):
        asim.load("arm").adding(Imu("imu", "tool0"), make())


def test_each_copy_of_a_robot_has_its_own_sensors_and_topics():
    camera = Camera("eye", "tool0", topic="/image", info_topic="info", frame_id="optical")
    arm = asim.load("arm").adding(camera, asim.Encoder("angle", "elbow"))
    scene = asim.place(arm, arm, prefix="b_")
    assert scene.sensor_names == ("eye", "angle", "b_eye", "b_angle")
    assert scene.sensor("b_angle").axis == "b_elbow"
    names = {"topic": "/b_image", "info_topic": "b_info", "frame_id": "b_optical"}
    assert scene.sensor("b_eye") == Camera("b_eye", "b_tool0", **names)


def test_a_sensor_stays_where_it_is_when_its_link_is_merged():
    weld = asim.Joint(
        "weld", "fixed", "a", "b", parent_frame=Frame.from_rpy((1, 0, 0), (0, 0, math.pi / 2))
    )
    model = asim.Model("two", [asim.Link("a"), asim.Link("b")], weld)
    (imu,) = asim.merge_welded(model.adding(Imu("imu", "b", frame=Frame((2, 0, 0))))).sensors
    assert (imu.link, imu.frame.position) == ("a", pytest.approx((1, 2, 0)))


def test_a_rate_that_is_no_multiple_of_the_step_is_kept_on_average():
    sensor, times = Imu("imu", "base", rate=30), [0.001 * k for k in range(10_001)]
    assert sum(map(sensor.is_due, times, times[1:])) == 300
