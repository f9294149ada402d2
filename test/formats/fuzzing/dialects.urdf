<robot name="dialects" version="1.1">
  <material name="red"><color rgba="255 0 0"/></material>
  <link name="world"/>
  <link name="a">
    <inertial><origin quat_xyzw="0 0 0 1"/><mass value="1"/><inertia ixx="1" iyy="1" izz="1" iyx="0"/></inertial>
    <visual><geometry><mesh filename="package://p/m.stl" scale="2"/></geometry><material name="red"/></visual>
    <collision><geometry><capsule radius="0,1" length="1f"/></geometry><contact_coefficients mu="1"/></collision>
    <contact><restitution value="0.5"/></contact>
  </link>
  <link name="b"/><link name="c"/><link name="d"/>
  <link name="closing_x_1"/><link name="closing_x_2"/><link name="closing_x_1_z"/><link name="closing_x_2_z"/>
  <joint name="j" type="revolute"><parent link="world"/><child link="a"/><axis xyz="0 0 1"/>
    <limit lower="0.5" upper="1" effort="0" velocity="1"/><dynamics damping="1" friction="1"/></joint>
  <joint name="k" type="continuous" independent="false"><parent link="world"/><child link="b"/>
    <limit lower="-1" upper="1"/><mimic joint="j" multiplier="2" offset="1"/></joint>
  <drake:joint name="s" type="screw"><parent link="a"/><child link="c"/><drake:screw_thread_pitch value="0.1"/></drake:joint>
  <drake:joint name="p" type="planar"><parent link="b"/><child link="d"/><dynamics damping="1 2 3"/></drake:joint>
  <joint name="f1" type="fixed"><parent link="a"/><child link="closing_x_1"/></joint>
  <joint name="f2" type="fixed"><parent link="b"/><child link="closing_x_2"/></joint>
  <joint name="f3" type="fixed"><parent link="a"/><child link="closing_x_1_z"/><origin xyz="0 0 1"/></joint>
  <joint name="f4" type="floating"><parent link="b"/><child link="closing_x_2_z"/><origin xyz="0 0 1" rpy="0 1 0"/></joint>
  <loop_joint name="l" type="prismatic"><link1 link="a" xyz="1 0 0"/><link2 link="b" rpy="0 0 1"/></loop_joint>
  <loop name="m" type="revolute"><predecessor link="c"><origin xyz="0 1 0"/></predecessor><successor link="d"/></loop>
  <coupling name="g"><predecessor link="c"/><successor link="b"/><ratio value="2"/></coupling>
  <drake:distance_constraint>
    <drake:distance_constraint_body_A name="a"/><drake:distance_constraint_p_AP value="0 0 1"/>
    <drake:distance_constraint_body_B name="b"/><drake:distance_constraint_p_BQ value="0 0 0"/>
    <drake:distance_constraint_distance value="1"/><drake:distance_constraint_stiffness value="9"/>
  </drake:distance_constraint>
  <frame name="at" link="a" xyz="0 0 1"/>
  <drake:linear_bushing_rpy>
    <drake:bushing_frameA name="at"/><drake:bushing_frameC name="b"/>
    <drake:bushing_force_stiffness value="1 1 0"/><drake:bushing_force_damping value="1 1 0"/>
    <drake:bushing_torque_stiffness value="1 1 0"/><drake:bushing_torque_damping value="1 1 0"/>
  </drake:linear_bushing_rpy>
  <force_element><torsional_spring stiffness="1" rest_angle="0.5"><joint name="k"/></torsional_spring></force_element>
  <transmission><joint name="j"/><actuator><drake:rotor_inertia value="0.1"/><drake:gear_ratio value="5"/></actuator></transmission>
  <ros2_control><joint name="j"><command_interface name="position"/>
    <state_interface name="position"><param name="initial_value">0.7</param></state_interface></joint></ros2_control>
  <gazebo reference="a"><mu1>1</mu1><mu2 value="0.5"/></gazebo>
  <link name="spare"/><joint name="spare" type="continuous"><parent link="world"/><child link="spare"/><limit acceleration="1" jerk="2"/></joint>
  <gazebo reference="spare"><springStiffness>5</springStiffness><gravity>0</gravity><sensor name="s" type="imu"/></gazebo>
  <gazebo>
    <link name="strut"><pose>0 0 1 0 0 0</pose></link>
    <joint name="strut" type="ball"><parent>spare</parent><child>strut</child></joint>
    <plugin name="d" filename="gz-sim-detachable-joint-system"><parent_link>spare</parent_link><child_model>__model__</child_model><child_link>strut</child_link></plugin>
  </gazebo>
</robot>
