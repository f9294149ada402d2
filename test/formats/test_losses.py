"""Whatever a format cannot hold of an axis's laws, saving says so."""

from dataclasses import fields

import pytest
from numpy.testing import assert_allclose

import articulated_sim as asim

LAWS = {
    "position": 0.25,
    "velocity": 0.5,
    "limit": asim.Limit(-1, 1, stiffness=30, damping=2),
    "drive": asim.Drive(stiffness=20, damping=3, target=0.5),
    "max_effort": 0.125,
    "envelope": asim.Envelope(resistance=0.5, max_speed=0.25),
    "max_velocity": 0.25,
    "damping": 0.5,
    "friction": asim.Friction(static=0.5, dynamic=0.25),
    "spring": asim.Spring(4, 0.5),
    "armature": 0.5,
}
NOT_LAWS = "passive", "command_interfaces", "profile", "behaviours"


def pendulum(**laws):
    bob = asim.Link("bob", inertia=asim.Inertia(1, center=(0.5, 0, 0), moments=[0.01] * 3))
    hinge = asim.Joint("hinge", "revolute", "base", "bob", axis=(0, 1, 0), dofs=asim.Dof(**laws))
    return asim.Model("pendulum", [asim.Link("base"), bob], [hinge])


def motion(model):
    sim = asim.Simulation(model)
    sim.applied_efforts = 1
    sim.step(600)
    return sim.link_pose("bob")


def test_every_field_is_tried():
    assert {field.name for field in fields(asim.Dof)} == {*LAWS, *NOT_LAWS}


@pytest.mark.parametrize("suffix", [".json", ".urdf", ".xml", ".unity.json", ".glb", ".usda"])
@pytest.mark.parametrize("law", LAWS)
def test_a_law_is_kept_or_its_loss_is_reported(tmp_path, suffix, law):
    model, path = pendulum(**{law: LAWS[law]}), tmp_path / f"pendulum{suffix}"
    assert abs(motion(model) - motion(pendulum())).max() > 1e-3
    always = set(map(str, asim.save(pendulum(), path)))
    if set(map(str, asim.save(model, path))) <= always:
        again = asim.load(path)
        again = again.at_keyframe("start") if again.keyframes else again  # as MJCF holds a start
        assert_allclose(motion(again), motion(model), atol=1e-5)
