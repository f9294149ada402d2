"""The models whose programs for a GPU are assembled."""

import numpy as np

import articulated_sim as asim


def quadruped_on_terrain():
    rough = asim.HeightField(np.random.default_rng(0).uniform(0, 0.05, (80, 80)))
    return asim.with_ground(asim.load("quadruped"), terrain=rough)


SCENES = {
    "arm": lambda: asim.load("arm"),
    "Delta": lambda: asim.load("delta"),
    "quadruped on terrain": quadruped_on_terrain,
}
