"""Sensors as topics: their messages, their names and frames, and when they are read."""
