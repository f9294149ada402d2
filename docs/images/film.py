"""Make the README's moving picture from the examples: ``python -m docs.images.film``."""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import articulated_sim as asim
from benchmarks.support.jupyter import Tab, chromium

PICTURE = Path(__file__).resolve().with_name("film.webp")
SIZE, FRAMES, SECONDS = (280, 250), 48, 3.2
ONLY_THE_VIEW = """
header, footer, .asim-findings, .asim-corner { display: none }
.asim-view { background: #e6ebf2 }"""
# A page that believes it has a GPU draws every frame with shadows and smooth edges.
AS_IF_ON_A_GPU = """
const { prototype } = WebGLRenderingContext, { getExtension } = prototype;
prototype.getExtension = function (name) {
  return name == "WEBGL_debug_renderer_info" ? null : getExtension.call(this, name);
};"""


def delta():
    """Three closed loops run a cycle, with the force in every joint."""
    viewer = asim.Viewer(asim.load("delta"), show="trace")
    viewer.open_tab("Size").run("delta_pick")
    return viewer, 1.15


def rover():
    """Two wheels and a lidar, over hills."""
    x, y = np.meshgrid(*[np.linspace(-3, 3, 91)] * 2, indexing="ij")
    hills = 0.03 * np.sin(3.5 * x) * np.cos(3 * y) + 0.3 * np.sin(0.9 * y) ** 4 * (
        1.4 + np.sin(3 * x)
    )
    above = asim.Frame((0.08, 0, 0.11))
    lidar = asim.Lidar("lidar", "chassis", frame=above, samples=150, elevations=(-0.3, -0.18))
    model = asim.with_ground(asim.load("rover"), terrain=asim.HeightField(hills, (1 / 15, 1 / 15)))
    viewer = asim.Viewer(model.adding(lidar))
    viewer.sim.set_target_velocities({"left_wheel": 7, "right_wheel": 7})
    viewer.run(SECONDS)
    return viewer, 0.75


def wrecking_ball():
    """A chain, a ball and a wall of loose bricks."""
    viewer = asim.Viewer(asim.load("wrecking_ball"), passive=True)
    viewer.run(SECONDS)
    return viewer, 1.25


def frames(browser, scene, folder):
    viewer, zoom = scene()
    viewer.save_page(path := folder / f"{scene.__name__}.html")
    times = viewer.bench.history.column("time")
    tab = Tab(browser, path.as_uri(), size=SIZE, reduced_motion="reduce")
    tab.page.add_init_script(AS_IF_ON_A_GPU)
    tab.page.goto(path.as_uri())
    tab.page.add_style_tag(content=ONLY_THE_VIEW)
    tab.page.dispatch_event(".asim-overlay", "wheel", {"deltaY": -1000 * np.log(zoom)})
    for time in np.linspace(times[0], times[-1], FRAMES):
        tab.page.evaluate(
            """time => {
              scrub.value = time;
              scrub.dispatchEvent(new Event("input"));
              return new Promise(requestAnimationFrame);
            }""",
            time,
        )
        yield np.asarray(Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB"))
    assert not tab.errors, tab.errors
    tab.close()


def main():
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        reels = [[*frames(browser, x, Path(folder))] for x in (delta, rover, wrecking_ball)]
    first, *others = (Image.fromarray(np.hstack(row)) for row in zip(*reels, strict=True))
    pause = round(1000 * SECONDS / FRAMES)
    first.save(PICTURE, save_all=True, append_images=others, duration=pause, loop=0, quality=72)


if __name__ == "__main__":
    main()
