"""Batches in contact beside MuJoCo's rollouts, one thread each, in steps of 5 ms."""

import mujoco
import numpy as np
from mujoco import rollout

import articulated_sim as asim
from benchmarks.support.mujoco_contacts import ContactTwin
from benchmarks.support.robots import humanoid, panda_with_box, standing_go2
from benchmarks.support.timing import fastest, print_table

DT, WORLDS, STEPS, HOLD = 0.005, 64, 200, 4
ROUGH = asim.HeightField(np.random.default_rng(0).uniform(0, 0.05, (80, 80)))


def among_boxes(model, count=200):
    rng = np.random.default_rng(0)
    places = [at for at in rng.uniform(-8, 8, (2 * count, 2)) if abs(at).max() > 1.2][:count]
    box = asim.Box((0.4, 0.4, 0.3))
    boxes = [
        asim.solid_object(f"box{k}", box, pose=asim.Frame((*at, 0.15)), fixed=True)
        for k, at in enumerate(places)
    ]
    return asim.compose(model, *boxes)


def scenes():
    """Yield each scene's name, its model, the noise on its targets [rad] and their trend."""
    go2 = standing_go2()
    yield "Go2 on ball feet, calm", go2, 0.0, {}
    yield "The same, with noise", go2, 0.4, {}
    yield "The same, on a height field", standing_go2(terrain=ROUGH), 0.4, {}
    yield "The same, among 200 boxes", among_boxes(go2), 0.4, {}
    yield "Go2 with its meshes, with noise", standing_go2(primitives=False), 0.4, {}
    yield "Humanoid, with noise", humanoid(), 0.4, {}
    yield "Panda pushing a box", panda_with_box(), 0.0, {"panda_joint1": 0.8}


def calls(model, noise, trend):
    """Return the batch, and a call for each engine that runs the same second from the start."""
    batch = asim.Batch(model, worlds=WORLDS, dt=DT, threads=1)
    shape = WORLDS, STEPS // HOLD, len(model.dof_names)
    targets = (
        np.random.default_rng(1).normal(0, noise, shape).repeat(HOLD, axis=1) + batch.targets[0]
    )
    for name, move in trend.items():
        targets[..., model.dof_index(name)] += np.linspace(0, move, STEPS)

    def ours():
        batch.reset()
        batch.rollout(targets, record=())

    twin = ContactTwin(model, dt=DT)
    kind = mujoco.mjtState.mjSTATE_FULLPHYSICS
    start = np.zeros(mujoco.mj_stateSize(twin.model, kind))
    mujoco.mj_getState(twin.model, twin.data, start, kind)
    controls = np.ascontiguousarray(targets[:8, :, [*map(model.dof_index, twin.driven)]])
    states, runner = np.empty((8, STEPS, len(start))), rollout.Rollout(nthread=0)

    def theirs():
        runner.rollout(twin.model, twin.data, start[None], controls, state=states)

    return batch, {"ours": ours, "theirs": theirs}


def row(name, model, noise, trend):
    batch, both = calls(model, noise, trend)
    times = fastest(both, rounds=3)
    ours, theirs = 1e6 * times["ours"] / WORLDS / STEPS, 1e6 * times["theirs"] / 8 / STEPS
    short = f"{batch.unconverged_steps.mean() / STEPS:.2%}"
    return name, batch.lanes, ours, theirs, theirs / ours, short


def floors():
    """The rover drives at 1 m/s over ever more triangles of the same size."""
    rover = asim.load("rover")
    for side in 24, 72, 225, 708:
        floor = asim.HeightField(np.zeros((side, side)), (0.2, 0.2))
        sim = asim.Simulation(asim.with_ground(rover, terrain=floor))
        wheels = np.array(["wheel" in name for name in sim.model.dof_names])
        sim.parameters.stiffness[wheels], sim.target_velocities[wheels] = 0, 8
        sim.step(500)
        start = sim.snapshot()
        bump = np.ptp(sim.rollout(steps=1000)["positions"][:, 2])
        time = fastest(
            {0: lambda sim=sim: sim.step(200)}, before=lambda s=sim, at=start: s.restore(at)
        )
        yield (
            f"{2 * (side - 1) ** 2:,}",
            1e6 * time[0] / 200,
            float(sim.velocities[0]),
            f"{bump:.1e}",
        )


def main():
    header = ["Scene", "Lanes", "Step, us", "MuJoCo", "Ratio", "Unconverged"]
    print_table("A second of motion with contact", header, [row(*scene) for scene in scenes()])
    header = ["Triangles", "Step, us", "Speed, m/s", "Rise and fall, m"]
    print_table("The rover on a level mesh, in steps of 1 ms", header, list(floors()))


if __name__ == "__main__":
    main()
