"""Wheeled bases: from a twist to the wheels, and from the wheels to odometry."""
