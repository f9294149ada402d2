"""Rays beside MuJoCo's `mj_multiRay`, and a camera's image, each on one thread."""

from pathlib import Path

import numpy as np

import articulated_sim as asim
from benchmarks.support.ray_scenes import RayTwin, primitives, scattered, terrain
from benchmarks.support.robots import robot
from benchmarks.support.timing import fastest, print_table

ORIGIN = (0.1, 0.2, 1.2)
GAZEBO = Path(__file__).resolve().parents[2] / "shared/data/gazebo/turtlebot3/turtlebot3_gazebo"


def meshes():
    """Return each of Talos's collision meshes, at three times its size."""
    solids = [shape.geometry for link in robot("Talos").links for shape in link.collisions]
    found = [x for x in solids if isinstance(x, asim.Mesh) and x.path]
    return scattered([asim.Mesh(x.uri, path=x.path, scale=np.multiply(x.scale, 3)) for x in found])


def compare(name, model):
    """Both give distances, what was hit and normals."""
    sim, twin = asim.Simulation(model), RayTwin(model)
    lidar = asim.Lidar("lidar", "any", samples=512, elevations=np.linspace(-0.5, 0.2, 16))
    ordered = lidar.directions.reshape(-1, 3)
    for order, ways in (
        ("scan", ordered),
        ("shuffled", np.random.default_rng(0).permutation(ordered)),
    ):
        theirs, ours = twin.cast(ORIGIN, ways)[0], sim.cast_rays(ORIGIN, ways).distances
        assert np.isclose(ours, theirs, rtol=1e-4).mean() > 0.999  # MuJoCo's meshes are in float32
        calls = {"ours": lambda ways=ways: sim.cast_rays(ORIGIN, ways)}
        times = fastest(calls | {"theirs": twin.caster(ORIGIN, ways)[0]}, rounds=40)
        each = [1e9 * times[who] / len(ways) for who in ("ours", "theirs")]
        yield name, order, *each, each[1] / each[0]


def images():
    paths = {"package_paths": [GAZEBO / "models"]}
    world = asim.load(GAZEBO / "worlds/turtlebot3_world.world", **paths)
    waffle = asim.load(GAZEBO / "models/turtlebot3_waffle/model-1_4.sdf", **paths)
    model = asim.place(world, waffle, pose=asim.Frame((-2, -0.5, 0.01)))
    model = model.with_sensor("camera", width=640, height=480)
    for noise in (), model.sensor("camera").noise:
        sim = asim.Simulation(model.with_sensor("camera", noise=noise))
        time = fastest({"ours": lambda sim=sim: sim.read("camera")})["ours"]
        yield "the file's" if noise else "none", 1e3 * time, 1 / time


def main():
    scenes = {"100 primitives": primitives(), "Talos's meshes": meshes()}
    scenes["129 x 129 heights"] = terrain()
    rows = [row for name, model in scenes.items() for row in compare(name, model)]
    print_table("A ray, in ns", ["Scene", "Order", "Ours", "MuJoCo", "Ratio"], rows)
    if GAZEBO.is_dir():
        title = "Depth, colour and links at 640 x 480 in TurtleBot3's world"
        print_table(title, ["Noise", "ms", "A second"], images())


if __name__ == "__main__":
    main()
