import json
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim.mechanism import Load, Mechanism, Motor, Payload, read_cycle


@pytest.fixture(scope="module")
def mechanism():
    return Mechanism(asim.load("slider_crank"))


@pytest.fixture
def read(tmp_path, mechanism):
    def write_and_read(content, encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "cycle").write_bytes(text.encode(encoding))
        return read_cycle(tmp_path / "cycle", mechanism)

    return write_and_read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("time,crank [deg]\n0,0\n0.5,1000.5\n1,2001\n", "utf-8"),
        ("Time (s);Crank (°)\r\n0;0\r\n0,5;1.000,5\r\n1;2.001\r\n;\r\n", "utf-8"),
        ("Prüflauf\ntime;crank [deg]\n0;0\n0,5;1000,5\n1;2001\n", "cp1252"),
        (
            "sep=;\nMy cycle;;\n\nt [ms];crank.position [deg];\n0;0;\n500;1 000,5;\n1000;2001;\n",
            "utf-8-sig",
        ),
        ('"time"\t"crank"\ns\tdeg\n0\t0\n5E-1\t1000.5\n1\t2001\n', "utf-16"),
        ('time,crank_deg\n00:00.0,0\n00:00.5,"1,000.5"\n00:01.0,"2,001"\n', "utf-8"),
        (',time,crank (deg)\r0,0,0\r1,"0,5","1000,5"\r2,1,2001', "utf-8"),
        ("[Line 3] Prüflauf\n\ntime / s;crank / °\n0;0\n\n0,5;1000,5\n1;2001\n", "utf-16-be"),
        ("// made\ntime [mm:ss],crank in deg\n0:00,0\n0:00.5,1000.5\n0:01,\uff12001\n", "utf-8"),
        ("time [µs],crank [deg]\n0,0\n5e5,1000.5\n1e6,2001\n", "utf-8"),
    ],
)
def test_a_timed_table_as_spreadsheets_save_it(read, text, encoding):
    cycle = read(text, encoding)
    assert_allclose(cycle.times, [0, 0.5, 1])
    assert_allclose(cycle.positions["crank"], np.radians([0, 1000.5, 2001]))
    assert_allclose(cycle.velocities["crank"], math.radians(2001))
    assert cycle.findings == ()


@pytest.mark.parametrize("title", ["hub_höhe_deg", "Hub Ho\u0308he (deg)", "hub_höhe.position/deg"])
def test_a_title_names_its_axis_in_any_spelling(title, tmp_path):
    model = asim.load("slider_crank").with_joint("crank", name="hub_höhe")
    (tmp_path / "My Cycle.CSV").write_text(f"time,{title}\n0,0\n1,90\n2,180\n", "utf-8")
    cycle = read_cycle(tmp_path / "My Cycle.CSV", Mechanism(model))
    assert_allclose(cycle.positions["hub_höhe"], np.radians([0, 90, 180]))


def test_a_title_in_an_unknown_code_page_is_refused(tmp_path):
    model = asim.load("slider_crank").with_joint("crank", name="кривошип")
    (tmp_path / "cycle.csv").write_text("time;кривошип\n0;0\n1;1\n", "cp1251")
    with pytest.raises(asim.ModelError, match="Save it as CSV UTF-8"):
        read_cycle(tmp_path / "cycle.csv", Mechanism(model))


@pytest.mark.parametrize(
    "header", ["time;Crank (°)", "time;crank / °", "time [µs];crank", "time;crank\ns;°"]
)
def test_a_unit_that_is_not_unicode_is_refused(read, header):
    with pytest.raises(asim.ModelError, match="Save it as CSV UTF-8"):
        read(f"{header}\n0;0\n1;1\n", "cp1252")


def test_remarks_that_are_not_unicode_are_only_an_unused_column(read):
    cycle = read("time;crank [deg];Für\n0;0;é\n1;90;é\n2;180;é\n", "cp1252")
    assert_allclose(cycle.positions["crank"], np.radians([0, 90, 180]))
    assert [finding.code for finding in cycle.findings] == ["column_unused"]


def test_a_table_over_the_limit_is_refused_before_it_is_split(read):
    with pytest.raises(asim.ModelError, match="limit of 5,000,000 cells"):
        read("time,crank\n" + "0,0\n" * 2_500_000)


def test_given_rates_are_used_and_followers_and_results_are_not(read):
    cycle = read(
        "time,crank.position,crank.velocity [rpm],crank.effort,slider.position,remark\n"
        "0,0,0,9,0.3,go\n1,1,60,9,0.2,\n"
    )
    assert list(cycle.positions) == ["crank"]
    assert_allclose(cycle.accelerations["crank"], math.tau)
    assert [finding.subject for finding in cycle.findings] == ["remark", "slider"]


def test_rounded_samples_do_not_invent_a_peak(read):
    times = np.arange(601) / 300
    cycle = read("time,crank\n" + "".join(f"{t:.3f},{math.sin(math.pi * t):.4f}\n" for t in times))
    assert abs(cycle.accelerations["crank"]).max() == pytest.approx(math.pi**2, rel=0.02)
    assert [finding.code for finding in cycle.findings] == ["times_rounded", "samples_rounded"]


def test_a_sampled_trapezoid_keeps_its_peak(read):
    times = np.linspace(0, 1, 101)
    positions = np.where(times < 0.333, 1.5 * times**2, 0.999 * times - 1.5 * 0.333**2)
    rows = "".join(f"{t:.2f},{q:.12f}\n" for t, q in zip(times, positions, strict=True))
    assert abs(read("time,crank\n" + rows).accelerations["crank"]).max() == pytest.approx(3)


@pytest.mark.parametrize(
    "content",
    [
        "crank [deg],duration,dwell\n0,,\n90,2,1\n0,1,\n",
        "time,crank [deg]\n0,0\n2,90\n3,90\n4,0\n",
        [
            {"crank": 0},
            {"crank": "90deg", "duration": 2, "dwell": 1},
            {"positions": {"crank": 0}, "duration": 1},
        ],
    ],
)
def test_waypoints_come_to_rest_and_never_overshoot(read, content):
    cycle = read(content)
    assert cycle.duration == pytest.approx(4)
    sampled = np.interp([1, 2.5, 3.5], cycle.times, cycle.positions["crank"])
    assert_allclose(np.degrees(sampled), [45, 90, 45], atol=1e-2)
    assert cycle.positions["crank"].max() == pytest.approx(math.pi / 2)


def test_json_holds_the_conditions_and_may_name_a_table(read, tmp_path):
    (tmp_path / "turn.csv").write_text("crank\n0\n1\n")
    cycle = read(
        {
            "format": "articulated-sim-cycle",
            "version": 1,
            "table": "turn.csv",
            "profiles": {"*": {"speed": 1, "acceleration": 4}},
            "gravity": [1, 0, 0],
            "loads": [{"link": "piston", "force": [1, 2, 3]}],
            "payloads": [{"link": "piston", "mass": 2, "during": [1, "inf"]}],
            "motors": {"*": {"max_effort": 3}},
        }
    )
    assert (cycle.duration, cycle.gravity) == (pytest.approx(1.25), (1, 0, 0))
    assert cycle.loads == (
        Load("piston", force=(1, 2, 3)),
        Payload("piston", 2, during=(1, math.inf)),
    )
    assert cycle.motors == {"crank": Motor(3)}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("PK\x03\x04", "workbook"),
        ("0,1\n1,2\n", "named after a joint axis"),
        ("time,crnak\n0,0\n1,1\n", "Did you mean 'crank'"),
        ("time,crank [mm]\n0,0\n1,1\n", "'mm'"),
        ("time,crank\n0,0\n", "fewer than two rows"),
        ("time,crank\n0,0\n1,#N/A\n", "Line 3 has '#N/A' under 'crank'"),
        ("time,crank\n0,0\n1,\n", "Line 3"),
        ("time,crank\n0,0\n1,1\n1,2\n", "Line 4 has the time 1"),
        ("time,crank\n0,0\n0,5,1\n", "decimal comma"),
        ("time\tcrank\n0\t0\n1\t1,234\n", "thousands or decimals"),
        ("time,crank,crank.position\n0,0,0\n1,1,1\n", "Two columns"),
        ("crank,duration\n0,0\n1,-1\n", "duration"),
        ("crank,duration\n0,0\n1,1e300\n", "duration is 1e.300 s"),
        ("time,crank\n0,0\n1e-300,1\n2e-300,2\n", "Line 3 has the time"),
        ("Zeit [s];crank\n0;0\n0,5;1\n", "If 'Zeit .s.' is one of those, rename it"),
        ("time,crank\n0,0°\n1,90°\n", "any unit in the title"),
        ("time [min],crank\n0:00,0\n0:30,1\n", "Line 2 has '0:00'"),
        ("time,crank\n0,0\n1,1:30\n", "Line 3 has '1:30'"),
        ('"Stroke\ntime,crank\n0,0\n1,1\n', "quotation mark is never closed"),
        ('{"waypoints": [}', "not valid JSON"),
        ({"version": 2}, "Upgrade"),
        ({"waypoint": []}, "Did you mean 'waypoints'"),
        ([], "takes no time"),
        ([{"crank": 0}, {"crank": "9mm"}], "Waypoint 2: crank is"),
        ([{"crank": 0, "dwel": 1}], "Did you mean 'dwell'"),
        ([{"slider": 0.5}], "Waypoint 1.*short of"),
        ({"waypoints": [{"dwell": 1}], "motors": {"crank": {"torque": 1}}}, "unknown key"),
        ({"table": "absent.csv"}, "Cannot read"),
    ],
)
def test_a_bad_file_is_named_with_the_place_and_the_cure(read, content, words):
    with pytest.raises(asim.ModelError, match=f"cycle: .*{words}"):
        read(content)
