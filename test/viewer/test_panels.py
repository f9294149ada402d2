import math

import ipywidgets
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from viewer.samples import on_rod, rod, short_coupler

import articulated_sim as asim
from articulated_sim import viewer as panels
from articulated_sim.viewer.bench.pointer import Pointer
from articulated_sim.viewer.bench.units import Units

RAY = np.zeros(3), np.array([0.0, 1, 0])


def inside(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from inside(child)


def control(widget, label, kind=ipywidgets.Text):
    return next(
        w for w in inside(widget) if isinstance(w, kind) and w.description.startswith(label)
    )


def text(widget):
    return " ".join(w.value for w in inside(widget) if isinstance(w, ipywidgets.HTML))


def test_only_independent_axes_have_sliders():
    viewer = asim.Viewer(asim.load("arm"))
    assert "gripper_mirror" not in viewer.sliders
    viewer.sliders["gripper"].value = 0.03
    assert abs(viewer.sim.positions[viewer.model.dof_index("gripper_mirror")]) == approx(0.03)
    assert list(asim.Viewer(asim.load("delta")).sliders) == ["motor_1", "motor_2", "motor_3"]


def test_an_axis_locked_but_for_round_off_has_no_slider():
    assert not asim.Viewer(rod(limit=asim.Limit(-6e-10, 1e-10))).sliders


def test_a_robot_that_falls_is_told_how_to_stand():
    free = asim.load("double_pendulum", floating=True)
    for model, advised in (free, True), (free.replace(floating=False), False):
        viewer = asim.Viewer(model)
        viewer.run(0.1)
        assert ("with_ground" in str(viewer.canvas._bridge.moving_marks)) == advised


def test_sliders_change_their_units():
    viewer = asim.Viewer(asim.load("arm"))
    viewer.jog({"elbow": -math.pi / 2})
    viewer.bench.units = Units("deg", "mm")
    elbow, gripper = viewer.sliders["elbow"], viewer.sliders["gripper"]
    assert (elbow.min, elbow.value, elbow.max, gripper.max) == approx((-150, -90, 60, 35))
    elbow.value, gripper.value = elbow.max, 25
    moved = [viewer.model.dof_index(name) for name in ("elbow", "gripper")]
    assert viewer.sim.positions[moved] == approx([math.pi / 3, 0.025])


def test_a_slider_solves_the_loop_and_a_failure_is_blamed():
    viewer = asim.Viewer(short_coupler())
    slider, furthest = viewer.sliders["input"], math.acos(1 / 4)
    slider.value = furthest - 0.05
    assert "Converged, residual" in text(viewer)
    ends = viewer.bench.state.link_poses[1:] @ (1, 0, 0, 1)
    assert_allclose(ends[0], ends[1], atol=1e-6)

    slider.value = furthest + 0.3
    blame = viewer.bench.solution.blame
    assert "Not converged" in text(viewer)
    assert blame.subject in text(viewer)
    assert "asim-failed" in slider._dom_classes
    assert f"joint:{blame.subject}" in [
        getattr(m, "key", "") for m in viewer.bench.marks["failure"]
    ]
    assert viewer.sim.positions[0] == approx(furthest - 0.05)

    slider.value = 1
    assert "asim-failed" not in slider._dom_classes
    assert "failure" not in viewer.bench.marks


def test_a_loop_that_cannot_close_is_shown_and_can_be_mended():
    broken = short_coupler().with_joint("output", parent_frame=asim.Frame((5, 0, 0)))
    viewer = asim.Viewer(broken, tab="Gains")
    assert "cannot close" in viewer._error.value
    assert "Not converged" in text(viewer.panel("Joints"))
    assert viewer.bench.marks["failure"]
    with pytest.raises(asim.ModelError, match="cannot close"):
        viewer.run(1)

    viewer.open_tab("Inspect")
    viewer.bench.select("joint", "output")
    for place, is_broken in ("2 0 0", False), ("2 0 0.5", True), ("1.9 0 0", False):
        control(viewer, "Position").value = place
        assert bool(viewer.bench.error) == is_broken
    viewer.run(0.1)
    assert viewer.sim.loop_error() < 1e-6


def test_a_target_is_followed_and_says_when_it_is_out_of_reach():
    viewer = asim.Viewer(rod())
    panel = viewer.open_tab("Reach")
    viewer.bench.point(Pointer("click", *RAY, "rod", np.array(on_rod(1, 0))))
    viewer.bench.point(Pointer("drag", *RAY, point=np.array(on_rod(1, 0.4)), key="target"))
    assert viewer.sim.positions == approx([0.4], abs=1e-5)
    assert "In reach" in text(panel)

    control(panel, "Target").value = " ".join(map(str, on_rod(1.25, -0.3)))
    assert viewer.sim.positions == approx([-0.3], abs=1e-4)
    assert "Out of reach by 0.2500 m" in text(panel)
    viewer.open_tab("Joints")
    assert "reach" not in viewer.bench.marks


def test_gains_act_on_the_running_simulation_and_outlast_a_reset_and_an_edit():
    viewer = asim.Viewer(rod(), tab="Gains")
    sim = viewer.sim
    control(viewer, "Stiffness").value = "200"
    control(viewer, "Damping").value = "25"

    def imbalance():
        viewer.run(3)
        sag = viewer.sim.positions[0]
        return 200 * sag - 2 * 9.81 * 0.5 * math.cos(sag)

    assert imbalance() == approx(0, abs=1e-3)
    assert viewer.sim is sim
    viewer.reset()
    assert imbalance() == approx(0, abs=1e-3)
    viewer.model = viewer.model.with_dof("hinge", damping=0.1)
    assert imbalance() == approx(0, abs=1e-3)

    control(viewer, "Stiffness").value = "-1"
    assert "stiffness" in viewer.bench.error
    assert (control(viewer, "Stiffness").value, viewer.sim.parameters.stiffness[0]) == ("200", 200)


def test_charts_show_the_history_in_the_chosen_unit():
    viewer = asim.Viewer(rod(velocity=0.5).replace(gravity=(0, 0, 0)), passive=True, show="charts")
    viewer.bench.units = Units("deg")
    viewer.run(12)
    position, velocity, _ = (chart.figure.marks[-1] for chart in viewer._charts.charts)
    assert (position.x[0], position.x[-1]) == approx((2, 12), abs=0.04)
    assert_allclose(position.y, np.degrees(0.5 * position.x))
    assert_allclose(velocity.y, math.degrees(0.5))


def test_a_trace_is_the_path_up_to_the_time_on_show():
    viewer = asim.Viewer(rod(velocity=1.0).replace(gravity=(0, 0, 0)), passive=True, show="trace")
    viewer.run(2)
    viewer.bench.scrub(1)
    (path,) = viewer.bench.marks["trace"]()
    assert_allclose(path.points, [on_rod(0.5, 0.033 * frame) for frame in range(31)], atol=1e-9)

    viewer.reset()
    for angle in 0.1, 0.2:
        viewer.jog({"hinge": angle})
    (path,) = viewer.bench.marks["trace"]()
    assert_allclose(path.points, [on_rod(0.5, angle) for angle in (0, 0.1, 0.2)], atol=1e-9)


def test_the_inspector_edits_what_was_clicked():
    viewer = asim.Viewer(rod(limit=asim.Limit(-1 / 3, 1)), tab="Inspect")
    viewer.jog({"hinge": 0.25})
    viewer.bench.point(Pointer("click", *RAY, "rod", np.array(on_rod(1, 0.25))))
    control(viewer, "Mass").value = "4"
    assert viewer.model.link("rod").inertia.provenance.mass == "pinned"
    assert viewer.sim.gravity_forces() == approx([-4 * 9.81 * 0.5 * math.cos(0.25)])

    viewer.bench.point(Pointer("click", *RAY, key="joint:hinge"))
    limits = control(viewer, "Limits")
    limits.value = limits.value.split()[0] + ", 0.5"
    assert viewer.model.dof("hinge").limit == asim.Limit(-1 / 3, 0.5)
    assert viewer.sliders["hinge"].max == 0.5
    control(viewer, "Position").value = "0 0 2"
    assert viewer.bench.state.link_poses[0, :3, 3] == approx([0, 0, 2])
    viewer.reset()
    assert viewer.sim.positions == approx([0])


@pytest.mark.parametrize("typed", ["", "1 2", "0,5", "heavy", "nan", "-3"])
def test_a_bad_edit_is_refused_and_changes_nothing(typed):
    viewer = asim.Viewer(rod(), tab="Inspect")
    viewer.bench.select("link", "rod")
    control(viewer, "Mass").value = typed
    assert "mass" in viewer.bench.error.lower()
    assert (viewer.model, control(viewer, "Mass").value) == (rod(), "2")


@pytest.mark.parametrize(
    ("typed", "limits"),
    [("0,4", None), ("-0,5 1", None), ("1 0", None), ("0, 4", (0, 4)), ("(0.5,1.5)", (0.5, 1.5))],
)
def test_limits_that_are_ambiguous_or_the_wrong_way_round_are_refused(typed, limits):
    viewer = asim.Viewer(rod(limit=asim.Limit(-2, 2)), tab="Inspect")
    viewer.bench.select("joint", "hinge")
    control(viewer, "Limits").value = typed
    assert viewer.model.dof("hinge").limit == asim.Limit(*limits or (-2, 2))
    assert bool(viewer.bench.error) == (limits is None)


@pytest.mark.parametrize("tabs", [[], ["Build"]])
def test_tuned_gains_follow_a_mass_whichever_tabs_were_opened(tabs):
    viewer = asim.Viewer(model := asim.with_drives(rod()))
    for tab in *tabs, "Inspect":
        viewer.open_tab(tab)
    viewer.bench.select("link", "rod")
    for mass in 4, 8:
        control(viewer, "Mass").value = str(mass)
        gains = (x.dof("hinge").drive.stiffness for x in (viewer.model, model))
        assert next(gains) == approx(mass / 2 * next(gains))


def test_a_page_replaces_a_file_only_when_told_twice(tmp_path):
    (path := tmp_path / "notes.html").write_text("mine")
    viewer = asim.Viewer(rod(), tab="Share")
    viewer.run(0.5)
    control(viewer.panel("Share"), "").value = str(path)
    control(viewer, "Save page", ipywidgets.Button).click()
    assert path.read_text() == "mine"
    control(viewer, "Replace", ipywidgets.Button).click()
    assert "0.5 s of motion" in text(viewer)
    assert path.read_text().startswith("<!doctype html>")


def test_every_tab_follows_a_new_model_and_closing_leaves_no_widget():
    viewer = asim.Viewer(asim.load("arm"), show=["collision", "charts", "mass", "trace"])
    viewer.bench.select("joint", "elbow")
    for title in "Reach", "Gains", "Inspect", "Size", "Share":
        viewer.open_tab(title)
    for model in short_coupler(), asim.Model("one", [asim.Link("a")]), rod():
        viewer.model = model
        viewer.run(0.1)
    assert list(viewer.sliders) == ["hinge"]
    assert (viewer.bench.selection, viewer.bench.error) == (None, "")
    viewer.close()
    assert not ipywidgets.widgets.widget._instances


@pytest.mark.parametrize("name", [name for name in panels.__all__ if name.endswith("Panel")])
def test_each_panel_works_alone(name):
    panel = getattr(panels, name)(rod())
    panel.bench.jog({"hinge": 0.5})
    panel.bench.run(0.1)
    assert panel.bench.state.positions == approx([0.5], abs=0.01)
    assert len(list(inside(panel))) > 3
    assert not panel.bench.error


@pytest.mark.parametrize("suffix", [".usda", ".glb"])
def test_a_scene_file_gets_the_sliders_of_its_motors(suffix, tmp_path):
    asim.save(asim.load("delta"), path := tmp_path / f"delta{suffix}")
    assert list(asim.Viewer(asim.load(path)).sliders) == ["motor_1", "motor_2", "motor_3"]


def test_unconverged_steps_are_counted_under_the_clock():
    sim = asim.Simulation(asim.with_drives(asim.load("arm")), iterations=1)
    viewer = asim.Viewer(sim)
    assert "Unconverged" not in str(viewer.canvas._bridge.moving_marks)
    sim.set_targets({"elbow": 1.0})
    viewer.run(0.1)
    assert sim.unconverged_steps > 0
    captions = [mark.get("text") for mark in viewer.canvas._bridge.moving_marks]
    assert f"Unconverged steps: {sim.unconverged_steps}" in captions


def test_a_fit_replays_its_log_beside_the_efforts_before_and_after():
    times = np.arange(0, 12, 0.005)
    angles, accelerations = (
        np.sin(2 * times) * k + np.sin(5 * times) * j for k, j in [(1, 0.2), (-4, -5)]
    )
    efforts = 2 * (2 / 3 * accelerations - 9.81 * np.cos(angles))  # of a rod twice as heavy
    log = {"times": times, "positions": angles[:, None], "efforts": efforts[:, None]}
    viewer = asim.Viewer(asim.identify(rod(), log))
    viewer.bench.scrub(7)
    state = viewer.bench.state
    assert state.positions == approx([np.interp(state.time, times, angles)], abs=0.01)
    before, solid = viewer.panel("Log").charts[0].figure.marks
    assert solid.x[-1] == approx(7, abs=0.15)
    assert_allclose(solid.y[1], solid.y[0], atol=0.05)
    assert_allclose(before.y, solid.y[0] / 2, atol=0.05)
