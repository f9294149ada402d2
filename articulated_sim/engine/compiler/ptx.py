"""From a program's text to PTX, which NVIDIA's driver assembles for its own card."""

from __future__ import annotations

import llvmlite
from llvmlite import binding as llvm

from articulated_sim.engine.compiler import cache, cpu
from articulated_sim.engine.compiler.sources import source

OLDEST = 7, 5  # the compute capability that the PTX is for. Later cards take it too.
_TRIPLE = "nvptx64-nvidia-cuda"


def assembly(name: str, text: str) -> bytes:
    """Return the PTX of a module, from the cache if it is there."""
    path = cache.path_of(
        f"{name}.ptx", llvmlite.__version__, source(__file__), source(cpu.__file__), text
    )
    if not (entry := cache.read(path)):
        cache.say_once("compiling for the GPU. Later runs of this model load that from a cache.")
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        target = llvm.Target.from_triple(_TRIPLE)
        machine = target.create_target_machine("sm_{}{}".format(*OLDEST), "+ptx70", opt=3)
        entry = cache.Entry(machine.emit_assembly(cpu.optimised(text, machine)).encode(), [])
        cache.write(path, entry)
    return entry.code
