"""The ROS node, by default on Talos, as a process of its own, and what watches it."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.support.robots import robot_path


@contextmanager
def running_node(*arguments, model=None, **pipes):
    model = model or robot_path("Talos")
    command = [sys.executable, "-m", "articulated_sim", "node", model, *arguments]
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def cpu_seconds(process):
    """Return the user and system time of all of a process's threads."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def queued_seconds(process):
    """Return how long a process's threads were ready to run, but had no core."""
    waits = 0
    for thread in Path(f"/proc/{process.pid}/task").iterdir():
        with suppress(OSError):  # it has just ended
            waits += int((thread / "schedstat").read_text().split()[1])
    return waits * 1e-9


def megabytes(process):
    """Return a process's resident memory."""
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


class Listener:
    """Notes when DDS received each message of a topic, which leaves out Python's delay here."""

    def __init__(self, name, kind, topic, **options):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        self.node, self._executor = rclpy.create_node(name), SingleThreadedExecutor()
        self.node.create_subscription(kind, topic, self._take, 1000, **options)
        self._executor.add_node(self.node)
        self.arrivals, self.latest = [], None

    def _take(self, message, info):
        self.arrivals.append(info["received_timestamp"] * 1e-9)
        self.latest = message

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            if time.monotonic() > deadline:
                sys.exit("The node does not answer.")
            self._executor.spin_once(timeout_sec=0.1)

    def catch_up(self):
        now = time.time()
        self.until(lambda: self.arrivals and self.arrivals[-1] > now)
