<robot name="cart">
  <link name="base"/>
  <link name="foot"><collision><geometry><sphere radius="0.1"/></geometry></collision></link>
  <joint name="ankle" type="fixed"><parent link="base"/><child link="foot"/></joint>
  <gazebo reference="base">
    <sensor name="imu" type="imu">
      <imu><noise><type>gaussian</type><accel><stddev>2</stddev></accel></noise></imu>
    </sensor>
    <sensor name="laser" type="ray">
      <ray><range><min>0.1</min><max>5</max></range></ray>
      <plugin name="laser" filename="libgazebo_ros_ray_sensor.so">
        <ros><namespace>/cart</namespace><remapping>~/out:=scan</remapping></ros>
        <output_type>sensor_msgs/PointCloud2</output_type>
        <frame_name>laser_frame</frame_name>
        <gaussianNoise>0.5</gaussianNoise>
      </plugin>
    </sensor>
    <sensor name="stereo" type="multicamera">
      <update_rate>30</update_rate>
      <camera name="left"/>
      <camera name="right"><pose>0 -0.125 0 0 0 0</pose></camera>
      <plugin name="stereo" filename="libgazebo_ros_multicamera.so">
        <cameraName>head</cameraName>
        <updateRate>5</updateRate>
      </plugin>
    </sensor>
    <sensor name="toe" type="contact">
      <contact><collision>base_fixed_joint_lump__foot_collision_1</collision></contact>
    </sensor>
  </gazebo>
  <ros2_control name="cart" type="system">
    <sensor name="imu"><state_interface name="orientation.x"/></sensor>
    <sensor name="wrist"><state_interface name="force.x"/><param name="frame_id">foot</param></sensor>
    <sensor name="nowhere"><state_interface name="force.x"/></sensor>
    <sensor name="thermometer"><state_interface name="temperature"/></sensor>
  </ros2_control>
</robot>
