"""Compiled functions beside CPython, which runs the same source for one world."""

import itertools
import math
import re
import threading
from typing import NamedTuple

import numpy as np
import pytest

import articulated_sim as asim
from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.compiler import cache
from articulated_sim.engine.compiler.linker import bind
from articulated_sim.engine.compiler.translator import KernelError
from articulated_sim.engine.physics.language import (
    Integers,
    Matrix,
    Vector,
    anywhere,
    entry,
    inline,
    lane_count,
    maximum,
    minimum,
    polynomial,
    rint,
    sqrt,
    stage,
    trailing_zeros,
    where,
)
from articulated_sim.engine.tables.records import Number, Vec
from articulated_sim.engine.tables.workspace import Workspace
from articulated_sim.engine.target import DOUBLE_LANES, ONE_WORLD, SINGLE_LANES


def workspace(target=ONE_WORLD):
    return Layout(asim.load("arm"), off=(), gravity=np.zeros(3), dt=0.001).allocate(target)


class Pair(NamedTuple):
    count: int
    size: float


@inline
def first_divisor(n, start=2):
    for k in range(start, n):
        if n % k == 0:
            return k
    return -1


@entry
def integers(w: Workspace, a: int, b: int, x: float) -> float:
    bits = (a & b) + (a | 5) + (a ^ b) + (~a << 2) + (a >> 1) + trailing_zeros(a or 8)
    return bits + (100 * (a // b) + 10 * (a % b) + a / b if b else abs(a) + int(x)) + (a > b)


@entry
def branches(w: Workspace, a: int, b: int, x: float) -> float:
    if 0 <= a < b <= 7 and not x:
        return 1
    elif a == b or (x > 1 and b):
        result = a or b or x
    else:
        result = (a and x) + min(a, b, 3) + max((x, 0.25, b))
    return result if result != 2 else -result


@entry
def loops(w: Workspace, a: int, b: int, x: float) -> float:
    total, last = 0, -1
    for i in range(a, b):
        if i == 1:
            continue
        for j in range(b, a, -2):
            total += i * j
            if total > 40:
                break
        last = i
        total += x  # which makes it a float in the inner loop too
    for k in range(a, -b, b or 1):
        total -= k
    while True:
        a, b = b, a - 1
        if a < 0:
            return total + 1000 * last + first_divisor(b * b) + first_divisor(start=3, n=a * a)
        total *= 0.5


@entry
def tuples(w: Workspace, a: int, b: int, x: float) -> float:
    best, v = Pair(0, 0), Vec(1.0, x, a)
    for index, (count, size) in enumerate(((a, x), (b, 2.0), (3, -x))):
        if count < 0:
            continue
        if size > best.size:
            best = best._replace(count=count + index, size=size)
        elif count == 7:
            break
    for reused in range(2):
        v = Vec(*v[1:], v[reused])
    reused = v
    return best.count + 10 * best.size + 100 * reused[a % 3] + len(v) * v[-1]


@stage
def _swapped(w: Workspace, pair: Pair, flag: bool) -> tuple[float, int, bool]:
    return pair.size, pair.count, not flag


@entry
def words(w: Workspace, a: int, b: int, x: float) -> float:
    reals = sqrt(abs(x)) + rint(x) + polynomial(x, (1.0, 2.0, 3.0, 4.0, 5.0)) + x**3 + 2.0**x
    return reals + minimum(a, x) + maximum(x, math.nan) + where(a < b, x, float(b)) * lane_count(w)


@pytest.mark.parametrize("kernel", [integers, branches, loops, tuples, words], ids=lambda k: k.name)
def test_compiled_code_does_as_python_does(kernel):
    compiled, whole = bind(kernel, workspace()), (-7, -2, 0, 1, 2, 3, 7)
    for arguments in itertools.product(whole, whole, (-2.5, 0.0, 0.5, 1.5)):
        expected = kernel.function(None, *arguments)
        assert compiled(*arguments) == pytest.approx(expected, rel=1e-14), arguments


@entry
def calls_a_stage(w: Workspace, a: int, x: float) -> float:
    size, count, flag = _swapped(w, Pair(a, x), flag=a > 0)
    return 100 * size + 10 * count + flag


def test_records_go_to_and_from_a_stage():
    assert bind(calls_a_stage, workspace())(-3, 0.5) == 50 - 30 + 1


@entry
def halve(w: Workspace) -> int:
    turns, total, v = 0, 0.0, Vec(1.0, 2.0, 4.0)
    while anywhere(w.positions[0] > 1.0):
        busy: Number = w.positions[0] > 1.0
        w.positions[0] *= where(busy, 0.5, 1.0)
        total, v, turns = total + where(busy, 1, 0), where(busy, 2 * v, v), turns + 1
    w.velocities[0] = total + v.z
    return turns


@pytest.mark.parametrize("target", [ONE_WORLD, DOUBLE_LANES, SINGLE_LANES], ids=str)
def test_floats_widen_to_a_number_for_each_world(target):
    memory, halvings = workspace(target), np.arange(target.width) + 2
    memory.positions[0] = (2.0**halvings).squeeze()
    assert bind(halve, memory)() == halvings[-1]
    assert (memory.velocities[0] == halvings + 4 * 2.0**halvings).all()


@entry
def multiply(w: Workspace, matrix: Matrix, vector: Vector, out: Vector) -> None:
    for i in range(len(matrix)):
        row = matrix[i]
        for j in range(len(row)):
            out[i] += matrix[i, j] * vector[j]
    matrix[-1, -1] = 0.0


def test_arrays_come_from_python():
    matrix, vector, out = np.arange(6.0).reshape(2, 3), np.array([1.0, 10, 100]), np.zeros(2)
    assert bind(multiply, workspace(), matrix)(vector, out) is None
    assert (out.tolist(), matrix[1, 2]) == ([210, 543], 0)


def test_wrong_arguments_from_python_are_refused():
    compiled = bind(integers, workspace())
    for arguments in (1, 2), (1, 2, 3.0, 4), (1.5, 2, 3.0), (1, 2, None):
        with pytest.raises(TypeError):
            compiled(*arguments)


@stage
def _look(w: Workspace, flags: Integers) -> int:
    return flags[0, 0]


@entry
def wait(w: Workspace, flags: Integers) -> bool:
    flags[0, 1] = 1
    for _ in range(10**10):  # noqa: SIM110
        if _look(w, flags):
            return True
    return False


def test_python_runs_while_a_kernel_does():
    flags, compiled = np.zeros((1, 2), np.int64), bind(wait, workspace())

    def answer():
        while not flags[0, 1]:
            pass
        flags[0, 0] = 1

    (other := threading.Thread(target=answer)).start()
    assert compiled(flags)
    other.join()


@stage
def _read(w: Workspace, k: int) -> float:
    return w.positions[k]


@entry
def reads(w: Workspace, k: int) -> float:
    return _read(w, k)


def test_indices_can_be_checked(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "CHECKED", True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    compiled = bind(reads, memory := workspace())
    assert compiled(memory.count - 1) == 0.0
    for k in -1, memory.count:
        line = _read.function.__code__.co_firstlineno + 2
        with pytest.raises(IndexError, match=f"test_dialect.py:{line}: "):
            compiled(k)


@entry
def branches_on_a_number(w: Workspace) -> None:
    if w.positions[0] > 0.0:
        return


@entry
def misspells(w: Workspace) -> None:
    w.position[0] = 1.0


@entry
def narrows(w: Workspace) -> None:
    w.steps[0] = 0.5


@entry
def makes_a_list(w: Workspace) -> None:
    w.positions[0] = [1.0]


@entry
def calls_python(w: Workspace) -> None:
    print(w.zero)


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (branches_on_a_number, "Choose with `where`"),
        (misspells, "no table 'position'"),
        (narrows, "a float is given where an int is needed"),
        (makes_a_list, "cannot use `[1.0]`"),
        (calls_python, "cannot call `print`"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(kernel, cause):
    line = kernel.function.__code__.co_firstlineno + 2
    with pytest.raises(KernelError, match=f"test_dialect.py:{line}: .*{re.escape(cause)}"):
        bind(kernel, workspace(DOUBLE_LANES))
