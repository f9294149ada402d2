"""Rays against shapes. The lanes of a `Number` may be several worlds, or several rays of one."""
