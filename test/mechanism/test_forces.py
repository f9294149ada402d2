import math

import numpy as np
import pytest
from mechanism_cases import G, carriage, derivative, lever, piston, rssr
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim import Drive, Friction, Inertia, Joint, Limit, Link, Mechanism
from articulated_sim.mechanism import AnalysisError, Load, Payload
from benchmarks.support import mechanisms


def effort(model, position=0.0, velocity=0.0, acceleration=0.0, **options):
    mechanism = Mechanism(model)
    mechanism.solve([position], velocities=[velocity], accelerations=[acceleration])
    [value] = mechanism.inverse_dynamics(**options).efforts.values()
    return value


def test_the_scissor_lifts_holding_force_by_virtual_work():
    model = asim.load("scissor_lift")

    def energy(stroke):
        length = 0.8 + stroke
        rise = np.sqrt((length**2 - 0.49) / 2.4)  # of one stage
        slope = 1.7 * rise / length  # the sine of the cylinder's angle
        # For each link: the height of its origin, and the sine of its x axis's angle.
        places = {
            "lower_inner": (0, rise),
            "lower_outer": (0, rise),
            "upper_inner": (rise, rise),
            "upper_outer": (rise, rise),
            "deck": (2 * rise, 0),
            "upper_roller": (2 * rise, 0),
            "barrel": (0.15 * rise, slope),
            "ram": (1.85 * rise, slope),
        }
        parts = ((model.link(name).inertia, *place) for name, place in places.items())
        return G * (250 * 2 * rise + sum(i.mass * (z + i.center[0] * s) for i, z, s in parts))

    mechanism = Mechanism(model)
    for stroke in np.linspace(0, 0.55, 12):
        result = mechanism.solve({"lift": stroke}, velocities={"lift": 0.1})
        held = mechanism.holding_forces(result, loads=Payload("deck", 250, center=(0.9, 0.2, 0.3)))
        assert held == {"lift": pytest.approx(derivative(energy, stroke), rel=1e-9)}


def with_losses(model):
    """Add every passive law, so that the simulation has to agree with each."""
    for name in model.dof_names:
        model = model.with_dof(name, damping=0.01, armature=1e-3)
    for name in model.link_names:
        model = model.with_link(name, linear_damping=0.1, angular_damping=0.2)
    return model.replace(gravity=(1.0, 2.0, -9.0))


FED_FORWARD = {
    "four_bar": (lambda: with_losses(asim.load("four_bar")), [0.8]),
    "slider_crank": (lambda: asim.load("slider_crank"), [0.8]),
    "gripper": (lambda: asim.load("gripper"), [-0.2]),
    "scissor_lift": (lambda: asim.load("scissor_lift"), [0.008]),
    "delta": (lambda: with_losses(asim.load("delta")), [0.3, 0.1, -0.1]),
    "stewart": (lambda: asim.load("stewart"), [0.02, 0.01, 0, -0.01, 0.01, 0.02]),
    "rssr": (rssr, [0.5]),
}


@pytest.mark.parametrize("name", FED_FORWARD)
def test_efforts_fed_forward_reproduce_the_motion(name):
    from scipy.interpolate import CubicSpline

    make, reach = FED_FORWARD[name]
    mechanism, reach, rate = Mechanism(make()), np.array(reach), 5.0
    drives = [mechanism.model.dof_index(name) for name in mechanism.driven]
    start, times, results = mechanism.positions[drives], np.linspace(0, 0.5, 51), []
    for angle in rate * times:
        results.append(
            mechanism.solve(
                start + reach * (1 - math.cos(angle)),
                velocities=reach * rate * math.sin(angle),
                accelerations=reach * rate**2 * math.cos(angle),
            )
        )
    forces = [mechanism.inverse_dynamics(result, bearings=False) for result in results]
    efforts = CubicSpline(times, [list(each.efforts.values()) for each in forces])

    sim = asim.Simulation(mechanism.model, dt=1e-4)
    for step, applied in enumerate(efforts((np.arange(5000) + 0.5) * sim.dt), 1):
        sim.applied_efforts[drives] = applied
        sim.step()
        if step % 100 == 0:
            assert_allclose(
                sim.positions[drives], results[step // 100].position_array[drives], atol=1e-4
            )


def test_andrews_published_start_with_its_spring_and_pin_force():
    mechanism = Mechanism(mechanisms.andrews(), driven=["beta"])
    result = mechanism.solve(accelerations={"beta": 14222.44391995411})
    forces = mechanism.inverse_dynamics(result)
    assert result.accelerations["Theta"] == pytest.approx(-10666.83293996559, rel=1e-9)
    assert forces.efforts["beta"] == pytest.approx(mechanisms.ANDREWS_TORQUE, rel=1e-8)
    pin = forces.bearings["pin_gamma"].force
    assert_allclose(pin, (98.56687039624109, -6.122688344255663, 0), atol=1e-6)


@pytest.mark.parametrize("name", ["delta", "stewart", "scissor_lift"])
def test_bearing_loads_balance_every_link(name):
    mechanism = Mechanism(asim.load(name))
    model, count = mechanism.model, len(mechanism.driven)
    result = mechanism.solve(velocities=np.linspace(0.3, -0.2, count), accelerations=[2.0] * count)
    bearings = mechanism.inverse_dynamics().bearings
    for link in model.links[1:]:
        pose, spin = result.link_pose(link.name), result.link_velocity(link.name)[3:]
        linear, angular = np.split(result.link_acceleration(link.name), 2)
        arm = pose[:3, :3] @ link.inertia.center
        inertia = pose[:3, :3] @ link.inertia.matrix @ pose[:3, :3].T
        linear += np.cross(angular, arm) + np.cross(spin, np.cross(spin, arm))
        force = link.inertia.mass * (linear - model.gravity)
        torque = inertia @ angular + np.cross(spin, inertia @ spin)
        for joint in model.joints:
            sign, bearing = (
                (joint.child == link.name) - (joint.parent == link.name),
                bearings[joint.name],
            )
            force -= sign * bearing.force
            lever_arm = bearing.position - pose[:3, 3] - arm
            torque -= sign * (bearing.moment + np.cross(lever_arm, bearing.force))
        assert_allclose([force, torque], 0, atol=1e-7)
    for joint in model.joints:
        if joint.type == "spherical":
            assert_allclose(bearings[joint.name].moment, 0, rtol=0, atol=1e-9)


def test_loads_that_redundant_constraints_leave_open_are_marked():
    forces = Mechanism(asim.load("four_bar")).inverse_dynamics()
    assert [finding.code for finding in forces.findings] == ["bearings_undetermined"]
    for bearing in forces.bearings.values():
        assert not bearing.determined
        # Out of its plane only: the force along y, and the moments about x and z.
        assert_allclose(
            np.linalg.norm(bearing.undetermined, axis=0), [0, 1, 0, 1, 0, 1], rtol=0, atol=1e-9
        )
    delta = Mechanism(asim.load("delta")).inverse_dynamics()
    assert all(bearing.determined for bearing in delta.bearings.values())


def test_an_external_load_has_its_own_column():
    mechanism = Mechanism(asim.load("slider_crank"))
    result = mechanism.solve({"crank": 2.0}, velocities={"crank": 10.0})
    bare = mechanism.inverse_dynamics(result)
    pressed = mechanism.inverse_dynamics(result, loads=[Load("piston", force=(-500, 0, 0))])
    share = 500 * derivative(piston, 2.0)
    assert bare.external == {"crank": 0}
    assert pressed.external["crank"] == pytest.approx(share, abs=1e-9)
    assert pressed.efforts["crank"] == pytest.approx(bare.efforts["crank"] + share, abs=1e-9)
    assert mechanism.solution is result


def test_each_term_on_a_lever():
    weight = G * math.cos(0.3)
    assert effort(lever(), 0.3, 2, 3) == pytest.approx(weight + 0.6 * 3)
    assert effort(lever(armature=0.4, damping=0.5), 0.3, 2, 3) == pytest.approx(weight + 3 + 1)
    payload = Payload("lever", 3, center=(1, 0, 0), moments=(0, 0.2, 0))
    assert effort(lever(), 0.3, 2, 3, loads=payload) == pytest.approx(4 * weight + 3.8 * 3)
    pushes = {"force": (0, 0, 10), "point": (1, 0, 0), "torque": (0, -1, 0)}
    turning, upright = (Load("lever", local=local, **pushes) for local in (True, False))
    assert effort(lever(), 0.3, loads=turning) == pytest.approx(weight - 11)
    assert effort(lever(), 0.3, loads=upright) == pytest.approx(weight - 10 * math.cos(0.3) - 1)
    soft = Limit(-0.1, 0.1, stiffness=100)
    assert effort(lever(limit=soft), 0.3) == pytest.approx(weight + 20)
    sideways = Mechanism(lever(position=0.3), gravity=(5, 0, 0))
    assert sideways.holding_forces() == {"hinge": pytest.approx(5 * math.sin(0.3))}


def test_dry_friction_slides_breaks_away_and_does_not_help_to_hold():
    model = carriage(friction=Friction(static=5, dynamic=3))
    assert effort(model, 0, 1, -1) == pytest.approx(-10 + 3)
    assert effort(model, 0, 0, -1) == pytest.approx(-10 - 5)
    assert effort(model) == 0


def test_friction_grows_with_the_load_as_in_a_simulation():
    model = carriage(friction=Friction(load_coefficient=0.2), velocity=1.0)
    sim = asim.Simulation(model)
    sim.applied_efforts[0] = effort(model, 0, 1, 2)
    sim.step(10)
    before = sim.velocities[0]
    sim.step(100)
    assert (sim.velocities[0] - before) / 0.1 == pytest.approx(2, abs=1e-6)
    assert sim.applied_efforts[0] == pytest.approx(20 + 0.2 * math.hypot(10 * G, 20))


def test_friction_and_springs_of_passive_joints_reach_the_drive():
    model = asim.load("slider_crank").replace(gravity=(0, 0, 0))
    rough = model.with_dof("slider", friction=Friction(static=20, dynamic=20))
    slope = derivative(piston, 2.0)
    assert effort(rough, 2, 1) - effort(model, 2, 1) == pytest.approx(20 * abs(slope))
    sprung = model.with_dof("slider", drive=Drive(stiffness=1000, target=0.3))
    assert effort(sprung, 2) == pytest.approx(1000 * (piston(2.0) - 0.3) * slope)


def test_the_joints_that_drove_a_result_hold_it():
    mechanism = Mechanism(asim.load("slider_crank"))
    by_crank = mechanism.holding_forces(mechanism.solve({"crank": 2.0}))["crank"]
    by_slider = mechanism.holding_forces(mechanism.solve({"slider": piston(2.0)}))
    assert by_slider == {"slider": pytest.approx(by_crank / derivative(piston, 2.0))}


@pytest.mark.parametrize("inertia", [Inertia(), Inertia(-1), Inertia(1, moments=(-1, 1, 1))])
def test_one_link_without_usable_mass_switches_the_analysis_off(inertia):
    mechanism = Mechanism(asim.load("four_bar").with_link("coupler", inertia=inertia))
    assert mechanism.solve({"crank": 1.0}).converged
    for analysis in mechanism.holding_forces, mechanism.inverse_dynamics:
        with pytest.raises(AnalysisError, match=r"^coupler: ") as raised:
            analysis()
        assert [finding.code for finding in raised.value.findings] == ["mass_unusable"]


def test_a_massless_base_and_a_tool_frame_are_no_obstacle():
    model = asim.load("four_bar").with_link("base", inertia=Inertia())
    model = model.adding(Link("tool"), Joint("tool", "fixed", "coupler", "tool"))
    assert effort(model) == pytest.approx(effort(asim.load("four_bar")))


def test_over_actuation_is_reported_and_no_split_is_invented():
    model = asim.load("four_bar").replace(root="base").adding(*lever().links, *lever().joints)
    mechanism = Mechanism(model, driven=["crank", "rocker", "hinge"])
    forces = mechanism.inverse_dynamics(mechanism.solve({"crank": 1.0}), bearings=False)
    assert_allclose(list(forces.efforts.values()), [math.nan, math.nan, G])
    assert {(f.code, f.subject) for f in forces.findings} == {
        ("overactuated", "crank"),
        ("overactuated", "rocker"),
    }
    with pytest.raises(AnalysisError, match="same motion as rocker"):
        mechanism.holding_forces()


def test_a_load_that_no_drive_holds_is_refused():
    with pytest.raises(AnalysisError, match="hinge: It is loaded, and no drive holds it"):
        Mechanism(lever(passive=True)).holding_forces()
    assert Mechanism(lever(passive=True, position=-math.pi / 2)).holding_forces() == {}


def test_a_load_on_an_idle_spin_is_noted():
    forces = Mechanism(rssr()).inverse_dynamics(loads=Load("rod", torque=(1, 1, 1)))
    assert [(f.code, f.subject) for f in forces.findings] == [("idle_spin_loaded", "rod")]


def test_singular_and_unsolved_poses_are_refused():
    mechanism = Mechanism(mechanisms.double_four_bar())
    with pytest.raises(AnalysisError, match="singular"):
        mechanism.holding_forces(mechanism.solve({"foot0": math.pi / 2}))
    lift = Mechanism(asim.load("scissor_lift"))
    with pytest.raises(AnalysisError, match="limits"):
        lift.holding_forces(lift.solve({"lift": 2.0}))


@pytest.mark.parametrize(("position", "velocity"), [(0.1, 2.0), (0.1, -9.0), (0.0, 2.0)])
def test_a_soft_limit_of_no_width_is_a_spring_and_damper(position, velocity):
    spring = Limit(0.0, 0.0, stiffness=50.0, damping=3.0)
    more = effort(carriage(limit=spring), position, velocity) - effort(
        carriage(), position, velocity
    )
    assert more == pytest.approx(50.0 * position + 3.0 * velocity)
