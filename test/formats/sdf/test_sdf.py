"""What an SDF file means beyond its poses, and where its models are sought."""

import math
from pathlib import Path

import numpy as np
import pytest
from formats.samples import codes
from numpy.testing import assert_allclose
from PIL import Image
from pytest import approx

import articulated_sim as asim
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.touching import collision_shapes, may_touch

CASES = Path(__file__).parent / "cases"
MASS = "<inertial><mass>2</mass><inertia><ixx>1</ixx></inertia></inertial>"
BALL = '<collision name="c"><geometry><sphere><radius>0.1</radius></sphere></geometry></collision>'
FUEL = "https://fuel.gazebosim.org/1.0/OpenRobotics/models"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def link(name, text=""):
    return f'<link name="{name}">{MASS}{BALL}{text}</link>'


def joint(name, kind, parent, child, text=""):
    ends = f"<parent>{parent}</parent><child>{child}</child>"
    return f'<joint name="{name}" type="{kind}">{ends}{text}</joint>'


def model(text, name="m"):
    return f'<model name="{name}">{text}</model>'


def sdf(text):
    return f'<sdf version="1.9">{text}</sdf>'


def world(text):
    return sdf(f'<world name="w">{text}</world>')


def include(uri, text=""):
    return f"<include><uri>{uri}</uri>{text}</include>"


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def pairs(scene):
    names = [scene.link_names[index] for index, _ in collision_shapes(scene)]
    return {(names[a], names[b]) for a, b in np.argwhere(np.triu(may_touch(scene)))}


def test_a_world_has_its_gravity_surfaces_springs_and_masks(tmp_path):
    cell = asim.load(CASES / "cell.sdf")
    (plate,) = cell.link("table::top").collisions
    assert (cell.gravity, plate.friction, plate.restitution) == ((0, 0, -1.62), 0.8, 0.5)
    assert plate.friction_direction == asim.FrictionDirection((0, 1, 0), 0.2)
    assert cell.link("stone::link").collisions[0].friction == 1
    assert pairs(cell) == {("table::top", "stone::link"), ("arm::boom", "stone::link")}
    luff = cell.dof("arm::luff")
    assert (luff.max_effort, luff.max_velocity, luff.damping) == (30, math.inf, 0.5)
    assert [tendon.stiffness for tendon in cell.couplings] == [40]
    assert codes(cell.notes) == {"inertial_default"}
    asim.save(cell, tmp_path / "cell.json")
    assert asim.load(tmp_path / "cell.json") == cell


@pytest.mark.parametrize("asks", ["", "model", "link"])
def test_a_model_collides_with_itself_only_if_it_asks(asks):
    flag = "<self_collide>true</self_collide>"
    links = link("a", flag * (asks == "link")) + link("b") + link("c")
    joints = joint("j", "revolute", "a", "b") + joint("k", "revolute", "b", "c")
    robot = asim.load(sdf(model(flag * (asks == "model") + links + joints)))
    assert (robot.contact, robot.floating) == (None, True)
    assert (("a", "c") in pairs(asim.with_ground(robot))) == bool(asks)
    loose = asim.load(sdf(model(flag * (asks == "model") + links)))
    assert (("a", "c") in pairs(loose)) == bool(asks)


def test_a_state_places_models_and_links_and_gives_them_speed():
    hinge = joint("j", "revolute", "a", "b") + joint("bolt", "fixed", "world", "a")
    models = model(link("a") + link("b") + hinge) + model(link("a"), "n") + model(link("a"), "gone")
    turned = '<link name="b"><pose>1 0 0 0 0 0.5</pose><velocity>0 0 0 0 0 2</velocity></link>'
    thrown = '<link name="a"><velocity>3 0 0 0 0 0</velocity></link>'
    state = model(f"<pose>1 0 0 0 0 0</pose>{turned}") + model(
        f"<pose>0 0 4 0 0 0</pose>{thrown}", "n"
    )
    scene = asim.load(
        world(f"{models}<state>{state}<deletions><name>gone</name></deletions></state>")
    )
    assert (scene.link_names, scene.notes) == (("m::a", "m::b", "n::a"), ())
    assert (scene.dof("m::j").position, scene.dof("m::j").velocity) == approx((0.5, 2))
    assert_allclose([tree_poses(scene)[x][:3, 3] for x in ("m::b", "n::a")], [(1, 0, 0), (0, 0, 4)])
    assert scene.dof("n::a_root/x").velocity == 3


def test_screws_gearboxes_and_mimics_become_couplings():
    mimic = (
        '<axis><mimic joint="j"><multiplier>2</multiplier><reference>1</reference></mimic></axis>'
    )
    box = "<gearbox_ratio>3</gearbox_ratio><gearbox_reference_body>a</gearbox_reference_body>"
    joints = [
        joint("j", "revolute", "a", "b"),
        joint("k", "revolute", "a", "c", "<axis><xyz>0 0 -1</xyz></axis>"),
        joint("box", "gearbox", "b", "c", box),
        joint("s", "screw", "a", "d", "<screw_thread_pitch>0.5</screw_thread_pitch>"),
        joint("f", "prismatic", "a", "e", mimic),
    ]
    assert asim.load(sdf(model("".join([*map(link, "abcde"), *joints])))).couplings == (
        asim.Gear("k", "j", ratio=3),
        asim.Mimic("s/slide", "s", multiplier=0.5 / math.tau),
        asim.Mimic("f", "j", multiplier=2, offset=-2),
    )


def shape_of(geometry, folder):
    text = f'<link name="a"><collision name="c"><geometry>{geometry}</geometry></collision></link>'
    scene = asim.load(saved(folder / "m.sdf", sdf(model(f"<static>1</static>{text}"))))
    return scene.link("a").collisions[0]


def test_a_height_map_has_its_top_towards_y(tmp_path):
    Image.fromarray(np.array([[0, 0, 200], [0, 0, 0], [100, 0, 0]], np.uint8)).save(
        tmp_path / "h.png"
    )
    text = "<heightmap><uri>h.png</uri><size>4 2 3</size><pos>0 0 -1</pos></heightmap>"
    shape = shape_of(text, tmp_path)
    assert shape.geometry == asim.HeightField([[1.5, 0, 0], [0, 0, 0], [0, 0, 3]], (2, 1))
    assert shape.frame.position == (0, 0, -1)


def test_a_polyline_is_a_prism(tmp_path):
    corners = (0, 0), (0, 2), (1, 2), (1, 1), (2, 1), (2, 0), (1, 0), (0, 0)
    points = "".join(f"<point>{x} {y}</point>" for x, y in corners)
    shape = shape_of(f"<polyline>{points}<height>2</height></polyline>", tmp_path)
    assert asim.solid_inertia([shape], density=1).mass == approx(6)


@pytest.mark.parametrize(
    ("folder", "uri"),
    [
        ("home/.gazebo/models/box", "model://box"),
        ("set/box", "model://box"),
        ("given/box", f"{FUEL}/box"),
        ("home/.gz/fuel/fuel.gazebosim.org/openrobotics/models/big%20box/10", f"{FUEL}/Big Box"),
        ("home/.ignition/fuel/fuel.ignitionrobotics.org/openrobotics/models/b/2", f"{FUEL}/b/2"),
    ],
)
def test_a_model_is_sought_where_gazebo_looks(folder, uri, tmp_path, monkeypatch):
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(tmp_path / "set"))
    saved(tmp_path / folder / "model.sdf", sdf(model(link("a"))))
    saved((tmp_path / folder).parent / "9" / "model.sdf", sdf(model(link("older"))))
    scene = asim.load(world(include(uri)), package_paths=tmp_path / "given")
    assert (scene.link_names, scene.notes) == (("m::a",), ())


def test_the_ground_and_the_sun_are_built_in_and_a_missing_model_is_named():
    uris = "model://sun", f"{FUEL}/Ground Plane", f"{FUEL}/Depot"
    scene = asim.load(world("".join(map(include, uris))))
    assert scene.link("ground_plane::link").collisions[0].geometry == asim.Plane(100)
    (note,) = scene.notes
    assert (note.code, note.severity, note.subject) == ("model_missing", "warning", uris[2])
    with pytest.raises(asim.ModelError, match=r"model://shed.*GZ_SIM_RESOURCE_PATH"):
        asim.load(world(include("model://shed")))


@pytest.mark.parametrize(("copies", "limit"), [(1, "within one another"), (3, "includes")])
def test_a_model_that_includes_itself_is_refused(copies, limit, tmp_path):
    again = "".join(include("m.sdf", f"<name>n{index}</name>") for index in range(copies))
    with pytest.raises(asim.ModelError, match=f"over the limit of .* {limit}"):
        asim.load(saved(tmp_path / "m.sdf", sdf(model(link("a") + again))))


def test_a_long_chain_of_frames_needs_no_recursion():
    links = (link(i, f'<pose relative_to="{i + 1}">1 0 0 0 0 0</pose>') for i in range(1200))
    chain = asim.load(sdf(model(f"<static>1</static>{''.join(links)}{link(1200)}")))
    assert chain.joint("0_mount").parent_frame.position == (1200, 0, 0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (link("a", '<pose relative_to="a"/>'), "relative to itself"),
        (link("arm") + joint("j", "ball", "world", "arn"), "joint 'j'.*Did you mean 'arm'"),
        (link("a") + joint("j", "hinge", "world", "a"), "joint 'j': its type is 'hinge'"),
        (link("a", "<pose>1 2 3</pose>"), "link 'a'.*Give 6 numbers"),
        (link("a", "<gravity>no</gravity>"), "true or false"),
    ],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(asim.ModelError, match=words):
        asim.load(sdf(model(text)))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (link("a", "<velocity_decay><linear>0.1</linear></velocity_decay>"), "not_simulated"),
        (link("a") + '<plugin name="up" filename="gz-sim-buoyancy-system"/>', "plugin_ignored"),
        (link("a", "<colision/>"), "name_misspelled"),
    ],
)
def test_what_would_change_the_motion_is_a_warning(text, code):
    assert [(x.code, x.severity) for x in asim.load(sdf(model(text))).notes] == [(code, "warning")]


def test_turtlebot3_drives_in_its_world(shared_data):
    folder = shared_data / "gazebo/turtlebot3/turtlebot3_gazebo"
    scene = asim.load(folder / "worlds/turtlebot3_world.world")
    robot = asim.load(folder / "models/turtlebot3_burger/model.sdf")
    for wheel in "wheel_left_joint", "wheel_right_joint":
        robot = robot.with_dof(wheel, drive=asim.Drive(damping=1, target_velocity=5))
    sim = asim.Simulation(asim.place(scene, robot, pose=asim.Frame((-2, -0.5, 0.01))))
    sim.step(3000)
    assert sim.link_velocity("base_link")[0] == approx(5 * 0.033, rel=0.01)  # r w, less the slip
    assert sim.link_pose("base_link")[1:3, 3] == approx((-0.5, 0.01), abs=2e-3)


def test_a_box_with_no_friction_of_its_own_slides_on_the_ground_as_with_1():
    box = asim.solid_object("box", asim.Box((1, 1, 0.1)), pose=asim.Frame((0, 0, 0.05)))
    sim = asim.Simulation(asim.place(asim.load(world(include("model://ground_plane"))), box))
    sim.velocities[0] = 2.0
    sim.step(400)
    assert sim.positions[0] == pytest.approx(2**2 / (2 * -sim.gravity[2]), rel=0.01)
