<mujoco model="workshop">
  <!-- Every kind of joint, tendon and actuator that is read -- in one model. -->
  <option density="40" viscosity="0.2" wind="0.5 0 0"/>
  <default>
    <geom type="capsule" size="0.02" fromto="0 0 0 0.3 0 0"/>
    <joint damping="0.2" armature="0.01"/>
  </default>
  <worldbody>
    <site name="hook" pos="0.2 0.1 1.6"/>
    <site name="eye" pos="0.5 -0.1 1.5"/>
    <body name="upper" pos="0 0 1" euler="10 0 20">
      <joint name="lift" type="slide" axis="0 0 1" stiffness="300" springref="0.05" range="-0.3 0.3"/>
      <joint name="shoulder" axis="0 1 0" pos="0.05 0 0" ref="15" range="-40 60"/>
      <geom/>
      <site name="middle" pos="0.15 0 0.02"/>
      <body name="lower" pos="0.3 0 0" gravcomp="0.7">
        <joint name="elbow" axis="0 1 1"/>
        <geom/>
        <site name="tip" pos="0.3 0 0"/>
        <body pos="0.3 0 0">
          <joint name="wrist" type="ball" stiffness="0.5"/>
          <geom fromto="0 0 0 0 0.1 0"/>
        </body>
      </body>
    </body>
    <body name="left" pos="0 1 1">
      <joint name="left" axis="0 1 0" ref="5"/>
      <geom/>
    </body>
    <body name="right" pos="0 1.5 1">
      <joint name="right" axis="0 1 0" actuatorfrcrange="-0.6 0.6"/>
      <geom/>
    </body>
    <body name="brick" pos="1 -1 2" euler="30 40 0">
      <freejoint name="brick"/>
      <geom type="box" size="0.05 0.1" fromto="0 0 0 0 0 0.3"/>
    </body>
    <body name="pointer" mocap="true" pos="0 -1 1"/>
  </worldbody>
  <tendon>
    <fixed name="belt" stiffness="2" springlength="-0.1 0.2" damping="0.05">
      <joint joint="shoulder" coef="0.5"/>
      <joint joint="elbow" coef="-1"/>
    </fixed>
    <spatial name="cable" stiffness="20" springlength="0.7">
      <site site="hook"/>
      <site site="middle"/>
      <pulley divisor="2"/>
      <site site="eye"/>
      <site site="tip"/>
    </spatial>
  </tendon>
  <equality>
    <joint joint1="right" joint2="left" polycoef="0 -0.5 0 0 0"/>
  </equality>
  <actuator>
    <motor name="winch" tendon="cable" gear="3" ctrlrange="-1 0"/>
    <position name="hold" joint="shoulder" kp="30" kv="1" forcerange="-4 1.5"/>
    <velocity name="spin" joint="shoulder" kv="2" gear="-2" forcerange="-0.5 0.5"/>
    <position name="bend" joint="right" kp="5" timeconst="0.05" forcerange="-1 0.4"/>
    <motor name="nudge" joint="right" gear="0.3"/>
    <intvelocity name="creep" joint="left" kp="8" actrange="-0.05 0.1"/>
    <damper name="brake" joint="elbow" kv="2" ctrlrange="0 1"/>
    <position name="pull" tendon="belt" kp="3" forcerange="-0.2 0.7"/>
    <general name="odd" joint="lift" gaintype="affine" gainprm="5 20 1" biastype="affine" biasprm="1 10 0.5"/>
  </actuator>
  <keyframe>
    <key name="thrown" qpos="0.1 0.3 -0.2 0.8 0.6 0 0 0.08726646259971647 0 1 0 2 0.6 0 0.8 0"
         qvel="0.2 1 0 1 2 3 0 0 1 0 2 3 -1 2" ctrl="-0.5 0.3 0 0 0 0 0 0 0" act="0.1 0.05" mpos="1 2 3"/>
  </keyframe>
</mujoco>
