<?xml version="1.0"?>
<robot name="everything">
  <material name="color_1">
    <color rgba="1 0.5 0 1" />
  </material>
  <link name="world" />
  <link name="base">
    <inertial>
      <origin xyz="0.1 0 0" rpy="0 0 0" />
      <mass value="2.5" />
      <inertia ixx="0.3" ixy="0.01" ixz="0.02" iyy="0.4" iyz="0.03" izz="0.5" />
    </inertial>
    <visual name="plate">
      <geometry>
        <box size="1 2 3" />
      </geometry>
      <material name="color_1" />
    </visual>
    <visual>
      <geometry>
        <mesh filename="package://nowhere/part.stl" scale="1 -1 1" />
      </geometry>
    </visual>
    <collision>
      <origin xyz="0 0 1" rpy="0 1.2870022175865687 0" />
      <geometry>
        <sphere radius="0.5" />
      </geometry>
    </collision>
    <collision>
      <geometry>
        <cylinder radius="0.1" length="0.2" />
      </geometry>
    </collision>
    <collision>
      <geometry>
        <cylinder radius="0.3" length="0.4" />
      </geometry>
    </collision>
    <collision>
      <origin xyz="0 0 -0.2" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.3" />
      </geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.2" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.3" />
      </geometry>
    </collision>
  </link>
  <link name="a">
    <inertial>
      <mass value="1" />
      <inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1" />
    </inertial>
  </link>
  <link name="b">
    <inertial>
      <mass value="2" />
      <inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1" />
    </inertial>
  </link>
  <link name="c">
    <collision>
      <geometry>
        <mesh filename="version_2_meshes/c_2f2daab60deae73c.stl" />
      </geometry>
    </collision>
    <collision>
      <geometry>
        <mesh filename="package://nowhere/part.stl" />
      </geometry>
    </collision>
  </link>
  <link name="table">
    <collision>
      <origin xyz="0 0 -0.02" rpy="0 0 0" />
      <geometry>
        <box size="4 4 0.04" />
      </geometry>
    </collision>
    <collision>
      <geometry>
        <mesh filename="version_2_meshes/table_4e53cf6c6eed19c0.stl" />
      </geometry>
    </collision>
  </link>
  <link name="cross_rx_frame" />
  <joint name="table_mount" type="fixed">
    <parent link="world" />
    <child link="table" />
  </joint>
  <joint name="base_mount" type="floating">
    <parent link="world" />
    <child link="base" />
    <origin xyz="1 2 3" rpy="0 0 0" />
  </joint>
  <joint name="slide" type="prismatic">
    <parent link="a" />
    <child link="b" />
    <axis xyz="0 0 1" />
    <limit lower="-1e+16" upper="1e+16" effort="1e+16" velocity="1e+16" />
  </joint>
  <joint name="cross/rx" type="continuous">
    <parent link="base" />
    <child link="cross_rx_frame" />
    <axis xyz="1 0 0" />
  </joint>
  <joint name="cross/ry" type="continuous">
    <parent link="cross_rx_frame" />
    <child link="c" />
    <axis xyz="0 1 0" />
  </joint>
  <joint name="weld" type="fixed">
    <parent link="table" />
    <child link="a" />
  </joint>
  <articulated_sim version="2">
    {
      "root": "base",
      "floating": true,
      "gravity": [0.0, 0.0, -1.62],
      "contact": {
        "self_collision": false,
        "groups": [{"name": "pair", "links": ["a", "b"]}],
        "exclude": [["pair", "table"]],
        "include": [["base", "a"]],
        "margin": 0.002
      },
      "links": {
        "world": null,
        "cross_rx_frame": null,
        "base": {
          "collisions": [
            {
              "geometry": {"type": "sphere", "radius": 0.5},
              "frame": {"position": [0.0, 0.0, 1.0], "rotation": [0.0, 0.6, 0.0, 0.8]}
            },
            {
              "geometry": {"type": "cylinder", "radius": 0.1, "length": 0.2},
              "friction": 0.8,
              "restitution": 0.25
            },
            {"geometry": {"type": "capsule", "radius": 0.3, "length": 0.4}}
          ],
          "gravity": false,
          "linear_damping": 0.1,
          "angular_damping": 0.2,
          "pose": {"position": [1.0, 2.0, 3.0]}
        },
        "a": {
          "inertia": {
            "provenance": {
              "material": "steel",
              "mass": "pinned",
              "center": "computed",
              "matrix": "estimated",
              "reason": "a guess"
            }
          }
        },
        "b": {"inertia": {"provenance": {"density": 30.0, "matrix": "pinned"}}},
        "c": {
          "collisions": [
            {
              "geometry": {"type": "ellipsoid", "radii": [0.1, 0.2, 0.3]},
              "friction": 0.4,
              "static_friction": 0.5,
              "friction_direction": {"axis": [0.0, 1.0, 0.0], "across": 0.1, "link": "base"},
              "friction_mixing": {"rule": "own", "rank": 2},
              "restitution_mixing": {"rule": "average"},
              "spinning_resistance": 0.01,
              "rolling_resistance": 0.001,
              "groups": ["pair"]
            },
            {"geometry": {"type": "mesh", "uri": "package://nowhere/part.stl"}, "collides_as": "hull"}
          ],
          "gravity": 0.5,
          "self_collision": false,
          "mechanisms": ["lift"]
        },
        "table": {
          "collisions": [
            {"geometry": {"type": "plane", "size": 4.0}},
            {
              "geometry": {
                "type": "height_field",
                "heights": [[0.0, 0.5, 0.0], [1.0, 0.0, 0.25]],
                "spacing": [2.0, 3.0]
              }
            }
          ],
          "kinematic": true,
          "velocity": [1.0, 0.0, 0.0, 0.0, 0.0, 2.0]
        }
      },
      "joints": {
        "table_mount": null,
        "base_mount": null,
        "cross/rx": null,
        "cross/ry": null,
        "hinge": {
          "name": "hinge",
          "type": "revolute",
          "parent": "base",
          "child": "a",
          "parent_frame": {"position": [0.0, 0.0, 1.0]},
          "child_frame": {"position": [0.0, 1.0, 0.0]},
          "axis": [1.0, 0.0, 0.0],
          "break_force": 1000.0,
          "break_torque": 100.0
        },
        "six": {
          "name": "six",
          "type": "six_axis",
          "parent": "b",
          "child": "c",
          "cone": {
            "swing_y": 0.5,
            "swing_z": 0.25,
            "stiffness": 1.0,
            "damping": 2.0,
            "restitution": 0.1,
            "bounce_threshold": 0.2
          },
          "distance_limit": {"lower": 0.0, "upper": 0.5}
        },
        "rope": {
          "name": "rope",
          "type": "distance",
          "parent": null,
          "child": "c",
          "closes_loop": true,
          "enabled": false
        },
        "ball": {"name": "ball", "type": "spherical", "parent": "a", "child": "c"},
        "cross": {"name": "cross", "type": "universal", "parent": "base", "child": "c"},
        "puck": {"name": "puck", "type": "planar", "parent": "table", "child": "c"},
        "loose": {"name": "loose", "type": "free", "parent": "table", "child": "b"}
      },
      "couplings": {
        "slide": {
          "type": "mimic",
          "follower": "slide",
          "leader": "hinge",
          "multiplier": -2.0,
          "offset": 0.1,
          "natural_frequency": 50.0,
          "damping_ratio": 0.7
        },
        "six/rx": {"type": "gear", "follower": "six/rx", "leader": "hinge", "ratio": -3.0},
        "cord": {
          "type": "fixed_tendon",
          "name": "cord",
          "weights": [["hinge", 1.0], ["slide", -0.5]],
          "stiffness": 5.0,
          "damping": 0.5,
          "rest_length": 0.2,
          "offset": 0.3,
          "limit": {"upper": 1.0}
        },
        "cable": {
          "type": "spatial_tendon",
          "name": "cable",
          "attachments": [
            {"name": "top", "link": null, "position": [0.0, 0.0, 2.0]},
            {
              "name": "end",
              "link": "c",
              "parent": "top",
              "weight": 2.0,
              "rest_length": 1.5,
              "limit": {"upper": 2.0}
            }
          ],
          "stiffness": 7.0,
          "damping": 0.7,
          "offset": 0.05
        }
      },
      "dofs": {
        "hinge": {
          "position": 0.1,
          "velocity": 0.2,
          "limit": {
            "upper": 1.0,
            "stiffness": 10.0,
            "damping": 1.0,
            "restitution": 0.5,
            "bounce_threshold": 0.01
          },
          "drive": {
            "stiffness": 100.0,
            "damping": 10.0,
            "target": 0.5,
            "target_velocity": 0.3,
            "mode": "acceleration"
          },
          "max_effort": 20.0,
          "envelope": {"resistance": 1.0, "max_speed": 5.0, "gradient": 0.1},
          "max_velocity": 6.0,
          "damping": 0.4,
          "friction": {"static": 2.0, "dynamic": 1.0, "load_coefficient": 0.05},
          "armature": 0.01,
          "command_interfaces": ["position", "effort"],
          "profile": {"speed": 1.0, "acceleration": 2.0, "jerk": 3.0, "override": 0.5, "wraps": true},
          "behaviours": [
            {"type": "random_positions", "lower": -1.0, "upper": 1.0, "seed": 3, "dwell": 0.5},
            {"type": "return_to_zero", "signal": "run"}
          ]
        },
        "slide": {"passive": true}
      },
      "order": {"joints": ["hinge", "slide", "six", "rope", "ball", "cross", "puck", "loose", "weld"]}
    }
  </articulated_sim>
</robot>
