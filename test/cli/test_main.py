import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

import articulated_sim as asim
from articulated_sim.cli.main import COMMANDS
from articulated_sim.cli.terminal import progress_bar
from articulated_sim.formats.examples import example_paths

LIMP = """<robot name="limp"><link name="a"/><link name="b"/>
<joint name="j" type="revolute"><parent link="a"/><child link="b"/>
<limit lower="1" upper="2" effort="5" velocity="1"/></joint></robot>"""


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_a_place_in_the_manual(cli, command, pytestconfig):
    status, out, _ = cli(command, "--help")
    assert status == 0
    assert out.startswith(f"usage: articulated-sim {command}")
    assert f"articulated-sim {command}" in (pytestconfig.rootpath / "docs/cli.md").read_text()


def test_help_imports_nothing_heavy(pytestconfig):
    code = "import sys, articulated_sim.cli.main as m; m.make_parser(); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    loaded = set(done.stdout.split())
    assert "argparse" in loaded
    assert not loaded & {"llvmlite", "scipy", "matplotlib", "rclpy", "rosbags", "trimesh", "mcp"}


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "usage:"),
        (["walk"], 2, "invalid choice"),
        (["check"], 2, "MODEL"),
        (["check", "arm", "--ros-args"], 2, "only the node"),
        (["check", "arm", "--xacro-arg", "size"], 2, "NAME=VALUE"),
        (["check", "arm", "--floating", "--fixed"], 2, "not allowed"),
        (["check", "amr"], 1, "Did you mean 'arm'"),
        (["convert", "arm", "arm.sdf"], 2, "End its name in"),
        (["convert", "arm", "no/arm.json"], 1, "folder exists"),
        (["bridge", "arm", "--lock-step", "--dt", "0.003"], 2, "whole number of steps"),
    ],
    ids=str,
)
def test_a_wrong_call_exits_2_and_a_failure_1(cli, words, status, message):
    result = cli(*words)
    assert (result.status, result.out) == (status, "")
    assert message in result.err


def test_as_a_process_it_prints_no_traceback(spawn):
    version, missing, unread = spawn("--version"), spawn("run", "no.urdf"), spawn("check", "delta")
    unread.stdout.close()  # as `head` does
    assert version.communicate()[0] == f"articulated-sim {asim.__version__}\n"
    [line] = missing.communicate()[1].splitlines()
    assert (missing.returncode, line[:6]) == (1, "error:")
    assert unread.stderr.read() == ""


def test_check_prints_the_tree_the_masses_and_the_findings(cli):
    lines = [" ".join(line.split()) for line in cli("check", "arm").out.splitlines()]
    assert lines[0] == "arm: 10 links, 9 joints, 8 dofs, 1 coupling, 16.72 kg"
    assert "`-shoulder 4 shoulder_pan revolute -2.967 to 2.967 rad" in lines
    assert lines[-1] == "No findings."
    assert "(loop)" in cli("check", "four_bar").out
    Path("limp.urdf").write_text(LIMP)
    status, out, _ = cli("check", "limp.urdf")
    assert status == 0
    assert "[mass_missing]" in out
    assert "[start_outside_limits]" in out


def test_check_gives_programs_strict_json_even_on_failure(cli):
    Path("limp.urdf").write_text(LIMP)
    report = json.loads(cli("check", "limp.urdf", "--json").out)
    assert (report["version"], report["ok"], report["dof_names"]) == (1, True, ["j"])
    assert report["links"][1] == {"name": "b", "parent": "a", "mass": 0}
    found = {(item["code"], item["severity"], item["subject"]) for item in report["findings"]}
    assert ("mass_missing", "warning", "b") in found
    out = cli("check", "double_pendulum", "--json", "--floating").out
    report = json.loads(out, parse_constant=pytest.fail)
    assert (report["floating"], report["joints"][0]["dofs"][0]["upper"]) == (True, None)
    status, out, _ = cli("check", "gone.urdf", "--json")
    assert (status, json.loads(out)["ok"]) == (1, False)


def test_xacro_arguments_reach_the_file(cli):
    Path("a.xacro").write_text(
        '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">'
        '<xacro:arg name="part" default="a"/><link name="$(arg part)"/></robot>'
    )
    for word in "part=x=y", "part:=x=y":
        assert '"x=y"' in cli("check", "a.xacro", "--json", "--xacro-arg", word).out


def test_a_name_cannot_steer_the_terminal(cli):
    asim.save(asim.Model("\x1b[2J", [asim.Link("\x1b]0;title\x07")]), "odd.json")
    out = cli("check", "odd.json").out
    assert "\x1b" not in out
    assert "\\x1b[2J" in out


def test_convert_goes_through_every_format_and_says_what_is_lost(cli):
    names = ["arm", "a.json", "b.unity.json", "c.urdf"]
    results = [cli("convert", *pair) for pair in pairwise(names)]
    assert [result.status for result in results] == [0, 0, 0]
    assert "mimic" in results[1].err
    assert asim.load("c.urdf").dof_names == asim.load("arm").dof_names


def test_convert_never_overwrites_its_input(cli):
    Path("a.urdf").write_bytes(original := example_paths()["arm"].read_bytes())
    Path("link.urdf").symlink_to("a.urdf")
    assert cli("convert", "a.urdf", "link.urdf").status == 2
    assert Path("a.urdf").read_bytes() == original


def test_progress_shows_only_once_a_job_is_long(capsys, monkeypatch):
    now = 0.0
    monkeypatch.setattr("tqdm.std.time", lambda: now)
    with progress_bar(100, "steps") as bar:
        now = 0.6
        bar.update(5)
        assert not capsys.readouterr().err
        now = 3.0
        bar.update(20)
        assert "25/100" in capsys.readouterr().err
