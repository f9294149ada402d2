"""Arrays on a GPU, against NumPy's."""

import ctypes
import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from articulated_sim.engine.device.arrays import DeviceArray
from articulated_sim.engine.device.driver import open_device

VALUES = np.arange(120.0).reshape(4, 5, 6)
ROWS = np.array([True, False, False, True])


@pytest.fixture
def array(gpu):
    return DeviceArray.of(open_device(0), VALUES)


@pytest.mark.parametrize(
    "index",
    [
        1,
        np.s_[1, 2, 3],
        np.s_[::-1, 1:, ::2],
        np.s_[..., None, 0],
        np.s_[:0],
        ROWS,
        [2, 0],
        np.s_[:, [1, 3]],
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64", "bool"])
def test_it_is_indexed_and_assigned_as_numpy_is(array, index, dtype):
    array, expected = array.astype(dtype), VALUES.astype(dtype)
    assert_array_equal(array[index], expected[index], strict=True)
    for value in 0, np.ones_like(expected[index]):
        array[index] = expected[index] = value
        assert_array_equal(array, expected, strict=True)


def test_parts_that_overlap_are_copied_whole(array):
    expected = VALUES.copy()
    for each in array, expected:
        each[1:] = each[:-1]
        each[:, 0] += 1
        each.T[2] *= 2
    assert_array_equal(array, expected)
    assert_array_equal(array.swapaxes(0, 1).reshape(-1, 8), expected.swapaxes(0, 1).reshape(-1, 8))


@pytest.mark.parametrize(
    "write",
    [
        lambda x: x.fill(0),
        lambda x: np.copyto(x, 0, where=VALUES > 7),
        lambda x: np.add.at(x, [0, 0], 1),
        lambda x: np.put(x, 3, -1),
        lambda x: np.clip(x, 2, 9, out=x),
        lambda x: np.atleast_2d(x).__setitem__(0, 4),
        lambda x: x[..., :4].reshape(4, 5, 2, 2).__setitem__(0, 7),
        lambda x: x.__setitem__(0, np.ones_like(x)[0]),
    ],
)
def test_no_write_is_lost(array, write):
    write(expected := VALUES.copy())
    try:
        write(array)
    except ValueError:
        expected = VALUES
    assert_array_equal(array, expected)


class Tensor(ctypes.Structure):
    """`DLTensor`, as dlpack.h declares it."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code_and_bits", ctypes.c_uint8 * 2),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


def test_its_capsule_describes_its_memory_on_cuda(array):
    capsule = array[1:, :, 2].__dlpack__(stream=7, max_version=(1, 0))
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor = Tensor.from_address(
        pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    )
    assert tensor.data + tensor.byte_offset == array.ctypes.data + 8 * 32
    assert (tensor.device[:], tensor.code_and_bits[:], tensor.ndim) == ([2, 0], [2, 64], 2)
    assert (tensor.shape[:2], tensor.strides[:2]) == ([3, 5], [30, 6])


class Foreign:
    def __init__(self, own):
        self.__dlpack__, self.__dlpack_device__ = own.__dlpack__, own.__dlpack_device__


def test_another_librarys_arrays_serve_as_values_and_masks(array):
    row, rows = Foreign(array[0, 1].copy()), Foreign(DeviceArray.of(open_device(0), ROWS))
    expected = VALUES.copy()
    for each, values, mask in (array, row, rows), (expected, VALUES[0, 1], ROWS):
        each[mask] = values
        each[1, :] = values
        each += values
    assert_array_equal(DeviceArray.shared(Foreign(DeviceArray.shared(Foreign(array)))), expected)


def test_memory_goes_back_to_the_device(gpu):
    device = open_device(0)
    blocks = [device.allocate(2**27 + k) for k in range(4)]
    free = device.free_bytes()
    blocks.clear()
    assert device.free_bytes() >= free + 2**28


def test_another_librarys_array_is_shared_and_kept_alive(array):
    shared = DeviceArray.shared(Foreign(array[:, 1]))
    shared[0] = -1
    assert (array[0, 1] == -1).all()
    alone = DeviceArray.shared(Foreign(DeviceArray.of(open_device(0), VALUES)))
    gc.collect()
    DeviceArray.zeros(open_device(0), VALUES.shape, float)
    assert_array_equal(alone, VALUES)
