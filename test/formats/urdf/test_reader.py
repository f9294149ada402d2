import math
import subprocess
import sys

import pytest
from formats.samples import codes, poses
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import articulated_sim as asim

LIMIT = '<limit lower="-1" upper="2" effort="3" velocity="4"/>'
INERTIA = 'ixx="1" ixy="0.1" ixz="0" iyy="2" iyz="0" izz="2.5"'


def robot(joint=LIMIT, *, kind="revolute", link="", more="", inertia=INERTIA):
    return f"""<robot name="r"><link name="a"/>
      <link name="b"><inertial><mass value="1.5"/><inertia {inertia}/></inertial>{link}</link>
      <joint name="j" type="{kind}"><parent link="a"/><child link="b"/>{joint}</joint>
      {more}</robot>"""


def extra(name, parent, child, kind="continuous", inside=""):
    return f"""<joint name="{name}" type="{kind}">
      <parent link="{parent}"/><child link="{child}"/>{inside}</joint>"""


def test_a_joint_is_read_as_the_specification_has_it():
    inside = '<origin xyz="1 2 3" rpy="0.1 0.2 0.3"/><axis xyz="0 3 4"/>'
    model = asim.load(robot(f'{inside}{LIMIT}<dynamics damping="5" friction="6"/>'))
    (joint,) = model.joints
    rotation = Rotation.from_euler("xyz", [0.1, 0.2, 0.3]).as_matrix()
    assert_allclose(joint.parent_frame.matrix[:3, :3], rotation, atol=1e-15)
    assert (joint.parent_frame.position, joint.axis) == ((1, 2, 3), (0, 0.6, 0.8))
    friction = asim.Friction(static=6, dynamic=6)
    assert joint.dofs == (
        asim.Dof(
            limit=asim.Limit(-1, 2), max_effort=3, max_velocity=4, damping=5, friction=friction
        ),
    )
    assert (model.root, model.floating, model.findings) == ("a", False, ())
    assert asim.load(robot()).joints[0].axis == (1, 0, 0)


@pytest.mark.parametrize(
    ("limit", "code", "field", "value"),
    [
        ('lower="-1" upper="1" effort="0" velocity="1"', "effort_zero", "max_effort", math.inf),
        ('lower="-1" upper="1" effort="1" velocity="0"', "velocity_zero", "max_velocity", math.inf),
        ('effort="1" velocity="1"', "limit_missing", "limit", asim.Limit()),
        ('lower="1" upper="-1"', "limit_reversed", "limit", asim.Limit()),
        ('lower="0" upper="0" effort="1" velocity="1"', "limit_locked", "limit", asim.Limit(0, 0)),
        ('lower="1" upper="2"', "start_outside_limits", "limit", asim.Limit(1, 2)),
        ('lower="-0,5" upper="1,5"', "number_respelled", "limit", asim.Limit(-0.5, 1.5)),
        ('lower="-1" uper="2"', "name_misspelled", "limit", asim.Limit(-1, 0)),
    ],
)
def test_each_assumption_about_a_limit_is_a_finding(limit, code, field, value):
    model = asim.load(robot(f"<limit {limit}/>"))
    assert codes(model, "j") == {code}
    assert getattr(model.dof("j"), field) == value


@pytest.mark.parametrize("xyz", ["1, 2.5, -3", "[1 2.5 -3]", "1 2,5 -3", "1.0f 2.5f \u22123"])
def test_numbers_are_read_as_people_type_them(xyz):
    model = asim.load(robot(f'<origin xyz="{xyz}"/>{LIMIT}'))
    assert model.joints[0].parent_frame.position == (1, 2.5, -3)
    assert codes(model) == {"number_respelled"}


@pytest.mark.parametrize(("iyx", "found"), [(0.1, set()), (0.2, {"inertia_asymmetric"})])
def test_an_inertia_may_have_all_nine_entries(iyx, found):
    model = asim.load(robot(inertia=f'{INERTIA} iyx="{iyx}" izx="0" izy="0"'))
    assert (model.link("b").inertia.products, codes(model)) == ((0.1, 0, 0), found)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f'<?xml version="1.0" encoding="ISO-8859-1"?>{text}'.encode(),
        lambda text: f'\n<!-- a -- b -->\n<?xml version="1.0" encoding="utf-8"?>{text}',
        lambda text: text.replace("<robot", '<robot xmlns="http://www.ros.org"'),
        lambda text: text.replace("</robot>", "<gz:plugin/></robot>"),
    ],
)
def test_the_way_of_saving_changes_nothing(saved):
    text = robot().replace('"b"', '"épaule"')
    assert asim.load(saved(text)) == asim.load(text)


def test_shapes_and_colours():
    link = """<visual name="v"><origin quat_xyzw="0 0 1 0"/><material name="red"/>
        <geometry><capsule radius="1" length="2"/></geometry></visual>
      <collision><geometry><box size="1 2 3"/></geometry></collision>
      <collision><geometry><cone/></geometry></collision>"""
    model = asim.load(
        robot(link=link, more='<material name="red"><color rgba="1 0 0 1"/></material>')
    )
    (visual,), (collision,) = model.link("b").visuals, model.link("b").collisions
    assert (visual.geometry, visual.color, visual.name) == (asim.Capsule(1, 2), (1, 0, 0, 1), "v")
    assert_allclose(abs(visual.frame.rotation[2]), 1)
    assert (collision.geometry, codes(model, "b")) == (asim.Box((1, 2, 3)), {"shape_dropped"})


def test_missing_meshes_make_one_finding_for_each_folder():
    shape = '<visual><geometry><mesh filename="package://kit/{}.stl"/></geometry></visual>'
    (note,) = asim.load(robot(link=shape.format("x") + shape.format("y"))).findings
    assert (note.code, note.subject) == ("mesh_missing", "package://kit")
    assert "x.stl, y.stl" in note.message


def test_ros2_control_gives_start_values_and_interfaces():
    control = """<ros2_control name="c"><joint name="j"><command_interface name="velocity"/>
        <state_interface name="position"><param name="initial_value">-0.5</param></state_interface>
      </joint><joint name="k"/><joint name="ghost"/></ros2_control>"""
    model = asim.load(robot(more=f'<link name="c"/>{extra("k", "b", "c")}{control}'))
    assert (model.dof("j").position, model.dof("j").command_interfaces) == (-0.5, ("velocity",))
    assert [dof.passive for dof in model.dofs] == [False, True]
    assert codes(model, "ghost") == {"control_unknown_joint"}


def test_drake_s_rotors_and_springs():
    more = """<transmission><joint name="j"/><actuator name="m">
        <drake:gear_ratio value="10"/><drake:rotor_inertia value="0.5"/></actuator></transmission>
      <force_element name="s"><torsional_spring stiffness="7" rest_angle="0.2"><joint name="j"/>
        </torsional_spring></force_element><force_element name="wing"><wing/></force_element>"""
    model = asim.load(robot(more=more))
    assert (model.dof("j").armature, model.dof("j").drive) == (
        50,
        asim.Drive(stiffness=7, target=0.2),
    )
    assert codes(model) == {"not_simulated"}


@pytest.mark.parametrize(
    ("tag", "kind", "axes"),
    [
        ("joint", "spherical", "rx ry rz"),
        ("drake:joint", "ball", "rx ry rz"),
        ("drake:joint", "universal", "rx ry"),
        ("joint", "floating", "x y z rx ry rz"),
    ],
)
def test_joints_with_several_axes(tag, kind, axes):
    model = asim.load(robot("", kind=kind).replace("joint", tag))
    assert model.dof_names == tuple(f"j/{axis}" for axis in axes.split())


def test_a_screw_advances_by_its_pitch_in_a_turn():
    text = robot('<drake:screw_thread_pitch value="0.02"/>', kind="screw")
    (mimic,) = asim.load(text.replace("joint", "drake:joint")).couplings
    assert (mimic.leader, mimic.multiplier * math.tau) == ("j", pytest.approx(0.02))


@pytest.mark.parametrize(
    ("leader", "code"), [("jj", "mimic_unknown_leader"), ("k", "mimic_cycle"), ("j", None)]
)
def test_mimics(leader, code):
    mimic = f'<mimic joint="{leader}" offset="0.5"/>'
    model = asim.load(robot(more='<link name="c"/>' + extra("k", "b", "c", inside=mimic)))
    assert codes(model, "k") == ({code} if code else set())
    assert model.couplings == (() if code else (asim.Mimic("k", "j", offset=0.5),))


def test_a_repeated_joint_name_is_made_unique():
    model = asim.load(robot(more='<link name="c"/>' + extra("j", "b", "c") + extra("j", "a", "b")))
    assert [(joint.name, joint.child) for joint in model.joints] == [("j", "b"), ("j_2", "c")]
    assert codes(model, "j") == codes(model, "j_2") == {"name_repeated"}


@pytest.mark.parametrize("world", ["", '<link name="world"/>'])
def test_a_base_that_is_tied_to_the_world_can_be_freed(world):
    text = robot(more=world + extra("mount", "world", "a", "fixed", '<origin xyz="0 0 2"/>'))
    fixed, free = asim.load(text), asim.load(text, floating=True)
    assert (len(fixed.dof_names), len(free.dof_names)) == (1, 7)
    assert poses(fixed)["a"][2, 3] == poses(free)["a"][2, 3] == 2


def test_a_base_on_a_floating_joint_can_be_fixed():
    text = robot(more=extra("free", "world", "a", "floating"))
    counts = [len(asim.load(text, floating=x).dof_names) for x in (None, True, False)]
    assert counts == [7, 7, 1]


def test_a_second_root_is_fixed_where_it_is():
    model = asim.load(robot(more='<link name="table"/>'))
    assert (model.root, model.dof_names, codes(model)) == ("a", ("j",), {"several_roots"})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (robot()[:-20], "line 3.*not well-formed"),
        ('<link name="a"/><link name="b"/>', "fragment"),
        ('<link name="a"/>', "fragment"),
        ("<robot><gazebo/></robot>", "no <link>.*<gazebo>"),
        ("<sdf/>", "<model> or a <world>"),
        (robot(more=extra("k", "b", "hand")), "joint 'k'.*'hand'.*fragment"),
        (robot(kind="revolut"), "joint 'j'.*Did you mean 'revolute'"),
        (robot('<axis xyz="0 0 0"/>'), "joint 'j': its axis is zero"),
        (robot('<origin xyz="1 2"/>'), "joint 'j'.*3 numbers"),
        (robot('<origin xyz="1 2 inf"/>'), "not finite"),
        (robot('<origin xyz="${width} 0 0"/>'), "unexpanded xacro"),
        (robot().replace("1.5", "1.5 kg"), "link 'b'.*SI units"),
        (robot(more='<link name="a"/>'), "2 links are named 'a'"),
    ],
    ids=range(13),
)
def test_a_broken_file_is_told_why(text, said, tmp_path):
    (tmp_path / "r.urdf").write_text(text)
    with pytest.raises(asim.ModelError, match=f"r.urdf: .*{said}"):
        asim.load(tmp_path / "r.urdf")


def test_loading_imports_nothing_heavy():
    heavy = {"llvmlite", "scipy", "trimesh", "xacro"}
    code = "import sys, articulated_sim as a; a.load('arm').findings"
    code += f"; print({heavy} & set(sys.modules))"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300)
    assert (run.stdout, run.stderr) == ("set()\n", "")
