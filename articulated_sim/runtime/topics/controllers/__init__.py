"""The controllers of ros2_control, built in, and their manager."""
