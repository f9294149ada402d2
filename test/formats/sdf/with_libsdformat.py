"""Other people's SDF files, against libsdformat itself. It has no wheel, so this is run by name:

SDFORMAT_PYTHON=path/to/a/python/with/sdformat-python pytest with_libsdformat.py
"""

import json
import os
import re
import subprocess
from pathlib import Path
from xml.etree.ElementTree import tostring

import pytest
from formats.sdf.test_libsdformat import agree

import articulated_sim as asim
from articulated_sim.formats.packages import Packages
from articulated_sim.formats.report import Report
from articulated_sim.formats.xacro.expansion import expand
from articulated_sim.formats.xml_text import parse_xml

HERE = Path(__file__).parent


@pytest.fixture
def libsdformat():
    python = os.environ["SDFORMAT_PYTHON"]

    def read(models, paths):
        command = [python, HERE / "libsdformat.py", models, *paths]
        plain = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        printed = subprocess.run(command, capture_output=True, check=True, env=plain).stdout
        return list(json.loads(printed.splitlines()[-1]).values())

    return read


@pytest.mark.parametrize("project", ["turtlebot3", "nav2_minimal"])
def test_real_files_agree(project, libsdformat, shared_data, tmp_path):
    """libsdformat gets them with their xacro expanded, and without what it would download."""
    folder = shared_data / "gazebo" / project
    paths = [x for x in sorted(folder.rglob("*")) if re.search(r"\.(sdf|world)\b", x.name)]
    paths = [path for path in paths if path.name != "depot.sdf"]  # it is one model of Fuel's
    copies = [tmp_path / f"{index}.sdf" for index in range(len(paths))]
    for path, copy in zip(paths, copies, strict=True):
        top = expand(parse_xml(path.read_bytes()), path, Packages(path.parent), {}, Report(""))
        for world in top.findall("world"):
            for include in world.findall("include"):
                if re.search("https:|//(sun|ground_plane)", include.findtext("uri")):
                    world.remove(include)
        copy.write_bytes(tostring(top))
    (models,) = folder.glob("*/models")
    assert len(paths) > 5
    for path, theirs in zip(paths, libsdformat(models, copies), strict=True):
        agree(asim.load(path), theirs)
