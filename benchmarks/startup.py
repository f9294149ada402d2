"""The time and memory from the start of a process to the end of its first step, beside MuJoCo's."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.support.robots import ROBOTS, robot_path
from benchmarks.support.timing import print_table

_ROBOT = """
import articulated_sim as asim
asim.Simulation(asim.with_drives(asim.load({path!r}, floating={floating}))).step()
"""
_EXAMPLE = """
import articulated_sim as asim
asim.Simulation(asim.load({name!r})).step()
"""
_MUJOCO = """
import mujoco
model = mujoco.MjModel.from_xml_path({path!r})
mujoco.mj_step(model, mujoco.MjData(model))
"""
# A child's ru_maxrss starts from its parent's, so the peak is read from /proc.
_END = """
import os
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], flush=True)
os._exit(0)
"""
_RUNS = 9


def first_step(program, folder, cache="warm"):
    """Return the wall time [s] and the peak resident memory [MB] of a new process."""
    # Python's own bytecode is kept, as it is in an install.
    settings = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment = os.environ | settings | {"NUMBA_CACHE_DIR": str(folder / cache)}
    command, start = [sys.executable, "-c", program + _END], time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, int(done.stdout.split()[-1]) * 1024 / 1e6


def measure(name, folder, *programs):
    """Return our cold start, and then each program's best warm one."""
    runs = [[first_step(program, folder) for program in programs] for _ in range(_RUNS)]
    return first_step(programs[0], folder, cache=name), *map(min, zip(*runs, strict=True))


def without_shapes(path, folder):
    """Return a copy of a URDF for which MuJoCo reads no mesh, as we read none without contact."""
    tree = ElementTree.parse(path)
    for link in tree.findall("link"):
        link[:] = link.findall("inertial")
    mujoco = ElementTree.SubElement(tree.getroot(), "mujoco")
    ElementTree.SubElement(mujoco, "compiler", balanceinertia="true")
    tree.write(folder / path.name)
    return folder / path.name


def robot_row(name, folder):
    path = robot_path(name)
    ours = _ROBOT.format(path=str(path), floating=ROBOTS[name][1])
    theirs = _MUJOCO.format(path=str(without_shapes(path, folder)))
    cold, warm, peer = measure(name, folder, ours, theirs)
    return name, *cold, *warm, *peer, warm[0] / peer[0]


def example_row(name, folder):
    cold, warm = measure(name, folder, _EXAMPLE.format(name=name))
    return name, *cold, *warm


def main():
    ours = ["Cold, s", "Cold, MB", "Warm, s", "Warm, MB"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "From process start to the first step",
            ["Robot", *ours, "MuJoCo, s", "MuJoCo, MB", "Our share"],
            [robot_row(name, Path(folder)) for name in ROBOTS],
        )
        rows = [example_row(name, Path(folder)) for name in ("quadruped", "grasp")]
        print_table("The same with contact", ["Example", *ours], rows)


if __name__ == "__main__":
    main()
