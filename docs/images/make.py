"""Take the manual's screenshots in a real JupyterLab: ``python -m docs.images.make [NAME]...``."""

import io
import sys
from pathlib import Path

from PIL import Image

from benchmarks.support.jupyter import chromium, jupyter_lab

FOLDER = Path(__file__).resolve().parent


def viewer(lab):
    lab.show("""
viewer = asim.Viewer(asim.load("arm"), show=["trace", "charts"])
for pan, lift, elbow in (-1.0, 0.5, 0.1), (0.9, 0.5, 0.3), (0.1, 0.3, -0.4):
    viewer.sim.set_targets({"shoulder_pan": pan, "shoulder_lift": lift, "elbow": elbow})
    viewer.run(1.0)
viewer.bench.select("joint", "elbow")
viewer.fit()
viewer
""")


def inspect(lab):
    lab.theme("Dark")
    lab.show("""
viewer = asim.Viewer(asim.load("arm"), show=["joints", "mass"], tab="Inspect")
viewer.jog({"shoulder_lift": 0.35, "elbow": -0.6, "wrist_pitch": -0.6, "gripper": 0.04})
viewer.bench.select("joint", "shoulder_lift")
viewer.canvas.look_from(-1.15, 0.3, zoom=1.1)
viewer
""")


def reach(lab):
    lab.show("viewer = asim.Viewer(asim.load('delta'), tab='Reach'); viewer")
    x, y = lab.pixel(lab.value("viewer.panel('Reach').target"))
    lab.drag((x, y), (x + 150, y + 30))
    lab.page.get_by_text("Out of reach by").wait_for()


def build(lab):
    lab.show("""
builder = asim.Builder("four_bar_parts")
builder.add_link(["plate", "left_post", "right_post"], name="base")
for name, link, x in ("motor", "crank", 0), ("pivot", "rocker", 0.2):
    builder.add_joint("revolute", "base", link, builder.snap(link, (x, 0, 0.091)), name=name)
builder.set_drive("motor")
viewer = asim.Viewer(builder)
viewer.canvas.look_from(-1.15, 0.35, zoom=1.25)
viewer.panel("Build").open_step("Joints")
viewer.bench.select("joint", "motor")
viewer
""")
    lab.press("Add a joint")
    for body, point in ("parent", (0.205, 0, 0.17)), ("child", (0.12, -0.02, 0.196)):
        lab.page.get_by_text(f"Click the {body} body").wait_for()
        lab.page.mouse.click(*lab.pixel(point))
    lab.page.get_by_text("Click a bore").wait_for()
    lab.page.mouse.move(*lab.pixel((0.207, -0.015, 0.231)))
    lab.wait("bool(viewer.panel('Build').joints.hovered)")
    lab.run("viewer.bench.tool = None")  # the highlight stays when the pointer leaves


def size(lab):
    lab.show("""
viewer = asim.Viewer(asim.load("scissor_lift"), tab="Size")
viewer.panel("Size").run("scissor_lift", loads=asim.mechanism.Payload("deck", 300))
viewer.bench.scrub(4)
viewer
""")
    lab.press("Motor")
    lab.field("Motor").select_option("choose from a catalogue")
    entries = {"Catalogue": "servos", "Gear": "1 3 5", "Screw": "5", "Eff": "85", "Least": "20"}
    for label, text in entries.items():
        lab.field(label).fill(text)
    lab.page.get_by_text("with 20% to spare").wait_for()


PICTURES = [viewer, inspect, reach, build, size]


def save(lab, name):
    """Photograph the viewer, with few enough colours to keep the file small."""
    lab.page.mouse.move(0, 0)
    lab.page.wait_for_timeout(1500)
    picture = Image.open(io.BytesIO(lab.page.locator(".asim-viewer").screenshot()))
    picture = picture.convert("RGB").quantize(
        256, method=Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE
    )
    picture.save(FOLDER / f"{name}.png", optimize=True)


def main(names):
    with chromium() as browser, jupyter_lab(browser, size=(1090, 1200)) as lab:
        for stage in PICTURES:
            if not names or stage.__name__ in names:
                lab.theme("Light")
                stage(lab)
                save(lab, stage.__name__)
                assert not lab.errors, lab.errors
                lab.clear()


if __name__ == "__main__":
    main(sys.argv[1:])
