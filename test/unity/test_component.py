"""SimulatedArticulation under Mono, with stand-ins for Unity. Its messages go to an endpoint."""

import json
import math
import shutil
import subprocess
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from runtime.topics.listening import Listener
from unity.test_core import JSON_NET, PACKAGE

import articulated_sim as asim
from articulated_sim.runtime.starting import start_live


@pytest.fixture(scope="module")
def seen(needs, tmp_path_factory):
    needs(shutil.which("mcs") and JSON_NET.exists(), "mono-mcs and libnewtonsoft-json5.0-cil")
    program = tmp_path_factory.mktemp("mono") / "play.exe"
    sources = [
        path for part in ("Core", "Runtime", "Bridge") for path in PACKAGE.glob(f"{part}/*.cs")
    ]
    sources += [Path(__file__).with_name(name) for name in ("Play.cs", "StandIns.cs")]
    options = ["-r:System.Numerics", f"-r:{JSON_NET}", f"-out:{program}"]
    subprocess.run(["mcs", *options, *sources], check=True, timeout=300)
    output = subprocess.check_output(["mono", program], text=True, timeout=120)
    return json.loads(output.replace('"NaN"', "NaN"))


def test_a_target_set_before_start_is_sent_once(seen):
    (command,) = seen["before Start"].values()
    assert (command["name"], command["position"]) == (["left_wheel"], [pytest.approx(math.pi / 6)])
    assert seen["idle"] == seen["disconnected"] == {}


@pytest.mark.parametrize("when", ["wheels", "reconnected"])
def test_target_velocities_and_gains_drive_a_rover(seen, when):
    live = start_live(asim.load("rover"))
    listener = Listener(live)
    for topic, message in seen[when].items():
        assert listener.publish(topic[1:], **message) == ""
    live.step(1000)
    wheels = [live.model.dof_index(f"{side}_wheel") for side in ("left", "right")]
    assert_allclose(live.velocities[wheels], math.pi, rtol=0.01)
    assert_allclose(live.sim.parameters.damping[wheels], 10)
    assert_allclose(live.sim.parameters.max_effort[wheels], 5)


def test_each_floating_root_follows_its_own_pose(seen):
    assert seen["ahead"] == [1, 2]
