"""Every error that the package raises. Each message names the object, the value and the cure."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class ArticulationError(Exception):
    """The base of every error that the package raises."""


class ModelError(ArticulationError, ValueError):
    """A model, or the file that holds it, cannot be used."""


class InputError(ArticulationError, ValueError):
    """An argument, or a value written to a simulation's arrays, cannot be used."""


class UnknownNameError(InputError, LookupError):
    """No link, joint or other part has the given name."""

    @classmethod
    def among(cls, kind: str, name: object, known: Iterable[str]) -> UnknownNameError:
        """Make the error for a `kind` of part, such as "link", with the nearest `known` names."""
        return cls(f"There is no {kind} named {name!r}. {suggestion(name, known)}")


class SimulationError(ArticulationError, RuntimeError):
    """A simulation cannot go on; it keeps its last good state."""


class DeviceError(SimulationError):
    """A GPU is missing, is out of memory, or gave a result that the CPU does not."""


class MissingDependencyError(ArticulationError, ImportError):
    """An optional package is needed and is not installed."""


def suggestion(name: object, known: Iterable[str]) -> str:
    """Return a sentence that offers the known name nearest to `name`, or lists the known ones."""
    names = list(known)
    if nearest := difflib.get_close_matches(str(name)[:200], names, n=1):  # it is slow on long text
        return f"Did you mean {nearest[0]!r}?"
    if not names:
        return "There are none."
    more = f" and {len(names) - 12} more" if len(names) > 12 else ""
    return f"Choose from {', '.join(map(repr, names[:12]))}{more}."
