"""Closing loops: after a step, from a pose that was set, and along a path."""
