"""SDFormat: Gazebo's models and worlds, and what its tags say in a URDF."""
