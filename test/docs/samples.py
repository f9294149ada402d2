"""The reader's own files, under the names that the manual gives them."""

import re

import numpy as np

import articulated_sim as asim
from articulated_sim.formats.examples import example_paths
from benchmarks.support.scenes import Arm


def saved(example):
    return lambda path: asim.save(asim.load(example), path)


def xacro(path):
    """An arm that, like the vendor's, is nothing without its two arguments."""
    start = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro" name="$(arg name)">
      <xacro:arg name="name" default=""/> <xacro:arg name="ur_type" default=""/>
      <xacro:if value="${'$(arg ur_type)' == 'ur5e'}">"""
    text = re.sub(r"<robot [^>]*>", start, example_paths()["arm"].read_text("utf-8"))
    path.write_text(text.replace("</robot>", "</xacro:if></robot>"), "utf-8")


def stage(path):
    from pxr import Usd

    saved("arm")(path)
    opened = Usd.Stage.Open(str(path))
    opened.GetDefaultPrim().GetVariantSets().AddVariantSet("gripper").AddVariant("none")
    opened.Save()


def world(path):
    ground = "<include><uri>model://ground_plane</uri></include>"
    path.write_text(f'<sdf version="1.9"><world name="house">{ground}</world></sdf>', "utf-8")


def prefab(path):
    path.write_text(Arm().text, "utf-8")


def scene(path):
    path.write_text(Arm().text.replace("m_Name: base", "m_Name: left_arm"), "utf-8")


def log(path):
    """The arm, swung by drives for four seconds."""
    sim = asim.Simulation(model := asim.with_drives(asim.load("arm")))
    times = sim.dt * np.arange(1, 4001)[:, None]
    targets = sim.targets + 0.2 * (1 - np.cos(times * (2 + 0.7 * np.arange(len(model.dofs)))))
    seen = sim.rollout(targets, record=("positions", "efforts"))
    titles = [f"{name}.{field}" for field in ("position", "effort") for name in model.dof_names]
    rows = np.hstack([times, *seen.values()])[::4]
    np.savetxt(path, rows, delimiter=",", header=",".join(["time", *titles]), comments="")


CONTROLLERS = """
arm_controller:
  ros__parameters:
    type: joint_trajectory_controller/JointTrajectoryController
    joints: [shoulder_pan, shoulder_lift, elbow]
"""
SAMPLES = {
    "controllers.yaml": lambda path: path.write_text(CONTROLLERS, "utf-8"),
    "room.json": lambda path: asim.save(asim.solid_object("floor", asim.Plane(), fixed=True), path),
    "robot.urdf": saved("arm"),
    "house.world": world,
    "robot.prefab": prefab,
    "cycle.csv": lambda path: path.write_text("elbow,duration\n0,1\n0.5,1\n", "utf-8"),
    "log.csv": log,
    "robot.usd": stage,
    "wheeled.urdf": saved("rover"),
    "crane.glb": saved("double_pendulum"),
    "machine.json": saved("four_bar"),
    "ur.urdf.xacro": xacro,
    "Assets/Robots/arm.prefab": prefab,
    "Assets/Scenes/Cell.unity": scene,
}


def provide(text, folder):
    """Write those that `text` names, unless an earlier step has."""
    for name, write in SAMPLES.items():
        path = folder / name
        if re.search(rf"(?<![\w/]){re.escape(name)}\b", text) and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write(path)
