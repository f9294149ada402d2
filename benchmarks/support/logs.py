"""Simulated logs of machines whose parameters are known, and a pendulum's published model."""

import numpy as np

import articulated_sim as asim

CARRIERS = {"arm": "tool0", "delta": "platform"}
PAYLOAD = asim.Inertia(1.5, center=(0.01, 0.0, 0.04), moments=(2e-3, 2e-3, 1e-3))


def noisy_log(model, motion, seed=0):
    """Follow a motion with drives, and log it unevenly, with noise: 1e-4 rad, 2% of efforts."""
    sim, rng = asim.Simulation(asim.with_drives(model)), np.random.default_rng(seed)
    axes, times = [model.dof_index(name) for name in motion.axes], motion.times
    targets, rates = np.full((2, len(times), len(model.dofs)), np.nan)
    targets[:, axes], rates[:, axes] = motion.positions, motion.velocities
    record = sim.rollout(targets, target_velocities=rates, record=("positions", "efforts"))
    rows = np.cumsum(rng.integers(3, 6, len(times) // 5 * 2))
    rows = rows[rows < len(times)]
    log = {"time": times[rows]}
    for name, k in zip(motion.axes, axes, strict=True):
        positions, efforts = record["positions"][rows, k], record["efforts"][rows, k]
        noise = rng.normal(size=(2, len(rows)))
        log[f"{name}.position"] = positions + (1e-4 if model.dof_turns[k] else 1e-5) * noise[0]
        log[f"{name}.effort"] = efforts + 0.02 * np.sqrt(np.mean(efforts**2)) * noise[1]
    return log


def payload_log(example, seed=0):
    """Return the example, and a log of it with a load and friction that it does not know."""
    model, link = asim.load(example), CARRIERS[example]
    motion = asim.excite(model, payload=link, dt=0.001)
    real = model.with_link(link, inertia=asim.Inertia.combined([model.link(link).inertia, PAYLOAD]))
    for name in motion.axes[:3]:
        real = real.with_dof(name, friction=asim.Friction(static=0.4, dynamic=0.4), damping=0.3)
    return model, noisy_log(real, motion, seed)


def published_pendulum(rough):
    """Return the pendulum with the values that DFKI's Underactuated Lab gives for design A.0."""
    for link, joint, mass, arm, inertia, friction in (
        ("upper", "shoulder", 0.559, 0.300, 0.0535, 0.093),
        ("lower", "elbow", 0.604, 0.184, 0.0239, 0.078),
    ):
        moment = inertia - mass * arm**2
        rough = rough.with_link(
            link, inertia=asim.Inertia(mass, center=(0, 0, -arm), moments=[moment] * 3)
        )
        dry = asim.Friction(static=friction, dynamic=friction)
        rough = rough.with_dof(joint, friction=dry, damping=0.001, armature=36 * 7.66e-5)
    return rough
