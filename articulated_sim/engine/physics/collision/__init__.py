"""From the poses of bodies to a list of contact points, as a function of the state alone.

Only `planes.py` runs on SIMD lanes. The rest runs for one world at a time, and branches freely.
"""
