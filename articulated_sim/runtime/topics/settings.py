"""What a user can choose about the topics. The node makes a ROS parameter of each."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any

from articulated_sim.errors import InputError
from articulated_sim.runtime.topics.messages import check_name

_DEFAULT_JOINTS = "By default, those with that ros2_control command interface, or all actuated."


def setting(default: Any, description: str, **bounds: float) -> Any:
    """Return a dataclass field with a description, and for a number its `least` and `most`."""
    return field(default=default, metadata={"description": description, **bounds})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field carries its description."""

    publish_rate: float = setting(
        250.0, "States for each simulated second [Hz], rounded to whole steps.", least=1e-3
    )
    publish_clock: bool = setting(True, "Publish /clock, and stamp messages by it.")
    publish_tf: bool = setting(True, "Publish the links on /tf and /tf_static.")
    publish_odom_tf: bool = setting(
        True, "Publish the transform of a drive's odometry, if it asks."
    )
    base_tf_only: bool = setting(False, "Leave the links' transforms to robot_state_publisher.")
    publish_description: bool = setting(True, "Publish robot_description.")
    frame_prefix: str = setting("", "Put before each link's frame name, such as 'left/'.")
    world_frame: str = setting("world", "The frame that the base hangs on. It gets no prefix.")
    wrench_joints: tuple[str, ...] = setting((), "The joints whose wrenches are published.")
    contact_links: tuple[str, ...] = setting((), "The links whose contact wrenches are published.")
    contact_arrow_scale: float = setting(0.0, "Of contact_markers [m/N]; 0 is by weight.", least=0)
    stamped_cmd_vel: bool = setting(False, "List cmd_vel as a TwistStamped. It takes both kinds.")
    cmd_vel_timeout: float = setting(
        0.5, "When a base brakes if no twist comes [s]; 0 is never. A file's own wins.", least=0
    )
    left_wheels: tuple[str, ...] = setting((), "Joints that cmd_vel drives. By default, found.")
    right_wheels: tuple[str, ...] = setting((), "Joints that cmd_vel drives. By default, found.")
    wheel_radius: float = setting(0.0, "For cmd_vel [m]; 0 is the model's.", least=0)
    wheel_separation: float = setting(0.0, "For cmd_vel [m]; 0 is the model's.", least=0)
    wheel_acceleration: float = setting(1.0, "For cmd_vel, at the rim [m/s^2]; 0 is any.", least=0)
    position_joints: tuple[str, ...] = setting((), f"Of position_commands. {_DEFAULT_JOINTS}")
    velocity_joints: tuple[str, ...] = setting((), f"Of velocity_commands. {_DEFAULT_JOINTS}")
    effort_joints: tuple[str, ...] = setting((), f"Of effort_commands. {_DEFAULT_JOINTS}")
    controllers: tuple[str, ...] = setting((), "More namespaces in which trajectories are taken.")
    allow_nonzero_velocity_at_trajectory_end: bool = setting(
        False, "For the trajectories that no controllers file has a say in."
    )
    steps_per_call: int = setting(1, "The steps that the step service takes.", least=1)

    def __post_init__(self) -> None:
        for each in fields(self):
            value, least = getattr(self, each.name), each.metadata.get("least")
            if least is not None and not least <= value < math.inf:
                raise InputError(f"{each.name} is {value:g}. Give a number from {least:g} on.")
        if not self.world_frame:
            raise InputError("world_frame is empty. Give a frame's name, such as 'world'.")
        for name in ("world_frame", "frame_prefix"):
            if getattr(self, name).startswith("/"):
                raise InputError(f"{name} starts with a slash, which TF refuses. Leave it out.")
        for name in self.controllers:
            check_name(name)

    def for_other_robots(self) -> Settings:
        """Return the settings without those that name or measure the first robot's parts."""
        lists = {each.name: () for each in fields(self) if each.default == ()}
        own: dict[str, Any] = {"wheel_radius": 0.0, "wheel_separation": 0.0, **lists}
        return replace(self, publish_description=True, **own)
