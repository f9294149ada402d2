"""Poses, frames, axes and masses, against libsdformat's.

What it makes of our own cases is stored. To store it anew, in the folder of the cases:

    $SDFORMAT_PYTHON ../libsdformat.py models *.sdf > ../libsdformat.json
"""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim.model.poses import tree_poses

HERE = Path(__file__).parent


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
