import csv
import math
import re
import resource
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim.cli import plot
from articulated_sim.cli.samples import Samples


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, np.array(rows, float).T, strict=True))


def save_slider(name="drop", **dof):
    """A 2 kg weight on an upright rail."""
    links = [asim.Link("rail"), asim.Link("weight", inertia=asim.Inertia(2, moments=(1, 1, 1)))]
    joint = asim.Joint(name, "prismatic", "rail", "weight", dofs=asim.Dof(**dof))
    asim.save(asim.Model(name, links, [joint]), "slider.json")
    return "slider.json"


def test_a_passive_weight_falls_as_the_closed_form_says(cli):
    words = "--passive --duration 0.3 --dt 0.1 --integrator rk4 --start drop=500mm --out a.csv"
    assert cli("run", save_slider(), *words.split()).status == 0
    columns = read_csv("a.csv")
    assert list(columns) == ["time", "drop.position", "drop.velocity", "drop.effort"]
    assert list(columns["time"]) == [0, 0.1, 0.2, 0.3]
    assert_allclose(columns["drop.position"], 0.5 - 9.81 / 2 * columns["time"] ** 2, atol=1e-12)
    assert_allclose(columns["drop.velocity"], -9.81 * columns["time"], atol=1e-12)


def test_a_driven_weight_reaches_its_target_and_the_effort_is_its_weight(cli):
    status, out, _ = cli("run", save_slider(), "--target", "drop=0.25", "--out", "a.csv")
    columns = read_csv("a.csv")
    assert (status, len(columns["time"])) == (0, 5001)
    assert columns["drop.position"][-1] == pytest.approx(0.25, abs=1e-4)
    assert columns["drop.effort"][-1] == pytest.approx(2 * 9.81)
    assert "19.6200" in out


def test_the_arm_follows_targets_in_any_unit_and_every_output_is_written(cli):
    targets = ["--target", "elbow=-45deg", "--target", "gripper=2cm", "--target", "tool_roll=9"]
    files = ["--out", "a.csv", "--plot", "a.png", "--html", "a.html"]
    status, _, err = cli("run", "arm", "--duration", 2.005, "--sample", 0.01, *targets, *files)
    columns = read_csv("a.csv")
    assert status == 0
    assert "'tool_roll' is past its limit" in err
    assert_allclose(columns["time"], [*np.arange(201) / 100, 2.005])
    reached = [columns[f"{x}.position"][-1] for x in ("elbow", "gripper_mirror", "tool_roll")]
    assert_allclose(reached, [-math.pi / 4, 0.02, math.pi], atol=1e-3)
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert "<title>arm" in Path("a.html").read_text("utf-8")
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "a.html", "a.png"]


def test_a_start_past_a_limit_is_clamped_with_a_warning(cli):
    model = save_slider(limit=asim.Limit(0, 1))
    _, _, err = cli("run", model, "--start", "drop=9", "--duration", 0.01, "--out", "a.csv")
    assert "past its limit" in err
    assert read_csv("a.csv")["drop.position"][0] == 1


def test_a_floating_model_falls_and_a_loop_reports_its_gap(cli):
    assert cli("run", "arm", "--floating", "--duration", 0.1, "--out", "a.csv").status == 0
    assert read_csv("a.csv")["root/z.velocity"][-1] == pytest.approx(-0.981, rel=0.02)
    out = cli("run", "four_bar", "--duration", 0.5).out
    assert float(out.partition("gap in a loop is ")[2].split()[0]) < 1e-9


def test_a_model_without_joints_runs(cli):
    asim.save(asim.Model("rock", [asim.Link("rock")]), "rock.json")
    assert cli("run", "rock.json", "--duration", 0.01, "--out", "a.csv", "--plot", "a.svg")[0] == 0
    assert list(read_csv("a.csv")) == ["time"]


def test_a_name_stays_text_in_a_cell_and_a_chart(cli):
    name = '=1+1,"$\\frac$'
    words = ["--duration", 0.01, f"--target={name}=0", "--out", "a.csv", "--plot", "a.svg"]
    assert cli("run", save_slider(name), *words).status == 0
    assert list(read_csv("a.csv"))[1] == f"'{name}.position"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--target elbo=1", 2, "Did you mean 'elbow'"),
        ("--target elbow", 2, "JOINT=VALUE"),
        ("--target elbow=nan", 2, "finite number"),
        ("--target elbow=0,5", 2, "such as 0.5"),
        ("--target gripper=5deg", 2, "mm, cm, m"),
        ("--start elbow=0 --start elbow=1", 2, "twice"),
        ("--duration -1", 2, "not a positive number"),
        ("--duration inf", 2, "not a positive number"),
        ("--dt 1e-300", 2, "too many steps"),
        ("--plot a.bmp", 2, ".png"),
        ("--out a.png --plot a.png", 2, "already an input or an output"),
        ("--out .", 2, "not a regular file"),
        ("--duration 1e6 --out a.csv --html no/a.html", 1, "folder exists"),
    ],
)
def test_a_wrong_run_fails_at_once_and_writes_nothing(cli, words, status, message):
    result = cli("run", "arm", *words.split())
    assert (result.status, result.out) == (status, "")
    assert message in result.err
    assert not list(Path().iterdir())


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    status, _, err = cli("run", "arm", "--plot", "a.png")
    assert status == 1
    assert '".[plot]"' in err


def test_a_run_that_diverges_names_the_joint_and_the_time_and_keeps_the_last_good_state(cli):
    Path("a.csv").write_text("old")
    words = ["run", "double_pendulum", "--passive", "--dt", 0.5, "--out", "a.csv"]
    status, out, err = cli(*words, "--duration", 1000)
    assert (status, Path("a.csv").read_text()) == (1, "old")
    when, joint = re.search(r"^error: .* at (\S+) s, where '(\w+)'.*shorter dt", err).groups()
    assert f"--duration {when}." in out
    assert cli(*words, "--duration", when).status == 0
    shown = float(re.search(rf"^{joint} +(\S+)", out, re.MULTILINE)[1])
    assert shown == pytest.approx(read_csv("a.csv")[f"{joint}.position"][-1], rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_a_long_run_and_keeps_the_old_file(cli, spawn, tmp_path, ending):
    (old := tmp_path / "a.csv").write_text("old")
    process = spawn("run", "arm", "--duration", 1e6, "--out", old)
    while not any(path.stat().st_size > 10_000 for path in tmp_path.iterdir()):
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(ending)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert old.read_text() == "old"
    if ending is signal.SIGKILL:
        cli("run", "arm", "--duration", 0.01, "--out", old)
    else:
        assert process.returncode == 128 + ending
    assert list(tmp_path.iterdir()) == [old]


def test_a_full_disk_names_its_file_and_keeps_the_old_ones(cli):
    words = ["run", "arm", "--out", "a.csv", "--glb", "a.glb"]
    assert cli(*words, "--duration", 0.01).status == 0
    before = {path: path.read_bytes() for path in Path().iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        status, _, err = cli(*words)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert err.startswith("error: Cannot write a.csv: File too large.")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_thinned_chart_keeps_each_peak_in_its_order():
    values = np.array([[1, 1], [9, -4], [-3, 7], [1, 1]], float)[:, None]
    kept = plot._extremes(Samples(np.arange(4.0), values))
    assert kept.values[:, 0].tolist() == [[9, -4], [-3, 7]]


def test_steps_that_end_short_of_the_tolerance_are_counted(cli, one_iteration):
    words = "run", "arm", "--duration", 0.1
    assert "Unconverged" not in cli(*words).out
    sims = one_iteration()
    status, out, _ = cli(*words, "--target", "elbow=1")
    assert status == 0
    assert sims[0].unconverged_steps > 0
    assert re.search(r"Unconverged: .* in (\d+) of the", out)[1] == str(sims[0].unconverged_steps)
