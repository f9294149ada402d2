"""A prim's attributes by name, which works for schemas that OpenUSD does not know."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.rigid.exact import KEY
from articulated_sim.formats.usd.library import Gf, Usd
from articulated_sim.model.frame import Frame
from articulated_sim.model.rotations import Array

DEGREE = math.pi / 180
AXES = ("X", "Y", "Z")
SIX_AXES = ("transX", "transY", "transZ", "rotX", "rotY", "rotZ")
NAME = f"{KEY}:name"  # in customData, where a name is not one that a prim may have

_IMPLIED = {  # OpenUSD does not know Newton's schemas, so nor what they bring with them
    **{f"Newton{x}API": f"Physics{x}API" for x in ("ArticulationRoot", "Mass", "Material")},
    **{f"Newton{x}CollisionAPI": "PhysicsCollisionAPI" for x in ("", "Mesh", "SDF")},
}
_ENDLESS = 1e37  # exporters write the largest float for infinity
START = Usd.TimeCode.EarliestTime()


class Units(NamedTuple):
    """A stage's units of length [m] and of mass [kg]."""

    length: float
    mass: float

    def travel(self, turns: bool) -> float:
        """Return the unit of an axis's position [rad or m]."""
        return DEGREE if turns else self.length

    def effort(self, turns: bool) -> float:
        """Return the unit of an axis's effort [N m or N]."""
        return self.mass * self.length ** (2 if turns else 1)


class Prim:
    """A prim that remembers which of its properties were read."""

    def __init__(self, usd: Any) -> None:
        self.usd, self.path, self.type = usd, str(usd.GetPath()), str(usd.GetTypeName())
        self.name = str(usd.GetCustomDataByKey(NAME) or usd.GetName())
        self._schemas = list(usd.GetPrimTypeInfo().GetAppliedAPISchemas())
        self._schemas += [_IMPLIED[name] for name in self._schemas if name in _IMPLIED]
        self._read: set[str] = set()

    def has(self, schema: str) -> bool:
        """Return whether an API schema is applied."""
        return schema in self._schemas

    def instances(self, *schemas: str) -> list[str]:
        """Return the names under which any of these multiple-apply schemas is applied."""
        pairs = (applied.partition(":") for applied in self._schemas)
        return list(dict.fromkeys(name for schema, _, name in pairs if schema in schemas and name))

    def value(self, name: str, default: Any = None) -> Any:
        """Return an attribute at the start."""
        self._read.add(name)
        attribute = self.usd.GetAttribute(name)
        value = attribute.Get(START) if attribute else None
        return default if value is None else value

    def authored(self, name: str) -> bool:
        """Return whether the stage gives an attribute a value."""
        return bool((attribute := self.usd.GetAttribute(name)) and attribute.HasAuthoredValue())

    def number(self, name: str, default: float = 0.0) -> float:
        """Return a number, or the first of an array."""
        return float([*self.numbers(name, [default]).ravel(), default][0])

    def vector(self, name: str, default: tuple[float, ...] = (0.0, 0.0, 0.0)) -> Array:
        """Return as many numbers as `default` has."""
        if (values := self.numbers(name, default)).shape != (len(default),):
            raise self._wrong(name, f"Give {len(default)} numbers.")
        return values

    def numbers(self, name: str, default: Any = ()) -> Array:
        """Return any array. One in single precision gives the decimals that were typed."""
        value = self.value(name, default)
        if isinstance(value, Gf.Quatf | Gf.Quatd | Gf.Quath):
            value = (*value.GetImaginary(), value.GetReal())
        try:
            values = np.array(value, float)
        except (TypeError, ValueError):
            values = np.array(math.nan)
        if np.isnan(values).any():
            raise self._wrong(name, "Give a number.")
        values = np.where(abs(values) > _ENDLESS, np.copysign(math.inf, values), values)
        single = values.astype(np.float32)
        return single.astype(str).astype(float) if (single == values).all() else values

    def indices(self, name: str) -> NDArray[np.int64]:
        """Return a list of whole numbers, which is empty by default."""
        values = np.array(self.value(name, ()))
        if values.ndim != 1 or (values.size and values.dtype.kind not in "iu"):
            raise self._wrong(name, "Give a list of whole numbers.")
        return values.astype(np.int64)

    def rows(self, name: str, width: int, *, as_typed: bool = True) -> Array:
        """Return a list of vectors, empty by default. A mesh's are too many to have `as_typed`."""
        values = self.numbers(name) if as_typed else np.array(self.value(name, ()))
        if values.size and (values.shape[1:] != (width,) or values.dtype.kind not in "fiu"):
            raise self._wrong(name, f"Give a list of vectors of {width} numbers.")
        return values.astype(float).reshape(-1, width)

    def rotation(self, name: str) -> Array:
        """Return the 4x4 pose of a quaternion. One of zeros means that there is none."""
        return turn_of(self.vector(name, (0.0, 0.0, 0.0, 1.0)))

    def choice(self, name: str, options: tuple[str, ...], default: str) -> str:
        """Return a token."""
        if (token := str(self.value(name, default))) not in options:
            raise ModelError(f"{name} is {token!r}. {suggestion(token, options)}")
        return token

    def targets(self, name: str) -> list[str]:
        """Return the paths that a relationship names."""
        self._read.add(name)
        relationship = self.usd.GetRelationship(name)
        return [str(path) for path in relationship.GetTargets()] if relationship else []

    def unread(self) -> Iterator[str]:
        """Yield the physics properties that the stage gives and nothing has read."""
        for name in self.usd.GetAuthoredPropertyNames():
            if name not in self._read and (
                "physics:" in name or name.startswith(("physx", "newton:", "mjc:"))
            ):
                yield name

    def _wrong(self, name: str, cure: str) -> ModelError:
        return ModelError(f"{name} is {str(self.value(name))[:60]!r}. {cure}")


def turn_of(quaternion: Array) -> Array:
    """Return the 4x4 pose of a quaternion (x, y, z, w), or of zeros the identity."""
    return Frame(rotation=quaternion.tolist()).matrix if quaternion.any() else np.eye(4)
