"""What a URDF's <gazebo> tags, and its newer limits, say about motion."""

import pytest
from formats.samples import codes
from pytest import approx

import articulated_sim as asim

MASS = '<inertial><mass value="10"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>'


def robot(more="", kind="continuous", limit=""):
    """Two bars that hang from a frame, and a third on the first, which could close a loop."""
    hung = ("crank", "frame", "0 0 0"), ("coupler", "crank", "0 0 -1"), ("rocker", "frame", "2 0 0")
    parts = "".join(
        f'<link name="{name}">{MASS}</inertial></link><joint name="{name}" type="{kind}">{limit}'
        f'<parent link="{parent}"/><child link="{name}"/><origin xyz="{at}"/>'
        '<axis xyz="0 1 0"/><dynamics damping="200"/></joint>'
        for name, parent, at in hung
    )
    return asim.load(f'<robot name="r"><link name="frame"/>{parts}{more}</robot>')


def test_an_sdf_joint_closes_a_loop():
    ends = "<parent>coupler</parent><child>rocker</child><pose>0 0 -1 0 0 0</pose>"
    pin = f'<joint name="pin" type="revolute">{ends}<axis><xyz>0 1 0</xyz></axis></joint>'
    sim = asim.Simulation(asim.with_drives(robot(f"<gazebo>{pin}</gazebo>"), ["crank"]))
    sim.set_targets({"crank": 0.5})
    sim.step(3000)
    assert sim.positions[:3] == approx((0.5, -0.5, 0.5), abs=1e-3)  # a parallelogram


def test_a_detachable_joint_is_a_weld():
    ends = "<parent_link>coupler</parent_link><child_link>rocker</child_link>"
    plugin = (
        '<gazebo><plugin name="d" filename="gz-sim-detachable-joint-system">{}</plugin></gazebo>'
    )
    (weld,) = robot(plugin.format(f"{ends}<child_model>r</child_model>")).tree.loops
    assert (weld.type, weld.parent_frame.position) == ("fixed", (2, 0, 1))
    assert codes(robot(plugin.format(f"{ends}<child_model>box</child_model>"))) == {
        "plugin_ignored"
    }


def test_a_spring_pulls_beyond_the_effort_limit():
    spring = "<springStiffness>2000</springStiffness><springReference>0.5</springReference>"
    limit = '<limit lower="-1" upper="1" effort="1" velocity="10"/>'
    model = robot(f'<gazebo reference="rocker">{spring}</gazebo>', "prismatic", limit)
    sim = asim.Simulation(asim.with_drives(model), gravity=(0, -10, 0))
    sim.step(2000)
    assert sim.positions[model.dof_index("rocker")] == approx(0.5 - 10 * 10 / 2000, abs=1e-6)


def test_gravity_and_static():
    light = robot('<gazebo reference="crank"><gravity>false</gravity></gazebo>')
    assert [link.gravity for link in light.links] == [True, False, True, True]
    assert all(dof.limit.locked for dof in robot("<gazebo><static>1</static></gazebo>").dofs)


@pytest.mark.parametrize(("deceleration", "found"), [(2, set()), (1, {"acceleration_merged"})])
def test_the_limits_of_urdf_1_2_are_a_profile(deceleration, found):
    model = robot(
        limit=f'<limit velocity="3" acceleration="2" deceleration="{deceleration}" jerk="9"/>'
    )
    assert (model.dofs[0].profile, codes(model)) == (asim.Profile(3, deceleration, 9), found)


def test_a_mesh_of_another_machine_s_install_tree_is_found_in_its_package(tmp_path):
    (tmp_path / "package.xml").write_text("<package><name>block</name></package>")
    (tmp_path / "block.stl").touch()
    mesh = '<mesh filename="file:///opt/elsewhere/install/share/block/block.stl"/>'
    link = f'<link name="a"><visual><geometry>{mesh}</geometry></visual></link>'
    text = f'<robot name="r">{link}</robot>'
    (path := tmp_path / "block.urdf").write_text(text)
    assert asim.load(path).links[0].visuals[0].geometry.path == str(tmp_path / "block.stl")
    assert codes(asim.load(path).notes) == {"mesh_relocated"}


def test_a_mimic_plugin_ties_its_joints_once():
    ties = "<joint>crank</joint><mimicJoint>rocker</mimicJoint><multiplier>-1</multiplier>"
    plugin = f'<plugin filename="libroboticsgroup_gazebo_mimic_joint_plugin.so">{ties}</plugin>'
    model = robot(f"<gazebo>{plugin * 2}</gazebo>")
    assert model.couplings == (asim.Mimic("rocker", "crank", multiplier=-1),)
