"""Builds the optional interface types that the ROS wheels lack, for the tests alone.

Run it once in the tests' environment. The fields are those of Jazzy's control_msgs and
controller_manager_msgs, and of simulation_interfaces 1;
users get the real packages from their ROS install.
"""

import sys
from pathlib import Path

from articulated_sim.ros.generate import build, main


def lines(text):
    return text.replace("; ", "\n") + "\n"


def three(kind, prefix=""):
    return "; ".join(f"{kind} {prefix}{name}" for name in ("desired", "actual", "error"))


BOUNDS = "float64 position; float64 velocity; float64 acceleration"
GRIP = "float64 position; float64 effort; bool stalled; bool reached_goal"
CONTROL = {
    "msg/GripperCommand.msg": "float64 position; float64 max_effort",
    "action/GripperCommand.action": f"GripperCommand command; ---; {GRIP}; ---; {GRIP}",
    "msg/JointTolerance.msg": f"string name; {BOUNDS}",
    "msg/JointComponentTolerance.msg": f"string joint_name; uint16 component; {BOUNDS}",
    "action/FollowJointTrajectory.action": (
        "trajectory_msgs/JointTrajectory trajectory; "
        "trajectory_msgs/MultiDOFJointTrajectory multi_dof_trajectory; "
        "JointTolerance[] path_tolerance; JointComponentTolerance[] component_path_tolerance; "
        "JointTolerance[] goal_tolerance; JointComponentTolerance[] component_goal_tolerance; "
        "builtin_interfaces/Duration goal_time_tolerance; ---; "
        "int32 error_code; int32 SUCCESSFUL=0; int32 INVALID_GOAL=-1; int32 INVALID_JOINTS=-2; "
        "int32 OLD_HEADER_TIMESTAMP=-3; int32 PATH_TOLERANCE_VIOLATED=-4; "
        "int32 GOAL_TOLERANCE_VIOLATED=-5; string error_string; ---; "
        "std_msgs/Header header; string[] joint_names; "
        f"{three('trajectory_msgs/JointTrajectoryPoint')}; string[] multi_dof_joint_names; "
        f"{three('trajectory_msgs/MultiDOFJointTrajectoryPoint', 'multi_dof_')}"
    ),
}
SIMULATION = {
    "msg/Result.msg": (
        "uint8 RESULT_FEATURE_UNSUPPORTED=0; uint8 RESULT_OK=1; uint8 RESULT_OPERATION_FAILED=4; "
        "uint8 result; string error_message"
    ),
    "msg/SimulationState.msg": (
        "uint8 STATE_STOPPED=0; uint8 STATE_PLAYING=1; uint8 STATE_PAUSED=2; "
        "uint8 STATE_QUITTING=3; uint8 state"
    ),
    "msg/SimulatorFeatures.msg": (
        "uint8 SPAWNING=0; uint8 SIMULATION_RESET_TIME=21; uint8 STEP_SIMULATION_MULTIPLE=32; "
        "uint16[] features; string[] spawn_formats; string custom_info"
    ),
    "srv/ResetSimulation.srv": (
        "uint8 SCOPE_TIME=1; uint8 SCOPE_STATE=2; uint8 SCOPE_SPAWNED=4; uint8 scope; ---; "
        "Result result"
    ),
    "srv/StepSimulation.srv": "uint64 steps 1; ---; Result result",
    "srv/GetSimulationState.srv": "---; SimulationState state; Result result",
    "srv/SetSimulationState.srv": (
        "SimulationState state; ---; uint8 ALREADY_IN_TARGET_STATE=101; Result result"
    ),
    "srv/GetSimulatorFeatures.srv": "---; SimulatorFeatures features",
    "msg/EntityState.msg": (
        "std_msgs/Header header; geometry_msgs/Pose pose; geometry_msgs/Twist twist; "
        "geometry_msgs/Accel acceleration"
    ),
    "srv/SpawnEntity.srv": (
        "string name; bool allow_renaming; string uri; string resource_string; "
        "string entity_namespace; geometry_msgs/PoseStamped initial_pose; ---; "
        "Result result; string entity_name"
    ),
    "srv/DeleteEntity.srv": "string entity; ---; Result result",
    "srv/GetEntityState.srv": "string entity; ---; Result result; EntityState state",
    "srv/SetEntityState.srv": "string entity; EntityState state; ---; Result result",
}
MANAGER = {
    "msg/ChainConnection.msg": "string name; string[] reference_interfaces",
    "msg/ControllerState.msg": (
        "string name; string state; string type; bool is_async; uint16 update_rate; "
        "string[] claimed_interfaces; string[] required_command_interfaces; "
        "string[] required_state_interfaces; bool is_chainable; bool is_chained; "
        "string[] exported_state_interfaces; string[] reference_interfaces; "
        "ChainConnection[] chain_connections"
    ),
    "srv/ListControllers.srv": "---; ControllerState[] controller",
    "srv/LoadController.srv": "string name; ---; bool ok",
    "srv/ConfigureController.srv": "string name; ---; bool ok",
    "srv/SwitchController.srv": (
        "string[] activate_controllers; string[] deactivate_controllers; int32 strictness; "
        "int32 BEST_EFFORT=1; int32 STRICT=2; bool activate_asap; "
        "builtin_interfaces/Duration timeout; ---; bool ok; string message"
    ),
}

if __name__ == "__main__":
    if main():
        raise SystemExit(1)
    for name, files, dependencies in (
        ("control_msgs", CONTROL, ["action_msgs", "std_msgs", "trajectory_msgs"]),
        ("simulation_interfaces", SIMULATION, ["service_msgs", "geometry_msgs", "std_msgs"]),
        ("controller_manager_msgs", MANAGER, ["service_msgs", "builtin_interfaces"]),
    ):
        if not all(Path(sys.prefix, "share", name, path).exists() for path in files):
            build(name, {path: lines(text) for path, text in files.items()}, dependencies)
            print(f"Built {name}.")
