<!-- The simulator. Parameters that are no argument here go in params_file; see docs/ros.md. -->
<launch>
  <arg name="model" default="" description="A model file, an example's name, or the name of a model in the world. If empty, the model comes from the robot_description topic."/>
  <arg name="world" default="" description="A file of what surrounds the robot, in any model format."/>
  <arg name="controllers_file" default="" description="ros2_control's YAML file. If empty, the one that the model's plugin names."/>
  <arg name="gz_bridge_file" default="" description="The YAML file of ros_gz_bridge, which renames Gazebo's topics."/>
  <arg name="xacro_args" default="" description="A xacro file's arguments, such as 'ur_type:=ur5e name:=ur'."/>
  <arg name="package_paths" default="" description="More folders in which to look for the model's packages."/>
  <arg name="articulation" default="" description="Which one of a Unity scene or an SDF world to load. If empty, all."/>
  <arg name="variants" default="" description="A USD stage's variants, such as 'gripper:=none'."/>
  <arg name="floating" default="auto" description="Whether the base is free: true, false, or auto to follow the file."/>
  <arg name="ground" default="false" description="Add a floor, and start the model resting on it. To stand or drive, a URDF needs floating:=true too."/>
  <arg name="base_pose" default="" description="Where the model stands: 'x y z' or 'x y z roll pitch yaw'."/>
  <arg name="passive" default="false" description="Add no drives: joints without one swing freely."/>
  <arg name="kinematic" default="false" description="Move the joints as commanded, with no masses or forces."/>
  <arg name="dt" default="0.001" description="The step, in seconds."/>
  <arg name="real_time_factor" default="1.0" description="Simulated seconds for each wall second; 0 is as fast as possible."/>
  <arg name="paused" default="false" description="Start paused."/>
  <arg name="publish_rate" default="250.0" description="States for each simulated second."/>
  <arg name="command_timeout" default="0.0" description="When a velocity, effort or wrench stops if not renewed, in seconds; 0 is never."/>
  <arg name="namespace" default="/" description="The namespace of the node and its topics."/>
  <arg name="frame_prefix" default="" description="Put before each link's frame name, such as 'left/'."/>
  <arg name="world_frame" default="world" description="The frame that the base hangs on."/>
  <arg name="publish_clock" default="true" description="Publish /clock. Only one simulator may."/>
  <arg name="use_sim_time" default="false" description="With publish_clock false, keep in step with another simulator's /clock."/>
  <arg name="publish_tf" default="true" description="Publish the links on /tf and /tf_static."/>
  <arg name="publish_odom_tf" default="true" description="Publish a drive's transform from odom. Set it to false if an EKF does."/>
  <arg name="base_tf_only" default="false" description="Leave the links' transforms to robot_state_publisher."/>
  <arg name="publish_description" default="true" description="Publish robot_description."/>
  <arg name="joint_states_topic" default="joint_states" description="Where the joint states go."/>
  <arg name="joint_commands_topic" default="joint_commands" description="Where joint commands come from."/>
  <arg name="controllers" default="" description="More namespaces in which trajectories are taken, such as 'arm_controller hand_controller'."/>
  <arg name="stamped_cmd_vel" default="false" description="List cmd_vel as a TwistStamped. It takes both kinds."/>
  <arg name="cmd_vel_timeout" default="0.5" description="When a base brakes if no twist comes, in seconds; 0 is never."/>
  <arg name="wrench_joints" default="" description="The joints whose wrenches are published."/>
  <arg name="contact_links" default="" description="The links whose contact wrenches are published."/>
  <arg name="record" default="" description="A new MCAP file to record to."/>
  <arg name="bridge_port" default="0" description="Start the Unity bridge on this TCP port (Unity's default is 10000); 0 is none."/>
  <arg name="bridge_host" default="127.0.0.1" description="The address on which the Unity bridge listens."/>
  <arg name="params_file" default="$(find-pkg-share articulated_sim)/config/sim.yaml" description="A YAML file of parameters. It wins over the arguments."/>

  <node pkg="articulated_sim" exec="sim_node" namespace="$(var namespace)" output="screen">
    <param name="model" value="$(var model)" type="str"/>
    <param name="world" value="$(var world)" type="str"/>
    <param name="controllers_file" value="$(var controllers_file)" type="str"/>
    <param name="gz_bridge_file" value="$(var gz_bridge_file)" type="str"/>
    <param name="xacro_args" value="$(var xacro_args)" type="str"/>
    <param name="package_paths" value="$(var package_paths)" type="str"/>
    <param name="articulation" value="$(var articulation)" type="str"/>
    <param name="variants" value="$(var variants)" type="str"/>
    <param name="floating" value="$(var floating)" type="str"/>
    <param name="ground" value="$(var ground)"/>
    <param name="base_pose" value="$(var base_pose)" type="str"/>
    <param name="passive" value="$(var passive)"/>
    <param name="kinematic" value="$(var kinematic)"/>
    <param name="dt" value="$(var dt)"/>
    <param name="real_time_factor" value="$(var real_time_factor)"/>
    <param name="paused" value="$(var paused)"/>
    <param name="publish_rate" value="$(var publish_rate)"/>
    <param name="command_timeout" value="$(var command_timeout)"/>
    <param name="frame_prefix" value="$(var frame_prefix)" type="str"/>
    <param name="world_frame" value="$(var world_frame)" type="str"/>
    <param name="publish_clock" value="$(var publish_clock)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="publish_tf" value="$(var publish_tf)"/>
    <param name="publish_odom_tf" value="$(var publish_odom_tf)"/>
    <param name="base_tf_only" value="$(var base_tf_only)"/>
    <param name="publish_description" value="$(var publish_description)"/>
    <param name="controllers" value="$(var controllers)" type="str"/>
    <param name="stamped_cmd_vel" value="$(var stamped_cmd_vel)"/>
    <param name="cmd_vel_timeout" value="$(var cmd_vel_timeout)"/>
    <param name="wrench_joints" value="$(var wrench_joints)" type="str"/>
    <param name="contact_links" value="$(var contact_links)" type="str"/>
    <param name="record" value="$(var record)" type="str"/>
    <param name="bridge_port" value="$(var bridge_port)"/>
    <param name="bridge_host" value="$(var bridge_host)" type="str"/>
    <param from="$(var params_file)"/>
    <remap from="joint_states" to="$(var joint_states_topic)"/>
    <remap from="joint_commands" to="$(var joint_commands_topic)"/>
  </node>
</launch>
