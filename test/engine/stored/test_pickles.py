"""What a release pickled must open in every later one. Never write a stored file again."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import articulated_sim as asim

G, DT, STEPS = 9.81, 0.001, 100


def stored_objects():
    """Return what each version's file holds: a crate on a floor, and a load that broke off."""
    lump = asim.Inertia(2.0, moments=(0.1, 0.1, 0.1))
    spring = asim.Dof(drive=asim.Drive(stiffness=1e4, damping=400, target=0.25))
    high, links = asim.Frame((5, 0, 10)), [asim.Link(n, inertia=lump) for n in ("cart", "load")]
    joints = [
        asim.Joint("rail", "prismatic", None, "cart", axis=(1, 0, 0), dofs=spring),
        asim.Joint("hook", "fixed", None, "load", parent_frame=high, break_force=1.0),
    ]
    crate = asim.solid_object("crate", asim.Box((1, 1, 1)), pose=asim.Frame((0, 0, 0.5)), mass=3)
    model = asim.with_ground(asim.compose(asim.Model("rig", links, joints), crate), friction=1.0)
    model = model.replace(contact=replace(model.contact, self_collision=False))
    sim, batch = asim.Simulation(model, dt=DT), asim.Batch(model, worlds=3, dt=DT)
    sim.parameters.upper[model.dof_index("rail")] = 0.2
    batch.masses[:, model.link_index("crate")] = 1, 2, 3
    sim.step(STEPS), batch.step(STEPS)
    return {"model": model, "snapshot": sim.snapshot(), "simulation": sim, "batch": batch}


@pytest.fixture(params=["version_1.pickle", "version_2.pickle", None])
def stored(request):
    if request.param is None:
        return pickle.loads(pickle.dumps(stored_objects()))
    return pickle.loads((Path(__file__).parent / request.param).read_bytes())


def goes_on(sim, *, rail, crate):
    assert sim.time == approx(STEPS * DT)
    sim.step(900)
    assert sim.link_velocity("load")[..., 2] == approx(-G * sim.time)
    assert sim.positions[..., sim.model.dof_index("rail")] == approx(rail)
    assert sim.contact_wrench("crate")[..., 2] == approx(G * np.array(crate))


def test_a_model_opens_whole(stored):
    assert stored["model"] == stored_objects()["model"]


def test_a_snapshot_goes_on(stored):
    sim = asim.Simulation(stored["model"], dt=DT)
    sim.restore(stored["snapshot"])
    assert [(event.joint, event.kind) for event in sim.events] == [("hook", "broke")]
    goes_on(sim, rail=0.25, crate=3)


def test_a_simulation_goes_on_with_its_parameters(stored):
    goes_on(stored["simulation"], rail=0.2, crate=3)


def test_a_batch_goes_on_with_its_masses(stored):
    goes_on(stored["batch"], rail=0.25, crate=[1, 2, 3])
