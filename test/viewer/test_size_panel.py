import dataclasses
import math
import re

import ipywidgets
import numpy as np
import pytest
from viewer.samples import rod, short_coupler
from viewer.test_panels import control, text

import articulated_sim as asim
from articulated_sim.mechanism import Cycle, Load, Motor, Payload
from articulated_sim.viewer.bench.pointer import Pointer
from articulated_sim.viewer.scene.marks import Line
from articulated_sim.viewer.size.sweep import sweep

MASS, G = 2.0, 9.81


@pytest.fixture
def viewer():
    """A lift, which carries a lighter tray on a fixed joint."""
    ball = [asim.Shape(asim.Sphere(0.1))]
    links = [asim.Link(name, visuals=ball) for name in ("car", "<b>tray")]
    joints = [
        asim.Joint("lift", "prismatic", None, "car", dofs=asim.Dof(limit=asim.Limit(0, 1))),
        asim.Joint("<b>bolt", "fixed", "car", "<b>tray", parent_frame=asim.Frame((0.3, 0, 0))),
    ]
    model = asim.with_mass(asim.Model("lift", links, joints), mass=MASS * 0.25)
    viewer = asim.Viewer(asim.with_mass(model, "car", mass=MASS * 0.75), tab="Size")
    yield viewer
    viewer.close()


def accelerating(rate=3.0):
    times = np.linspace(0, 0.5, 11)
    return Cycle(times, {"lift": rate * times**2 / 2}, accelerations={"lift": rate + 0 * times})


def cells(panel):
    return re.findall(r"<td(?: class=[^>]*)?>(.*?)</td>", panel._table.value)


def arrows(viewer):
    return {mark.key: mark for mark in viewer.bench.marks["size"]() if isinstance(mark, Line)}


def test_the_table_has_peak_rms_and_external_and_only_its_button_fills_hold(viewer):
    panel, peak = viewer.panel("Size"), f"{MASS * (G + 3) + 5:.4g}"
    panel.run(accelerating(), loads=Load("car", force=(0, 0, -5)))
    assert cells(panel) == ["lift", peak, peak, "-", "5", "N", "0.375 m", "1.5 m/s"]
    panel.hold()
    assert cells(panel)[:6] == ["lift", peak, peak, f"{MASS * G + 5:.4g}", "5", "N"]
    panel.run(loads=Payload("car", 1))
    assert cells(panel)[1:4:2] == [f"{(MASS + 1) * (G + 3):.4g}", "-"]
    panel.hold()
    viewer.jog({"lift": 0.5})
    assert cells(panel)[3] == "-"


def test_the_result_stays_when_the_model_moves_or_changes(viewer):
    panel = viewer.panel("Size")
    panel.run(accelerating())
    shown = cells(panel)
    viewer.jog({"lift": 0.9})
    assert (cells(panel), arrows(viewer)) == (shown, {})
    viewer.model = asim.with_mass(viewer.model, "car", mass=9)
    assert cells(panel) == shown
    assert "model has changed" in panel._notes.value


def test_arrows_follow_the_cycle_and_a_click_selects_the_series(viewer):
    panel = viewer.panel("Size")
    panel.run(accelerating())
    viewer.bench.scrub(0.5)
    lift, bolt = arrows(viewer)["force:lift"], arrows(viewer)["force:<b>bolt"]
    cap = viewer.bench.scene.stage.radius / 2
    np.testing.assert_allclose(lift.points, [(0, 0, 0.375), (0, 0, 0.375 + cap)], atol=1e-9)
    assert np.ptp(bolt.points, axis=0)[2] < cap / 2
    assert lift.color != bolt.color
    assert bolt.tip.startswith(f"<b>bolt: {MASS / 4 * (G + 3):.4g} N")

    assert len(panel._plots.children) == 1
    viewer.bench.point(Pointer("click", np.zeros(3), np.ones(3), key=bolt.key))
    drives, bearings = panel._plots.children
    levels, lines = bearings.figure.marks
    assert lines.y.shape == (2, 11)
    np.testing.assert_allclose(levels.y, MASS / 4 * (G + 3))
    np.testing.assert_allclose(drives.figure.marks[0].y, MASS * (G + 3))
    assert "<b>bolt" not in bearings.children[0].value


def test_a_link_without_mass_switches_it_off_and_is_named(viewer):
    viewer.model = viewer.model.with_link("car", inertia=asim.Inertia())
    with pytest.raises(asim.ModelError, match="car"):
        viewer.panel("Size").run()


def test_hold_counts_the_loads_and_the_gravity_of_the_cycle(viewer):
    panel, crate = viewer.panel("Size"), Payload("car", 3, during=(0.25, 1))
    panel.run(dataclasses.replace(accelerating(), loads=crate, gravity=(0, 0, -2)))
    assert panel.hold() == pytest.approx({"lift": 2 * MASS})
    viewer.bench.scrub(0.4)
    assert panel.hold() == pytest.approx({"lift": 2 * (MASS + 3)})


def test_a_cycle_that_leaves_the_view_is_framed(viewer):
    viewer.panel("Size").run(Cycle([0, 1], {"lift": [0, 1]}))
    stage = viewer.bench.scene.stage
    assert math.dist(stage.center, (0, 0, 1)) < stage.radius


def test_it_names_the_parts_that_do_not_count():
    builder = asim.Builder("four_bar_parts")
    builder.add_link(["plate", "left_post", "right_post", "crank"])
    assert "do not count: coupler, rocker." in asim.Viewer(builder).panel("Size")._notes.value


def test_the_sweep_turns_a_crank_once():
    mechanism = asim.Mechanism(asim.load("four_bar"))
    first, last = sweep(mechanism).positions
    assert last["crank"] - first["crank"] == pytest.approx(math.tau)


@pytest.mark.parametrize("example", ["scissor_lift", "delta"])
def test_the_sweep_can_be_run_on_the_examples(example):
    viewer = asim.Viewer(asim.load(example))
    sizing = viewer.open_tab("Size").run()
    assert set(sizing.drives) == set(viewer.bench.mechanism.driven)
    assert all(np.ptp(drive.positions) > 0.01 for drive in sizing.drives.values())
    viewer.close()


@pytest.mark.parametrize(
    ("model", "highest"),
    [
        (rod(limit=asim.Limit(0, 10)), 8),
        (short_coupler(), 0.2 * math.pi / 3 + 0.8 * math.acos(1 / 4)),
    ],
)
def test_the_sweep_goes_four_fifths_of_the_way_to_a_limit_or_a_dead_point(model, highest):
    stops, findings = sweep(asim.Mechanism(model))
    assert max(max(stop.values()) for stop in stops) == pytest.approx(highest, abs=2e-3)
    assert not findings


def test_a_stroke_with_no_limit_is_a_finding_and_does_not_depend_on_the_view(viewer):
    viewer.model = viewer.model.with_dof("lift", limit=asim.Limit())
    first = viewer.panel("Size").run()
    viewer.jog({"lift": 50})
    viewer.fit()
    assert viewer.panel("Size").run().drives["lift"].peak == first.drives["lift"].peak
    assert [finding.code for finding in first.findings] == ["stroke_assumed"]


def test_a_motor_is_named_follows_a_renamed_joint_and_can_be_cleared(viewer):
    panel = viewer.panel("Size")
    panel.run(motors={"lift": Motor(5, name="<i>weak")})
    assert "Motor: &lt;i&gt;weak" in text(panel.below)
    viewer.bench.builder.rename_joint("lift", "hoist")
    assert not panel.run().drives["hoist"].verdict.fits
    control(panel, "Motor", ipywidgets.Dropdown).index = 0
    assert panel.sizing.drives["hoist"].verdict is None


def test_a_motor_that_is_half_typed_has_no_verdict(viewer):
    panel = viewer.panel("Size")
    panel.run(accelerating())
    control(panel, "Motor", ipywidgets.Dropdown).value = "enter a motor"
    control(panel, "Peak torque").value = "1"
    assert "No verdict. The drive slides, and the motor turns" in text(panel.below)
    control(panel, "Screw lead").value = "10"
    torque = MASS * (G + 3) * 0.01 / math.tau
    assert panel.sizing.drives["lift"].verdict.margin == pytest.approx(1 - torque)
    assert "Not checked: speed, RMS effort." in text(panel.below)
    control(panel, "Peak torque").value = "1,5"
    assert panel.sizing.drives["lift"].verdict is None


def test_one_drive_can_have_a_motor_of_its_own():
    panel = asim.Viewer(asim.load("double_pendulum")).open_tab("Size")
    first, second = panel.run(Cycle([0, 1], {panel.bench.model.dof_names[0]: [0, 0.1]})).drives
    control(panel, "Motor", ipywidgets.Dropdown).value = "enter a motor"
    control(panel, "Peak torque").value = "7"
    control(panel, "Drive", ipywidgets.Dropdown).value = second
    control(panel, "The same", ipywidgets.Checkbox).value = False
    control(panel, "Peak torque").value = "3"
    assert [x.verdict.motor.max_effort for x in panel.sizing.drives.values()] == [7, 3]
    control(panel, "Drive", ipywidgets.Dropdown).value = first
    assert control(panel, "Peak torque").value == "7"


def test_a_drive_that_the_cycle_leaves_out_stays_at_its_start_whatever_is_on_show():
    second = rod("tip", "wrist").with_joint("wrist", parent_frame=asim.Frame((1, 0, 0)))
    wrist = dataclasses.replace(second.joints[0], parent="rod")
    viewer = asim.Viewer(rod().adding(*second.links, wrist))
    viewer.jog({"wrist": 1.2})
    sizing = viewer.panel("Size").run(Cycle([0, 1], {"hinge": [0, 0]}))
    assert sizing.drives["hinge"].peak == pytest.approx(2 * G * (0.5 + 1.5))
    assert "wrist is not in the cycle, and is held at 0 rad." in sizing.conditions
