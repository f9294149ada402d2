"""The states in which `linearize` is checked, each with a size for central differences.

Contacts are pressed in by less than a micrometre, and a greater change would open them.
"""

import articulated_sim as asim


def _driven(example, **options):
    return asim.Simulation(asim.with_drives(asim.load(example)), **options)


def arm():
    sim = _driven("arm")
    sim.targets += 0.05
    sim.step(30)
    return sim


def delta():
    sim = _driven("delta", tolerance=1e-12)
    sim.targets[sim.model.dof_index(sim.linearize().axes[0])] += 0.05
    sim.step(30)
    return sim


def grasp():
    sim = _driven("grasp", tolerance=1e-12)
    sim.set_targets({"grip": 0.0})
    sim.step(1500)
    sim.set_targets({"lift": 0.15})
    sim.step(1500)
    return sim


def standing():
    sim = _driven("quadruped", tolerance=1e-12)
    sim.step(3000)
    return sim


def sliding():
    sim = standing()
    sim.parameters.contact_friction[:] = 0.2
    sim.velocities[:2] = 1.0, 0.4
    sim.step(100)
    return sim


CASES = {
    "arm": (arm, 1e-6),
    "Delta": (delta, 1e-6),
    "grasp": (grasp, 1e-8),
    "standing quadruped": (standing, 1e-8),
    "sliding quadruped": (sliding, 1e-8),
}
