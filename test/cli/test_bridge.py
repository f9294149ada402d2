"""The bridge as a process: alone, and beside the ROS node."""

import re
import signal
import socket
import time

import pytest
from runtime.topics.test_controllers import ARM
from runtime.topics.test_world import room

import articulated_sim as asim
from benchmarks.support.unity_client import (
    Client,
    Reader,
    Writer,
    joint_command,
    joint_state,
    system_frame,
)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_client_commands_a_joint_in_lock_step_and_a_signal_exits_0(spawn, ending):
    process = spawn("bridge", "arm_unity", "--port", 0, "--lock-step", "--wrench-joints", "elbow")
    process.stdout.readline()
    port = re.match(r"Listening on 127\.0\.0\.1, port (\d+)", process.stdout.readline())[1]
    with Client(int(port)) as client:
        client.subscribe("joint_wrenches/elbow", "geometry_msgs/WrenchStamped")
        client.subscribe("joint_states")
        client.publish("joint_commands", joint_command(elbow=0.5))
        for _ in range(100):
            frames = dict(client.call("articulated_sim/step")[1])
        stamp, positions = joint_state(frames["joint_states"])
        assert (stamp, positions["elbow"]) == pytest.approx((2, 0.5), abs=1e-3)
        assert "joint_wrenches/elbow" in frames
        process.send_signal(ending)
        assert process.wait(60) == 0
    assert "Traceback" not in process.stderr.read()


def test_a_client_drives_the_rover_and_reads_its_odometry(spawn):
    pace = "--lock-step", "--tick", 2, "--cmd-vel-timeout", 0
    process = spawn("bridge", "rover", "--ground", "--base-pose", "0 3 0", "--port", 0, *pace)
    process.stdout.readline()
    port = re.search(r"port (\d+)", process.stdout.readline())[1]
    with Client(int(port)) as client:
        client.subscribe("odom", "nav_msgs/Odometry")
        client.publish("cmd_vel", Writer().put("d", 0.5, 0, 0, 0, 0, 0).payload())
        odometry = Reader(dict(client.call("articulated_sim/step")[1])["odom"])
    assert (odometry.time(), odometry.text(), odometry.text()) == (2, "world", "chassis")
    # It takes 0.5 s to reach its speed, and its drives lag by some hundredths of a second.
    assert odometry.get("d", 2) == pytest.approx((0.5 * 1.75, 3), abs=0.02)


def test_the_bridge_takes_a_world_and_a_controllers_file(spawn, tmp_path):
    asim.save(room(), world := tmp_path / "room.json")
    (controllers := tmp_path / "controllers.yaml").write_text(ARM)
    files = "--world", world, "--controllers-file", controllers
    process = spawn("bridge", "arm", *files, "--port", 0, "--lock-step")
    process.stdout.readline()
    with Client(int(re.search(r"port (\d+)", process.stdout.readline())[1])) as client:
        client.send(system_frame("__topic_list"))
        topics = client.next("__topic_list")["topics"]
    assert {"/arm/joint_trajectory", "/body_poses"} <= set(topics)
    process.terminate()
    assert process.stderr.read().count("my/Admittance") == 1


def test_a_port_that_is_taken_is_a_failure(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = cli("bridge", "arm", "--port", taken.getsockname()[1])
    assert status == 1
    assert "Address already in use" in err


def connected(process, port):
    while process.poll() is None:
        try:
            return Client(port)
        except ConnectionRefusedError:
            time.sleep(0.1)
    pytest.fail(process.stderr.read())


def test_ros_and_unity_command_and_see_one_robot(ros_network, spawn):
    import rclpy
    from sensor_msgs.msg import JointState

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    process = spawn("node", "arm", "--bridge-port", port, "--ros-args", "-r", "__ns:=/cell")
    goal, by_ros, by_unity = pytest.approx([0.3, -0.2], abs=1e-3), {}, {}
    rclpy.init()
    try:
        node = rclpy.create_node("watcher", namespace="/cell")
        commands = node.create_publisher(JointState, "joint_commands", 1)
        node.create_subscription(
            JointState,
            "joint_states",
            lambda state: by_ros.update(zip(state.name, state.position, strict=True)),
            1,
        )
        with connected(process, port) as unity:
            unity.subscribe("/cell/joint_states")
            unity.publish("/cell/joint_commands", joint_command(elbow=0.3))
            while any([x.get("elbow"), x.get("wrist_roll")] != goal for x in (by_ros, by_unity)):
                commands.publish(JointState(name=["wrist_roll"], position=[-0.2]))
                rclpy.spin_once(node, timeout_sec=0)
                stamp, by_unity = joint_state(unity.next("/cell/joint_states"))
                assert stamp < 60
    finally:
        rclpy.shutdown()
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0


@pytest.mark.parametrize("suffix", [".usdc", ".glb"])
def test_a_converted_scene_file_is_served(cli, spawn, tmp_path, suffix):
    path = tmp_path / f"arm{suffix}"
    assert cli("convert", "arm", path)[0] == 0
    process = spawn("bridge", path, "--port", 0, "--lock-step")
    process.stdout.readline()
    port = re.match(r"Listening on 127\.0\.0\.1, port (\d+)", process.stdout.readline())[1]
    with Client(int(port)) as client:
        client.subscribe("joint_states")
        client.publish("joint_commands", joint_command(elbow=0.5))
        for _ in range(100):
            frames = dict(client.call("articulated_sim/step")[1])
        assert joint_state(frames["joint_states"])[1]["elbow"] == pytest.approx(0.5, abs=1e-3)
