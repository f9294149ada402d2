"""Small mechanisms whose motion has a closed form, and a clock that tests turn by hand."""

import articulated_sim as asim
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.kinematic import KinematicPlant
from articulated_sim.runtime.runner import Runner

MASS, STIFFNESS, DAMPING, DT = 2.0, 2e4, 400.0, 0.001  # critically damped, at 100 rad/s


class Clock:
    def __init__(self):
        self.now = 100.0

    def __call__(self):
        return self.now


def body(name, **options):
    return asim.Link(name, inertia=asim.Inertia(MASS, moments=(0.5, 0.5, 0.5)), **options)


def sliders(interfaces=((), (), ())):
    """Three separate masses, a, b and c, that slide along x, across gravity."""
    joints = [
        asim.Joint(
            name,
            "prismatic",
            "base",
            f"{name}_link",
            axis=(1, 0, 0),
            dofs=asim.Dof(
                limit=asim.Limit(-5, 5),
                drive=asim.Drive(stiffness=STIFFNESS, damping=DAMPING),
                max_effort=1e5,
                max_velocity=200,
                command_interfaces=modes,
            ),
        )
        for name, modes in zip("abc", interfaces, strict=True)
    ]
    return asim.Model("sliders", [body("base"), *(body(joint.child) for joint in joints)], joints)


def started(model=None, **options):
    """Return a live simulation, with its warnings in `.warnings`."""
    return _running(DynamicPlant(asim.Simulation(model or sliders(), dt=DT)), **options)


def started_kinematic(model, **options):
    """Return a live mechanism, with its warnings in `.warnings`."""
    return _running(KinematicPlant(model), **options)


def _running(plant, **options):
    warnings = []
    live = Runner(plant, warn=warnings.append, **options)
    live.warnings = warnings
    return live
