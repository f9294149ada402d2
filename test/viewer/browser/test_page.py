import math

import numpy as np
import pytest
from viewer.browser.pictures import red_center, red_marks
from viewer.samples import AWKWARD, rod, watcher

import articulated_sim as asim
from articulated_sim.cli.main import main
from articulated_sim.model.poses import tree_poses
from articulated_sim.viewer.page import save_page
from articulated_sim.viewer.scene.gizmos import joint_anchors
from benchmarks.support.jupyter import Tab


@pytest.fixture
def open_page(browser):
    tabs = []

    def open_page(path, **options):
        tabs.append(tab := Tab(browser, path.as_uri(), size=(640, 480), **options))
        tab.page.goto(path.as_uri())
        return tab

    yield open_page
    problems = [problem for tab in tabs for problem in (*tab.errors, *tab.blocked)]
    for tab in tabs:
        tab.close()
    assert not problems


def write_swing(model, path, **options):
    """The rod turns from level to hanging down, in 100 s."""
    poses = [[tree_poses(model, np.array([q]))[model.link_names[0]]] for q in (0, math.pi / 2)]
    save_page(model, [0, 100], poses, path, **options)
    return path


def test_the_page_plays_scrubs_and_orbits_offline(tmp_path, open_page):
    tab = open_page(write_swing(rod(), tmp_path / "swing.html"))
    page = tab.page
    tab.until(lambda: float(page.input_value("#scrub")) > 0.1, "the clock")
    page.click("#play")

    def rod_at(time):
        page.fill("#scrub", str(time))
        page.get_by_text(f"{time}.00 / 100.00 s").wait_for()
        return red_center(tab)

    level, halfway, hanging = map(rod_at, (0, 50, 100))
    assert level[0] > halfway[0] + 10 > hanging[0] + 20
    assert level[1] < halfway[1] - 10 < hanging[1] - 20

    rod_at(0)
    page.select_option("#speed", "5")
    page.click("#play")
    tab.until(lambda: red_center(tab)[1] > level[1] + 5, "the rod to fall")
    before = rod_at(100)
    tab.drag((500, 200), (250, 200))
    tab.until(lambda: abs(red_center(tab) - before).max() > 20, "the camera to turn")


def test_the_command_line_writes_a_page_that_plays(tmp_path, open_page):
    path = tmp_path / "run.html"
    assert main(["run", "arm", "--duration", "1", "--target", "elbow=-1", "--html", str(path)]) == 0
    tab = open_page(path)
    tab.until(lambda: tab.picture()[..., 3].max() == 255, "the arm")
    first = tab.picture()
    tab.until(lambda: (tab.picture() != first).any(axis=2).mean() > 0.01, "the arm to move")


def test_names_stay_text_in_a_page(tmp_path, open_page):
    model = rod(AWKWARD, AWKWARD).with_link(AWKWARD, visuals=[], collisions=[])
    path = write_swing(model, tmp_path / "names.html", marks=joint_anchors(model.joints[0]))
    page = open_page(path, reduced_motion="reduce").page
    page.get_by_text("0.00 / 100.00 s").wait_for()
    assert page.title() == page.inner_text("h1") == AWKWARD
    assert AWKWARD in page.text_content(".asim-findings")
    assert page.evaluate("window.hacked") is None


def test_a_page_shows_the_layers_that_the_viewer_showed(tmp_path, open_page):
    viewer = asim.Viewer(watcher(), show=["collision", "mass", "trace", "cameras"])
    viewer.sim.set_targets({"turn": 3})
    viewer.run(0.5)
    viewer.hide("visual")
    viewer.save_page(tmp_path / "layers.html")
    tab = open_page(tmp_path / "layers.html", reduced_motion="reduce")
    page = tab.page
    page.get_by_text("eye, depth to 2 m").wait_for()
    page.locator(".asim-caption", has_text="1 kg").wait_for()
    assert tab.picture()[..., 3].max() < 255
    assert red_marks(tab) > 20
    page.fill("#scrub", "0.5")
    page.get_by_text("eye, depth to 0 m").wait_for()
    assert red_marks(tab) == 0
