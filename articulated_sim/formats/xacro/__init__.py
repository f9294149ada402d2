"""xacro, expanded without ROS, for URDF and SDF."""
