"""Ways to start the installed node, each with processes of its own."""

from ros.harness import LATCHED, by_name, command, trajectory  # isort: split

import re
import signal
import time
from importlib import metadata

import numpy as np
import pytest
from geometry_msgs.msg import WrenchStamped
from nav_msgs.msg import Odometry
from numpy.testing import assert_allclose
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rosbags.highlevel import AnyReader
from runtime.topics.listening import recorded_times, seconds, world_poses
from sensor_msgs.msg import JointState
from simulation_interfaces.msg import SimulationState
from simulation_interfaces.srv import SetSimulationState, StepSimulation
from std_msgs.msg import String
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

import articulated_sim as asim
from articulated_sim.formats.examples import example_paths

UR_JOINTS = [
    f"{name}_joint"
    for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
]
# The distributions behind package.xml's keys and rclpy's own, by the start of their names.
FROM_ROSDEP = (
    "numpy",
    "scipy",
    "pyyaml",
    "tqdm",
    "urdf",
    "lxml",
    "xacro",
    "ros-",
    "ros_",
    "typing",
    "setuptools",
    "articulated",
)


def test_the_ur_xacro_follows_a_trajectory_to_within_a_milliradian_at_its_end(stage, shared_data):
    model = shared_data / "xacro/ur_description/urdf/ur_mocked.urdf.xacro"
    stage.launch(model=model, xacro_args="name:=ur ur_type:=ur5e", paused="true")
    client, rest = stage.client(), [0.0] * 6
    middle, goal = [0.5, -1.2, 0.8, -1.0, 0.4, 0.3], [1.0, -0.8, 1.2, -0.5, 1.0, -0.6]
    plan = trajectory(UR_JOINTS, (1.5, middle, [0.3] * 6, rest), (3.0, goal, rest, rest))
    client.publish("joint_trajectory", plan, confirmed=True)
    client.call(StepSimulation, "step_simulation", steps=3000)
    state = client.state()
    assert seconds(state.header.stamp) == 3
    assert_allclose([by_name(state)[name] for name in UR_JOINTS], goal, rtol=0, atol=1e-3)


def test_a_closed_loop_publishes_a_tf_tree_in_which_every_joint_holds(stage):
    stage.launch(model="four_bar", real_time_factor=4, publish_rate=50)
    client, model = stage.client(), asim.with_drives(asim.load("four_bar"))
    assert model.tree.loops
    crank = next(name for name in model.dof_names if model.dof(name).driven)
    target = model.dof(crank).position + 0.2
    client.publish("joint_commands", command(**{crank: target}))
    client.arrival({crank: target})
    client.trigger("pause")
    positions = by_name(client.state())
    tree = client.next(TFMessage, "/tf"), client.next(TFMessage, "/tf_static", qos=LATCHED)
    poses = world_poses(*tree) | {None: np.eye(4)}
    for joint in model.joints:
        motion = joint.motion([positions[name] for name in joint.dof_names])
        from_parent = poses[joint.parent] @ joint.parent_frame.matrix @ motion
        assert_allclose(from_parent, poses[joint.child] @ joint.child_frame.matrix, atol=1e-8)


def test_two_robots_share_one_clock_and_one_tf_tree(stage):
    common = {"model": "arm", "publish_rate": 50}
    stage.launch(namespace="left", frame_prefix="left/", base_pose="0 1 0", **common)
    stage.launch(
        namespace="right",
        frame_prefix="right/",
        publish_clock="false",
        use_sim_time="true",
        **common,
    )
    client = stage.client()
    targets = {"left": -0.3, "right": 0.3}
    for side, target in targets.items():
        client.publish(f"{side}/joint_commands", command(shoulder_pan=target))
    for side, target in targets.items():
        client.arrival({"shoulder_pan": target}, topic=f"{side}/joint_states")
    assert client.node.count_publishers("/clock") == 1
    client.call(Trigger, "left/articulated_sim/pause")
    stamp = client.state(topic="left/joint_states").header.stamp
    client.state(lambda state: state.header.stamp == stamp, "right/joint_states")
    for side, y in ("left", 1), ("right", 0):

        def is_its(message, side=side):
            return message.transforms[0].child_frame_id.startswith(side)

        queue = QoSProfile(depth=10, durability=LATCHED.durability)
        tree = (
            client.next(TFMessage, "/tf", is_its),
            client.next(TFMessage, "/tf_static", is_its, queue),
        )
        poses = world_poses(*tree)
        assert set(poses) == {f"{side}/{name}" for name in asim.load("arm").link_names}
        assert poses[f"{side}/{asim.load('arm').roots[0].link}"][1, 3] == y


def test_beside_robot_state_publisher_it_takes_the_description_and_leaves_its_topics(stage):
    topics = {
        "joint_states_topic": "/robot_joint_states",
        "joint_commands_topic": "/robot_joint_commands",
    }
    stage.launch(publish_tf="false", publish_clock="false", **topics)
    client = stage.client()
    description = client.node.create_publisher(String, "robot_description", LATCHED)
    description.publish(String(data=example_paths()["arm"].read_text()))
    client.publish("robot_joint_commands", command(elbow=-0.2))
    state = client.arrival({"elbow": -0.2}, topic="robot_joint_states")
    assert seconds(state.header.stamp) == pytest.approx(time.time(), abs=300)
    counts = [client.node.count_publishers(name) for name in ("/tf", "/clock", "robot_description")]
    assert counts == [0, 0, 1]


def test_a_floating_model_from_the_parameter_falls_and_is_recorded_until_it_quits(stage, tmp_path):
    path, text = tmp_path / "fall.mcap", example_paths()["double_pendulum"].read_text()
    process = stage.node(robot_description=text, floating=True, paused=True, record=str(path))
    client = stage.client()
    client.call(StepSimulation, "step_simulation", steps=400)
    assert client.next(Odometry, "odom").pose.pose.position.z == pytest.approx(
        -9.81 * 0.4**2 / 2, rel=0.01
    )
    quitting = SimulationState(state=SimulationState.STATE_QUITTING)
    client.call_later(SetSimulationState, "set_simulation_state", state=quitting)
    assert process.wait() == 0
    with AnyReader([path]) as bag:
        stamps = {
            seconds(bag.deserialize(data, c.msgtype).header.stamp)
            for c, _, data in bag.messages()
            if c.topic == "/odom"
        }
    assert_allclose(sorted(stamps), np.arange(101) / 250, atol=1e-9)


def test_as_fast_as_possible_a_kinematic_mechanism_follows_a_trajectory(stage):
    stage.launch(model="arm", kinematic="true", real_time_factor=0, publish_rate=20)
    client = stage.client()
    client.publish("joint_trajectory", trajectory(["elbow", "gripper"], (1.0, [-0.5, 0.01])))
    client.arrival({"elbow": -0.5, "gripper_mirror": 0.01}, 1e-6)


def test_the_demo_moves(stage):
    stage.launch("demo", rviz="false", publish_rate=50)
    client = stage.client()
    start = np.array(client.state().position)
    client.state(lambda state: np.all(abs(state.position - start) > 0.003))


def run_without(stage, folder, modules, *arguments):
    hook = f"import sys\nfor name in {modules}:\n    sys.modules.setdefault(name, None)\n"
    (folder / "sitecustomize.py").write_text(hook)
    path = f"{folder}:{stage.install.environment['PYTHONPATH']}"
    return stage.run("sim_node", *arguments, PYTHONPATH=path)


def test_without_the_optional_types_it_says_how_to_get_tf_and_takes_best_effort_commands(
    stage, tmp_path
):
    absent = ["tf2_msgs", "control_msgs", "simulation_interfaces", "controller_manager_msgs"]
    arguments = "arm", "--ros-args", "-p", "reliable_commands:=false"
    process, client = run_without(stage, tmp_path, absent, *arguments), stage.client()
    publisher = client.node.create_publisher(JointState, "joint_commands", qos_profile_sensor_data)
    client.node.create_timer(0.1, lambda: publisher.publish(command(elbow=-0.1)))
    client.arrival({"elbow": -0.1})
    assert client.node.count_publishers("/tf") == 0
    assert "python -m articulated_sim.ros.generate" in process.log


def test_with_only_rosdeps_packages_a_urdf_runs_on_the_numpy_back_end(stage, tmp_path):
    absent = [
        module
        for module, owners in metadata.packages_distributions().items()
        if not any(
            owner.lower().startswith(FROM_ROSDEP) or owner.endswith(("msgs", "interfaces"))
            for owner in owners
        )
    ]
    assert {"llvmlite", "trimesh", "rosbags"} <= set(absent)
    process = run_without(stage, tmp_path, absent, example_paths()["arm"])
    client = stage.client()
    client.publish("joint_commands", command(elbow=-0.1))
    client.arrival({"elbow": -0.1})
    assert client.next(TFMessage, "/tf").transforms
    assert "NumPy" in process.log


def test_the_command_line_starts_the_same_node_and_sigterm_ends_it(stage):
    process = stage.run(
        "articulated-sim", "node", "double_pendulum", "--passive", "--ros-args", "-r", "__ns:=/lab"
    )
    assert len(stage.client().state(topic="lab/joint_states").name) == 2
    process.popen.send_signal(signal.SIGTERM)
    assert process.wait() == 0


def test_a_signal_that_python_swallows_while_it_waits_for_a_model_still_ends_it(stage, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import contextlib, signal, rclpy.executors as x\n"
        "def spin_once(*_, **__):\n"
        "    with contextlib.suppress(KeyboardInterrupt):\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "x.SingleThreadedExecutor.spin_once = spin_once\n"
    )
    path = f"{tmp_path}:{stage.install.environment['PYTHONPATH']}"
    assert stage.run("sim_node", PYTHONPATH=path).wait() == 0


def test_ctrl_c_twice_while_it_waits_for_a_model_exits_0(stage):
    process = stage.node()
    stage.client().until(lambda: "Waiting for one on /robot_description" in process.log)
    process.popen.send_signal(signal.SIGINT)
    assert process.interrupt() == 0


@pytest.mark.parametrize(
    ("parameters", "status", "cause"),
    [
        ({"model": "no.urdf"}, 1, "no file or example named 'no.urdf'"),
        ({"robot_description": "<robot name='r'>\n<link"}, 1, "not well-formed"),
        ({"model": "arm", "dt": -1}, 2, "dt is -1"),
        ({"model": "arm", "paused": "maybe"}, 2, "Give true or false"),
        ({"model": "arm", "world": "no.sdf"}, 1, "no file or example named 'no.sdf'"),
        ({"model": "arm", "controllers_file": "no.yaml"}, 2, "Cannot read no.yaml"),
        ({"model": "arm", "base_pose": "1 2"}, 2, "Give x y z"),
    ],
)
def test_a_bad_model_or_parameter_ends_it_with_one_line(stage, parameters, status, cause):
    process = stage.node(**parameters)
    assert process.wait() == status
    (line,) = process.log.splitlines()
    assert cause in line


@pytest.mark.parametrize("suffix", [".usdz", ".glb"])
def test_a_scene_file_follows_a_command(stage, tmp_path, suffix):
    asim.save(asim.load("arm"), path := tmp_path / f"arm{suffix}")
    stage.launch(model=path, real_time_factor=4, publish_rate=50)
    client = stage.client()
    client.publish("joint_commands", command(elbow=0.5))
    client.arrival({"elbow": 0.5})
    assert "<robot" in client.next(String, "robot_description", qos=LATCHED).data


def test_a_killed_node_leaves_a_recording_up_to_its_last_flush(stage, tmp_path):
    path = tmp_path / "run.mcap"
    process, client = stage.node(model="arm", paused=True, record=str(path)), stage.client()
    client.call(StepSimulation, "step_simulation", steps=40)
    client.until(lambda: len(recorded_times(path)) == 11)  # far less than a chunk
    process.popen.kill()
    assert process.wait() == -signal.SIGKILL
    assert recorded_times(path) == [4_000_000 * count for count in range(11)]


def test_a_divergence_pauses_it_in_the_last_good_state_until_a_reset(stage, tmp_path):
    speck = asim.Link("speck", inertia=asim.Inertia(1e-5, moments=(1e-9, 1e-9, 1e-9)))
    slide = asim.Joint("slide", "prismatic", "base", "speck", axis=(1, 0, 0))
    asim.save(asim.Model("m", [asim.Link("base"), speck], [slide]), path := tmp_path / "m.json")
    process, client = stage.node(model=str(path), passive=True), stage.client()
    client.state()
    shove = WrenchStamped()
    shove.header.frame_id = "speck"
    shove.wrench.force.x = shove.wrench.force.z = 1e9
    client.publish("link_wrench_world", shove)
    pattern = r"ERROR.*diverged at (\S+) s, where '(\w+)'.*shorter dt.*paused"
    found = client.until(lambda: re.search(pattern, process.log))
    state = client.state()
    assert seconds(state.header.stamp) == pytest.approx(float(found[1]), rel=1e-5)
    assert found[2] in state.name
    assert np.isfinite([state.position, state.velocity]).all()
    assert client.trigger("reset").success
    assert client.trigger("resume").success
    client.state(lambda later: seconds(later.header.stamp) > float(found[1]) + 0.1)


def test_a_burst_of_commands_is_all_obeyed_and_one_over_16_mib_is_rejected(stage):
    process, client = stage.node(model="arm", kinematic=True), stage.client()
    publisher = client.node.create_publisher(JointState, "joint_commands", 100)
    client.publish("joint_commands", command(elbow=0.0), confirmed=True)
    client.until(publisher.get_subscription_count)
    for message in command(shoulder_pan=0.2), *[command(elbow=0.1)] * 90:
        publisher.publish(message)
    client.arrival({"shoulder_pan": 0.2, "elbow": 0.1})
    huge = command(elbow=0.5)
    huge.header.frame_id = "x" * 2**24
    publisher.publish(huge)
    client.until(lambda: "bytes, and the most is 16,777,216" in process.log)
    assert by_name(client.state())["elbow"] == pytest.approx(0.1)
