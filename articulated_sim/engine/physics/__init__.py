"""The physics, written once for one world and for SIMD lanes, in the dialect of `language`.

Bodies are described in world axes about their own origins, so inertias are shifted between bodies
and never rotated. Kernels allocate nothing: `w` is the `Workspace` that holds all their arrays.
They branch on the model with `if`, and on the state with `where`.
"""
