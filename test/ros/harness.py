"""Real node processes, and a real rclpy client of them."""

import importlib.util
import os
import signal
import subprocess
import tempfile
import time

import pytest

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # else a wrong type is sent as garbage
if os.environ.get("CI") != "true":
    for package in "rclpy", "tf2_msgs", "control_msgs", "simulation_interfaces":
        if not importlib.util.find_spec(package):
            pytest.skip(f"needs {package}; test/run installs it", allow_module_level=True)

import rclpy
from builtin_interfaces.msg import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

PATIENCE = 240  # [s]; a node's first start compiles the kernels
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Process:
    def __init__(self, command, environment):
        self._output = tempfile.NamedTemporaryFile()  # noqa: SIM115 (it lives as long as we do)
        self.popen = subprocess.Popen(
            [str(word) for word in command],
            env={**os.environ, **environment},
            cwd=tempfile.gettempdir(),
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
        )

    @property
    def log(self):
        with open(self._output.name) as file:
            return file.read()

    def wait(self):
        try:
            return self.popen.wait(PATIENCE)
        finally:
            self.popen.kill()

    def interrupt(self):
        self.popen.send_signal(signal.SIGINT)
        return self.wait()


class Client:
    """A node that spins only while it waits, and fails at once if one of `processes` dies."""

    def __init__(self, *processes):
        self.processes = list(processes)
        self._context = rclpy.Context()
        self._context.init(args=[])
        self.node = rclpy.create_node("test", context=self._context, start_parameter_services=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._publishers, self._clients = {}, {}

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            if time.monotonic() > deadline or any(p.popen.poll() for p in self.processes):
                pytest.fail("\n".join(["It never came true.", *(p.log for p in self.processes)]))
            self._executor.spin_once(timeout_sec=0.02)
        return result

    def result(self, future):
        self.until(future.done)
        return future.result()

    def listen(self, kind, topic, qos=qos_profile_sensor_data):
        """Return the list to which messages are added."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def next(self, kind, topic, condition=lambda message: True, qos=qos_profile_sensor_data):
        """Return the first message from now on that meets a condition."""
        found = []

        def look(message):
            if not found and condition(message):
                found.append(message)

        subscription = self.node.create_subscription(kind, topic, look, qos)
        self.until(lambda: found)
        self.node.destroy_subscription(subscription)
        return found[0]

    def state(self, condition=lambda state: True, topic="joint_states"):
        return self.next(JointState, topic, condition)

    def arrival(self, positions, tolerance=1e-3, topic="joint_states"):
        """Return the first state that rests at those positions."""

        def arrived(state):
            now = by_name(state)
            near = all(abs(now[name] - value) < tolerance for name, value in positions.items())
            return near and max(map(abs, state.velocity)) < 1e-5

        return self.state(arrived, topic)

    def publish(self, topic, message, *, confirmed=False):
        """If `confirmed`, return only once the node has it, which can take DDS some seconds."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, 10)
        publisher = self._publishers[topic]
        self.until(publisher.get_subscription_count)
        publisher.publish(message)
        moment = rclpy.duration.Duration(seconds=0.02)
        self.until(lambda: not confirmed or publisher.wait_for_all_acked(moment))

    def call(self, kind, name, /, **request):
        return self.result(self.call_later(kind, name, **request))

    def call_later(self, kind, name, /, **request):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        self.until(self._clients[name].service_is_ready)
        return self._clients[name].call_async(kind.Request(**request))

    def trigger(self, name):
        return self.call(Trigger, f"articulated_sim/{name}")


def by_name(state, field="position"):
    return dict(zip(state.name, getattr(state, field), strict=True))


def command(**positions):
    return JointState(name=list(positions), position=list(positions.values()))


def duration(seconds):
    return Duration(sec=int(seconds), nanosec=round(seconds % 1 * 1e9))


def trajectory(names, *points):
    """Each point is a time, then positions and, if wanted, velocities and accelerations."""
    fields = "positions", "velocities", "accelerations"
    return JointTrajectory(
        joint_names=names,
        points=[
            JointTrajectoryPoint(
                time_from_start=duration(at), **dict(zip(fields, rows, strict=False))
            )
            for at, *rows in points
        ],
    )
