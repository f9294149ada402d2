"""TurtleBot3 in its world, as fast as the ROS node can run it, with more and more listeners."""

import sys
import time
from pathlib import Path

from benchmarks.support.dds import private_dds
from benchmarks.support.node import cpu_seconds, running_node
from benchmarks.support.timing import print_table

PACKAGE = Path(__file__).resolve().parents[2] / "shared/data/gazebo/turtlebot3/turtlebot3_gazebo"
SECONDS, ROUNDS = 10, 4  # simulated
SPEED, TURN = 0.22, 0.4  # a circle round the middle pillar
LISTENERS = {
    "/scan": "sensor_msgs/msg/LaserScan",
    "/odom": "nav_msgs/msg/Odometry",
    "/tf": "tf2_msgs/msg/TFMessage",
    "/clock": "rosgraph_msgs/msg/Clock",
    "/imu": "sensor_msgs/msg/Imu",
}
ROWS = {"The lidar": 1, "With odom, TF and the clock": 4, "With the IMU too": 5}


def node_arguments(rate):
    parameters = {"base_pose": "'0 -0.55 0.01'", "paused": "true", "cmd_vel_timeout": 0}
    parameters |= {"publish_rate": rate, "steps_per_call": 1000 * SECONDS}
    return [
        *("--world", PACKAGE / "worlds/turtlebot3_world.world"),
        *("--package-path", PACKAGE / "models", "--ros-args", "--log-level", "error"),
        *(word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")),
    ]


def measure(rate):
    """Yield each row's real-time factor, by the node's CPU time and by the wall clock."""
    import rclpy
    from geometry_msgs.msg import Twist, Vector3
    from rclpy.qos import qos_profile_sensor_data
    from std_srvs.srv import Trigger

    from articulated_sim.ros.messages import ros_type

    node, listener = rclpy.create_node("driver"), rclpy.create_node("listener")
    step = node.create_client(Trigger, "articulated_sim/step")
    twists = node.create_publisher(Twist, "cmd_vel", 1)

    def run():
        twists.publish(Twist(linear=Vector3(x=SPEED), angular=Vector3(z=TURN)))
        before = cpu_seconds(process), time.perf_counter()
        rclpy.spin_until_future_complete(node, answer := step.call_async(Trigger.Request()))
        assert answer.result().success
        return cpu_seconds(process) - before[0], time.perf_counter() - before[1]

    model = PACKAGE / "models/turtlebot3_burger/model.sdf"
    with running_node(*node_arguments(rate), model=model) as process:
        if not step.wait_for_service(120):
            sys.exit("The node does not answer.")
        heard = {}
        for count in ROWS.values():
            for topic in list(LISTENERS)[len(heard) : count]:
                kind = ros_type(LISTENERS[topic])  # DDS receives them, and Python reads none
                heard[topic] = listener.create_subscription(
                    kind, topic, lambda _: None, qos_profile_sensor_data
                )
            while not (
                twists.get_subscription_count()
                and all(each.get_publisher_count() for each in heard.values())
            ):
                time.sleep(0.05)
            run()
            yield [SECONDS / min(x) for x in zip(*(run() for _ in range(ROUNDS)), strict=True)]


def main():
    import rclpy

    if not PACKAGE.is_dir():
        return print(f"\nTurtleBot3 is skipped, as {PACKAGE} is missing.")
    rows = []
    for rate in 250, 50:
        with private_dds():
            rclpy.init(args=[])
            rows += [[rate, name, *x] for x, name in zip(measure(rate), ROWS, strict=True)]
            rclpy.shutdown()
    header = ["States a second", "Listeners", "Real-time factor, by CPU time", "By the wall clock"]
    print_table("TurtleBot3 drives a circle in its world, at 1 kHz physics", header, rows)


if __name__ == "__main__":
    main()
