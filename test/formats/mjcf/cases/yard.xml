<mujoco model="yard">
  <asset>
    <hfield name="hill" nrow="2" ncol="3" size="1 2 0.5 0.1" elevation="0 0.5 1 0.25 0 0"/>
    <mesh name="wedge" vertex="0 0 0 0.2 0 0 0 0.1 0 0 0 0.3"/>
    <material name="paint" rgba="0 0.5 1 1"/>
  </asset>
  <worldbody>
    <geom name="floor" type="plane" size="5 5 0.1" friction="0.4"/>
    <geom name="hill" type="hfield" hfield="hill" pos="4 0 0"/>
    <body name="crank" pos="0 0 1">
      <joint name="crank" axis="0 1 0"/>
      <geom name="crank" type="capsule" size="0.01" fromto="0 0 0 0 0 0.1"/>
      <body name="coupler" pos="0 0 0.1">
        <joint name="pin" axis="0 1 0"/>
        <joint name="play" axis="1 0 0" damping="0.01"/>
        <geom name="coupler" type="capsule" size="0.01" fromto="0 0 0 0.3 0 0.1"/>
        <geom name="tag" size="0.01" pos="0.1 0 0.1" contype="2" conaffinity="2"/>
      </body>
    </body>
    <body name="rocker" pos="0.3 0 1">
      <joint name="rocker" axis="0 1 0"/>
      <geom name="rocker" type="capsule" size="0.01" fromto="0 0 0 0 0 0.2"/>
    </body>
    <body name="wedge" pos="1 1 0.5">
      <freejoint/>
      <geom name="wedge" type="mesh" mesh="wedge" material="paint" friction="0.2" priority="1"/>
    </body>
    <body name="egg" pos="1 1.3 0.5" euler="20 30 40">
      <freejoint/>
      <geom name="egg" type="ellipsoid" size="0.05 0.06 0.07" condim="6" contype="3" group="3"/>
    </body>
  </worldbody>
  <contact>
    <exclude body1="coupler" body2="rocker"/>
    <pair geom1="tag" geom2="floor"/>
  </contact>
  <equality>
    <connect name="closing" body1="rocker" body2="coupler" anchor="0 0 0.2"/>
    <weld name="glue" body1="wedge" body2="egg" anchor="0 -0.1 0"/>
    <weld name="spare" body1="egg" active="false"/>
  </equality>
  <actuator>
    <velocity name="turn" joint="crank" kv="0.05" ctrlrange="-5 5"/>
  </actuator>
</mujoco>
