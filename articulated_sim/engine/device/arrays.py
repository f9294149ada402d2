"""Arrays in a GPU's memory."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from articulated_sim.engine.device import dlpack, elements
from articulated_sim.engine.device.dlpack import Ghost
from articulated_sim.engine.device.driver import Device, open_device
from articulated_sim.engine.device.threads import Threads
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.errors import InputError

_OF_THE_GHOST = (
    "shape",
    "dtype",
    "ndim",
    "size",
    "strides",
    "nbytes",
    "itemsize",
    "ctypes",
    "flags",
)
_NONE = 0, 0, (0,) * elements.MOST_AXES


@cache
def plain_threads(device: Device) -> Threads:
    """Return threads for the kernels that use no table."""
    return Threads(device, Memory.bare({}, {}), sys.maxsize, resident=32)


def _is_basic(index: tuple[Any, ...]) -> bool:
    """Return whether an index gives a view."""
    kinds = int | np.integer | slice
    return all(x is None or x is ... or (isinstance(x, kinds) and x is not bool(x)) for x in index)


def _axes(values: tuple[int, ...], spare: int) -> tuple[int, ...]:
    return values[::-1] + (spare,) * (elements.MOST_AXES - len(values))


class DeviceArray(NDArrayOperatorsMixin):
    """An array on a GPU, which ``torch.from_dlpack`` and its like share without a copy.

    Slices are views. Assignment to one, or to the rows that a mask picks, stays on the GPU, as do
    `copy` and `astype`. All else that NumPy does with it works on a copy on the host.
    """

    def __init__(self, device: Device, ghost: Ghost) -> None:
        if ghost.dtype.name not in elements.DTYPES or ghost.ndim > elements.MOST_AXES:
            raise InputError(
                f"An array on the GPU holds {ghost.dtype} and has shape {ghost.shape}. "
                f"Give {', '.join(elements.DTYPES)}, with up to {elements.MOST_AXES} axes."
            )
        self._device, self._ghost = device, ghost

    @classmethod
    def empty(cls, device: Device, shape: tuple[int, ...], dtype: Any) -> DeviceArray:
        block = device.allocate(int(np.prod(shape)) * np.dtype(dtype).itemsize)
        return cls(device, dlpack.ghost_of(block, shape, np.dtype(dtype)))

    @classmethod
    def zeros(cls, device: Device, shape: tuple[int, ...], dtype: Any) -> DeviceArray:
        array = cls.empty(device, shape, dtype)
        device.clear(array.ctypes.data, array.nbytes)
        return array

    @classmethod
    def shared(cls, array: Any) -> DeviceArray:
        """Return a view of any library's array on a GPU."""
        if isinstance(array, cls):
            return array
        try:
            return cls(open_device(array.__dlpack_device__()[1]), dlpack.imported(array))
        except (BufferError, RuntimeError) as error:
            raise InputError(f"An array on the GPU cannot be shared: {error}") from error

    @classmethod
    def of(cls, device: Device, values: Any, dtype: Any = None) -> DeviceArray:
        """Return numbers on that device. Those that are there already, in that type, stay put."""
        if isinstance(values, cls) and values._device is device:
            return values if values.dtype == (dtype or values.dtype) else values.astype(dtype)
        with np.errstate(over="ignore"):
            values = np.asarray(values, dtype, order="C")
        array = cls.empty(device, values.shape, values.dtype)
        if values.size:
            device.upload(array.ctypes.data, values)
        return array

    def _view(self, ghost: Any) -> DeviceArray:
        return DeviceArray(self._device, ghost)

    def _strided(self) -> tuple[Any, ...]:
        return self.ctypes.data, elements.DTYPES.index(self.dtype.name), _axes(self.strides, 0)

    def _spread(self, shape: tuple[int, ...]) -> DeviceArray:
        spare = (0,) * (self.ndim - len(shape)) if self.shape[:1] == (1,) else ()
        return self._view(np.broadcast_to(self._ghost[(*spare, ...)], shape, subok=True))

    def _run(self, entry: Any, *others: DeviceArray | None) -> int:
        arrays = [self, *(x if x is None else x._spread(self.shape) for x in others)]
        shape, given = _axes(self.shape, 1), [_NONE if x is None else x._strided() for x in arrays]
        return plain_threads(self._device).run(entry, self.size, shape, *given)

    def survey(self, other: DeviceArray | None = None) -> int:
        """Return the bits of `elements.survey_elements`, for all elements together."""
        return self._run(elements.survey_elements, other)

    def has_infinity(self) -> bool:
        return bool(self.survey() & elements.INFINITE)

    def alike(self, values: Any) -> DeviceArray:
        """Return numbers of this array's type, on its device."""
        return DeviceArray.of(self._device, values, self.dtype)

    @property
    def matrix(self) -> tuple[int, int, int]:
        """This contiguous array as a kernel's argument, with a row for each of its first axis."""
        return self.ctypes.data, len(self), self.size // max(len(self), 1)

    # What stays on the device

    @property
    def T(self) -> DeviceArray:
        return self._view(self._ghost.T)

    def swapaxes(self, first: int, second: int) -> DeviceArray:
        return self._view(self._ghost.swapaxes(first, second))

    def reshape(self, *shape: Any) -> DeviceArray:
        shape = np.empty(self.shape, []).reshape(*shape).shape
        old, new = ([n for n in each if n != 1] for each in (self.shape, shape))
        is_view = self.flags.c_contiguous or len(old) <= 1 or old == new
        return self._view((self if is_view else self.copy())._ghost.reshape(shape))

    def astype(self, dtype: Any, *, copy: bool = True) -> DeviceArray:
        if not copy and self.dtype == dtype:
            return self
        result = DeviceArray.empty(self._device, self.shape, dtype)
        result._run(elements.copy_elements, self, None)
        return result

    def copy(self) -> DeviceArray:
        return self.astype(self.dtype)

    def __getitem__(self, index: Any) -> Any:
        index = index if isinstance(index, tuple) else (index,)
        if not _is_basic(index):
            return np.asarray(self)[index]
        view = self._view(self._ghost[index if ... in index else (*index, ...)])
        return view if view.ndim or ... in index else np.asarray(view)[()]

    def __setitem__(self, index: Any, values: Any) -> None:
        index, mask = index if isinstance(index, tuple) else (index,), None
        if _is_basic(index):
            target = self[index if ... in index else (*index, ...)]
        elif len(index) == 1 and self._picks_rows(index[0]) and np.ndim(values) < self.ndim:
            target, mask = (
                self,
                DeviceArray.of(self._device, index[0])[(...,) + (None,) * (self.ndim - 1)],
            )
        else:
            whole = np.asarray(self)
            whole[index] = values
            target, values = self, whole
        source = DeviceArray.of(
            self._device, values, None if isinstance(values, DeviceArray) else self.dtype
        )
        if np.may_share_memory(source._ghost, target._ghost):
            source = source.copy()
        target._run(elements.copy_elements, source, mask)

    def _picks_rows(self, index: Any) -> bool:
        return getattr(index, "dtype", None) == np.bool_ and index.shape == self.shape[:1]

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CUDA, self._device.index

    def __dlpack__(self, *, dl_device: Any = None, copy: bool | None = None, **_: Any) -> Any:
        """Whatever wrote to it has ended, so the consumer's stream has nothing to wait for."""
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError("The array is on a GPU. Use numpy.asarray for a copy on the host.")
        return dlpack.exported((self.copy() if copy else self)._ghost, self._device.index)

    # What goes through the host

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("An array on a GPU needs a copy to reach the host.")
        values, whole = (
            np.empty(self.shape, self.dtype),
            self if self.flags.c_contiguous else self.copy(),
        )
        if values.size:
            self._device.download(whole.ctypes.data, values)
        return np.asarray(values, dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *given: Any, **options: Any) -> Any:
        targets = options.pop("out", ())
        if targets:
            options["out"] = tuple(map(_on_host, targets))
        result = getattr(ufunc, method)(*map(_on_host, given), **options)
        for target, values in zip(targets, options.get("out", ()), strict=True):
            if isinstance(target, DeviceArray):
                target[...] = values
        return targets[0] if len(targets) == 1 else result

    def __array_function__(self, function: Any, types: Any, given: Any, options: Any) -> Any:
        if function is np.broadcast_to:
            return self._spread(tuple(given[1]))
        if function in (np.empty_like, np.zeros_like):
            shape, dtype = options.get("shape") or self.shape, options.get("dtype") or self.dtype
            return DeviceArray.zeros(self._device, shape, dtype)
        if function is np.copyto:
            raise TypeError("Assign to an array on a GPU, as in a[...] = b.")
        return np.empty(0).__array_function__(function, (), given, options)

    def __getattr__(self, name: str) -> Any:
        if name in _OF_THE_GHOST:
            return getattr(self._ghost, name)
        if name.startswith("_") or not callable(getattr(np.ndarray, name, None)):
            raise AttributeError(f"An array on a GPU has no attribute {name!r}.")
        values = np.asarray(self)
        values.flags.writeable = False  # so that `fill` and its like say that they change nothing
        return getattr(values, name)

    def __len__(self) -> int:
        return len(self._ghost)

    def __iter__(self) -> Iterator[Any]:
        return iter(np.asarray(self)) if self.ndim < 2 else (self[k] for k in range(len(self)))

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __reduce__(self) -> Any:
        return np.asarray(self).__reduce__()

    def __repr__(self) -> str:
        return f"cuda:{self._device.index} {np.asarray(self)!r}"


def _on_host(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, DeviceArray) else value
