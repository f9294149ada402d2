"""Fits to logs of machines whose parameters are known, and to a real pendulum."""

import json

import numpy as np
import pinocchio as pin
import pytest
from pytest import approx
from scipy.signal import savgol_filter

import articulated_sim as asim
from benchmarks.support.logs import CARRIERS, PAYLOAD, noisy_log, payload_log, published_pendulum


def assert_physical(model):
    for link in model.links:
        least, middle, most = np.linalg.eigvalsh(link.inertia.matrix)
        assert min(link.inertia.mass, least) >= 0
        assert least + middle >= most - 1e-12


@pytest.mark.parametrize("example", CARRIERS)
def test_a_payload_comes_back_within_a_percent(example):
    model, log = payload_log(example)
    fit = asim.identify(model, log, payload=CARRIERS[example])
    mass = fit.parameters["payload.mass"]
    assert fit.model.total_mass - model.total_mass == approx(PAYLOAD.mass, rel=0.01)
    assert abs(mass.value - PAYLOAD.mass) < 4 * mass.uncertainty < 0.04 * PAYLOAD.mass
    assert fit.model.links[:-1] == model.links
    assert fit.model.dofs[0].friction.dynamic == approx(0.4, rel=0.15)
    assert_physical(fit.model)


def test_what_the_log_tells_is_right_and_the_rest_stays(guess, real, log):
    fit = asim.identify(guess, log)
    assert not fit.findings
    for name, true in {
        "elbow.friction": 0.2,
        "elbow.damping": 0.1,
        "lower.moment_y": 0.013,
    }.items():
        found = fit.parameters[name]
        assert found.status == "fitted"
        assert abs(found.value - true) < 4 * found.uncertainty < 0.3 * true
    assert fit.parameters["upper.mass"].status == "in a sum"
    assert any("upper.mass" in name for name in fit.sums)
    for link in "upper", "lower":  # along the hinges' axis, nothing shows
        assert fit.parameters[f"{link}.moment_x"].status == "kept"
        assert fit.model.link(link).inertia.center[0] == 0
    ours, theirs = asim.Simulation(fit.model), asim.Simulation(real)
    ours.positions = theirs.positions = ours.velocities = theirs.velocities = 1.0, -2.0
    assert ours.inverse_dynamics([5, 5]) == approx(theirs.inverse_dynamics([5, 5]), abs=0.03)
    assert_physical(fit.model)


def test_the_part_that_judges_is_not_fitted(guess, log):
    spoilt = log | {"elbow.effort": log["elbow.effort"] + 5.0 * (log["time"] > 17)}
    fit, clean = asim.identify(guess, spoilt), asim.identify(guess, log)
    assert fit.parameters["elbow.friction"].value == approx(
        clean.parameters["elbow.friction"].value, 1e-3
    )
    assert [(finding.code, finding.subject) for finding in fit.findings] == [("fit_poor", "elbow")]


def test_a_log_that_no_body_could_give_leaves_a_physical_one(guess, log):
    fit = asim.identify(guess, log | {"elbow.effort": -log["elbow.effort"]})
    assert_physical(fit.model)
    assert "fit_poor" in [finding.code for finding in fit.findings]


def test_a_whole_arm_predicts_another_motion():
    real = asim.load("arm")
    guess = real.replace(
        links=[asim.Link(x.name, inertia=x.inertia.scaled(0.7)) for x in real.links]
    )
    first, second = (noisy_log(real, asim.excite(real, dt=0.001, seed=seed)) for seed in (0, 1))
    fit = asim.identify(guess, first)
    assert_physical(fit.model)
    judged = asim.identify(fit.model, second, fit=(), held_out=0.9)
    for name in "shoulder_pan", "shoulder_lift", "elbow":
        assert judged.axes[name].error < 0.02 * judged.axes[name].effort  # the noise of one sample


def test_the_real_pendulum_is_predicted_better_than_by_its_published_values(shared_data, tmp_path):
    """By Pinocchio, from the saved file, against raw efforts that the fit was never given."""
    rough = asim.load(shared_data / "logs" / "pendulum.urdf")
    table = np.genfromtxt(
        shared_data / "logs" / "pendulum_sweep.csv", delimiter=",", names=True, deletechars=""
    )
    seen, unseen = np.split(table, [9000])
    fit = asim.identify(rough, {name: seen[name] for name in table.dtype.names})
    positions, efforts = (
        np.transpose([unseen[f"{axis}.{part}"] for axis in rough.dof_names])
        for part in ("position", "effort")
    )
    step = np.diff(unseen["time"]).mean()
    q, v, a = (savgol_filter(positions, 101, 3, order, step, axis=0) for order in range(3))

    def errors(model):
        asim.save(model, tmp_path / "model.urdf")
        twin = pin.buildModelFromUrdf(str(tmp_path / "model.urdf"))
        data, circles = twin.createData(), np.stack([np.cos(q), np.sin(q)], -1).reshape(-1, 4)
        rigid = np.array(
            [pin.rnea(twin, data, *state).copy() for state in zip(circles, v, a, strict=True)]
        )
        laws = (
            twin.friction * np.sign(v) + twin.damping * v + [dof.armature for dof in model.dofs] * a
        )
        return np.sqrt(np.mean((rigid + laws - efforts) ** 2, axis=0))

    assert (errors(fit.model) < errors(published_pendulum(rough))).all()
    assert_physical(fit.model)


def test_reports_keep_names_as_text(guess, log, tmp_path):
    fit = asim.identify(guess.replace(name="<b>&"), log)
    fit.save(tmp_path / "fit.html")
    fit.save(tmp_path / "fit.json")
    page, document = (
        (tmp_path / "fit.html").read_text("utf-8"),
        json.loads((tmp_path / "fit.json").read_text()),
    )
    assert "<b>" not in page
    assert page.count("<img") == 2
    assert document["parameters"]["upper.moment_x"]["uncertainty"] is None
    assert document["axes"]["elbow"]["error"] == fit.axes["elbow"].error
    with pytest.raises(asim.InputError, match=r"\.html or \.json"):
        fit.save(tmp_path / "fit.pdf")


def test_a_floating_base_is_refused(log):
    with pytest.raises(asim.InputError, match="Fix the base"):
        asim.identify(asim.load("quadruped"), log)


@pytest.mark.parametrize("example", ["arm", "four_bar"])
def test_a_designed_motion_keeps_to_the_limits_and_ends_at_rest(example):
    model = asim.load(example)
    motion, mechanism = asim.excite(model, duration=8.0, dt=0.002), asim.Mechanism(model)
    dofs = [model.dof(name) for name in motion.axes]
    assert (motion.positions >= [dof.limit.lower for dof in dofs]).all()
    assert (motion.positions <= [dof.limit.upper for dof in dofs]).all()
    assert (abs(motion.velocities) <= [dof.max_velocity for dof in dofs]).all()
    assert motion.positions[-1] == approx(
        [mechanism.solution.positions[name] for name in motion.axes]
    )
    assert not motion.velocities[[0, -1]].any()
    assert np.gradient(motion.positions, 0.002, axis=0) == approx(motion.velocities, abs=1e-3)
    assert np.gradient(motion.velocities, 0.002, axis=0) == approx(motion.accelerations, abs=0.1)


def test_a_designed_motion_tells_more_than_one_sine(guess, real, log):
    motion = asim.excite(guess, dt=0.001, speed=6.0)
    motion.positions[:] = 2.5 * np.sin(0.5 * motion.times)[:, None]
    motion.velocities[:] = 1.25 * np.cos(0.5 * motion.times)[:, None]
    fits = asim.identify(guess, log), asim.identify(guess, noisy_log(real, motion))
    designed, plain = (fit.parameters["elbow.damping"].uncertainty for fit in fits)
    assert designed < 0.5 * plain


def test_weak_motors_get_a_smaller_motion_or_a_refusal(guess):
    weak = guess.with_dof("shoulder", max_effort=2.0)
    motion, sim = asim.excite(weak, duration=6.0), asim.Simulation(weak)
    for sim.positions, sim.velocities, accelerations in zip(
        motion.positions, motion.velocities, motion.accelerations, strict=True
    ):
        assert abs(sim.inverse_dynamics(accelerations)[0]) < 2.0
    with pytest.raises(asim.InputError, match="motors can hold its start pose"):
        asim.excite(weak.with_dof("shoulder", position=1.5))
