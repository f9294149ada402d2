"""NVIDIA's assembler, from its Python package, and what it says of a model's step."""

import re
import subprocess
from importlib import metadata
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import articulated_sim as asim
from articulated_sim.engine.calls.threads import advance_world
from articulated_sim.engine.compiler import ptx
from articulated_sim.engine.compiler.arena import Arena
from articulated_sim.engine.compiler.programs import translate_program
from articulated_sim.engine.target import Target


class Usage(NamedTuple):
    """Of one thread. The last three are in bytes, and spills are summed over all functions."""

    registers: int
    stack: int
    spill_stores: int
    spill_loads: int


def toolkit_file(package, name):
    return next(file for file in metadata.files(package) if file.name == name).locate()


def step_ptx(model, dtype):
    """Return the PTX of a model's step, and the bytes of a thread's workspace."""
    world = asim.Simulation(model)._world
    options = {name: getattr(world.memory, name) for name in ("options", "charted")}
    arena = Arena(world.layout.allocate(Target(dtype, 1, "cuda"), options))
    return ptx.assembly(advance_world.name, translate_program(advance_world, arena)), arena.own_size


def assemble(assembly, architecture):
    """Return the machine code's bytes, and its `Usage`."""
    with TemporaryDirectory() as folder:
        with open(f"{folder}/step.ptx", "wb") as file:
            file.write(assembly)
        command = [toolkit_file("nvidia-cuda-nvcc", "ptxas"), "-v", f"-arch={architecture}"]
        done = subprocess.run(
            [*command, "step.ptx", "-o", "step.cubin"], cwd=folder, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        code = np.fromfile(f"{folder}/step.cubin", np.uint8).tobytes()

    def found(pattern):
        return [int(number) for number in re.findall(pattern, done.stderr)] or [0]

    return code, Usage(
        max(found(r"Used (\d+) registers")),
        max(found(r"(\d+) bytes (?:cumulative stack size|stack frame)")),
        sum(found(r"(\d+) bytes spill stores")),
        sum(found(r"(\d+) bytes spill loads")),
    )
