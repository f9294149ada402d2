"""The MCP server as a process, called by the SDK's own client."""

import math
import os
import sys

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim.cli.agent.tools import Tools

MASS, ARM, LENGTH, SPIN = 2.0, 0.25, 0.5, 0.03
WEIGHT_TORQUE = MASS * 9.81 * ARM


@pytest.fixture(scope="module")
def session(pytestconfig):
    command = {"command": sys.executable, "args": ["-m", "articulated_sim", "mcp"]}
    server = StdioServerParameters(**command, cwd=pytestconfig.rootpath, env=dict(os.environ))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):
        before = portal.call(client.call_tool, "inspect", {})
        yield portal, client, before


@pytest.fixture
def call(session):
    """`call(tool, **arguments)` returns the answer, or the error's text."""
    portal, client, _ = session

    def called(tool, **arguments):
        result = portal.call(client.call_tool, tool, arguments)
        return result.content[0].text if result.is_error else result.structured_content

    return called


@pytest.fixture
def lever(call, tmp_path):
    """A level lever along x, which a positive angle raises."""
    inertia = asim.Inertia(MASS, center=(ARM, 0, 0), moments=(SPIN, SPIN, SPIN))
    dof = asim.Dof(limit=asim.Limit(-2, 2))
    hinge = asim.Joint("hinge", "revolute", "base", "lever", axis=(0, -1, 0), dofs=dof)
    links = [asim.Link("base"), asim.Link("lever", inertia=inertia)]
    asim.save(asim.Model("lever", links, [hinge]), tmp_path / "lever.json")
    return call("load", model=str(tmp_path / "lever.json"))


def test_it_lists_its_tools_and_asks_for_a_model_first(session):
    portal, client, before = session
    tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}
    assert set(tools) == {
        "load",
        "inspect",
        "jog",
        "reach",
        "holding_forces",
        "size",
        "simulate",
        "identify",
    }
    assert tools["reach"].input_schema["required"] == ["link", "position"]
    assert before.is_error
    assert "Call load first" in before.content[0].text


def test_the_centre_of_gravity_and_the_holding_force_follow_a_jog(call, lever):
    axes = lever["joints"]["hinge"]["axes"]
    assert axes == {"hinge": {"unit": "rad", "limits": [-2, 2], "driven": True}}
    assert call("jog", positions={"hinge": math.pi / 3})["converged"]
    report = call("inspect")
    assert report["mass"] == MASS
    assert_allclose(report["center_of_gravity"], [ARM / 2, 0, ARM * 0.75**0.5], atol=1e-12)
    assert report["links"]["lever"]["center_of_mass"] == pytest.approx(report["center_of_gravity"])
    assert report["links"]["lever"]["mass_source"] == "file"
    assert "from 1 of 2 links" in report["readout"]
    payload = {"link": "lever", "mass": MASS, "center": [LENGTH, 0, 0]}
    efforts = call("holding_forces", payloads=[payload])["efforts"]
    assert efforts == {"hinge": pytest.approx(3 * WEIGHT_TORQUE / 2)}


def test_reach_says_how_far_out_of_reach_a_target_is(call, lever):
    result = call("reach", link="lever", position=[0, 0, 2], point=[LENGTH, 0, 0])
    assert (result["reachable"], result["distance"]) == (False, pytest.approx(2 - LENGTH))
    assert result["positions"]["hinge"] == pytest.approx(math.pi / 2, abs=1e-3)


def test_size_gives_the_peak_of_a_trapezoid_and_judges_a_motor(call, lever):
    cycle = {
        "waypoints": [{"hinge": 0}, {"hinge": "60deg"}],
        "profiles": {"*": {"speed": 1, "acceleration": 10}},
        "motors": {"*": {"max_effort": 0.5, "gear_ratio": 10}},
    }
    drive = call("size", cycle=cycle)["drives"]["hinge"]
    assert drive["peak"] == pytest.approx(WEIGHT_TORQUE + 10 * (SPIN + MASS * ARM**2))
    assert drive["verdict"]["fits"] is False


def test_simulate_starts_from_the_jogged_pose_and_leaves_it(call, lever):
    call("jog", positions={"hinge": 1})
    hinge = call("simulate", duration=2, targets={"hinge": 0}, samples=3)["axes"]["hinge"]
    assert hinge["positions"][::2] == pytest.approx([1, 0], abs=1e-3)
    assert hinge["efforts"][-1] == pytest.approx(WEIGHT_TORQUE, rel=1e-3)
    moved = call("simulate", duration=0.01, targets={"hinge": -1}, kinematic=True, samples=2)
    assert moved["axes"]["hinge"]["positions"] == [1, -1]
    assert call("inspect")["positions"] == {"hinge": 1}


def test_a_closed_loop_is_loaded_by_its_example_name(call):
    assert call("load", model="four_bar")["driven"] == ["crank"]
    assert call("inspect")["mobility"]["degrees_of_freedom"] == 1


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("load", {"model": "nothing.urdf"}, "no file or example named 'nothing.urdf'"),
        ("jog", {"positions": {"hing": 1}}, "Did you mean 'hinge'"),
        ("jog", {"positions": {"hinge": "high"}}, "valid number"),
        ("holding_forces", {"loads": [{"link": "lever", "forse": 1}]}, "Did you mean 'force'"),
        ("size", {"cycle": {}}, "waypoints"),
        ("simulate", {"duration": 1e9}, "Shorten it"),
    ],
)
def test_a_bad_call_is_an_error_with_its_cure_and_keeps_the_model(
    call, lever, tool, arguments, message
):
    assert message in call(tool, **arguments)
    assert call("inspect")["mass"] == MASS


def test_a_ball_on_the_ground_presses_on_it_with_its_weight(call, tmp_path):
    path = tmp_path / "ball.json"
    asim.save(asim.solid_object("ball", asim.Shape(asim.Sphere(0.1)), mass=MASS), path)
    assert "ground" in call("load", model=str(path), ground=True)["links"]
    answer = call("simulate", duration=0.1)
    assert sorted(*answer["contacts"]["links"]) == ["ball", "ground"]
    assert abs(answer["contacts"]["forces"][0][2]) == pytest.approx(MASS * 9.81)
    assert answer["penetration"] < 1e-6


def test_simulate_counts_the_steps_that_end_short_of_the_tolerance(one_iteration):
    tools = Tools()
    tools.load("arm")
    answer = tools.simulate(duration=0.1)
    assert (answer["unconverged_steps"], answer["warnings"]) == (0, [])
    sims = one_iteration()
    answer = tools.simulate(duration=0.1, targets={"elbow": 1.0})
    assert answer["unconverged_steps"] == sims[0].unconverged_steps > 0
    assert "short of its tolerance" in answer["warnings"][0]
