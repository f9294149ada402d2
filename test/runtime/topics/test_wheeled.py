"""cmd_vel, odometry and the contact topics. Expected values follow from rolling without slip."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from runtime.topics.listening import Listener, xyz

import articulated_sim as asim
from articulated_sim.runtime.drives.found import found_drive
from articulated_sim.runtime.starting import start_live

RADIUS, TRACK, TOP_SPEED = 0.06, 0.3, 25.0  # of the example rover's wheels


def standing(model, **settings):
    """A robot on which a twist stands until the next."""
    return Listener(start_live(model), **{"cmd_vel_timeout": 0.0, **settings})


def rover(**settings):
    return standing(asim.load("rover"), **settings)


def real(shared_data, name):
    return asim.with_ground(asim.load(shared_data / f"urdf/{name}.urdf", floating=True))


def send(listener, speed, turn=0.0, **linear):
    return listener.publish("cmd_vel", linear={"x": speed, **linear}, angular={"z": turn})


def drive(listener, speed, turn, steps=1500):
    """Return the speed and the rate of turn that the odometry then gives."""
    assert send(listener, speed, turn) == ""
    listener.endpoint.live.step(steps)
    twist = listener.last("odom").twist.twist
    return twist.linear.x, twist.angular.z


def wheel_targets(listener):
    live = listener.endpoint.live
    return live.sim.target_velocities[
        [live.model.dof_index(f"{s}_wheel") for s in ("left", "right")]
    ]


@pytest.mark.parametrize("twist", [(0.4, 0.0), (0.0, 1.0), (-0.3, 0.5)])
def test_the_rover_follows_a_twist(twist):
    # Its tyres have a width, so they scrub a little in a turn.
    assert drive(rover(), *twist) == pytest.approx(twist, rel=0.05, abs=0.005)


def test_the_wheels_speed_up_together_and_a_repeated_command_does_not_hold_them_back():
    listener = rover(wheel_acceleration=0.5)
    rims = 0.35 + np.array([-1, 1]) * TRACK / 2
    for _ in range(5):
        drive(listener, 0.35, 1.0, steps=100)
    assert_allclose(wheel_targets(listener) * RADIUS, rims / 2)
    listener.endpoint.live.step(600)
    assert_allclose(wheel_targets(listener) * RADIUS, rims)


def test_a_joint_command_a_reset_and_the_time_out_each_end_a_ramp():
    listener = rover()
    live = listener.endpoint.live
    drive(listener, 0.6, 0.0, steps=100)
    live.command(velocities={"left_wheel": -1.0})
    live.step(600)
    assert_allclose(wheel_targets(listener), [-1, 10])
    send(listener, 1.0)
    live.reset()
    live.step(100)
    assert_allclose(wheel_targets(listener), 0)
    live.commander.command_timeout = 0.2
    assert drive(listener, 0.6, 0.0) == pytest.approx((0, 0), abs=1e-4)


def test_too_fast_a_twist_keeps_its_curve():
    listener = rover(wheel_acceleration=0.0)
    send(listener, 3.0, 4.0)
    assert_allclose(wheel_targets(listener), [TOP_SPEED * 2.4 / 3.6, TOP_SPEED])
    assert "too slow" in listener.log[0]


def test_the_parameters_replace_what_is_found():
    swapped = {"left_wheels": ("right_wheel",), "right_wheels": ("left_wheel",)}
    sizes = {"wheel_radius": 0.1, "wheel_separation": 0.5, "wheel_acceleration": 0.0}
    listener = rover(**swapped, **sizes, stamped_cmd_vel=True)
    listener.publish("cmd_vel", twist={"linear": {"x": 1.0}, "angular": {"z": 2.0}})
    assert_allclose(wheel_targets(listener), [-15, -5])


def test_a_base_that_is_turned_and_among_other_things_is_found():
    box = asim.solid_object("box", asim.Shape(asim.Box((1, 1, 1))), pose=asim.Frame((5, 0, 0.5)))
    pose = asim.Frame.from_rpy((0, 0, 0), (0, 0, 2.5))
    listener = standing(asim.place(box, asim.load("rover"), prefix="r/", pose=pose))
    assert drive(listener, 0.4, 0.0) == pytest.approx((0.4, 0), abs=0.005)
    assert listener.last("odom").child_frame_id == "r/chassis"


def test_bad_twists_and_bad_parameters_are_refused():
    listener = rover(wheel_acceleration=0.0)
    send(listener, 0.06, y=1.0)
    assert "only linear.x and angular.z" in listener.log[0]
    for speed in math.nan, math.inf, 1e308:
        assert "Give finite numbers" in send(listener, speed)
    assert_allclose(wheel_targets(listener), 1)
    with pytest.raises(asim.InputError, match="both left_wheels and right_wheels"):
        rover(left_wheels=("left_wheel",))
    with pytest.raises(asim.InputError, match="right_wheel"):
        rover(left_wheels=("left_wheel",), right_wheels=("rihgt_wheel",))
    with pytest.raises(asim.InputError, match="wheel_radius is -1"):
        rover(wheel_radius=-1.0)


def test_a_base_that_cannot_be_driven_says_why():
    model = asim.load("rover")
    assert "kinematic" in send(Listener(start_live(model, kinematic=True)), 1.0)
    askew = asim.Frame.from_rpy(model.joint("left_wheel").parent_frame.position, (0, 0, 0.5))
    for cause, broken in {
        "nothing to roll on": model.replace(contact=None),
        "no wheel to drive": asim.load("quadruped"),
        "one track": model.with_dof("left_wheel", passive=True, drive=None),
        "not parallel": model.with_joint("left_wheel", parent_frame=askew),
    }.items():
        with pytest.raises(asim.InputError, match=cause):
            found_drive(broken)


@pytest.mark.parametrize(
    ("name", "settings", "least_turn"),
    [
        ("ds__turtlebot3_burger", {}, 0.95),
        ("ds__mir", {}, 0.95),  # on four casters
        ("ds__jackal", {}, 0.5),  # skid steer turns more slowly than its wheels say
        ("bullet__husky", {}, 0.5),
        ("tutorial__07-physics", {"wheel_acceleration": 0.2}, 0.5),  # its wheels are flywheels
    ],
)
def test_real_robots_drive_as_imported(shared_data, name, settings, least_turn):
    listener = standing(real(shared_data, name), **settings)
    assert drive(listener, 0.3, 0.0, 3000) == pytest.approx((0.3, 0), abs=0.003)
    # A flat tyre may grip at its inner edge, which narrows the MiR's track by 32 mm in 445.
    assert least_turn < drive(listener, 0.0, 0.5, 6000)[1] / 0.5 < 445 / 413 + 0.005


def test_real_robots_that_cannot_be_driven_say_why(shared_data):
    causes = {"bullet__racecar": "steered", "ds__pr2": "steered", "erd__tiago_pro": "friction of 0"}
    for name, cause in causes.items():
        with pytest.raises(asim.InputError, match=cause):
            found_drive(real(shared_data, name))
    with pytest.raises(asim.InputError, match="Set floating"):
        found_drive(asim.with_ground(asim.load(shared_data / "urdf/ds__jackal.urdf")))


def test_a_box_on_its_side_shows_its_weight_in_its_own_axes_and_as_arrows():
    pose = asim.Frame.from_rpy((1, 2, 3), (math.pi / 2, 0, 0))
    box = asim.solid_object("a box", asim.Shape(asim.Box((0.2, 0.2, 0.2))), pose=pose, mass=2.0)
    live = start_live(asim.with_ground(box))
    listener = Listener(live, contact_links=("a box",), contact_arrow_scale=0.01)
    live.step(100)
    message = listener.last("contact_wrenches/a_box")
    assert message.header.frame_id == "a box"
    assert_allclose(xyz(message.wrench.force), [0, 2 * 9.81, 0], atol=1e-6)
    clear, *arrows = listener.last("contact_markers").markers
    assert clear.action == clear.DELETEALL
    tails, tips = np.array([[xyz(p) for p in arrow.points] for arrow in arrows]).swapaxes(0, 1)
    assert_allclose(abs(tails - (1, 2, 0)), [(0.1, 0.1, 0)] * 4, atol=1e-6)
    assert_allclose((tips - tails).sum(axis=0), [0, 0, 0.01 * 2 * 9.81], atol=1e-6)
    live.place({"a box/z": 1.0})
    live.step(50)
    assert len(listener.last("contact_markers").markers) == 1
    with pytest.raises(asim.InputError, match="Set ground"):
        Listener(start_live(asim.load("arm")), contact_links=("tool0",))
