import numpy as np
from four_bar_parts import BORE, LEFT, pins
from numpy.testing import assert_allclose

FACING_THE_BORES = "viewer.canvas.look_from(-1.35, 0.35)"


def test_a_click_on_a_bore_makes_a_joint_on_its_axis_and_its_drive_works_at_once(lab):
    lab.show(
        "builder = asim.Builder('four_bar_parts')\n"
        f"viewer = asim.Viewer(builder); {FACING_THE_BORES}; viewer"
    )
    lab.page.locator(".asim-build button").get_by_text("Joints", exact=True).click()
    lab.press("Add a joint")
    for prompt, point in [("parent", (0, 0.008, 0.04)), ("child", (LEFT + pins()[0]) / 2)]:
        lab.page.get_by_text(f"Click the {prompt} body").wait_for()
        lab.page.mouse.click(*lab.pixel(point))
    lab.page.get_by_text("Click a bore").wait_for()

    wall = lab.pixel(LEFT + np.array([-0.002, 0, -0.95 * BORE]))
    lab.page.mouse.move(*wall)
    hovered = "viewer.panel('Build').joints.hovered"
    lab.wait(f"bool({hovered})")
    assert lab.value(f"str({hovered}[1])") == "bore \N{DIAMETER SIGN}18 mm"
    lab.page.mouse.click(*wall)
    lab.page.get_by_text("Driven", exact=True).click()
    lab.wait("builder.model.dof('crank_joint').driven")
    assert lab.value("builder.model.joint('crank_joint').parent") == "left_post"
    for anchor in np.array(lab.value("builder.anchors('crank_joint')")):
        assert_allclose([anchor[:3, 3], anchor[:3, 2]], [LEFT, (0, 1, 0)], atol=1e-6)

    before = lab.picture()
    lab.page.locator(".asim-build .noUi-handle").press("PageUp")
    lab.wait("float(viewer.bench.state.positions[0]) > 0")
    lab.until(lambda: (lab.picture() != before).any(), "the crank to turn")

    size = 0.3 * lab.value("viewer.bench.scene.stage.radius")
    lab.drag(*(lab.pixel(LEFT + np.array([size + shift, 0, 0])) for shift in (0, 0.02)))
    lab.wait("float(builder.anchors('crank_joint')[0, 0, 3]) > 0.01")
    moved = lab.value("builder.anchors('crank_joint')[0, :3, 3]")
    assert_allclose(moved, LEFT + np.array([0.02, 0, 0]), atol=0.002)  # two pixels


def test_a_cycle_stays_on_screen_and_a_click_on_an_arrow_selects_its_series(lab):
    lab.show("viewer = asim.Viewer(asim.load('four_bar'), tab='Size'); viewer")
    lab.press("Run cycle")
    lab.page.locator(".asim-chart svg path.line").first.wait_for(state="attached")
    lab.wait("viewer.bench.state.time > 0 and not viewer.playing")
    hold = lab.page.locator(".asim-results .asim-table td").nth(3)
    assert hold.inner_text() == "-"
    lab.press("Hold")
    lab.until(lambda: hold.inner_text() != "-", "the holding effort")

    arrow = "next(m for m in viewer.bench.marks['size']() if m.key == 'force:rocker_pin')"
    lab.page.mouse.click(*lab.pixel(lab.value(f"np.mean({arrow}.points, axis=0)")))
    # A planar loop of hinges has redundant constraints.
    lab.page.locator(".asim-legend").get_by_text("rocker_pin* peak").wait_for()
