"""Many bodies at once: heavy on light, random heaps, snapshots and batches."""

import numpy as np
import pytest
from collision_rig import pose
from pytest import approx

import articulated_sim as asim

CUBE = asim.Box((0.2, 0.2, 0.2))


def heap(seed, count=12):
    rng = np.random.default_rng(seed)
    objects = []
    for index in range(count):
        size = rng.uniform(0.08, 0.2, 3)
        solids = asim.Box(size), asim.Sphere(size[0] / 2), asim.Cylinder(size[0] / 2, size[1])
        solid = (*solids, asim.Capsule(size[0] / 3, size[1]))[index % 4]
        start = pose((*rng.normal(0, 0.03, 2), 0.36 * index), rng.uniform(-3, 3, 3))
        objects.append(
            asim.solid_object(f"o{index}", solid, pose=start, mass=10 ** rng.uniform(-1, 1))
        )
    return asim.with_ground(asim.compose(*objects), friction=0.6)


@pytest.mark.parametrize("dt", [1e-3, 1 / 240])
@pytest.mark.parametrize("layout", ["column", "legs"])
def test_a_thousand_tonnes_rest_on_one_kilogram_boxes(layout, dt):
    if layout == "column":
        places, top, load = [(0, 0, 0.1), (0, 0, 0.3), (0, 0, 0.5)], 0.7, CUBE
    else:
        places, top, load = (
            [(0.3, 0, 0.1), (-0.3, 0.3, 0.1), (-0.3, -0.3, 0.1)],
            0.3,
            asim.Box((1, 1, 0.2)),
        )
    light = [asim.solid_object(f"b{i}", CUBE, pose=pose(p), mass=1) for i, p in enumerate(places)]
    heavy = asim.solid_object("heavy", load, pose=pose((0, 0, top)), mass=1e6)
    sim = asim.Simulation(asim.with_ground(asim.compose(heavy, *light)), dt=dt)
    for _ in range(50):
        sim.step(round(0.1 / dt))
        assert sim.penetration() < 1e-4
    assert sim.positions[:3] == approx([0, 0, top], abs=1e-4)
    assert sim.contact_wrench("ground")[2] == approx(-9.81 * (1e6 + 3), rel=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_a_random_heap_gains_no_energy(seed):
    sim = asim.Simulation(heap(seed), dt=2e-3, integrator=("euler", "midpoint")[seed % 2])
    energies = [sim.energy()]
    for _ in range(100):
        sim.step(10)
        energies.append(sim.energy())
    assert np.isfinite(sim.positions).all()
    # Parting an overlap lifts a body a little: at most all the weight by 0.1 mm.
    assert np.diff(energies).max() < 9.81 * sim.model.total_mass * 1e-4
    assert energies[-1] < 0.5 * energies[0]
    assert sim.penetration() < 1e-4


@pytest.mark.parametrize("offset", [0.0, 0.3])
@pytest.mark.parametrize("speed", [10, 100])
def test_a_loose_body_that_tumbles_keeps_its_energy_under_euler(offset, speed):
    brick = asim.Shape(asim.Box((0.1, 0.2, 0.4)), frame=asim.Frame((offset, 0, 0)))
    model = asim.with_ground(asim.solid_object("brick", brick))
    sim = asim.Simulation(model, dt=2e-3, gravity=(0, 0, 0), integrator="euler")
    sim.positions[2], sim.velocities[3:] = 1e6, speed * np.array([0.3, 1, 0.2])

    def spin():
        """Return the energy of rotation, doubled, and the size of the angular momentum."""
        own = sim.link_pose("brick")[:3, :3].T @ sim.velocities[3:]
        momentum = model.link("brick").inertia.matrix @ own
        return own @ momentum, np.linalg.norm(momentum)

    energy, momentum = spin()
    sim.step(1000)
    assert spin()[0] == approx(energy, rel=1e-8)
    # Each step turns the momentum with an error of the fourth order in its angle.
    assert spin()[1] == approx(momentum, rel=1000 * (speed * sim.dt) ** 4 / 10)


def test_a_snapshot_replays_bit_for_bit_in_another_simulation():
    sim, other = asim.Simulation(heap(0)), asim.Simulation(heap(0))
    sim.step(700)
    other.step(100)
    other.restore(sim.snapshot())
    for _ in range(5):
        sim.step(100)
        other.step(100)
        assert len(other.contacts())  # asking changes nothing
    assert sim.positions.tobytes() == other.positions.tobytes()
    assert sim.velocities.tobytes() == other.velocities.tobytes()


def test_a_batch_of_heaps_is_so_many_simulations():
    batch, speeds = asim.Batch(heap(1, 4), worlds=3, threads=2), (0.0, 0.3, -0.5)
    batch.velocities[:, 6] = speeds
    for _ in range(3):
        batch.step(200)
    for world, speed in enumerate(speeds):
        sim = asim.Simulation(heap(1, 4))
        sim.velocities[6] = speed
        sim.step(600)
        assert batch.positions[world] == approx(sim.positions, abs=1e-9)


def test_worlds_side_by_side_slide_and_land_each_in_its_own_way():
    model = asim.with_ground(asim.solid_object("box", asim.Box((0.4, 0.4, 0.2))), friction=0.5)
    speeds = np.linspace(0, 2, 11)
    batch = asim.Batch(model, worlds=len(speeds))
    batch.velocities[:, 0] = speeds
    batch.positions[0, 2] += 0.5
    batch.step(1000)
    assert batch.positions[:, 0] == approx(speeds**2 / 9.81, abs=1e-5)
    assert batch.positions[:, 2] == approx(0.1, abs=2e-5)


@pytest.mark.parametrize("choice", [{"integrator": "rk4"}, {"backend": "numpy"}], ids=str)
def test_what_cannot_solve_contacts_says_so(choice):
    with pytest.raises(asim.ArticulationError, match="ontact"):
        asim.Simulation(heap(0, 1), **choice).step()
