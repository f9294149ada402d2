"""Robots on a floor, through the installed node."""

from ros.harness import LATCHED  # isort: split

import pytest
from geometry_msgs.msg import Twist, Vector3, WrenchStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

import articulated_sim as asim


def drive(client, speed, turn, least_turn=0.95):
    """A flat tyre may grip at its inner edge, which turns these bases up to 13% faster."""

    def reached(odometry):
        twist = odometry.twist.twist
        turning = least_turn * turn - 0.005 < twist.angular.z < 1.13 * turn + 0.005
        return turning and (turn or twist.linear.x == pytest.approx(speed, abs=0.005))

    client.publish("cmd_vel", Twist(linear=Vector3(x=speed), angular=Vector3(z=turn)))
    return client.next(Odometry, "odom", reached)


def test_the_rover_drives_and_its_contacts_carry_its_weight(stage):
    stage.node(model="rover", cmd_vel_timeout=0, contact_links=["ground"], contact_arrow_scale=0.01)
    client, weight = stage.client(), 9.81 * asim.load("rover").total_mass
    client.next(
        WrenchStamped, "contact_wrenches/ground", lambda m: abs(m.wrench.force.z + weight) < 1e-6
    )
    _, *arrows = client.next(MarkerArray, "contact_markers").markers
    assert sum(a.points[1].z - a.points[0].z for a in arrows) == pytest.approx(0.01 * weight)
    assert drive(client, 0.4, 0.0).pose.pose.position.x > 0.07  # v^2 / 2a
    drive(client, 0.0, 1.0)


@pytest.mark.parametrize(("name", "least_turn"), [("turtlebot3_burger", 0.95), ("jackal", 0.5)])
def test_a_real_robot_is_launched_on_the_ground_and_drives(stage, shared_data, name, least_turn):
    stage.launch(
        model=shared_data / f"urdf/ds__{name}.urdf",
        ground="true",
        floating="true",
        cmd_vel_timeout=0,
    )
    client = stage.client()
    assert '<link name="ground"' not in client.next(String, "robot_description", qos=LATCHED).data
    drive(client, 0.2, 0.0)
    drive(client, 0.0, 0.5, least_turn)


def test_a_base_without_wheels_says_so(stage):
    node, client = stage.node(model="quadruped"), stage.client()
    client.publish("cmd_vel", Twist(linear=Vector3(x=1.0)))
    client.until(lambda: "has no wheel to drive" in node.log)
