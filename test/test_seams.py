"""Features used together: a file's own floor, actuators and passive laws in the other tools."""

import mujoco
import numpy as np
import pytest
from pytest import approx

import articulated_sim as asim

HILLS = asim.HeightField(np.full((3, 3), -0.5), spacing=(2.0, 2.0))
BALL = """<mujoco><worldbody><geom type="plane" size="5 5 1" pos="248 0 1"/>
  <body name="ball" pos="0 0 1.3"><freejoint name="ball"/><geom size="0.1"/></body>
</worldbody></mujoco>"""
WORLD = """<sdf version="1.9"><world name="w"><include><uri>model://ground_plane</uri>
  <pose>0 0 1 0 0 0</pose></include>
  <model name="ball"><pose>0 0 1.3 0 0 0</pose><link name="ball"><collision name="c">
    <geometry><sphere><radius>0.1</radius></sphere></geometry></collision></link></model>
</world></sdf>"""
ARM = """<mujoco><option density="1000" viscosity="0.5" wind="0.3 0 0"/><worldbody>
  <body name="upper" gravcomp="0.3">
    <joint name="shoulder" axis="0 1 0" stiffness="5" springref="20" damping="0.1"/>
    <geom type="box" size="0.25 0.03 0.02" pos="0.25 0 0" contype="0" conaffinity="0"/>
    <body name="lower" pos="0.5 0 0"><joint name="elbow" axis="0 1 0"/>
      <geom type="box" size="0.15 0.03 0.02" pos="0.15 0 0" contype="0" conaffinity="0"/>
    </body></body></worldbody>
  <tendon><fixed name="cable" stiffness="2" damping="0.2">
    <joint joint="shoulder" coef="1"/><joint joint="elbow" coef="-1"/></fixed></tendon>
</mujoco>"""


def mujoco_efforts(*motion):
    model = mujoco.MjModel.from_xml_string(ARM)
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.qacc = motion
    mujoco.mj_inverse(model, data)
    return data.qfrc_inverse.copy()


@pytest.mark.parametrize("text", [BALL, WORLD], ids=["mjcf", "sdf"])
@pytest.mark.parametrize(
    ("terrain", "floor"),
    [(None, 1.0), (HILLS, 0.5), (asim.HeightField(np.ones((3, 3)), spacing=(2.0, 2.0)), 1.2)],
)
def test_a_files_own_floor_is_kept_or_gives_way_to_the_terrain(text, terrain, floor):
    model = asim.load(text)
    ball = model.link_names[-1]
    floored = asim.with_ground(model, terrain=terrain)
    assert floored.link_names == model.link_names
    eye = asim.Lidar("eye", ball, frame=asim.Frame.from_rpy((0, 0, 0), (0, np.pi / 2, 0)))
    sim = asim.Simulation(floored.adding(eye).with_sensor("eye", range_min=0.0))
    sim.step(600)
    assert sim.link_pose(ball)[2, 3] == approx(floor + 0.1, abs=1e-5)
    assert sim.read("eye").ranges.min() == approx(0.1, abs=1e-3)


def test_a_files_own_floor_takes_the_friction():
    floor = asim.with_ground(asim.load(BALL), friction=0.2).link("world").collisions
    assert [shape.friction for shape in floor] == [0.2]


def test_the_forces_of_a_mechanism_count_the_medium():
    motion = [-0.4, 0.5], [1.0, -2.0], [3.0, 1.0]
    arm = asim.Mechanism(asim.load(ARM))
    solution = arm.solve(motion[0], velocities=motion[1], accelerations=motion[2])
    efforts = arm.inverse_dynamics(solution).efforts
    assert list(efforts.values()) == approx(mujoco_efforts(*motion))


def test_a_fit_knows_the_tendons_springs_and_drag_of_its_model():
    times, rates = np.arange(0, 10, 0.005)[:, None], np.array([2.0, 3.1])
    angles = rates * times
    motion = np.sin(angles), rates * np.cos(angles), -(rates**2) * np.sin(angles)
    efforts = np.array(list(map(mujoco_efforts, *motion)))
    log = {"times": times[:, 0], "positions": motion[0], "efforts": efforts}
    rubbing = asim.Friction(load_coefficient=0.05)
    guess = asim.load(ARM).with_dof("shoulder", damping=0.0, friction=rubbing)
    fit = asim.identify(guess, log, fit=["friction"])
    assert [dof.damping for dof in fit.model.dofs] == approx([0.1, 0], abs=0.003)
    assert max(axis.error for axis in fit.axes.values()) < 0.01
    assert fit.model.dofs[0].friction.load_coefficient == 0
    assert [finding.code for finding in fit.findings] == ["fit_ignores"]


@pytest.mark.parametrize(
    ("settings", "most"),
    [
        ({"gear": -2, "control_range": (-0.5, 0.5)}, 1.0),
        ({"gain": 3, "control_range": (-1, 1), "force_range": (-2, 2)}, 2.0),
        ({"gain": 50, "stiffness": 50, "control_range": (0, 0), "force_range": (-1.5, 1.5)}, 1.5),
    ],
)
def test_a_new_drive_is_no_stronger_than_the_actuators_of_its_axis(settings, most):
    model = asim.load(ARM).adding(asim.Actuator("motor", "shoulder", **settings))
    sim = asim.Simulation(asim.with_drives(model, ["shoulder"]))
    sim.step(10)
    assert sim.efforts[0] == approx(-most)
    assert "drive_saturated" in [finding.code for finding in sim.findings]


def test_mjcf_says_that_its_start_is_in_a_key(tmp_path):
    model = asim.with_drives(asim.load(ARM).with_dof("elbow", position=0.5))
    assert "start_in_key" in [x.code for x in asim.save(model, tmp_path / "arm.xml")]
    assert asim.load(tmp_path / "arm.xml").at_keyframe("start").actuators[1].control == 0.5


def test_a_base_on_slides_can_be_fixed_and_saved(tmp_path):
    slides = '<joint type="slide" axis="1 0 0"/><joint type="slide"/><joint axis="0 1 0"/>'
    hopper = f"""<mujoco><worldbody><body>{slides}<geom size="0.1"/><body>
      <joint name="hip" axis="0 1 0"/><geom size="0.1" pos="0.5 0 0" mass="2"/>
    </body></body></worldbody></mujoco>"""
    held = asim.Mechanism(asim.load(hopper, floating=False)).holding_forces()
    assert held == approx({"hip": -2 * 9.81 * 0.5})
    assert [x.code for x in asim.save(asim.load(hopper), tmp_path / "x.xml")] == ["mass_added"]


@pytest.mark.parametrize("ending", ["xml", "glb", "usda", "unity.json"])
def test_a_lost_texture_is_named(ending, tmp_path):
    crate = asim.solid_object("crate", asim.Box((1, 1, 1)))
    crate = crate.with_link("crate", visuals=[asim.Shape(asim.Sphere(1), texture="wood.png")])
    assert any("textures" in x.message for x in asim.save(crate, tmp_path / f"crate.{ending}"))


@pytest.mark.parametrize(
    "call",
    [
        asim.excite,
        asim.merge_welded,
        asim.with_mass,
        asim.with_convex_parts,
        lambda model: asim.snap_anchor(model, "elbow"),
        lambda model: asim.mass_summary(model, []),
    ],
)
def test_a_name_in_place_of_a_model_is_told_to_be_loaded(call):
    with pytest.raises(asim.InputError, match=r"such as load\(\) returns"):
        call("arm")
