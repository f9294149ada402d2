"""Carries out the manual's command lines, in the current folder."""

import re
import shlex
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from importlib import metadata

import yaml
from docs.pages import PROJECT
from ros.launch_files import nodes_in

from articulated_sim.cli.main import main

# The commands that no test runs from the page, by their first words, and what stands in for each.
NOT_RUN = {
    "python3 -m venv": ".ci/wheel makes an environment in this way",
    ".venv/bin/pip install .": ".ci/wheel installs the package, and runs it",
    "pip install git+": "pip builds the same wheel from a clone",
    'pip install "numpy': "it needs a ROS install; see Platforms, in install.md",
    "source ": "it only sets variables",
    "rosdep ": "it needs a ROS install",
    "colcon build": "test/ros builds the package with colcon",
    "python -m colcon build": "test/ros builds the package with colcon",
    "python test/surface.py": "test_surface.py compares its output with the file",
    "python docs/api.py": "test_api.py compares its output with the file",
    "test/run": "it is what runs this test",
    "test/gpu": "it needs a GPU",
    ".ci/": "it is what CI runs",
    "python -m benchmarks": "it takes minutes, and its results are times",
    "jupyter lab": "test/viewer/browser starts JupyterLab; test_notebooks.py runs the notebooks",
}
PATIENCE = 600  # [s]; a first start compiles the kernels
READY = re.compile(r"Listening on|Simulating '|Waiting for one on")


def commands(text):
    """Split a block at its lines and at `&&`, and leave out its comments."""
    lines = re.sub(r"(?m)(^| +)#.*", "", text).replace("\\\n", " ")
    return [command.strip() for command in re.split(r"\n|&&", lines) if command.strip()]


class Shell(ExitStack):
    """A server runs until a later block starts another, so that the steps between can use it."""

    def __init__(self, need_ros):
        super().__init__()
        self._need_ros, self._earlier = need_ros, False

    def run(self, block):
        self._earlier = True
        for command in commands(block):
            if not command.startswith(tuple(NOT_RUN)):
                self._run(command)

    def _run(self, command):
        match shlex.split(command.removeprefix(".venv/bin/")):
            case ["articulated-sim", "node", *words]:
                self._need_ros()
                self._serve("node", *words)
            case ["articulated-sim", "bridge", *words]:
                self._serve("bridge", *words, "--port", "0")
            case ["articulated-sim", *words]:
                assert main(words) == 0, command
            case ["ros2", "launch", "articulated_sim", file, *words]:
                self._launch(file, dict(word.split(":=", 1) for word in words))
            case ["ros2", "topic", "pub", "--once", topic, kind, fields]:
                self._publish(topic, kind, yaml.safe_load(fields))
            case ["pip", "install", *words]:
                (extras,) = re.findall(r"\.\[(.+?)\]", " ".join(words))
                offered = metadata.metadata("articulated_sim").get_all("Provides-Extra")
                assert set(extras.split(",")) <= set(offered), command
            case ["python", *words, ">", file]:
                printed = subprocess.check_output([sys.executable, *words], cwd=PROJECT, text=True)
                assert printed == (PROJECT / file).read_text("utf-8"), f"Out of date: {command}"
            case ["python", "-m", "articulated_sim.ros.generate" as module]:
                self._need_ros()
                subprocess.run([sys.executable, "-m", module], check=True)
            case _:
                raise AssertionError(f"Teach {__file__} to run this, or say why not: {command}")

    def _launch(self, file, arguments):
        """The wheels have no `ros2`, so start the simulator as the launch file would."""
        self._need_ros()
        (_, executable, words), *_ = nodes_in(PROJECT / "launch" / file, PROJECT, arguments)
        assert executable == "sim_node"
        self._serve("node", arguments.get("model", ""), *words)

    def _publish(self, topic, kind, fields):
        from ros.harness import Client

        from articulated_sim.ros.messages import ros_type

        with closing(Client()) as client:
            client.publish(topic, filled(ros_type(kind)(), fields), confirmed=True)
            client.trigger("pause")  # a request acts after the commands that have arrived

    def _serve(self, *words):
        if self._earlier:
            self.close()
            self._earlier = False
        words = [re.sub(r"\b10000$", str(free_port()), word) for word in words]
        server = subprocess.Popen(
            [sys.executable, "-m", "articulated_sim", *words],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        log = []
        self.callback(stop, server, log)
        watchdog = threading.Timer(PATIENCE, server.kill)
        self.callback(watchdog.cancel)
        watchdog.start()
        for line in server.stdout:
            log.append(line)
            if READY.search(line):
                return
        raise AssertionError("".join(log))


def stop(server, log):
    server.send_signal(signal.SIGINT)
    try:
        said = "".join(log) + server.communicate(timeout=PATIENCE)[0]
    finally:
        server.kill()
    assert server.returncode == 0, said
    assert not re.search("Rejected|Traceback", said), said


def filled(message, fields):
    for name, value in fields.items():
        nested = isinstance(value, dict)
        setattr(message, name, filled(getattr(message, name), value) if nested else value)
    return message


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
