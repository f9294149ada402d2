"""The choices that a simulation is made with."""

from __future__ import annotations

import importlib.util
import warnings
from dataclasses import dataclass
from typing import Any, TypeVar

from articulated_sim.engine import inputs
from articulated_sim.model.findings import Choice
from articulated_sim.model.model import Model, check_model
from articulated_sim.model.rotations import Array

ITERATIONS = 50
TOLERANCE = 1e-10


class Integrator(Choice):
    """How a step moves time on."""

    EULER = "euler"  # semi-implicit, first order
    MIDPOINT = "midpoint"  # second order
    RK4 = "rk4"  # fourth order while the motion is smooth


class Backend(Choice):
    """What computes a step."""

    NUMBA = "numba"
    NUMPY = "numpy"


Chosen = TypeVar("Chosen", bound=Choice)


def _choice(kind: type[Chosen], value: Any) -> Chosen:
    return kind(inputs.choice(value, [choice.value for choice in kind], kind.__name__.lower()))


def _default_integrator(backend: Backend) -> Integrator:
    return Integrator.EULER if backend is Backend.NUMPY else Integrator.MIDPOINT


def _default_backend() -> Backend:
    if importlib.util.find_spec("llvmlite"):
        return Backend.NUMBA
    message = "The slow NumPy back end runs, since llvmlite is missing: pip install llvmlite"
    warnings.warn(message, RuntimeWarning, stacklevel=4)
    return Backend.NUMPY


@dataclass(frozen=True)
class Settings:
    dt: float
    gravity: Array
    integrator: Integrator
    backend: Backend
    iterations: int
    tolerance: float

    @classmethod
    def checked(
        cls,
        model: Model,
        dt: Any = 0.001,
        gravity: Any = None,
        integrator: Any = None,
        backend: Any = None,
        iterations: Any = ITERATIONS,
        tolerance: Any = TOLERANCE,
    ) -> Settings:
        """Check a user's arguments, and fill in those that are None from the model."""
        check_model(model)
        backend = _default_backend() if backend is None else _choice(Backend, backend)
        return cls(
            inputs.positive(dt, "dt"),
            inputs.finite(model.gravity if gravity is None else gravity, (3,), "gravity").copy(),
            _default_integrator(backend) if integrator is None else _choice(Integrator, integrator),
            backend,
            inputs.count(iterations, "iterations", least=1),
            inputs.positive(tolerance, "tolerance"),
        )
