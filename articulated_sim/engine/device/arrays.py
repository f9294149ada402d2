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
from articulated_sim.engine.device.places import CUDA, on_device, place_of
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
        return cls(device, dlpack.ghost_of(block, block.address, shape, np.dtype(dtype)))

    @classmethod
    def zeros(cls, device: Device, shape: tuple[int, ...], dtype: Any) -> DeviceArray:
        array = cls.empty(device, shape, dtype)
        device.clear(array.ctypes.data, array.nbytes)
        return array

    @classmethod
    def shared(cls, value: Any) -> Any:
        """Return a view of any library's array on a GPU, and any other value as it is."""
        if isinstance(value, cls) or not on_device(value):
            return value
        device = open_device(place_of(value)[1])
        try:
            with device.in_turn():  # PyTorch shares only what is on the thread's card
                return cls(device, dlpack.imported(value))
        except (BufferError, RuntimeError) as error:
            raise InputError(f"An array on the GPU cannot be shared: {error}") from error

    @classmethod
    def of(cls, device: Device, values: Any, dtype: Any = None) -> DeviceArray:
        """Return numbers on that device. Those that are there already, in that type, stay put."""
        if isinstance(values := cls.shared(values), cls) and values._device is device:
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
        if self.flags.c_contiguous or len(old) <= 1 or old == new:
            return self._view(self._ghost.reshape(shape))
        copy = self.copy().reshape(shape)
        copy.flags.writeable = False  # NumPy might have given a view, which a write would reach
        return copy

    def astype(self, dtype: Any, *, copy: bool = True) -> DeviceArray:
        if not copy and self.dtype == dtype:
            return self
        result = DeviceArray.empty(self._device, self.shape, dtype)
        result._run(elements.copy_elements, self, None)
        return result

    def copy(self) -> DeviceArray:
        return self.astype(self.dtype)

    def __getitem__(self, index: Any) -> Any:
        if not _is_basic(index := _parts(index)):
            return np.asarray(self)[tuple(map(_on_host, index))]
        view = self._view(self._ghost[index if ... in index else (*index, ...)])
        return view if view.ndim or ... in index else np.asarray(view)[()]

    def __setitem__(self, index: Any, values: Any) -> None:
        if not self.flags.writeable:
            raise ValueError("assignment destination is read-only")
        index, values, target, mask = _parts(index), DeviceArray.shared(values), self, None
        if _is_basic(index):
            target = self[index if ... in index else (*index, ...)]
        elif len(index) == 1 and self._picks_rows(index[0]) and np.ndim(values) < self.ndim:
            mask = DeviceArray.of(self._device, index[0]).reshape(-1, *(1,) * (self.ndim - 1))
        else:
            given, values = values, np.asarray(self)
            values[tuple(map(_on_host, index))] = given
        source = values if isinstance(values, DeviceArray) else self.alike(values)
        if np.may_share_memory(source._ghost, target._ghost):
            source = source.copy()
        target._run(elements.copy_elements, DeviceArray.of(self._device, source), mask)

    def _picks_rows(self, index: Any) -> bool:
        return getattr(index, "dtype", None) == np.bool_ and index.shape == self.shape[:1]

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._device.index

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
        targets, copies = options.pop("out", ()), [*map(_on_host, given)]
        if targets:
            options["out"] = tuple(map(_on_host, targets))
        result = getattr(ufunc, method)(*copies, **options)
        written = [(given[0], copies[0])] if method == "at" else []
        for target, values in [*written, *zip(targets, options.get("out", ()), strict=True)]:
            if isinstance(target, DeviceArray):
                target[...] = values
        return targets[0] if len(targets) == 1 else result

    def __array_function__(self, function: Any, types: Any, given: Any, options: Any) -> Any:
        if function in (np.shape, np.ndim):
            return getattr(self, function.__name__)
        if function is np.broadcast_to:
            return self._spread(tuple(given[1]))
        if function in (np.empty_like, np.zeros_like) and len(given) == 1:
            shape, dtype = options.get("shape") or self.shape, options.get("dtype") or self.dtype
            return DeviceArray.zeros(self._device, shape, dtype)
        if function is np.copyto and given[0] is self:
            function(values := np.asarray(self), *given[1:], **options)
            return self.__setitem__(..., values)
        options = {name: _read_only(value) for name, value in options.items()}
        return np.empty(0).__array_function__(function, (), (*map(_read_only, given),), options)

    def __getattr__(self, name: str) -> Any:
        if name in _OF_THE_GHOST:
            return getattr(self._ghost, name)
        if name.startswith("_") or not callable(getattr(np.ndarray, name, None)):
            raise AttributeError(f"An array on a GPU has no attribute {name!r}.")
        return getattr(_read_only(self), name)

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


def _parts(index: Any) -> tuple[Any, ...]:
    return tuple(map(DeviceArray.shared, index if isinstance(index, tuple) else (index,)))


def _on_host(value: Any) -> Any:
    return np.asarray(DeviceArray.shared(value)) if on_device(value) else value


def _read_only(value: Any) -> Any:
    """Do as `_on_host`. A write to the copy, or to a view of it, is then refused and not lost."""
    copy = _on_host(value)
    if copy is not value:
        copy.flags.writeable = False
    return copy
