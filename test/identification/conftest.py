import numpy as np
import pytest

import articulated_sim as asim
from benchmarks.support.logs import noisy_log


@pytest.fixture(scope="session")
def guess():
    """A double pendulum with a motor at each joint."""
    rod = asim.Inertia(1.0, center=(0, 0, -0.15), moments=(0.01, 0.01, 0.002))
    hinge = {"axis": (1, 0, 0), "dofs": asim.Dof(limit=asim.Limit(-3, 3), max_effort=20.0)}
    joints = [
        asim.Joint("shoulder", "revolute", None, "upper", **hinge),
        asim.Joint(
            "elbow", "revolute", "upper", "lower", parent_frame=asim.Frame((0, 0, -0.3)), **hinge
        ),
    ]
    return asim.Model(
        "pendulum", [asim.Link(name, inertia=rod) for name in ("upper", "lower")], joints
    )


@pytest.fixture(scope="session")
def real(guess):
    lower = asim.Inertia(1.3, center=(0, 0.01, -0.2), moments=(0.011, 0.011, 0.002))
    dry = asim.Friction(static=0.2, dynamic=0.2)
    return guess.with_link("lower", inertia=lower).with_dof("elbow", friction=dry, damping=0.1)


@pytest.fixture(scope="session")
def log(guess, real):
    return noisy_log(real, asim.excite(guess, dt=0.001, speed=6.0))


@pytest.fixture(scope="session")
def log_file(log, tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log.csv"
    np.savetxt(path, np.transpose([*log.values()]), "%.6f", ",", header=",".join(log), comments="")
    return path
