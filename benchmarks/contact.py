"""Contact beside MuJoCo at the same step: time, the worst step, penetration and creep."""

import time
from functools import partial

import mujoco
import numpy as np

import articulated_sim as asim
from benchmarks.support.mujoco_contacts import ContactTwin
from benchmarks.support.timing import fastest, print_table
from benchmarks.support.walls import HEIGHT, bricks

SOLVERS = ("NEWTON", "CG", "PGS")
HEADER = [
    "Scene",
    "Engine",
    "Step, us",
    "Our share",
    "Worst step, us",
    "Penetration, m",
    "Creep, m",
]
WALL_DT = 0.002
WALLS = {100: (12, 8), 200: (12, 16), 500: (62, 8), 1000: (62, 16)}


class Ours:
    def __init__(self, model, dt, integrator=None):
        self.sim = asim.Simulation(model, dt=dt, integrator=integrator)
        self.name = f"ours, {self.sim.integrator}"
        self.sim.compile()
        self.step, self.penetration = self.sim.step, self.sim.penetration
        self.aim, self._start = self.sim.set_targets, self.sim.snapshot()

    def reset(self):
        self.sim.restore(self._start)

    def places(self, links):
        return self.sim.link_poses()[[*map(self.sim.model.link_index, links)], :3, 3]


class Theirs(ContactTwin):
    """With `firm`, it has elliptic cones and the no-slip pass that MuJoCo offers against creep."""

    def __init__(self, model, dt, solver, *, firm=False, **options):
        self.name = f"MuJoCo, {solver}{', no slip' if firm else ''}"
        super().__init__(model, dt=dt, solver=solver, **options)
        # With its default softness a linkage gives way, and a gripper lifts nothing.
        self.model.eq_solref[:], self.model.eq_solimp[:, :2] = (2 * dt, 1), 0.9999
        if firm:
            self.model.opt.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
            self.model.opt.impratio, self.model.opt.noslip_iterations = 10, 3

    def aim(self, targets):
        for name, target in targets.items():
            self.data.ctrl[self.driven.index(name)] = target


def watch(engine, steps, every):
    """Return the CPU time of each step, and the deepest penetration."""
    times, deepest = np.zeros(steps), 0.0
    for index in range(steps):
        start = time.thread_time()
        engine.step()
        times[index] = time.thread_time() - start
        if index % every == 0:
            deepest = max(deepest, engine.penetration())
    return times, deepest


def replayed(engine, run, repeats):
    """Runs repeat exactly, so each step's least time over them is free of the machine's noise."""
    results = []
    for _ in range(repeats):
        engine.reset()
        results.append(run(engine))
    return np.min([times for times, _ in results], axis=0), results[0][1]


def rows(scene, results):
    ours = results[0][1]
    for name, mean, worst, deepest, creep in results:
        creep = "" if creep is None else f"{creep:.1e}"
        yield scene, name, 1e6 * mean, ours / mean, 1e6 * worst, f"{deepest:.1e}", creep


def holding(scene, model, link, moves, solvers):
    """Make the moves, 1.5 s each, and then time the hold and see how far a link creeps in 60 s."""
    apart = [name for name in model.link_names if name not in ("ground", "block")]
    peer = partial(Theirs, model, 1e-3, apart=apart, planar=True)
    engines = [Ours(model, 1e-3), *([Ours(model, 1e-3, "euler")] if model.tree.loops else [])]
    engines += [*map(peer, solvers), peer("NEWTON", firm=True)]

    def run(engine):
        parts = []
        for targets in moves:
            engine.aim(targets)
            parts.append(watch(engine, 1500, 1))
        return np.concatenate([times for times, _ in parts]), max(deep for _, deep in parts)

    runs = [replayed(engine, run, 3) for engine in engines]
    calls = {engine.name: partial(engine.step, 20) for engine in engines}
    means, results = fastest(calls, rounds=10, burst=0.0005), []
    for engine, (times, deepest) in zip(engines, runs, strict=True):
        start = engine.places([link])
        assert start[0, 2] > 0.1, f"{engine.name} was not holding the {link} up while it was timed"
        engine.step(60_000)
        creep = np.linalg.norm(engine.places([link]) - start)
        results.append((engine.name, means[engine.name] / 20, times.max(), deepest, creep))
    later = fastest(calls, rounds=10, burst=0.0005)
    return [(*row, 1e6 * later[row[1]] / 20) for row in rows(scene, results)]


def wall(count, *, struck):
    """A wall, and if it is `struck` a ball of 1,500 kg that is thrown at it."""
    columns, height = WALLS[count]
    parts = list(bricks(columns, height))
    if struck:
        start = asim.Frame((0, -0.6, 0.5 * height * HEIGHT))
        shape = asim.Shape(asim.Sphere(0.45), friction=0.6)
        ball = asim.solid_object("ball", shape, pose=start, mass=1500)
        parts.append(ball.with_dof("ball/y", velocity=6.0))
    return asim.with_ground(asim.compose(*parts), friction=0.6)


def wall_run(engine, links, *, struck, repeats=2):
    """Time 2 s of a collapse, or the 0.5 s of standing that follow 0.5 s of settling."""
    skipped, places = 0 if struck else 250, []

    def run(engine):
        if skipped:
            engine.step(skipped)
        places.append(engine.places(links))
        return watch(engine, 1000 if struck else 250, 5)

    times, deepest = replayed(engine, run, repeats)
    creep = None if struck else np.linalg.norm(engine.places(links) - places[-1], axis=1).max()
    return engine.name, times.mean(), times.max(), deepest, creep


def walls(*, struck):
    model = wall(200, struck=struck)
    links = [name for name in model.link_names if name.startswith("brick")]
    # MuJoCo's PGS would take many minutes here.
    peers = [Theirs(model, WALL_DT, solver, islands=struck) for solver in SOLVERS[:2]]
    results = [wall_run(Ours(model, WALL_DT), links, struck=struck)]
    results += [wall_run(peer, links, struck=struck, repeats=1) for peer in peers]
    return rows(f"200 bricks, {'struck' if struck else 'standing'}", results)


def scaling():
    for count in WALLS:
        row = [count]
        for struck in False, True:
            model = wall(count, struck=struck)
            run = wall_run(Ours(model, WALL_DT), model.link_names, struck=struck, repeats=1)
            row += [1e6 * run[1] / count, 1e3 * run[2], f"{run[3]:.1e}"]
        yield row


def main():
    quadruped, grasp = asim.load("quadruped"), asim.load("grasp")
    found = [*holding("Quadruped", quadruped, "trunk", [{}, {}], SOLVERS)]
    # On the stiff linkage, MuJoCo's CG diverges.
    found += holding("Grasp", grasp, "block", [{"grip": 0.0}, {"lift": 0.15}], ("NEWTON", "PGS"))
    print_table(
        "Standing and holding, in steps of 1 ms; creep in 60 s", [*HEADER, "Then, us"], found
    )
    found = [*walls(struck=False), *walls(struck=True)]
    print_table("A wall, in steps of 2 ms; creep in 0.5 s", HEADER, found)
    each = ["us a brick", "Worst step, ms", "Penetration, m"]
    header = ["Bricks", f"Standing, {each[0]}", *each[1:], f"Struck, {each[0]}", *each[1:]]
    print_table("Walls of any size, in steps of 2 ms", header, list(scaling()))


if __name__ == "__main__":
    main()
