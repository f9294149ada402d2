"""One GPU, through NVIDIA's driver. This is all that calls it.

The context is the card's primary one, which PyTorch, JAX and CuPy use too. Each operation waits for
all of that context's streams, and has ended when it returns. So no stream can race with it.
"""

from __future__ import annotations

import gc
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim._optional import require
from articulated_sim.engine.compiler.ptx import OLDEST
from articulated_sim.errors import DeviceError

_MOST_SPARE = 2**28  # bytes that are kept for the next arrays, since the driver is slow to give any
_USE_THE_CPU = 'or use device="cpu".'


class Block:
    """Memory on a device, for as long as this lives."""

    def __init__(self, address: int) -> None:
        self.address = address


class Device:
    """A card, by its index among those that CUDA may see.

    Attributes:
        name: Such as "NVIDIA H100 80GB HBM3".
        multiprocessors: How many it has.
    """

    def __init__(self, index: int) -> None:
        self._cuda = require("cuda.bindings.driver", purpose="A batch on a GPU", extra="cuda")
        self.index, self._lock = index, threading.RLock()
        try:
            self._call("cuInit", 0)
        except RuntimeError as error:  # also raised where there is no driver to load
            raise DeviceError(
                f"No NVIDIA GPU can be used here. {error} Install a driver with which nvidia-smi "
                f"shows one, {_USE_THE_CPU}"
            ) from error
        if index >= (count := self._call("cuDeviceGetCount")):
            raise DeviceError(f"There is no GPU {index}. Choose from 0 to {count - 1}.")
        self._card = self._call("cuDeviceGet", index)
        self.name = self._call("cuDeviceGetName", 256, self._card).partition(b"\0")[0].decode()
        capability = tuple(self._attribute(f"COMPUTE_CAPABILITY_{x}") for x in ("MAJOR", "MINOR"))
        if capability < OLDEST:
            raise DeviceError(
                "{} has compute capability {}.{}. Use a card with {}.{} or more, {}".format(
                    self.name, *capability, *OLDEST, _USE_THE_CPU
                )
            )
        self.multiprocessors = self._attribute("MULTIPROCESSOR_COUNT")
        self._context = self._call("cuDevicePrimaryCtxRetain", self._card)
        self._spare: dict[int, int] = {}  # sizes by address, the oldest first
        self._functions: dict[bytes, Any] = {}

    def _call(self, function: str, *arguments: Any) -> Any:
        status, *results = getattr(self._cuda, function)(*arguments)
        if status.name == "CUDA_ERROR_OUT_OF_MEMORY":
            raise DeviceError(
                "The GPU has too little free memory. Use fewer worlds or float32, record less, or "
                "free what PyTorch or JAX holds (XLA_PYTHON_CLIENT_PREALLOCATE=false)."
            )
        if status.name != "CUDA_SUCCESS":
            raise DeviceError(f"NVIDIA's driver answered {function} with {status.name}.")
        return results[0] if results else None

    def _attribute(self, name: str) -> int:
        attribute = getattr(self._cuda.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return self._call("cuDeviceGetAttribute", attribute, self._card)

    @contextmanager
    def in_turn(self) -> Iterator[None]:
        """Make this the thread's card, with nothing running on it before or after."""
        with self._lock:
            self._call("cuCtxPushCurrent", self._context)
            try:
                self._call("cuCtxSynchronize")
                yield
                self._call("cuCtxSynchronize")
            finally:
                self._call("cuCtxPopCurrent")

    def free_bytes(self) -> int:
        with self.in_turn():
            return self._call("cuMemGetInfo")

    def allocate(self, size: int) -> Block:
        """Return memory that starts at a multiple of 256 bytes, with whatever it held before."""
        size = max(size, 1)
        fits = (address for address, own in list(self._spare.items()) if own == size)
        # The collector may release more at any moment, so only `pop` decides who has a block.
        address = next((x for x in fits if self._spare.pop(x, None)), None) or self._new(size)
        block = Block(address)
        weakref.finalize(block, self._release, address, size).atexit = False
        return block

    def _new(self, size: int) -> int:
        with self.in_turn():
            if size > self._call("cuMemGetInfo"):
                gc.collect()  # a batch that was dropped holds its memory until then
                self._trim(0)
            return int(self._call("cuMemAlloc", size))

    def _release(self, address: int, size: int) -> None:
        self._spare[address] = size
        self._trim(_MOST_SPARE)

    def _trim(self, most: int) -> None:
        excess = sum(list(self._spare.values())) - most
        for address in list(self._spare) if excess > 0 else ():
            if excess > 0 and (size := self._spare.pop(address, 0)):
                excess -= size
                with self.in_turn():
                    self._call("cuMemFree", address)

    def clear(self, address: int, size: int) -> None:
        with self.in_turn():
            self._call("cuMemsetD8", address, 0, size)

    def upload(self, address: int, values: NDArray[Any]) -> None:
        """Copy a contiguous array to the device."""
        with self.in_turn():
            self._call("cuMemcpyHtoD", address, values.ctypes.data, values.nbytes)

    def download(self, address: int, values: NDArray[Any]) -> None:
        """Fill a contiguous array from the device."""
        with self.in_turn():
            self._call("cuMemcpyDtoH", values.ctypes.data, address, values.nbytes)

    def copy(self, target: int, source: int, size: int) -> None:
        with self.in_turn():
            self._call("cuMemcpyDtoD", target, source, size)

    def load(self, ptx: bytes, name: str) -> Any:
        """Return a kernel. The driver assembles it for this card, and keeps a cache of its own."""
        if ptx not in self._functions:
            with self.in_turn():
                module = self._call("cuModuleLoadData", ptx + b"\0")
                self._functions[ptx] = self._call("cuModuleGetFunction", module, name.encode())
        return self._functions[ptx]

    def launch(self, function: Any, blocks: int, threads: int, words: NDArray[np.int64]) -> None:
        """Run a kernel whose parameters are these words, on the default stream."""
        pointers = words.ctypes.data + words.itemsize * np.arange(len(words))
        grid, block = (blocks, 1, 1), (threads, 1, 1)
        with self.in_turn():
            self._call("cuLaunchKernel", function, *grid, *block, 0, 0, pointers.ctypes.data, 0)


open_device = cache(Device)
