"""`with_drives`: which axes it drives, and that its gains work on every robot of the corpus."""

import numpy as np
import pytest
from engine.pinocchio_twin import PinocchioTwin
from engine.rigs import MASS, G, held, random_ring, random_tree, run, slider, sliders, watch
from numpy.testing import assert_allclose

from articulated_sim import (
    Dof,
    Drive,
    Limit,
    Mimic,
    Simulation,
    UnknownNameError,
    load,
    with_drives,
)
from articulated_sim.engine.drives.sizes import axis_loads
from benchmarks.support import mechanisms


def driven(model):
    return [name for name, dof in zip(model.dof_names, model.dofs, strict=True) if dof.driven]


def found(model, code):
    return [finding.subject for finding in model.findings if finding.code == code]


def test_it_leaves_out_followers_locks_passive_axes_and_given_drives():
    given = Dof(drive=Drive(damping=3))
    axes = {"a": Dof(), "b": Dof(), "c": Dof(limit=Limit(0, 0)), "d": Dof(passive=True), "e": given}
    model = sliders(Mimic("b", "a"), **{name: (1, dof) for name, dof in axes.items()})
    tuned = with_drives(model)
    assert driven(tuned) == ["a", "e"]
    assert tuned.dof("e") == given
    assert with_drives(tuned) == tuned
    assert driven(with_drives(held("free"))) == []
    assert len(driven(with_drives(random_tree(0, types=["spherical"], floating=True)))) == 24


def test_it_drives_the_named_joints_only():
    model = sliders(Mimic("b", "a"), a=(1, Dof()), b=(1, Dof()), c=(1, Dof(passive=True)))
    tuned = with_drives(model, ["b", "c"])
    assert (driven(tuned), found(tuned, "drive_left_out")) == (["c"], ["b"])
    assert driven(with_drives(held("planar"), "joint/y")) == ["joint/y"]
    assert len(driven(with_drives(held("planar"), ["joint"]))) == 3
    with pytest.raises(UnknownNameError, match="Did you mean 'joint'"):
        with_drives(slider(), ["jiont"])


def test_a_leader_is_left_out_if_its_follower_has_a_drive():
    model = sliders(Mimic("b", "a"), a=(1, Dof()), b=(1, Dof(drive=Drive(stiffness=1))))
    assert driven(with_drives(model)) == ["b"]


@pytest.mark.parametrize(
    ("build", "mobility"),
    [
        (mechanisms.crank_rocker, 1),
        (mechanisms.double_four_bar, 1),
        (mechanisms.bricard, 1),
        (mechanisms.slider_crank, 1),
        (lambda: load("delta"), 3),
        (lambda: random_ring(0, count=8), 3),
    ],
)
def test_a_loop_gets_as_many_drives_as_its_mobility_and_holds(build, mobility):
    model = with_drives(build())
    assert len(driven(model)) == mobility
    sim = run(Simulation(model), 3)
    entries = [model.dof_index(name) for name in driven(model)]
    assert_allclose(sim.positions[entries], sim.targets[entries], rtol=0, atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_loads_bound_pinocchios_in_any_pose(seed):
    model, rng = random_tree(seed), np.random.default_rng(seed)
    twin, start = PinocchioTwin.build(model), np.array([dof.position for dof in model.dofs])
    loads = axis_loads(model, start)
    assert_allclose(loads.holding, twin.set_state(start, start).gravity_forces(), atol=1e-10)
    for _ in range(20):
        twin.set_state(start + rng.uniform(-1, 1, len(start)), start)
        assert (abs(twin.gravity_forces()) <= loads.resistance + 1e-10).all()
        assert (twin.mass_matrix().diagonal() <= loads.inertia + 1e-10).all()


@pytest.mark.parametrize(("share", "subjects"), [(0.99, ["joint"]), (1.01, [])])
def test_a_joint_that_gravity_saturates_gets_a_finding(share, subjects):
    tuned = with_drives(slider(pull=G, max_effort=share * MASS * G))
    assert found(tuned, "drive_saturated") == subjects


@pytest.mark.parametrize("max_effort", [10, 100, np.inf])
@pytest.mark.parametrize("max_velocity", [0.5, np.inf])
def test_a_move_ends_without_overshoot_within_the_limits(max_effort, max_velocity):
    sim = Simulation(with_drives(slider(max_effort=max_effort, max_velocity=max_velocity)))
    sim.set_targets({"joint": 0.5})
    _, seen = watch(sim, 4, lambda sim: [sim.positions[0], sim.velocities[0], sim.efforts[0]])
    assert (abs(seen).max(axis=0) <= np.array([0.5, max_velocity, max_effort]) + 1e-9).all()
    assert sim.positions[0] == pytest.approx(0.5, abs=1e-4)


def misses(sim, tolerances):
    """Return the driven axes that are off their targets and have no finding to say so."""
    model = sim.model
    off = abs(sim.positions - sim.targets) > tolerances
    undamped = np.array(model.dof_names)[sim.parameters.damping == 0]  # a file's springs ring on
    excused = [*found(model, "drive_saturated"), *undamped]
    return [name for name in driven(model) if off[model.dof_index(name)] and name not in excused]


def settled_misses(sim, tolerances):
    for _ in range(10):  # some joints are slow
        if not misses(run(sim, 1), tolerances):
            break
    return misses(sim, tolerances)


def test_every_robot_of_the_corpus_holds_and_reaches(corpus):
    failures, saturated = {}, {}
    for path, model in corpus.items():
        sim = Simulation(with_drives(model))
        turns = np.array([turns for joint in model.all_joints for turns in joint.turns], bool)
        tolerances = np.where(turns, 1e-3, 1e-4)
        unheld = misses(run(sim, 1), tolerances)
        lower, upper, start = sim.parameters.lower, sim.parameters.upper, sim.targets.copy()
        reach = 0.1 * np.minimum(upper - lower, np.where(turns, 4 * np.pi, 10)).clip(0)
        sim.targets[:] += np.where(sim.targets + reach <= upper, reach, -reach)
        unreached = settled_misses(sim, tolerances)
        if path.stem == "ds__robotiq":
            # Its passive joints have as little as 0.1 rad of range, which stops some moves.
            passive = [not dof.driven for dof in sim.model.dofs]
            assert sim.limit_efforts[passive].any()
            sim.targets[:] = start + 0.1 * (sim.targets - start)
            unreached = settled_misses(sim, tolerances)
        if unheld or unreached:
            failures[path.stem] = unheld, unreached
        if weak := found(sim.model, "drive_saturated"):
            saturated[path.stem] = weak
    assert failures == {}
    assert "r_shoulder_lift_joint" in saturated["ds__pr2"]
    assert len(saturated) < 10
