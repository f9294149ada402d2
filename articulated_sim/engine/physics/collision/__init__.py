"""From the poses of bodies to a list of contact points, as a function of the state alone.

The broad phase and `planes.py` run on SIMD lanes. From `pairs.py` on, the search is for one world
at a time, and branches freely.
"""
