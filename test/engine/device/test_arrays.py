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


def test_a_write_to_a_copy_on_the_host_is_refused(array):
    with pytest.raises(ValueError, match="read-only"):
        array.fill(0)
    with pytest.raises(TypeError, match="Assign to"):
        np.copyto(array, 0)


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


def test_another_librarys_array_is_shared_and_kept_alive(array):
    class Foreign:
        def __init__(self, own):
            self.__dlpack__, self.__dlpack_device__ = own.__dlpack__, own.__dlpack_device__

    shared = DeviceArray.shared(Foreign(array[:, 1]))
    shared[0] = -1
    assert (array[0, 1] == -1).all()
    alone = DeviceArray.shared(Foreign(DeviceArray.of(open_device(0), VALUES)))
    gc.collect()
    DeviceArray.zeros(open_device(0), VALUES.shape, float)
    assert_array_equal(alone, VALUES)
