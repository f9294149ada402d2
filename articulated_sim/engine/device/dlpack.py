"""Descriptions of device memory as NumPy arrays that are never read, and DLPack for those.

NumPy then does all the arithmetic of views, and makes and takes DLPack's capsules. Only the device
that a capsule names has to be changed.
"""

from __future__ import annotations

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

from articulated_sim.engine.device.places import CPU, CUDA

_DEFAULT_STREAM = 1  # CUDA's legacy one, in DLPack's numbering
_tensor_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Ghost(np.ndarray):
    """To read or write one is to crash."""

    def __repr__(self) -> str:
        return f"<device memory of shape {self.shape}>"

    __str__ = __repr__


def ghost_of(owner: Any, address: int, shape: Any, dtype: Any, strides: Any = None) -> Ghost:
    """Return a writable ghost, which keeps the memory's owner alive."""
    interface = {"data": (address, False), "shape": shape, "typestr": dtype.str, "strides": strides}
    holder = SimpleNamespace(__array_interface__=interface | {"version": 3}, owner=owner)
    return np.asarray(holder).view(Ghost)


def _writable(ghost: Ghost) -> Ghost:
    """These capsules cannot say that memory is read-only, so NumPy assumes it and refuses it."""
    return ghost_of(ghost, ghost.ctypes.data, ghost.shape, ghost.dtype, ghost.strides)


def _relabelled(capsule: Any, kind: int, index: int) -> Any:
    device = _tensor_in(capsule, b"dltensor") + ctypes.sizeof(ctypes.c_void_p)  # after `data`
    (ctypes.c_int32 * 2).from_address(device)[:] = [kind, index]
    return capsule


def exported(ghost: Ghost, device: int) -> Any:
    """Return a capsule for memory on a device."""
    return _relabelled(_writable(ghost).__dlpack__(), CUDA, device)


def imported(array: Any) -> Ghost:
    """Return the ghost of another library's array on a device, which it keeps alive."""
    capsule = _relabelled(array.__dlpack__(stream=_DEFAULT_STREAM), CPU, 0)

    class Producer:
        def __dlpack__(self, **options: Any) -> Any:
            return capsule

    return _writable(np.from_dlpack(Producer()).view(Ghost))  # type: ignore[arg-type]
