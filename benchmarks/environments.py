"""Gymnasium's Ant, HalfCheetah and Humanoid as vector environments, beside Gymnasium's own."""

import time
import warnings
from typing import NamedTuple

import gymnasium
import numpy as np

import articulated_sim as asim
from articulated_sim.gym import BatchEnv
from benchmarks.support.mjcf import folder_of
from benchmarks.support.timing import print_table

WORLDS, THEIR_WORLDS, ACTIONS = 256, 8, 150


class Task(NamedTuple):
    """As Gymnasium's documentation gives it, for version 5."""

    file: str
    dt: float
    substeps: int
    forward: float  # the weight of the forward speed in the reward
    cost: float  # of the squared controls
    alive: float
    heights: tuple[float, float] | None  # of the torso, between which an episode goes on
    noise: float  # of the start
    options: dict  # that leave Gymnasium the same observations and rewards


_BARE = dict.fromkeys(
    (f"include_{x}_in_observation" for x in ("cinert", "cvel", "qfrc_actuator", "cfrc_ext")), False
)
_NO_CONTACT = {"include_cfrc_ext_in_observation": False, "contact_cost_weight": 0}
TASKS = {
    "Ant": Task("ant", 0.01, 5, 1, 0.5, 1, (0.2, 1), 0.1, _NO_CONTACT),
    "HalfCheetah": Task("half_cheetah", 0.01, 5, 1, 0.1, 0, None, 0.1, {}),
    "Humanoid": Task("humanoid", 0.003, 5, 1.25, 0.1, 5, (1, 2), 0.01, _BARE | _NO_CONTACT),
}


def ours(task, dtype):
    model = asim.load(folder_of("gymnasium") / f"envs/mujoco/assets/{task.file}.xml")
    batch = asim.Batch(model, worlds=WORLDS, dt=task.dt, threads=1, dtype=dtype)

    def healthy(batch):
        low, high = task.heights or (-np.inf, np.inf)
        return (low <= batch.positions[:, 2]) & (batch.positions[:, 2] <= high)

    def reward(batch, actions):
        cost = task.cost * (actions * actions).sum(axis=1)
        return task.forward * batch.velocities[:, 0] - cost + task.alive * healthy(batch)

    def randomize(batch, mask, random):
        noise = random.uniform(-task.noise, task.noise, (2, mask.sum(), len(model.dof_names)))
        batch.positions[mask] += noise[0]
        batch.velocities[mask] += noise[1]

    return BatchEnv(
        batch,
        observe=lambda batch: np.hstack([batch.positions[:, 1:], batch.velocities]),
        reward=reward,
        terminate=lambda batch: ~healthy(batch),
        randomize=randomize,
        substeps=task.substeps,
        max_steps=1000,
    )


def theirs(name, task, *, euler=False):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        env = gymnasium.make_vec(f"{name}-v5", THEIR_WORLDS, "sync", **task.options)
    for each in env.envs if euler else ():
        each.unwrapped.model.opt.integrator = 0
    return env


def measure(env):
    """Return the actions a second of CPU time, the mean reward, and the ends in 1,000 actions."""
    space, random = env.single_action_space, np.random.default_rng(0)
    count = ACTIONS * (1 if env.num_envs == WORLDS else 4)
    actions = random.uniform(space.low, space.high, (count, env.num_envs, len(space.low)))
    env.reset(seed=0)
    env.step(actions[0])  # compiles
    rewards, ends, start = 0.0, 0, time.process_time()
    for action in actions:
        _, reward, terminated, truncated, _ = env.step(action)
        rewards, ends = rewards + reward.sum(), ends + (terminated | truncated).sum()
    steps = count * env.num_envs
    return steps / (time.process_time() - start), float(rewards / steps), float(1000 * ends / steps)


def main():
    rows = []
    for name, task in TASKS.items():
        results = {
            "Gymnasium": measure(theirs(name, task)),
            "Gymnasium, Euler": measure(theirs(name, task, euler=True)),
            "ours": measure(ours(task, "float64")),
            "ours, float32": measure(ours(task, "float32")),
        }
        base = results["Gymnasium"][0]
        rows += [(name, who, x[0], x[0] / base, *x[1:]) for who, x in results.items()]
    header = "Task", "Engine", "Actions/s", "Ratio", "Mean reward", "Ends in 1,000"
    print_table("Environments on one core, under random actions", header, rows)


if __name__ == "__main__":
    main()
