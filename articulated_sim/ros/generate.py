"""Building tf2_msgs for the ROS wheels, which lack it: ``python -m articulated_sim.ros.generate``.

A real ROS install has the package, and is never touched.
"""

from __future__ import annotations

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from articulated_sim.errors import ArticulationError, MissingDependencyError

COMMAND = "python -m articulated_sim.ros.generate"

_MANIFEST = """\
<package format="3">
  <name>{name}</name>
  <version>0.0.0</version>
  <description>Built by articulated_sim for the ROS wheels</description>
  <maintainer email="nobody@example.com">nobody</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  {depends}
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""
_CMAKE = """\
cmake_minimum_required(VERSION 3.21)
project({name})
foreach(package ament_cmake rosidl_default_generators {dependencies})
  find_package(${{package}} REQUIRED)
endforeach()
rosidl_generate_interfaces({name} {files} DEPENDENCIES {dependencies})
# The wheels name include folders of the machine that built them, which CMake would refuse.
get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
set_target_properties(${{imported}} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
ament_package()
"""


def build(name: str, definitions: Mapping[str, str], dependencies: Sequence[str]) -> None:
    """Build an interface package into this Python environment.

    Args:
        name: The package.
        definitions: The text of each file, by a path such as ``msg/TFMessage.msg``.
        dependencies: The packages whose types they use.
    """
    _check_tools(name)
    files = {
        **definitions,
        "package.xml": _MANIFEST.format(
            name=name, depends="".join(f"<depend>{other}</depend>" for other in dependencies)
        ),
        "CMakeLists.txt": _CMAKE.format(
            name=name, files=" ".join(definitions), dependencies=" ".join(dependencies)
        ),
    }
    # A temporary folder, since colcon would find a lasting one and shadow the real package.
    with tempfile.TemporaryDirectory() as folder:
        for path, text in files.items():
            Path(folder, path).parent.mkdir(exist_ok=True)
            Path(folder, path).write_text(text)
        _cmake(
            name,
            *("-S", folder, "-B", f"{folder}/build", "-DBUILD_TESTING=OFF"),
            f"-DCMAKE_PREFIX_PATH={sys.prefix}",
            f"-DCMAKE_INSTALL_PREFIX={sys.prefix}",
            f"-DPython3_EXECUTABLE={sys.executable}",
        )
        jobs = str(os.cpu_count() or 1)
        _cmake(name, "--build", f"{folder}/build", "--target", "install", "--parallel", jobs)


def _check_tools(name: str) -> None:
    if not importlib.util.find_spec("ros_wheels_bootstrapper"):
        raise MissingDependencyError(
            f"{name} is built only for the ROS wheels. With a ROS install, install its "
            f'{name} package; without one, pip install ".[ros]" in the project folder.'
        )
    if missing := [tool for tool in ("cmake", "make", "cc", "c++") if not shutil.which(tool)]:
        raise MissingDependencyError(
            f"Building {name} needs {', '.join(missing)}. On Debian or Ubuntu: "
            "apt install build-essential cmake python3-dev"
        )


def _cmake(name: str, *arguments: str) -> None:
    environment = {**os.environ, "AMENT_PREFIX_PATH": sys.prefix}
    result = subprocess.run(["cmake", *arguments], env=environment, capture_output=True, text=True)
    if result.returncode:
        raise ArticulationError(
            f"{result.stderr[-3000:]}\nBuilding {name} failed, as CMake says above. It needs "
            f"CMake 3.21, Python's headers, and the right to write in {sys.prefix}."
        )


def main() -> int:
    """Build tf2_msgs, and return the exit status."""
    if importlib.util.find_spec("tf2_msgs"):
        print("tf2_msgs is installed already.")
        return 0
    definitions = {"msg/TFMessage.msg": "geometry_msgs/TransformStamped[] transforms\n"}
    try:
        build("tf2_msgs", definitions, ["geometry_msgs"])
    except ArticulationError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(f"Built tf2_msgs in {sys.prefix}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
