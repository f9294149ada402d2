import math

import numpy as np
from pytest import approx
from viewer.browser.pictures import red_center
from viewer.samples import AWKWARD, on_rod


def rod_is_drawn_at(lab, angle):
    box = lab.page.locator(".asim-overlay").bounding_box()
    expected = np.subtract(lab.pixel(on_rod(0.5, angle)), (box["x"], box["y"]))
    return abs(red_center(lab) - expected).max() < 6  # perspective moves the middle a little


def slider_handle(lab, name):
    return lab.page.locator(".widget-slider", has_text=name).locator(".noUi-handle")


def middle(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def test_the_model_is_drawn_and_a_slider_moves_it_while_held(lab):
    lab.show("viewer = asim.Viewer(rod()); viewer")
    assert rod_is_drawn_at(lab, 0)
    start = middle(slider_handle(lab, "hinge"))
    lab.drag(start, start + np.array([40, 0]), release=False)
    lab.wait("viewer.sim.positions[0] > 1")
    lab.page.mouse.up()
    lab.until(lambda: rod_is_drawn_at(lab, lab.value("viewer.sim.positions[0]")), "the new pose")
    lab.page.get_by_text("Converged, residual").wait_for()

    # What the kernel shows on a slider must not come back, rounded, as a move.
    lab.run("viewer.jog({'hinge': 0.123456})")
    lab.page.locator(".widget-readout", has_text="0.12").wait_for()
    lab.press("deg")
    lab.page.locator(".widget-readout").get_by_text("7", exact=True).wait_for()
    assert lab.value("viewer.sim.positions[0]") == approx(0.123456, abs=1e-9)


def test_play_animates_it_and_the_scrubber_goes_back(lab):
    lab.show("viewer = asim.Viewer(rod(damping=3), passive=True, show='charts'); viewer")
    lab.press("Play")
    lab.until(lambda: rod_is_drawn_at(lab, math.pi / 2), "the rod to hang")
    lab.press("Pause")
    lab.wait("not viewer.playing")
    lab.wait("viewer.bench.backlog.sent - (viewer.bench.backlog._seen or -4) < 4")
    assert lab.page.locator(".asim-chart path.line").last.get_attribute("d").count("L") > 3

    start = middle(lab.page.locator(".asim-transport .noUi-handle"))
    lab.drag(start, (150, start[1]))
    lab.until(lambda: rod_is_drawn_at(lab, 0), "the first frame")
    lab.press("Reset")
    lab.wait("viewer.sim.time == 0")
    lab.press("Step")
    lab.page.get_by_text("0.03 s", exact=True).wait_for()


def test_a_slider_sets_the_target_during_play(lab):
    lab.show("viewer = asim.Viewer(rod()); viewer.play(); viewer")
    start = middle(slider_handle(lab, "hinge"))
    lab.drag(start, start - np.array([30, 0]))
    lab.wait("viewer.sim.targets[0] < -0.7")
    lab.until(lambda: rod_is_drawn_at(lab, lab.value("viewer.sim.targets[0]")), "the rod to arrive")
    lab.page.evaluate("window.jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    lab.wait("not viewer.playing")


def test_a_drag_moves_the_target_and_the_arm_follows(lab):
    lab.show("viewer = asim.Viewer(asim.load('arm'), tab='Reach'); viewer")
    tool = "viewer.sim.link_pose('tool0')[:3, 3]"
    start = lab.pixel(lab.value(tool))
    end = np.add(start, (-25, 60))
    lab.drag(start, end)
    lab.until(lambda: lab.pixel(lab.value(tool)) == approx(end, abs=1.5), "the tool to arrive")
    assert lab.value("viewer.panel('Reach').target") == approx(lab.value(tool), abs=1e-5)

    lab.drag(end, np.add(end, (400, -150)))
    lab.page.get_by_text("Out of reach by").wait_for()


def test_a_drag_pulls_a_link_during_play(lab):
    lab.show("viewer = asim.Viewer(rod().replace(gravity=(0, 0, 0)), passive=True); viewer")
    lab.press("Play")
    lab.page.get_by_text("Pause").wait_for()
    lab.until(lambda: lab.page.locator(".asim-caption").inner_text() != "0.00 s", "the clock")
    lab.drag(lab.pixel(on_rod(0.8, 0)), lab.pixel(on_rod(0.8, -0.8)), release=False)
    lab.wait("viewer.sim.positions[0] < -0.6")
    lab.page.mouse.up()
    lab.wait("not viewer.sim.link_wrenches.any()")


def test_a_click_inspects_and_an_edit_is_drawn(lab):
    lab.show("viewer = asim.Viewer(rod(), tab='Inspect', show='joints'); viewer")
    lab.page.mouse.click(*lab.pixel(on_rod(0.7, 0)))
    lab.page.get_by_text("Link rod").wait_for()
    lab.page.mouse.click(*lab.pixel(on_rod(0, 0)))
    field = lab.page.locator(".widget-text", has_text="Roll pitch yaw").first.locator("input")
    field.fill("0 0.9 0")
    field.press("Enter")
    lab.until(lambda: rod_is_drawn_at(lab, 0.9), "the turned anchor")

    lab.press("Visual")
    lab.until(lambda: lab.picture()[..., 3].max() < 255, "the shapes to go")
    bare = lab.picture()
    lab.press("Collision")
    lab.until(lambda: (lab.picture() != bare).any(axis=2).sum() > 500, "the collision shapes")


def test_a_link_named_script_stays_text(lab):
    lab.show(
        "model = rod(AWKWARD, AWKWARD).with_link(AWKWARD, visuals=[], collisions=[])\n"
        "viewer = asim.Viewer(model, show=['mass', 'charts']); viewer"
    )
    page = lab.page
    assert AWKWARD[:-4] in page.inner_text(".asim-joints .widget-slider label")
    assert AWKWARD in page.text_content(".asim-findings")
    page.mouse.click(*lab.pixel(on_rod(0.5, 0)))
    lab.press("Inspect")
    page.locator(".asim-heading", has_text=AWKWARD).wait_for()
    lab.run("viewer.bench.draw('gravity')")  # it covers the link's own centre of mass
    lab.until(lambda: page.locator(".asim-caption").count() == 1, "the readout to go")
    page.mouse.move(*lab.pixel(on_rod(0.5, 0)))
    assert page.inner_text(".asim-tip").startswith(AWKWARD)
    for tab, sign in (
        ("Reach", "Keep its orientation"),
        ("Gains", "Step up"),
        ("Share", "Save page"),
    ):
        lab.press(tab)
        page.get_by_text(sign).wait_for()
        assert not page.locator(".asim :is(script, img, mjx-container)").count()
    assert page.evaluate("window.hacked") is None


def test_panels_work_alone_and_come_back_after_a_reload(lab):
    lab.show(
        "from ipywidgets import VBox\n"
        "from articulated_sim.viewer import Canvas, JointsPanel\n"
        "import types\n"
        "viewer = types.SimpleNamespace(canvas=Canvas(rod()))\n"
        "VBox([viewer.canvas, JointsPanel(viewer.canvas.bench)])"
    )
    slider_handle(lab, "hinge").press("End")
    lab.until(lambda: rod_is_drawn_at(lab, math.pi), "the new pose")
    lab.page.evaluate("window.jupyterapp.commands.execute('docmanager:save')")
    lab.page.reload()
    lab.wait_for_kernel()
    lab.wait_for_picture()
    assert rod_is_drawn_at(lab, math.pi)

    canvas = lab.page.locator(".asim-view canvas:not(.asim-overlay)").last
    sharp = "c => c.width >= 2 * c.closest('.asim-view').clientWidth"
    lab.until(lambda: canvas.evaluate(sharp), "a sharp picture")
    # This is what the widgets are sent again after a reconnect.
    lab.run("viewer.canvas.children[1].send_state(); viewer.canvas.bench.jog({'hinge': 1})")
    lab.until(lambda: rod_is_drawn_at(lab, 1) and canvas.evaluate(sharp), "a sharp picture")


def test_it_still_moves_after_a_slow_start(lab):
    # Each anywidget imports its script from a blob, so this makes the next one take seconds.
    lab.page.evaluate("""() => {
      const Original = Blob;
      window.Blob = function (parts, options) {
        if (!String(parts[0]).includes("class Rig")) return new Original(parts, options);
        window.Blob = Original;
        window.delayed = true;
        return new Original(["await new Promise(r => setTimeout(r, 2500));", ...parts], options);
      };
      window.Blob.prototype = Original.prototype;
    }""")
    lab.show("viewer = asim.Viewer(rod()); viewer")
    lab.run("viewer.jog({'hinge': 1.0})")
    lab.until(lambda: rod_is_drawn_at(lab, 1.0), "the new pose")
    assert lab.page.evaluate("window.delayed")


def test_a_texture_is_drawn_upright_in_each_world_of_a_batch(lab):
    lab.show("""
from PIL import Image
Image.fromarray(QUARTERS).save("skin.png")
board = asim.Shape(asim.Box((1, 0.1, 1)), frame=asim.Frame((0.5, 0, 0)), texture="skin.png")
model = rod(limit=asim.Limit(-4, 4)).with_link("rod", visuals=[board])
batch = asim.Batch(model, worlds=2)
batch.set_positions([[0], [np.pi]])
viewer = asim.Viewer(batch)
viewer.canvas.look_from(-np.pi / 2, 0)
viewer
""")
    box, picture = lab.page.locator(".asim-overlay").bounding_box(), lab.picture()
    second = lab.value("viewer.bench.scene.stage.tiles[1][0]")
    places = {(0.25, 1.75): 0, (0.75, 1.75): 1, (0.5, 1.25): 2, (second - 0.25, 1.25): 0}
    for (x, z), channel in places.items():
        column, row = np.subtract(lab.pixel((x, -0.05, z)), (box["x"], box["y"])).astype(int)
        assert picture[row, column, :3].argmax() == channel


def test_the_rover_drives_by_its_sliders_and_reset_takes_them_back(lab):
    lab.show("viewer = asim.Viewer(asim.load('rover')); viewer")
    for side in "left", "right":
        slider_handle(lab, f"{side}_wheel [rad/s]").press("End")
    lab.wait("viewer.sim.target_velocities[-2:].tolist() == [25, 25]")
    lab.run("viewer.run(1.5)")
    assert lab.value("viewer.sim.link_velocity('chassis')[0]") == approx(25 * 0.06, rel=0.02)
    lab.press("Reset")
    reading = lab.page.locator(".widget-slider", has_text="left_wheel [").locator(".widget-readout")
    lab.until(lambda: reading.inner_text() == "0.0", "the slider to go back")
