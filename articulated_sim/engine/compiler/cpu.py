"""LLVM's part: from its text to object code for this CPU, and from that into this process."""

from __future__ import annotations

import ctypes
import sys
from functools import cache

import llvmlite
from llvmlite import binding as llvm

_FROM_CPYTHON = """
    PyBool_FromLong PyErr_Occurred PyErr_SetString PyEval_RestoreThread PyEval_SaveThread
    PyExc_IndexError PyExc_RuntimeError PyExc_TypeError PyFloat_AsDouble PyFloat_FromDouble
    PyLong_AsLongLong PyLong_AsSsize_t PyLong_FromLongLong Py_IncRef _Py_NoneStruct _Py_TrueStruct
"""


@cache
def _host() -> tuple[str, str]:
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def identity() -> str:
    """Return all that object code depends on, beside its source."""
    return repr((llvmlite.__version__, llvm.get_process_triple(), _host(), sys.version))


def _new_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_host(), opt=3, codemodel="jitdefault", jit=True)


_machine = cache(_new_machine)


def optimised(text: str, machine: llvm.TargetMachine) -> llvm.ModuleRef:
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    # The loops are short, and the physics makes its own vectors: these only cost time.
    tuning.slp_vectorization = tuning.loop_vectorization = tuning.loop_unrolling = False

    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return module


def object_code(text: str) -> bytes:
    return _machine().emit_object(optimised(text, _machine()))


@cache
def _engine() -> llvm.ExecutionEngine:
    for name in _FROM_CPYTHON.split():
        define(name, ctypes.addressof(ctypes.c_char.in_dll(ctypes.pythonapi, name)))
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine())


def define(symbol: str, address: int) -> None:
    """Say where a symbol is, before any code that names it is loaded."""
    llvm.add_symbol(symbol, address)


def load(code: bytes) -> None:
    _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
    _engine().finalize_object()


def address_of(function: str) -> int:
    return _engine().get_function_address(function)
