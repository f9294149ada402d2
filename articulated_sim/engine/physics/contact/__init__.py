"""Contacts as terms of the step's one problem: stiff springs with Coulomb friction.

`points` measures them and `law` says what force they may have. `newton` and `sweeps` improve an
island's forces, in the basis that `blocks` gives, where the factored tree is the identity.
"""
