"""MJCF means here what it means to MuJoCo."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
from formats.samples import assert_same, codes
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.touching import collision_shapes, may_touch
from benchmarks.support.mjcf import PACKAGES, body_names, compiled, folder_of, race, their_poses

CASES = Path(__file__).parent / "cases"
WORKSHOP, YARD = CASES / "workshop.xml", CASES / "yard.xml"
# These take seconds to compile, for their meshes. The benchmark `mjcf_corpus` has them.
HEAVY = ("dog", "fruitfly", "drosophila", "kitchen", "touch_sensors")


def document(bodies="", rest=""):
    return f"<mujoco><worldbody>{bodies}</worldbody>{rest}</mujoco>"


ARM = '<body name="a"><joint name="j"/><geom size="0.1"/><site name="s"/></body>'


@pytest.mark.parametrize("package", PACKAGES)
def test_each_file_of_a_package_has_mujocos_masses_and_poses(package, needs):
    needs(folder_of(package), package)
    files = [x for x in folder_of(package).rglob("*.xml") if not any(n in str(x) for n in HEAVY)]
    loaded = 0
    for path in files:
        if not (theirs := compiled(path)):
            continue
        model, names, loaded = asim.load(path), body_names(theirs), loaded + 1
        assert_allclose([model.link(x).inertia.mass for x in names], theirs.body_mass[1:])
        poses = np.reshape([*map(tree_poses(model).get, names)], (-1, 4, 4))
        assert_allclose(poses, their_poses(theirs, mujoco.MjData(theirs)), atol=1e-12)
        assert len(model.actuator_names) == theirs.nu
    assert loaded >= 14


@pytest.mark.parametrize(
    "name",
    [
        "gymnasium/envs/mujoco/assets/swimmer.xml",
        "gymnasium/envs/mujoco/assets/half_cheetah.xml",
        "dm_control/suite/fish.xml",
        "dm_control/suite/quadruped.xml",
        "gymnasium_robotics/envs/assets/hand/reach.xml",
    ],
)
def test_a_second_under_random_controls_agrees_with_mujoco(name, needs):
    package, _, inner = name.partition("/")
    needs(folder_of(package), package)
    path = folder_of(package) / inner
    assert max(race(asim.load(path), compiled(path), dt=2e-4)) < 1e-3


@pytest.mark.parametrize(("path", "key"), [(WORKSHOP, None), (WORKSHOP, "thrown"), (YARD, None)])
def test_every_part_moves_as_in_mujoco(path, key):
    model = asim.load(path).at_keyframe(key) if key else asim.load(path)
    assert max(race(model, compiled(path), dt=1e-4, key=key)) < 2e-4


def test_limits_agree_with_mujocos_once_those_are_stiff():
    text = (
        '<body><joint axis="0 1 0" range="-20 30" name="j"/><geom size=".1" pos=".3 0 0"/></body>'
    )
    text = document(text, '<actuator><motor joint="j" gear="40"/></actuator>')
    theirs = mujoco.MjModel.from_xml_string(text)
    # MuJoCo's limit gives way for about two steps, at up to 10 rad/s.
    assert max(race(asim.load(text), theirs, dt=1e-4, limits=True)) < 5e-3


def colliding_pairs(path):
    """Ask MuJoCo which geoms collide, once all are balls so large that they overlap."""
    spec = mujoco.MjSpec.from_file(str(path))
    for geom in spec.geoms:
        geom.type, geom.size, geom.fromto = mujoco.mjtGeom.mjGEOM_SPHERE, (50, 0, 0), [np.nan] * 6
        geom.meshname = geom.hfieldname = ""
    theirs = spec.compile()
    data = mujoco.MjData(theirs)
    mujoco.mj_kinematics(theirs, data)
    mujoco.mj_collision(theirs, data)
    return {frozenset(theirs.geom(g).name for g in pair) for pair in data.contact.geom}


@pytest.mark.parametrize("name", ["yard", "humanoid", "hopper"])
def test_the_same_pairs_collide(name):
    gym = folder_of("gymnasium") / "envs/mujoco/assets" / f"{name}.xml"
    model = asim.load(path := YARD if name == "yard" else gym)
    names = [shape.name for _, shape in collision_shapes(model)]
    ours = {frozenset((names[a], names[b])) for a, b in np.argwhere(may_touch(model))}
    welded = {frozenset(("wedge", "egg"))}
    assert ours == colliding_pairs(path) - welded


def test_shapes_and_surfaces():
    model = asim.load(YARD)
    hill = model.link("world").collisions[1].geometry
    assert hill == asim.HeightField([[0.125, 0], [0, 0.25], [0, 0.5]], (1, 4))
    (wedge,), (egg,) = model.link("wedge").collisions, model.link("egg").collisions
    corners = shape_meshes(wedge.geometry)[0].vertices @ wedge.frame.matrix[:3, :3].T
    assert_allclose((corners + wedge.frame.position).max(axis=0), (0.2, 0.1, 0.3), atol=1e-6)
    assert (wedge.friction, wedge.friction_mixing) == (0.2, asim.Mixing("own", 1))
    assert (egg.spinning_resistance, egg.rolling_resistance) == (0.005, 0.0001)
    assert model.link("wedge").visuals[0].color == (0, 0.5, 1, 1)
    assert not model.link("egg").visuals
    assert not model.joint("spare").enabled


@pytest.mark.parametrize(("condim", "friction"), [(1, 0.0), (3, 0.7)])
def test_a_slippery_geom_rubs_only_on_a_rough_one(condim, friction):
    text = f'<geom type="plane" size="1 1 1" condim="{condim}" friction="0.2"/>'
    text += '<body pos="0 0 .02"><freejoint name="b"/>'
    text += '<geom type="box" size=".1 .1 .02" condim="1" friction="0.7"/></body>'
    sim = asim.Simulation(asim.load(document(text)))
    sim.set_velocities({"b/x": 2.0})
    sim.step(200)
    assert sim.velocities[0] == pytest.approx(2 - friction * 9.81 * 0.2, abs=0.01)


def test_flags_switch_parts_off():
    flags = 'contact="disable" gravity="disable" limit="disable" actuation="disable"'
    rest = f'<option><flag {flags}/></option><actuator><motor joint="j"/></actuator>'
    model = asim.load(document(ARM.replace('"j"', '"j" range="0 1"'), rest))
    assert (model.contact, model.gravity, model.dof("j").limit) == (None, (0, 0, 0), asim.Limit())
    assert model.actuators == (asim.Actuator("actuator_0"),)


def test_a_mocap_body_drags_what_is_welded_to_it():
    bodies = '<body name="m" mocap="true"/><body name="b"><freejoint/><geom size=".1"/></body>'
    sim = asim.Simulation(
        asim.load(document(bodies, '<equality><weld body1="m" body2="b"/></equality>'))
    )
    sim.move_link("m", velocity=(1, 0, 0, 0, 0, 0))
    sim.step(100)
    assert_allclose(sim.link_pose("b")[:3, 3], (0.1, 0, 0), atol=1e-9)


@pytest.mark.parametrize(
    ("rest", "word"),
    [
        ('<actuator><muscle joint="j" lengthrange="0 1"/></actuator>', "muscle"),
        ('<actuator><motor site="s"/></actuator>', "on a site"),
        ('<actuator><adhesion body="a" ctrlrange="0 1"/></actuator>', "Adhesion"),
        (
            '<tendon><fixed frictionloss="1"><joint joint="j" coef="1"/></fixed></tendon>',
            "friction",
        ),
        ('<sensor><magnetometer site="s"/></sensor>', "magnetometer"),
        ('<equality><joint joint1="j" solref="0.5 1"/></equality>', "solref"),
    ],
)
def test_what_we_lack_is_named_and_keeps_its_control(rest, word):
    model = asim.load(document(ARM, rest))
    assert [x for x in model.findings if x.severity == "warning" and word in x.message]
    sim = asim.Simulation(model)
    sim.controls = 1.0
    sim.step(10)
    assert (sim.controls.shape, sim.velocities[0]) == (("actuator" in rest,), 0)


@pytest.mark.parametrize("suffix", [".json", ".urdf", ".glb", ".usda"])
def test_our_other_formats_keep_all_of_it(suffix, tmp_path):
    model = asim.load(WORKSHOP)
    lost = asim.save(model, path := tmp_path / f"workshop{suffix}")
    assert_same(asim.load(path), model)
    assert any("actuators" in x.message for x in lost) == (suffix != ".json")


def test_includes_are_read_as_people_save_them(tmp_path):
    (tmp_path / "Parts").mkdir()
    (tmp_path / "Parts" / "Arm.XML").write_text(f"<mujoco>{ARM}</mujoco>", "utf-16")
    (path := tmp_path / "é (1).MJCF").write_text(
        document('<include file="parts\\arm.xml"/>'), "utf-16"
    )
    assert asim.load(path).dof_names == ("j",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (document('<include file="bad.xml"/>'), "50 files within one another"),
        (document('<include file="absent.xml"/>'), "includes 'absent.xml', which is not in"),
        (document('<replicate count="999">' * 2 + "<body/>" + "</replicate>" * 2), "10,000 links"),
        (document("<body>" * 300 + "</body>" * 300), "256 levels"),
        (document("", '<asset><hfield nrow="99999" ncol="99999"/></asset>'), "triangles"),
        (document("", '<size nkey="999999999"/>'), "100,000 entries"),
        (document('<geom sise="1"/>'), "bad.xml: MuJoCo's compiler refuses it: .*sise.*line 1"),
        (document('<geom size="1" pos="nan 0 0"/>'), "nan"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_by_name(text, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bad.xml").write_text(text)
    with pytest.raises(asim.ModelError, match=message):
        asim.load("bad.xml")
    assert [x.name for x in tmp_path.iterdir()] == ["bad.xml"]  # MuJoCo has left no log


@pytest.mark.parametrize("joint", ["", "<freejoint/>"])
@pytest.mark.parametrize("floating", [False, True])
def test_the_base_is_freed_or_fixed_where_it_stands(joint, floating):
    base = f'<body pos="1 2 3" euler="0 20 0">{joint}<geom size="0.1"/>{ARM}</body>'
    text = document(base, '<keyframe><key name="home"/></keyframe>')
    model = asim.load(text, floating=floating).at_keyframe("home")
    assert len(model.dof_names) == 1 + 6 * floating
    assert_allclose(tree_poses(model)["a"], tree_poses(asim.load(text))["a"], atol=1e-15)


def test_a_walkers_root_gets_no_drive_and_needs_no_mass():
    model = asim.with_drives(asim.load(folder_of("gymnasium") / "envs/mujoco/assets/hopper.xml"))
    assert [dof.driven for dof in model.dofs] == [False] * 3 + [True] * 3
    assert "mass_unusable" not in codes(asim.check(model))


def test_a_fixed_base_does_not_jam_its_joint():
    model = asim.load(document(f'<body name="base"><geom size="0.1"/>{ARM}</body>'))
    assert "base_not_touched" in codes(model.findings)
    assert not may_touch(model).any()
