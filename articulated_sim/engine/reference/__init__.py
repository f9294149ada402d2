"""The NumPy back end: a short, dense statement of the method that the kernels follow.

Read it first. It steps trees with drives, limits, friction and mimic joints by semi-implicit Euler.
"""
