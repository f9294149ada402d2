"""Kernels that need no world's state, bound to workspaces that hold only their own tables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from articulated_sim._optional import require
from articulated_sim.engine.physics.language import Kernel
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.engine.tables.workspace import TABLES
from articulated_sim.engine.target import ONE_WORLD, Target


def workspace(
    tables: Mapping[str, Any], counts: Mapping[str, int], target: Target = ONE_WORLD
) -> Memory:
    """Return memory with these shared tables and sizes of scratch. All other tables are empty."""
    sizes = {table.per: 0 for table in TABLES.values()}
    sizes |= {TABLES[name].per: len(table) for name, table in tables.items()}
    return Memory(sizes | dict(counts), target, tables)


def bound(kernel: Kernel, memory: Memory) -> Callable[..., Any]:
    require("llvmlite", purpose="Sensing")
    from articulated_sim.engine.compiler.linker import bind

    return bind(kernel, memory)
