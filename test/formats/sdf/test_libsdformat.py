"""Poses, frames, axes and masses, against libsdformat's.

What it makes of our own cases is stored. To store it anew, in the folder of the cases:

    $SDFORMAT_PYTHON ../libsdformat.py models *.sdf > ../libsdformat.json
"""

import json
import os
import re
import subprocess
from pathlib import Path
from xml.etree.ElementTree import tostring

import numpy as np
import pytest
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim.formats.packages import Packages
from articulated_sim.formats.report import Report
from articulated_sim.formats.xacro.expansion import expand
from articulated_sim.formats.xml_text import parse_xml
from articulated_sim.model.poses import tree_poses

HERE = Path(__file__).parent


@pytest.fixture
def libsdformat():
    if not (python := os.environ.get("SDFORMAT_PYTHON")):
        pytest.skip("SDFORMAT_PYTHON names no Python that has conda-forge's sdformat-python")

    def read(models, paths):
        command = [python, HERE / "libsdformat.py", models, *paths]
        plain = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        printed = subprocess.run(command, capture_output=True, check=True, env=plain).stdout
        return list(json.loads(printed.splitlines()[-1]).values())

    return read


def agree(model, theirs):
    """libsdformat keeps six digits of what it converts from an older version."""

    def same(ours, pose, what):
        assert_allclose(ours, asim.Frame(pose[:3], pose[3:]).matrix, atol=1e-5, err_msg=what)

    assert "error" not in theirs, theirs
    poses = tree_poses(model, None)
    ours = {name for name in model.link_names if not re.search("/(nut|cross)$", name)}
    assert ours - {x for x in ours if x.startswith("ground_plane::")} <= set(theirs["links"])
    for name, link in theirs["links"].items():
        own = model.link(name)
        same(poses[name], link["pose"], name)
        if own.inertia.mass:
            assert_allclose(own.inertia.mass, link["mass"], rtol=1e-6, err_msg=name)
            assert_allclose(own.inertia.center, link["center"], atol=1e-6, err_msg=name)
            assert_allclose(own.inertia.matrix, link["inertia"], 1e-5, 1e-9, err_msg=name)
        shapes = {f"collision {shape.name}": shape for shape in own.collisions}
        shapes |= {f"visual {shape.name}": shape for shape in own.visuals}
        for label, pose in link["shapes"].items():
            same(shapes[label].frame.matrix, pose, f"{name}: {label}")
    for joint in (x for x in model.joints if x.name in theirs["joints"]):
        given = theirs["joints"][joint.name]
        frame = poses[joint.parent] @ joint.parent_frame.matrix
        assert joint.parent == given["ends"][0]
        assert_allclose(frame[:3, 3], given["pose"][:3], atol=1e-5, err_msg=joint.name)
        if len(joint.dofs) == 1:
            same(frame, given["pose"], joint.name)
            assert_allclose(joint.axis, given["axis"] / np.linalg.norm(given["axis"]), atol=1e-5)


@pytest.mark.parametrize("name", sorted(path.name for path in HERE.glob("cases/*.sdf")))
def test_our_cases_agree(name):
    agree(
        asim.load(HERE / "cases" / name), json.loads((HERE / "libsdformat.json").read_text())[name]
    )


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
