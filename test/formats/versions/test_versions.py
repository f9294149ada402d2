"""Each version of each of our formats opens whole. The samples stand for users' files: never edit
one, and add one with each new version."""

import json
from pathlib import Path

import jsonschema
import pytest
from formats.samples import assert_same, codes
from formats.versions.everything import everything, unity_machine

import articulated_sim as asim
from articulated_sim.formats.native import document
from articulated_sim.formats.native.schema import model_schema
from articulated_sim.formats.rigid import exact
from articulated_sim.formats.unity import vocabulary
from articulated_sim.formats.unity.schema import unity_schema
from articulated_sim.formats.urdf import extension
from articulated_sim.model.plugins import Plugin

HERE = Path(__file__).parent
NEWEST = {
    "json": document.VERSION,
    "unity.json": vocabulary.VERSION,
    "urdf": extension.VERSION,
    "glb": exact.VERSION,
    "usda": exact.VERSION,
}


@pytest.mark.parametrize(
    "name", [f"version_{n + 1}.{suffix}" for suffix, last in NEWEST.items() for n in range(last)]
)
def test_a_stored_sample_keeps_its_meaning(name):
    model, version = asim.load(HERE / name), int(name.split(".")[0].removeprefix("version_"))
    assert_same(model, (unity_machine if "unity" in name else everything)(version))
    assert codes(model.notes) - {"by_hand"} == {"mesh_missing"}


def test_what_version_1_left_out_keeps_its_meaning(tmp_path):
    balls = [asim.solid_object(name, asim.Sphere(1)) for name in "ab"]
    asim.save(asim.compose(*balls).replace(contact=None), path := tmp_path / "balls.json")
    assert asim.load(path).contact is None
    data = json.loads(path.read_text())
    del data["contact"]
    assert asim.load(json.dumps(data)).contact == asim.ContactRules(self_collision=True)
    assert asim.load(json.dumps(data | {"version": 1})).contact is None
    assert not asim.load(json.dumps(data | {"version": 1, "contact": {}})).contact.self_collision


def test_stored_plugins_keep_their_meaning():
    settings = ("left_joint", "left"), ("ros/namespace", "demo")
    plugin = Plugin("gz-sim-diff-drive-system", "drive", settings, prefix="a/")
    assert asim.load(HERE / "version_2_plugins.json").plugins == (plugin,)


def test_a_stored_texture_keeps_its_path():
    (shape,) = asim.load(HERE / "version_2_textures.json").link("box").visuals
    assert shape.texture == "wood.png"


def test_stored_actuators_keep_their_meaning():
    model = asim.load(HERE / "version_2_actuators.json")
    ranges = {"control_range": (-1, 1), "force_range": (-2, 3), "activation_range": (0, 1)}
    law = {"gear": 2, "gain": 3, "gain_slopes": (4, 5), "bias": 6, "stiffness": 7, "damping": 8}
    lag = {"dynamics": "filter", "time_constant": 0.1, "control": 0.5, "activation": 0.25}
    assert model.actuators == (
        asim.Actuator("servo", "hinge", **ranges, **law, **lag),
        asim.Actuator("winch", tendon="cord"),
    )
    state = {"positions": {"hinge": 1}, "velocities": {"hinge": 2}, "controls": {"winch": 3}}
    state |= {"activations": {"servo": 1}, "poses": {"table": asim.Frame((1, 2, 3))}}
    assert model.keyframes == (asim.Keyframe("home", **state),)
    assert model.medium == asim.Medium(density=1.2, viscosity=2e-5, wind=(1, 0, 0))
    assert model.dof("hinge").spring == asim.Spring(9, 0.5)


def every_sensor():
    noise = {"mean": 1, "bias": 2, "bias_stddev": 3, "precision": 4}
    common = {
        "rate": 50,
        "seed": 7,
        "topic": "imu",
        "frame": asim.Frame((1, 2, 3)),
        "frame_id": "f",
    }
    fan = {"samples": 5, "angle_min": -1, "angle_max": 1, "elevations": (0, 0.5)}
    lens = {"width": 4, "height": 3, "fov": 1, "focal_lengths": (5, 6), "center": (1, 2)}
    topics = {"depth_topic": "depth", "info_topic": "info", "points_topic": "points"}
    return (
        asim.Imu("imu", "b", noise=asim.Noise(5, on="angular_velocity", axis=1, **noise), **common),
        asim.Lidar("lidar", "b", **fan, range_min=1, range_max=9, visuals=False, message="Range"),
        asim.Camera("camera", "b", **lens, **topics, images=("links",)),
        asim.ForceTorque("wrist", "a", joint="hinge", on_child=True),
        asim.Touch("skin", "b", shapes="pad", zone=asim.Sphere(2)),
        asim.FrameSensor("marker", "a"),
        asim.Encoder("angle", "hinge"),
    )


def test_stored_sensors_keep_their_meaning():
    assert asim.load(HERE / "version_2_sensors.json").sensors == every_sensor()
    camera = asim.Camera("camera", "a", depth_min=0.5, depth_max=3)
    assert asim.load(HERE / "version_2_depth.json").sensors == (camera,)


def keys(value):
    if isinstance(value, dict):
        return set(value) | keys(list(value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


@pytest.mark.parametrize(
    ("suffix", "schema"), [("json", model_schema), ("unity.json", unity_schema)]
)
def test_the_newest_sample_has_every_key_of_its_schema(suffix, schema):
    stem = f"version_{NEWEST[suffix]}"
    paths = [HERE / f"{stem}.{suffix}", *HERE.glob(f"{stem}_*.{suffix}")]
    samples = [json.loads(path.read_bytes()) for path in paths]
    for sample in samples:
        jsonschema.validate(sample, schema())
    parts = [schema(), *schema()["$defs"].values()]
    known = {key for part in parts for key in part.get("properties", ())}
    assert known - keys(samples) <= {"$schema", "path"}
