"""Choosing which axes to drive, and their gains."""
