"""A steel shoe of 1.5072 kg slides 0.32 m along a level rail, with 10 kg on it.

The move of least jerk has a peak acceleration of 10 / sqrt(3) D / T^2, and an RMS of
sqrt(120 / 7) D / T^2. In 0.25 s that takes 340.1 N and 243.9 N.
"""

import csv
import json
import math
import re

from pytest import approx

MASS, STROKE = 11.5072, 0.32
PEAK, RMS = (MASS * STROKE / 0.25**2 * k for k in (10 / math.sqrt(3), math.sqrt(120 / 7)))
PARTS = "import pathlib; builder = slide_parts(pathlib.Path('parts'))\n"


def enter(lab, label, text):
    lab.field(label).fill(text)
    lab.field(label).press("Enter")


def result(lab, text):
    return lab.page.locator(".asim-results").get_by_text(text).first


def run(lab):
    """Return the peak, the RMS and the stroke of the first drive."""
    lab.press("Run cycle")
    cells = lab.page.locator(".asim-results td")
    lab.until(lambda: cells.count() and not lab.page.locator(".asim-stale").count(), "the result")
    lab.run("viewer.pause()")
    return [float(cells.nth(index).inner_text().split()[0]) for index in (1, 2, 6)]


def verdicts(lab):
    return lab.page.locator(".asim-results td .asim-status").all_inner_texts()


def test_a_verdict_rests_on_the_whole_stroke_and_on_the_inputs_on_show(lab):
    lab.show(PARTS + "viewer = asim.Viewer(builder, tab='Size'); viewer")
    lab.run("join_slide(builder).set_drive('shoe_joint', max_effort=150)")
    enter(lab, "Payload", "10")
    enter(lab, "Move time", "0.25")
    assert run(lab) == approx([PEAK, RMS, STROKE], rel=3e-4)
    (verdict,) = verdicts(lab)
    assert verdict.startswith("does not fit, margin -127%")
    assert "the model's limits" in verdict
    assert "340.1 N against 150 N" in verdict
    assert "the sweep, at 0.25 s a move" in verdict

    lab.field("Payload").fill("1")
    result(lab, "loads have changed").wait_for()
    assert not verdicts(lab)
    lab.run("viewer.jog({'shoe_joint': 0.3}); viewer.fit()")
    assert run(lab)[0] == approx(PEAK * 2.5072 / MASS, rel=3e-4)
    assert verdicts(lab)[0].startswith("fits, margin 51%")
    lab.run(
        "import contextlib\nwith contextlib.suppress(Exception): viewer.panel('Size').run('no')"
    )
    result(lab, "The last run failed").wait_for()
    assert not verdicts(lab)

    cycle = {
        "waypoints": [{"shoe_joint": 0}, {"shoe_joint": STROKE, "duration": 0.25}],
        "payloads": [{"link": "shoe", "mass": 9}],
    }
    (lab.folder / "plain.json").write_text(json.dumps(cycle))
    weak = {"*": {"max_effort": 0.001, "name": "feeble"}}
    (lab.folder / "weak.json").write_text(json.dumps({**cycle, "motors": weak}))
    lab.run("viewer.panel('Size').run('plain.json', motors=asim.mechanism.Motor(900, name='big'))")
    result(lab, "Motor: big").wait_for()
    assert not lab.field("Move time").count()
    lab.page.get_by_text("Also, from the cycle: shoe carries 9 kg").wait_for()
    enter(lab, "File", "weak.json")
    result(lab, "have changed").wait_for()
    assert run(lab)[0] == approx(PEAK, rel=3e-4)
    assert re.match("does not fit.*Motor: feeble.*Cycle: weak.json", verdicts(lab)[0])


def test_from_an_edited_cycle_to_the_smallest_motor_and_its_report(lab):
    lab.show(PARTS + "viewer = asim.Viewer(join_slide(builder), tab='Size'); viewer")
    enter(lab, "Payload", "10")
    lab.field("Cycle").select_option("edit a table")
    table = lab.page.locator(".asim-size textarea")
    lab.until(lambda: "1;0.32;0" in table.input_value(), "the sweep as a table")
    table.fill("duration;shoe_joint [mm];dwell\n0;0;0\n0,25;320;0,75")
    assert run(lab) == approx([PEAK, RMS / 2, STROKE], rel=3e-4)

    # Through a lead of 40 mm that is 0.776 N m RMS, and 2.17 N m at most, at up to 3600 rpm.
    motors = "name;rated torque [Nm];peak torque [Nm];max speed [rpm]\n"
    (lab.folder / "ours.csv").write_text(motors + "L;2;6;5000\nS;0,7;3;5000\nM;1;3;5000\n")
    lab.press("Motor")
    lab.field("Motor").select_option("choose from a catalogue")
    enter(lab, "Catalogue", "ours.csv")
    enter(lab, "Screw lead", "40")
    result(lab, "fits, margin 22% (rms)").wait_for()
    assert re.search("Motor: M,.* smallest of ours.csv", verdicts(lab)[0])
    result(lab, "over speed [rpm]").wait_for()

    lab.press("Export")
    for button, name in ("Save table", "parts_sizing.csv"), ("Save report", "parts_sizing.html"):
        lab.press(button)
        lab.until((lab.folder / name).exists, name)
    rows = list(csv.reader((lab.folder / "parts_sizing.csv").read_text("utf-8-sig").splitlines()))
    assert ["shoe_joint", "speed", "3600", "rpm", "5000", "rpm", "28", "%"] in rows
    assert "smallest of ours.csv" in (lab.folder / "parts_sizing.html").read_text()


def test_no_work_is_lost_or_misread_while_building(lab):
    (saved := lab.folder / "parts.json").write_text("someone's work")
    lab.show(
        PARTS + "viewer = asim.Viewer(join_slide(builder))\n"
        "viewer.bench.select('joint', 'shoe_joint'); viewer"
    )
    lab.page.locator(".asim-build button", has_text="Save").dblclick(delay=150)
    lab.page.get_by_text("parts.json exists").wait_for()
    for typed, refusal in ("0,4", "may be a decimal mark"), ("0.4 0", "above the upper"):
        enter(lab, "Limits", typed)
        lab.page.get_by_text(refusal).wait_for()
    assert lab.value("builder.model.dof('shoe_joint').limit.upper") == 0.4
    assert saved.read_text() == "someone's work"

    lab.page.locator(".asim-build .noUi-handle").press("End")
    lab.wait("float(viewer.bench.state.positions[0]) == 0.4")
    lab.press("Reset")
    reading = lab.page.locator(".asim-build .widget-readout")
    lab.until(lambda: reading.inner_text() == "0.000", "the slider to go back")

    lab.run(
        "import trimesh; trimesh.creation.box((20, 10, 5)).export('pin.stl')\n"
        "viewer.model = asim.Builder('pin.stl').scene"
    )
    lab.page.locator(".asim-warnings").get_by_text("makes it 20 m across").wait_for()
