"""Descriptions of device memory as NumPy arrays that are never read, and DLPack for those.

NumPy then does all the arithmetic of views, and makes and takes DLPack's capsules. Only the device
that a capsule names has to be changed.
"""

from __future__ import annotations

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

from articulated_sim.engine.device.driver import Block

CPU, CUDA = 1, 2  # DLDeviceType
_DEFAULT_STREAM = 1  # CUDA's legacy one, in DLPack's numbering
_tensor_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Ghost(np.ndarray):
    """To read or write one is to crash."""

    def __repr__(self) -> str:
        return f"<device memory of shape {self.shape}>"

    __str__ = __repr__


def ghost_of(block: Block, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Ghost:
    interface = {"data": (block.address, False), "shape": shape, "typestr": dtype.str, "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=interface, block=block)).view(Ghost)


def _relabelled(capsule: Any, kind: int, index: int) -> Any:
    device = _tensor_in(capsule, b"dltensor") + ctypes.sizeof(ctypes.c_void_p)  # after `data`
    (ctypes.c_int32 * 2).from_address(device)[:] = [kind, index]
    return capsule


def exported(ghost: Ghost, device: int) -> Any:
    """Return a capsule for memory on a device."""
    return _relabelled(ghost.__dlpack__(), CUDA, device)


def imported(array: Any) -> Ghost:
    """Return the ghost of another library's array on a device, which it keeps alive."""
    capsule = _relabelled(array.__dlpack__(stream=_DEFAULT_STREAM), CPU, 0)

    class Producer:
        def __dlpack__(self, **options: Any) -> Any:
            return capsule

    return np.from_dlpack(Producer()).view(Ghost)  # type: ignore[arg-type]
