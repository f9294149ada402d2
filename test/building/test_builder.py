import math
import shutil

import numpy as np
import pytest
from four_bar_parts import DRAWN_ANGLE, LEFT, RIGHT, built, in_bore, pins
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim import Frame
from articulated_sim.model.poses import tree_poses


def poses(builder):
    found = tree_poses(builder.scene)
    return {name: found[name] for name in builder.scene.link_names}


def assert_in_place(builder, expected):
    for name, pose in poses(builder).items():
        assert_allclose(pose, expected["plate" if name == "base" else name], atol=1e-12)


def codes(builder):
    return {finding.code for finding in builder.findings if finding.severity != "info"}


@pytest.fixture
def builder():
    builder = built()
    builder.set_mass(density="steel")
    return builder


def test_no_part_moves_as_joints_come_and_go(builder):
    drawn = poses(asim.Builder("four_bar_parts"))
    assert_in_place(builder, drawn)
    builder.add_joint("fixed", None, "base", Frame())
    for joint in "crank_joint", "rocker_joint", "base_joint":
        builder.remove_joint(joint)
        assert_in_place(builder, drawn)
    assert "link_loose" in codes(builder)


def test_the_built_linkage_moves_as_its_drawing_says(builder):
    builder.set_drive("crank_joint")
    assert codes(builder) == set()
    mechanism = asim.Mechanism(builder.model)
    assert mechanism.driven == ("crank_joint",)
    pin = (*builder.model.joint("far_pin").parent_frame.position, 1)
    for turn in np.linspace(0, math.tau, 13):
        result = mechanism.solve({"crank_joint": turn})
        assert result.converged
        # A turn about y takes z towards x.
        expected = pins(DRAWN_ANGLE - turn)[1] + (0, -0.015, 0)
        assert_allclose(result.link_pose("rocker")[:3] @ pin, expected, atol=1e-6)


def test_a_drive_holds_its_load_even_if_the_masses_come_later():
    builder = built()
    builder.set_drive("crank_joint")
    builder.set_mass(density=200_000)
    sim = asim.Simulation(builder.model)
    sim.set_targets({"crank_joint": 0.5})
    sim.step(1500)
    assert sim.positions[sim.model.dof_index("crank_joint")] == pytest.approx(0.5, abs=1e-3)


def test_a_drive_too_many_is_kept_and_reported(builder):
    builder.set_drive("crank_joint")
    builder.set_drive("rocker_joint")
    assert "overactuated" in codes(builder)
    builder.set_drive("rocker_joint", False)
    assert codes(builder) == set()


def test_moving_both_anchors_moves_no_link_and_moving_one_mates_anew():
    builder = asim.Builder("four_bar_parts")
    joint = builder.add_joint("revolute", "left_post", "crank", Frame((0.1, 0.1, 0.1)))
    before = poses(builder)
    builder.move_anchor(joint, builder.snap("crank", in_bore(LEFT, 0)))
    assert_in_place(builder, before)
    assert_allclose(builder.anchors(joint)[:, :3, 3], [LEFT, LEFT], atol=1e-6)
    assert_allclose(abs(builder.anchors(joint)[:, 1, 2]), 1, atol=1e-9)

    builder.move_anchor(joint, builder.snap("right_post", in_bore(RIGHT, 0.017)), side="parent")
    moved = poses(builder)["crank"][:3, 3] - before["crank"][:3, 3]
    assert_allclose(moved, (0.2, 0.017, 0), atol=1e-6)


def test_anchors_that_part_in_a_loop_are_a_finding_with_a_fix(builder):
    (loop,) = builder.model.tree.loops
    builder.move_anchor(
        loop.name, builder.anchors(loop.name)[1] @ Frame((0, 0, 0.003)).matrix, side="child"
    )
    (finding,) = [finding for finding in builder.findings if finding.code == "anchors_apart"]
    assert finding.subject == loop.name
    builder.fix(finding)
    assert codes(builder) == set()


def test_undo_and_redo_walk_through_every_step(builder):
    finished, steps = builder.model, 0
    while builder.can_undo:
        builder.undo()
        steps += 1
    assert (steps, len(builder.parts), builder.link_names) == (6, 6, ())
    while builder.can_redo:
        builder.redo()
    assert builder.model == finished
    builder.undo()
    builder.set_mass(density="pom")
    assert not builder.can_redo


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda b: b.add_link(["plate", "plat"]), "no loose part named 'plat'"),
        (lambda b: b.add_link("plate", name="crank"), "another name"),
        (lambda b: b.add_link([]), "needs a part"),
        (lambda b: b.add_joint("hinge", "plate", "crank", Frame()), "type is 'hinge'"),
        (lambda b: b.add_joint("revolute", "plate", "plate", Frame()), "two different bodies"),
        (lambda b: b.add_joint("revolute", "plate", "crnk", Frame()), "Did you mean 'crank'"),
        (lambda b: b.add_joint("revolute", None, "crank", (1, 2, 3)), "4x4"),
        (lambda b: b.set_mass("crank", density="gold"), "not known"),
        (lambda b: b.save("model.json"), "No part is a link yet"),
    ],
)
def test_an_edit_that_fails_changes_nothing(edit, message):
    builder = asim.Builder("four_bar_parts")
    with pytest.raises(asim.ArticulationError, match=message):
        edit(builder)
    assert (len(builder.parts), builder.can_undo) == (6, False)


@pytest.mark.parametrize("name", ["linkage.json", "linkage.urdf"])
def test_a_saved_model_takes_its_parts_along(builder, tmp_path, name):
    (tmp_path / "here").mkdir()
    builder.save(tmp_path / "here" / name)
    moved = shutil.move(tmp_path / "here", tmp_path / "there")
    model = asim.with_mass(asim.load(moved / name), density="steel")
    assert model.total_mass == pytest.approx(builder.model.total_mass, rel=1e-9)
    assert not any(link.inertia.provenance.estimated for link in model.links)
    assert len(model.tree.loops) == 1


def test_saving_names_the_parts_that_are_left_out(tmp_path):
    builder = asim.Builder("four_bar_parts")
    builder.add_link(["plate", "left_post", "right_post", "crank", "rocker"])
    (finding,) = builder.save(tmp_path / "m.json")
    assert (finding.code, finding.subject) == ("part_left_out", "coupler")


@pytest.mark.parametrize("name", ["slide.json", "slide.urdf", "slide.unity.json"])
def test_a_saved_mechanism_reopens_and_only_its_tuned_gains_follow_its_masses(tmp_path, name):
    builder = asim.Builder("four_bar_parts")
    for part in "crank", "rocker":
        builder.set_drive(builder.add_joint("prismatic", None, part, asim.Frame(), name=f"{part}s"))
    builder.set_mass(density=1000)
    by_hand = asim.Drive(stiffness=50, damping=5)
    builder.edit(lambda model: model.with_dof("rockers", drive=by_hand))
    builder.save(tmp_path / name)
    reopened = asim.Builder(tmp_path / name)
    reopened.set_mass(density=3000)
    before, after = (x.model.dof("cranks").drive.stiffness for x in (builder, reopened))
    assert after == pytest.approx(3 * before)
    assert reopened.model.dof("rockers").drive.stiffness == 50
