<mujoco model="arm">
  <default><geom contype="0" conaffinity="0"/></default>
  <worldbody>
    <body name="floor"><geom type="plane" size="0 0 1"/></body>
    <body name="shell" pos="0 0 1">
      <geom type="ellipsoid" size="4 5 6"/>
    </body>
    <camera name="plain" pos="0 -2 1" xyaxes="1 0 0 0 0.2 1" fovy="60" resolution="8 6"/>
    <camera name="viewer" mode="trackcom"/>
    <body name="upper" pos="0 0 1" euler="10 20 30">
      <joint name="lift" type="slide" axis="0 0.3 1"/>
      <joint name="shoulder" axis="0 1 0" pos="0.1 0 0"/>
      <geom type="capsule" size="0.05" fromto="0 0 0 0.5 0 0"/>
      <site name="mount" pos="0.1 0.1 0" euler="0 40 0"/>
      <body name="lower" pos="0.5 0 0">
        <joint name="elbow" axis="1 1 0"/>
        <geom name="box" type="box" size="0.2 0.05 0.1" pos="0.2 0 0" euler="5 0 0"/>
        <body name="hand" pos="0.4 0 0" euler="0 0 70">
          <geom size="0.08" pos="0.05 0.02 0"/>
          <site name="tip" pos="0.2 0.1 0" euler="30 50 0"/>
          <camera name="lens" pos="0.3 0 0" euler="0 -70 0" resolution="8 6" sensorsize="0.008 0.006" focal="0.005 0.006" principal="0.001 -0.0005"/>
        </body>
      </body>
    </body>
  </worldbody>
  <sensor>
    <accelerometer name="accelerometer" site="tip"/>
    <gyro name="gyro" site="tip"/>
    <velocimeter name="velocimeter" site="tip"/>
    <force name="force_weld" site="tip"/>
    <torque name="torque_weld" site="tip"/>
    <force name="force_joints" site="mount"/>
    <torque name="torque_joints" site="mount"/>
    <rangefinder name="rangefinder" site="tip"/>
    <framepos name="framepos_body" objtype="body" objname="hand"/>
    <framepos name="framepos_xbody" objtype="xbody" objname="hand"/>
    <framequat name="framequat" objtype="geom" objname="box"/>
    <framelinvel name="framelinvel" objtype="camera" objname="lens"/>
    <frameangvel name="frameangvel" objtype="site" objname="tip"/>
    <jointpos name="jointpos" joint="elbow"/>
    <jointvel name="jointvel" joint="lift"/>
    <rangefinder name="of_plain" camera="plain" data="depth"/>
    <framepos name="relative" objtype="site" objname="tip" reftype="site" refname="mount"/>
    <magnetometer name="compass" site="tip"/>
  </sensor>
</mujoco>
