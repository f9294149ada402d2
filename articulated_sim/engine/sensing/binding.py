"""Kernels that need no world's state, bound to workspaces that hold only their own tables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from articulated_sim._optional import require
from articulated_sim.engine.physics.language import Kernel
from articulated_sim.engine.tables.memory import Memory


def bound(kernel: Kernel, memory: Memory) -> Callable[..., Any]:
    require("llvmlite", purpose="Sensing")
    from articulated_sim.engine.compiler.linker import bind

    return bind(kernel, memory)
