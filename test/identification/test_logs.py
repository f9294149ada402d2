"""A log gives the same fit in every form, or a message that names the cause."""

import json

import numpy as np
import pytest
from pytest import approx
from rosbags.rosbag2 import StoragePlugin, Writer

import articulated_sim as asim
from articulated_sim.cli.main import main
from articulated_sim.runtime.topics.rosbags_codec import RosbagsCodec

STATE = "sensor_msgs/msg/JointState"


def friction(model, log, **options):
    return asim.identify(model, log, **options).parameters["elbow.friction"].value


@pytest.fixture(scope="module")
def expected(guess, log):
    return approx(friction(guess, log), rel=1e-3)


def test_a_spreadsheets_csv_with_units_in_any_order(guess, log, expected, tmp_path):
    columns = {
        "Elbow Torque [N·m]": log["elbow.effort"],
        "q_elbow (deg)": np.degrees(log["elbow.position"]),
        "temperature": 0 * log["time"],
        "Time [ms]": 1e3 * log["time"] + 1.7e12,
        "j1/effort": log["shoulder.effort"],
        "j1": log["shoulder.position"],
    }
    rows = (
        ";".join(f"{x:.5f}".replace(".", ",") for x in row)
        for row in zip(*columns.values(), strict=True)
    )
    (path := tmp_path / "log.txt").write_text(
        "\r\n".join(["Run 4", ";".join(columns), *rows]), "utf-16"
    )
    fit = asim.identify(guess, path, names={"j1": "shoulder"})
    assert fit.parameters["elbow.friction"].value == expected
    assert [(x.code, "'temperature'" in x.message) for x in fit.findings] == [("log_unused", True)]
    with pytest.raises(asim.InputError, match=r"no position of 'shoulder' in .*log.txt.*'j1'"):
        asim.identify(guess, path)


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
def test_a_bag_in_which_each_joint_has_its_own_messages(guess, log, expected, tmp_path, storage):
    codec, bag = RosbagsCodec(), tmp_path / "bag"
    with Writer(bag, version=8, storage_plugin=storage) as writer:
        connection = writer.add_connection("/robot/joint_states", STATE, typestore=codec.typestore)
        for row, time in enumerate(log["time"]):
            sec, nanosec = divmod(stamp := 10**18 + round(1e9 * time), 10**9)
            for name in "elbow", "shoulder":
                fields = {part: [log[f"{name}.{part}"][row]] for part in ("position", "effort")}
                fields |= {"name": [name], "header": {"stamp": {"sec": sec, "nanosec": nanosec}}}
                writer.write(connection, stamp + row % 3 * 10**6, codec.encode(STATE, fields))
    (file,) = (path for path in bag.iterdir() if path.suffix != ".yaml")
    assert friction(guess, bag) == expected
    assert friction(guess, file.rename(tmp_path / file.name)) == expected
    with pytest.raises(asim.InputError, match="JointState are: /robot/joint_states"):
        asim.identify(guess, tmp_path / file.name, topic="other")
    (cut := tmp_path / f"cut{file.suffix}").write_bytes((tmp_path / file.name).read_bytes()[:5000])
    with pytest.raises(asim.InputError, match=r"cut.* no whole bag"):
        asim.identify(guess, cut)


def test_arrays_with_wrapped_angles(guess, log, expected):
    arrays = {
        f"{x}s": np.transpose([log[f"{n}.{x}"] for n in guess.dof_names])
        for x in ("position", "effort")
    }
    arrays["positions"] %= 2 * np.pi
    assert friction(guess, arrays | {"times": log["time"]}) == expected


def test_gaps_a_clock_set_back_and_several_logs(guess, log):
    kept = (log["time"] < 6) | (log["time"] > 7)
    broken = {name: values[kept] for name, values in log.items()}
    twice = {name: np.tile(values, 2) for name, values in log.items()}
    for logs in broken, twice, [log, broken]:
        fit = asim.identify(guess, logs)
        assert fit.parameters["elbow.friction"].value == approx(0.2, rel=0.1)
        assert not fit.findings


def test_a_joint_that_is_held_or_has_no_effort(guess, log):
    fit = asim.identify(guess, {name: x for name, x in log.items() if name != "shoulder.effort"})
    assert [finding.code for finding in fit.findings] == ["log_no_effort"]
    assert fit.model.link("upper") == guess.link("upper")
    q = np.sin(log["time"])
    weight = 9.81 * 0.25 * np.sin(q + 0.5) - 0.05 * q
    alone = {"time": log["time"], "elbow": q, "elbow.effort": weight}
    lower = asim.identify(guess, alone, hold={"shoulder": 0.5}).model.link("lower").inertia
    assert lower.mass * lower.center[2] == approx(-0.25, rel=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda log: log | {"time": 1e3 * log["time"]}, r"4 s apart.*time \[ms\]"),
        (lambda log: {n: x for n, x in log.items() if n != "time"}, "no column of time"),
        (lambda log: {n: x for n, x in log.items() if "effort" not in n}, "no efforts"),
        (lambda log: {n: x[:40] for n, x in log.items()}, "too little"),
        (lambda log: log | {"q_elbow": log["time"]}, "mean the same"),
        (lambda log: log | {"elbow.effort": [1, 2]}, "'elbow.effort' does not have"),
        (lambda log: log | {"elbow.effort [A]": log["time"]}, "unit that is none of Nm"),
        (lambda log: "nothing.csv", "Cannot read nothing.csv"),
        (lambda log: [], "no log"),
        (lambda log: 3, "It is a int"),
    ],
)
def test_a_log_that_cannot_be_used(guess, log, change, message):
    with pytest.raises(asim.InputError, match=message):
        asim.identify(guess, change(log))


def test_the_commands(guess, log_file, expected, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    asim.save(guess, "guess.urdf")
    assert main(["excite", "guess.urdf", "motion.csv", "--duration", "5"]) == 0
    assert np.loadtxt("motion.csv", delimiter=",", skiprows=1).shape == (501, 7)
    capsys.readouterr()
    words = ["identify", "guess.urdf", str(log_file)]
    assert main([*words, "--out", "fitted.urdf", "--report", "fit.html", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["parameters"]["elbow.friction"]["value"] == expected
    assert asim.load("fitted.urdf").dof("elbow").friction.dynamic == expected
    assert main([*words, "--out", str(log_file)]) == 2
    assert main([*words, "--fit", "mass"]) == 2
    assert "no 'mass' to fit" in capsys.readouterr().err


def test_an_agent_adopts_the_fit(guess, log_file, tmp_path):
    from articulated_sim.cli.agent.answers import plain
    from articulated_sim.cli.agent.tools import Tools

    asim.save(guess, tmp_path / "guess.urdf")
    (tools := Tools()).load(str(tmp_path / "guess.urdf"))
    answer = plain(tools.identify([str(log_file)], adopt=True))
    assert answer["axes"]["elbow"]["error"] < 0.1 * answer["axes"]["elbow"]["error_before"]
    tools.jog({"elbow": np.pi / 2})
    assert tools.holding_forces()["efforts"]["elbow"] == approx(1.3 * 0.2 * 9.81, rel=0.01)
