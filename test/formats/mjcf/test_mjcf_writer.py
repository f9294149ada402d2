"""What we write runs in MuJoCo as it does here."""

from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
from formats.samples import codes, random_tree
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim.formats.examples import example_paths
from articulated_sim.model.touching import collision_shapes, may_touch
from benchmarks.support.mjcf import compiled, race, stiffen

CASES = Path(__file__).parent / "cases"


def saved(model, folder):
    findings = asim.save(model, path := folder / "model.xml")
    return mujoco.MjModel.from_xml_path(str(path)), findings


def gap_after(model, theirs, seconds, dt=1e-4):
    """Return how far apart the links' origins are in the two engines [m]."""
    stiffen(theirs, dt)
    data, sim = mujoco.MjData(theirs), asim.Simulation(model, dt=dt)
    if theirs.nkey:
        mujoco.mj_resetDataKeyframe(theirs, data, theirs.key("start").id)
    mujoco.mj_step(theirs, data, round(seconds / dt))
    mujoco.mj_kinematics(theirs, data)
    sim.step(round(seconds / dt))
    return max(abs(sim.link_pose(x)[:3, 3] - data.body(x).xpos).max() for x in model.link_names)


@pytest.mark.parametrize("seed", range(6))
def test_a_tree_of_any_joints_moves_the_same(seed, tmp_path):
    model, random = random_tree(seed).replace(floating=seed % 2), np.random.default_rng(seed)
    axes = [axis for joint in model.joints for axis in joint.dof_names]
    starts = ({"position": q, "velocity": v} for q, v in random.uniform(-0.8, 0.8, (len(axes), 2)))
    model = model.with_dofs({x: asim.Dof(**start) for x, start in zip(axes, starts, strict=True)})
    theirs, findings = saved(model, tmp_path)
    assert gap_after(model, theirs, 0.3) < 1e-5
    assert [finding.code for finding in findings] == ["start_in_key"]


@pytest.mark.parametrize("name", example_paths())
def test_an_example_runs_in_mujoco_with_its_loops(name, tmp_path):
    model = asim.load(name).replace(contact=None)
    free = {
        "drive": None,
        "max_velocity": np.inf,
        "friction": asim.Friction(),
        "limit": asim.Limit(),
    }
    own = [x for joint in model.joints for x in joint.dof_names if not model.dof(x).limit.locked]
    model = model.with_dofs(
        {
            x: replace(model.dof(x), **free)
            for x in own
            if not model.dof(x).limit.soft and model.joint_of(x).type != "distance"
        }
    )
    theirs, _ = saved(model, tmp_path)
    assert theirs.body_mass.sum() == pytest.approx(model.total_mass, rel=1e-6)
    assert gap_after(model, theirs, 0.2) < 5e-4


def test_a_driven_loop_follows_its_target_at_the_files_own_settings(tmp_path):
    model = asim.load("four_bar").with_dof("crank", drive=asim.Drive(stiffness=50, damping=2))
    theirs, _ = saved(model, tmp_path)
    (axis,), data, sim = [theirs.actuator(0).name], mujoco.MjData(theirs), asim.Simulation(model)
    data.ctrl = goal = model.dof(axis).position + 0.5
    sim.set_targets({axis: goal})
    sim.step(1500)
    mujoco.mj_step(theirs, data, 1500)
    for link in model.link_names:
        assert_allclose(data.body(link).xpos, sim.link_pose(link)[:3, 3], atol=2e-4)


@pytest.mark.parametrize("key", [None, "thrown"])
def test_actuators_tendons_and_keys_come_back(key, tmp_path):
    model = asim.load(CASES / "workshop.xml")
    theirs, findings = saved(model, tmp_path)
    assert [finding.code for finding in findings] == ["mass_added"]
    assert max(race(model.at_keyframe(key) if key else model, theirs, dt=1e-4, key=key)) < 2e-4
    assert asim.load(tmp_path / "model.xml").actuators == model.actuators


def test_shapes_and_contact_rules_come_back(tmp_path):
    def pairs(model):
        names = [shape.name for _, shape in collision_shapes(model)]
        return {(names[a], names[b]) for a, b in np.argwhere(may_touch(model))}

    model = asim.load(CASES / "yard.xml")
    theirs, _ = saved(model, tmp_path)
    again, first = asim.load(tmp_path / "model.xml"), compiled(CASES / "yard.xml")
    assert pairs(again) == pairs(model)
    assert again.link("world").collisions[1].geometry == model.link("world").collisions[1].geometry
    for geom in map(first.geom, range(first.ngeom)):
        assert_allclose(
            theirs.geom(geom.name).rbound, geom.rbound, rtol=0.2 * (geom.name == "wedge") + 0.01
        )


def test_what_mjcf_lacks_is_named(tmp_path):
    model = asim.load("arm").with_joint("elbow", break_force=10)
    _, findings = saved(model, tmp_path)
    assert codes(findings) == {"not_written"}
    assert any(x.subject == "elbow" and "break force" in x.message for x in findings)
