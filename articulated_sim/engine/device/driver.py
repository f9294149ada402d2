"""One GPU, through NVIDIA's driver. This is all that calls it.

The context is the card's primary one, which PyTorch, JAX and CuPy use too. Each operation waits for
all of that context's streams, and has ended when it returns. So no stream can race with it.
"""

from __future__ import annotations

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
        self._spare: list[tuple[int, int]] = []  # sizes and addresses, the oldest first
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
    def _in_turn(self) -> Iterator[None]:
        with self._lock:
            self._call("cuCtxPushCurrent", self._context)
            try:
                self._call("cuCtxSynchronize")
                yield
                self._call("cuCtxSynchronize")
            finally:
                self._call("cuCtxPopCurrent")

    def free_bytes(self) -> int:
        with self._in_turn():
            return self._call("cuMemGetInfo")

    def allocate(self, size: int) -> Block:
        """Return memory that starts at a multiple of 256 bytes, with whatever it held before."""
        size = max(size, 1)
        with self._lock:
            spare = next((each for each in self._spare if each[0] == size), None)
            if spare:
                self._spare.remove(spare)
            else:
                with self._in_turn():
                    while sum(size for size, _ in self._spare) > _MOST_SPARE:
                        self._call("cuMemFree", self._spare.pop(0)[1])
                    spare = size, int(self._call("cuMemAlloc", size))
        block = Block(spare[1])
        weakref.finalize(block, self._release, *spare).atexit = False
        return block

    def _release(self, size: int, address: int) -> None:
        if size > _MOST_SPARE:
            with self._in_turn():
                self._call("cuMemFree", address)
        else:
            self._spare.append((size, address))

    def clear(self, address: int, size: int) -> None:
        with self._in_turn():
            self._call("cuMemsetD8", address, 0, size)

    def upload(self, address: int, values: NDArray[Any]) -> None:
        """Copy a contiguous array to the device."""
        with self._in_turn():
            self._call("cuMemcpyHtoD", address, values.ctypes.data, values.nbytes)

    def download(self, address: int, values: NDArray[Any]) -> None:
        """Fill a contiguous array from the device."""
        with self._in_turn():
            self._call("cuMemcpyDtoH", values.ctypes.data, address, values.nbytes)

    def copy(self, target: int, source: int, size: int) -> None:
        with self._in_turn():
            self._call("cuMemcpyDtoD", target, source, size)

    def load(self, ptx: bytes, name: str) -> Any:
        """Return a kernel. The driver assembles it for this card, and keeps a cache of its own."""
        if ptx not in self._functions:
            with self._in_turn():
                module = self._call("cuModuleLoadData", ptx + b"\0")
                self._functions[ptx] = self._call("cuModuleGetFunction", module, name.encode())
        return self._functions[ptx]

    def launch(self, function: Any, blocks: int, threads: int, words: NDArray[np.int64]) -> None:
        """Run a kernel whose parameters are these words, on the default stream."""
        pointers = words.ctypes.data + words.itemsize * np.arange(len(words))
        grid, block = (blocks, 1, 1), (threads, 1, 1)
        with self._in_turn():
            self._call("cuLaunchKernel", function, *grid, *block, 0, 0, pointers.ctypes.data, 0)


open_device = cache(Device)
