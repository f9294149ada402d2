import copy
import math
import pickle

import numpy as np
import pytest
from mechanism_cases import (
    PASSIVE,
    circles_meet,
    delta_angles,
    derivative,
    four_bar,
    lever,
    piston,
    rocker_pin,
    rssr,
    unassembled_four_bar,
)
from numpy.testing import assert_allclose, assert_array_equal

import articulated_sim as asim
from articulated_sim import Dof, Drive, Frame, Joint, Limit, Link, Mechanism, Mimic, Model
from benchmarks.support import mechanisms

TURN = np.linspace(0, math.tau, 73)


def example(name, **options):
    return Mechanism(asim.load(name), **options)


def pin_of_example(result):
    x, _, z, _ = result.link_pose("rocker_link") @ (0.4, 0, 0, 1)
    return complex(x, z)


def pin_of(result, model):
    x, y, _, _ = result.link_pose("rocker") @ (*model.joint("pin").child_frame.position, 1)
    return complex(x, y)


def test_slider_crank_over_a_turn_with_velocity_and_acceleration():
    mechanism = example("slider_crank")
    for angle in TURN:
        result = mechanism.solve({"crank": angle}, velocities=[3.0], accelerations=[5.0])
        slope = derivative(piston, angle)
        s, c = 0.06 * math.sin(angle), 0.06 * math.cos(angle)
        root = math.sqrt(0.24**2 - s * s)
        bend = -c - (c * c - s * s) / root - (s * c) ** 2 / root**3
        assert result.converged
        assert result.positions["slider"] == pytest.approx(piston(angle), abs=1e-9)
        assert result.velocities["slider"] == pytest.approx(3 * slope, abs=1e-9)
        assert result.accelerations["slider"] == pytest.approx(5 * slope + 9 * bend, abs=1e-9)
        assert_allclose(
            result.link_velocity("piston"), [3 * slope, 0, 0, 0, 0, 0], rtol=0, atol=1e-9
        )
        linear = result.link_acceleration("piston")
        assert_allclose(linear, [5 * slope + 9 * bend, 0, 0, 0, 0, 0], rtol=0, atol=1e-9)


def test_four_bar_over_a_turn():
    mechanism = example("four_bar")
    for angle in TURN:
        assert abs(pin_of_example(mechanism.solve({"crank": angle})) - rocker_pin(angle)) < 1e-9


def test_large_jumps_keep_the_branch_and_count_turns():
    mechanism = example("four_bar")
    for angle in np.random.default_rng(0).uniform(-40, 40, 50):
        assert abs(pin_of_example(mechanism.solve({"crank": angle})) - rocker_pin(angle)) < 1e-9
    assert mechanism.solve({"crank": 3 * math.tau}).positions["crank_pin"] == pytest.approx(
        -3 * math.tau
    )


def test_delta_forward_undoes_the_closed_inverse():
    mechanism = example("delta")
    for point in np.random.default_rng(1).uniform(
        (-0.12, -0.12, -0.55), (0.12, 0.12, -0.42), (40, 3)
    ):
        pose = mechanism.solve(delta_angles(point)).link_pose("platform")
        assert_allclose(pose, Frame(tuple(point)).matrix, rtol=0, atol=1e-9)


def test_stewart_takes_the_pose_that_its_leg_lengths_come_from():
    mechanism, random = example("stewart"), np.random.default_rng(2)
    joint = mechanism.model.joint
    for _ in range(20):
        place = random.uniform(-0.03, 0.03, 3) + np.array([0, 0, 0.48])
        pose = Frame.from_rpy(tuple(place), tuple(random.uniform(-0.15, 0.15, 3))).matrix
        tops = [pose[:3] @ (*joint(f"ball_{n}").child_frame.position, 1) for n in range(1, 7)]
        feet = [joint(f"foot_{n}").parent_frame.position for n in range(1, 7)]
        result = mechanism.solve(np.linalg.norm(np.subtract(tops, feet), axis=1))
        assert_allclose(result.link_pose("platform"), pose, rtol=0, atol=1e-9)


def test_gripper_jaws_stay_parallel_and_mirrored():
    result = example("gripper").solve({"grip": 0.2})
    for side, sign in ("right", 1), ("left", -1):
        place = sign * (0.04 + 0.06 * math.sin(0.2)), 0, 0.062 + 0.06 * math.cos(0.2)
        assert_allclose(result.link_pose(f"{side}_jaw"), Frame(place).matrix, rtol=0, atol=1e-9)


@pytest.mark.parametrize("step", [math.pi / 180, math.pi / 2, 0.37, 9.0])
def test_parallelograms_pass_their_flat_poses(step):
    mechanism = Mechanism(mechanisms.double_four_bar())
    for angle in [*np.arange(0, 19, step), math.pi / 2, 0.3, -math.pi / 2, -2.0]:
        result = mechanism.solve({"foot0": angle}, velocities={"foot0": 2.0})
        # In the flat pose itself a gap of 1e-12 allows an angle of 1e-6.
        assert_allclose([result.positions["foot1"], result.positions["foot2"]], angle, atol=1e-5)
        assert result.velocities["foot2"] == pytest.approx(2.0, abs=1e-3)


@pytest.mark.parametrize("seed", range(30))
def test_a_branch_that_nearly_meets_another_is_followed_round_its_corner(seed):
    random = np.random.default_rng(seed)
    ground = 10 ** random.uniform(-2, 1)
    crank = random.uniform(0.1, 0.95) * ground
    coupler = random.uniform(crank, ground) if seed % 2 else ground
    rocker = crank + ground - coupler
    crank -= 10 ** random.uniform(-4, -1.5) * ground  # with the full length, the branches cross
    model = four_bar(crank, coupler, rocker, ground, angle=1.5)
    mechanism = Mechanism(model)
    for turn in random.uniform(-7, 7, 10):
        expected = circles_meet(crank * np.exp(1j * (1.5 + turn)), coupler, ground, rocker)
        assert abs(pin_of(mechanism.solve({"crank": turn}), model) - expected) < 1e-9


def test_a_passive_axis_can_drive_and_leaves_a_dead_centre():
    model = asim.load("slider_crank")
    flat = {"crank": 0.0, "crank_pin": 0.0, "wrist_pin": 0.0, "slider": 0.3}
    for name, position in flat.items():
        model = model.with_dof(name, position=position)
    result = Mechanism(model).solve({"slider": 0.25})
    assert result.driven == ("slider",)
    assert piston(result.positions["crank"]) == pytest.approx(0.25, abs=1e-9)
    mechanism = example("slider_crank")
    for travel in 0.3, 0.25, 0.18, 0.2:
        crank = mechanism.solve({"slider": travel}).checked().positions["crank"]
        assert piston(crank) == pytest.approx(travel, abs=1e-9)


def test_drives_that_are_not_named_stand_still():
    mechanism = example("delta")
    mechanism.solve({"motor_2": 0.4})
    result = mechanism.solve({"motor_1": 0.7})
    assert result.driven == ("motor_1", "motor_2", "motor_3")
    assert_allclose(
        [result.positions[name] for name in result.driven], [0.7, 0.4, 0], rtol=0, atol=1e-12
    )


def test_bricard_stays_closed_despite_its_redundant_row():
    mechanism = Mechanism(mechanisms.bricard())
    for angle in -0.5, 0.4, 0.1:
        positions = mechanism.solve({"hinge1": angle}).checked().positions
        assert mechanism.loop_error() < 1e-9
        # It keeps its threefold symmetry.
        assert_allclose(
            np.abs([positions["hinge3"], positions["hinge5"]]), abs(angle), rtol=0, atol=1e-9
        )


def test_spatial_slider_crank_with_ball_and_universal_joints():
    mechanism = Mechanism(mechanisms.slider_crank())
    for angle in TURN[::3]:
        y, z = 0.1 - 0.08 * math.sin(angle), 0.12 + 0.08 * math.cos(angle)
        travel = mechanism.solve({"crank": angle}).positions["slide"]
        assert 0.2 + travel == pytest.approx(math.sqrt(0.09 - y * y - z * z), abs=1e-9)


def test_a_rod_between_two_balls_keeps_its_length():
    mechanism = Mechanism(rssr())
    for angle in 0.3, 1.5, -0.2:
        swing = mechanism.solve({"crank": angle}).checked().positions["rocker"]
        near = 0.1 * math.cos(angle), 0.1 * math.sin(angle), 0
        far = 0.3 + 0.3 * math.sin(swing), 0.2, 0.3 * math.cos(swing)
        assert math.dist(near, far) == pytest.approx(math.sqrt(0.17), abs=1e-9)


def test_one_axis_of_a_ball_can_drive():
    result = Mechanism(rssr()).solve({"crank": 0.4, "near/rz": -0.5})
    assert result.converged
    assert result.positions["near/rz"] == pytest.approx(-0.5, abs=1e-9)


def test_loops_that_start_open_and_in_line_are_assembled_without_masses():
    mechanism = Mechanism(unassembled_four_bar())
    assert mechanism.solution.converged
    assert mechanism.driven == ("crank",)
    result = mechanism.solve({"crank": 2.0})
    pin = 0.4 + 0.4 * np.exp(1j * result.positions["rocker"])
    assert abs(pin - 0.1 * np.exp(2j)) == pytest.approx(0.5, abs=1e-9)


def test_limits_choose_the_branch_of_assembly():
    for lower, upper in (0.1, 3.0), (-3.0, -0.1):
        model = unassembled_four_bar().with_dof("rocker", limit=Limit(lower, upper))
        assert lower <= Mechanism(model).solution.checked().positions["rocker"] <= upper


def test_a_loop_that_cannot_close_is_blamed():
    solution = Mechanism(unassembled_four_bar(ground=1.2)).solution
    assert not solution.converged
    assert (solution.blame.code, solution.blame.subject) == ("loop_open", "pin")
    assert solution.residual == pytest.approx(0.2, abs=1e-3)


def test_a_move_that_jams_says_where_and_leaves_the_mechanism_as_it_was():
    mechanism = example("slider_crank")
    before = mechanism.solution
    result = mechanism.solve({"slider": 0.35})
    assert not result.converged
    assert (result.blame.code, result.blame.subject) == ("loop_open", "wrist_pin")
    assert result.positions["slider"] == pytest.approx(0.3, abs=1e-5)
    assert result.residual == pytest.approx(0.05, abs=1e-5)
    assert mechanism.solution is before
    with pytest.raises(asim.InputError, match=r"wrist_pin.*slider at 0\.3, short of 0\.35"):
        result.checked()


def test_a_crank_that_is_too_long_for_its_rod_jams_in_a_closed_pose():
    model = asim.load("slider_crank").with_joint("crank_pin", parent_frame=Frame((0.48, 0, 0)))
    for name, position in zip(model.dof_names, (0, 0, 0, 0.72), strict=True):
        model = model.with_dof(name, position=position)
    result = Mechanism(model).solve({"crank": 1.0})
    assert result.positions["crank"] == pytest.approx(math.asin(0.5), abs=1e-5)
    assert result.link_pose("rod")[2, :] @ (0.24, 0, 0, 1) == pytest.approx(0.11, abs=2e-6)


@pytest.mark.parametrize("tilt", [1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 5e-5])
def test_hinges_that_are_parallel_only_to_rounding_still_turn(tilt):
    model = asim.load("four_bar").with_joint("crank_pin", axis=(tilt, 1, 0))
    result = Mechanism(model).solve([5.0]).checked()
    assert abs(pin_of_example(result) - rocker_pin(5.0)) < 1e-6


def rounded_four_bar(seed, crank):
    """The example, with each axis as wrong as five digits can leave it, and its crank turned."""
    model, random = asim.load("four_bar"), np.random.default_rng(seed)
    pose = Mechanism(model).solve([crank]).positions
    for joint in model.joints:
        if joint.dofs:
            model = model.with_joint(joint.name, axis=joint.axis + random.uniform(-5e-6, 5e-6, 3))
            model = model.with_dof(joint.name, position=round(pose[joint.name], 5))
    return model


@pytest.mark.parametrize("crank", [0.0, 1.0])
@pytest.mark.parametrize("seed", range(10))
def test_a_linkage_that_was_rounded_to_five_digits_makes_whole_turns(seed, crank):
    mechanism = Mechanism(rounded_four_bar(seed, crank))
    assert mechanism.driven == ("crank",)
    assert mechanism.solution.positions["crank"] == pytest.approx(crank, abs=1e-4)
    for angle in np.linspace(0, 13, 14):
        result = mechanism.solve([angle]).checked()
        assert abs(pin_of_example(result) - rocker_pin(angle)) < 1e-5


@pytest.mark.parametrize("crank", [0.0, 1.0])
def test_a_simulation_of_a_rounded_linkage_can_be_placed_and_launched(crank):
    sims = asim.Simulation(rounded_four_bar(0, crank)), asim.Simulation(asim.load("four_bar"))
    for sim in sims:
        sim.set_positions({"crank": 2.0})
        sim.set_velocities({"crank": 3.0})
    assert sims[0].positions == pytest.approx(sims[1].positions, abs=1e-4)
    assert sims[0].velocities == pytest.approx(sims[1].velocities, abs=1e-4)


def test_only_rounded_joints_widen_the_tolerance():
    assert Mechanism(asim.load("four_bar")).tolerance == 1e-6
    assert Mechanism(four_bar(0.1, 0.3, 0.1, 0.3, angle=3e-5)).tolerance == 1e-6  # nearly flat
    assert not Mechanism(rounded_four_bar(0, 0.0), tolerance=1e-8).solve([2.0]).converged


def test_a_passive_limit_on_the_way_is_blamed():
    model = asim.load("slider_crank").with_dof("slider", limit=Limit(0.2, 0.31))
    result = Mechanism(model).solve({"crank": 5.5})
    assert (result.blame.code, result.blame.subject) == ("limit_reached", "slider")
    assert piston(result.positions["crank"]) == pytest.approx(0.2, abs=1e-5)


def test_a_value_past_a_limit_is_blamed():
    result = example("scissor_lift").solve({"lift": 0.6})
    assert (result.blame.code, result.blame.subject) == ("limit_reached", "lift")
    assert (result.positions["lift"], result.residual) == pytest.approx((0.55, 0.05))


def test_values_that_contradict_each_other_do_not_converge():
    assert not example("four_bar").solve({"crank": 1.0, "rocker": 0.0}).converged


def test_a_fixed_count_takes_that_many_steps_and_goes_on_at_the_next_tick():
    mechanism = example("four_bar", iterations=1)
    results = [mechanism.solve({"crank": 0.8}) for _ in range(8)]
    assert [result.iterations for result in results] == [1] * 8
    assert not results[0].converged
    assert abs(pin_of_example(results[-1]) - rocker_pin(0.8)) < 1e-9


def test_damping_shortens_a_step_and_tolerance_decides_what_is_closed():
    light, heavy = (example("four_bar", iterations=1, damping=d).solve([0.1]) for d in (0, 50))
    assert heavy.residual > 3 * light.residual
    assert example("four_bar", iterations=1, tolerance=0.01).solve([0.1]).converged


def test_followers_follow_and_can_lead_even_if_compliant():
    links = [Link("a"), Link("b")]
    joints = [Joint(name, "revolute", None, name) for name in "ab"]
    tie = Mimic("b", "a", multiplier=-2, offset=0.1, natural_frequency=5)
    mechanism = Mechanism(Model("tied", links, joints, couplings=[tie]))
    result = mechanism.solve({"a": 30.0}, velocities={"a": 1.0})
    assert (result.positions["b"], result.velocities["b"]) == pytest.approx((-59.9, -2))
    assert mechanism.solve({"b": 1.1}).positions["a"] == pytest.approx(-0.5)


def test_a_followers_limits_that_would_jam_it_are_ignored_as_in_a_simulation():
    joints = [Joint(name, "revolute", None, name, dofs=Dof(limit=Limit(0, 1))) for name in "ab"]
    model = Model(
        "tied", [Link("a"), Link("b")], joints, couplings=[Mimic("b", "a", multiplier=-1)]
    )
    assert Mechanism(model).solve({"a": 0.4}).checked().positions["b"] == pytest.approx(-0.4)


def test_an_undriven_joint_does_not_drift_on_after_it_was_set():
    model = four_bar(0.1, 0.5, 0.4, 0.4).adding(
        Link("flag"), Joint("flag", "revolute", "rocker", "flag", dofs=PASSIVE)
    )
    mechanism = Mechanism(model)
    mechanism.solve({"crank": 0.2, "flag": 0.2})
    assert mechanism.solve({"crank": 2.0}).positions["flag"] == pytest.approx(0.2, abs=1e-12)


def test_loose_parts_and_floating_islands_stay_where_they_are():
    pose = Frame.from_rpy((1, 2, 3), (0.1, 0.2, 0.3))
    parts = Link("loose", kinematic=True, pose=pose), Link("island", pose=pose)
    result = Mechanism(asim.load("four_bar").replace(root="base").adding(*parts)).solve([2.0])
    for part in parts:
        assert_allclose(result.link_pose(part.name), pose.matrix, rtol=0, atol=1e-12)


def test_a_rigid_distance_joint_serves_as_the_coupler():
    model = four_bar(0.1, 0.5, 0.4, 0.4)
    ends = model.joint("knee").parent_frame, model.joint("pin").child_frame
    rod = Joint(
        "pin",
        "distance",
        "crank",
        "rocker",
        parent_frame=ends[0],
        child_frame=ends[1],
        dofs=Dof(position=0.5, limit=Limit(0.5, 0.5)),
    )
    model = model.replace(links=model.links[::2], joints=[*model.joints[::3], rod])
    expected = circles_meet(0.1 * np.exp(4j), 0.5, 0.4, 0.4)
    assert abs(pin_of(Mechanism(model).solve({"crank": 3.0}), model) - expected) < 1e-9


def test_start_reset_and_copies():
    mechanism = example("delta")
    first, second = mechanism.solution, mechanism.solve([0.5, 0.2, 0.1])
    for start in first, first.position_array:
        assert_allclose(mechanism.solve(start=start).position_array, 0, rtol=0, atol=1e-12)
    assert second.positions["motor_1"] == pytest.approx(0.5)
    for twin in copy.deepcopy(mechanism), pickle.loads(pickle.dumps(mechanism)):
        assert_allclose(
            twin.solve([0.5, 0.2, 0.1]).position_array, second.position_array, rtol=0, atol=1e-9
        )
    mechanism.solve([0.1, 0.1, 0.1])
    mechanism.reset()
    assert_array_equal(mechanism.positions, first.position_array)
    with pytest.raises(ValueError, match="read-only"):
        mechanism.positions[0] = 1.0


def test_the_drives_are_those_of_with_drives_less_springs():
    for name in "delta", "stewart", "gripper", "arm":
        driven = asim.with_drives(asim.load(name))
        assert example(name).driven == tuple(n for n in driven.dof_names if driven.dof(n).driven)
    sprung = asim.load("four_bar").with_dof("rocker", drive=Drive(stiffness=1))
    assert Mechanism(sprung).driven == ("crank",)


def test_a_model_with_no_axes_is_a_mechanism_too():
    mechanism = Mechanism(Model("block", [Link("block")]))
    assert mechanism.solve().converged
    assert mechanism.mobility().degrees_of_freedom == 0
    assert mechanism.holding_forces() == {}
    assert mechanism.reach("block", (1, 0, 0)).distance == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda m: m.solve({"crnk": 1}), "Did you mean 'crank'"),
        (lambda m: m.solve({"crank": math.nan}), "crank.*finite"),
        (lambda m: m.solve({"crank": "far"}), "crank.*numbers"),
        (lambda m: m.solve({"crank": [1, 2]}), "crank.*shape"),
        (lambda m: m.solve([1, 2]), "shape"),
        (lambda m: m.solve({"crank": 1e9}), "at most"),
        (lambda m: m.solve(velocities={"crank": math.inf}), "finite"),
        (lambda m: m.solve(start=[0.0]), "start has shape"),
        (lambda m: m.mobility(Mechanism(lever()).solution), "another model"),
        (lambda m: Mechanism(m.model, driven=["x"]), "no joint axis"),
        (lambda m: Mechanism(m.model, iterations=0), "iterations"),
        (lambda m: Mechanism(m.model, damping=-1), "damping"),
        (lambda m: Mechanism(m.model, tolerance=0), "tolerance"),
        (lambda m: Mechanism("four_bar"), "Give a Model"),
    ],
)
def test_bad_input_is_refused_and_moves_nothing(call, words):
    mechanism = example("four_bar")
    before = mechanism.solution
    with pytest.raises(asim.InputError, match=words):
        call(mechanism)
    assert mechanism.solution is before
