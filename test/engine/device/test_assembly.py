"""The programs, through NVIDIA's own assembler."""

import sys

import pytest

from articulated_sim.engine.compiler import ptx
from benchmarks.support.gpu_scenes import SCENES
from benchmarks.support.toolkit import assemble, step_ptx

ASSEMBLY = ptx.assembly  # the stand-in replaces it


@pytest.mark.parametrize(
    ("scene", "dtype"),
    [("arm", "float64"), ("Delta", "float32"), ("quadruped on terrain", "float32")],
)
def test_a_step_assembles_for_ampere_and_hopper(needs, monkeypatch, scene, dtype):
    needs(sys.platform == "linux", "Linux")
    monkeypatch.setattr(ptx, "assembly", ASSEMBLY)
    assembly, _ = step_ptx(SCENES[scene](), dtype)
    assert b".extern" not in assembly
    for architecture in "sm_80", "sm_90":
        code, usage = assemble(assembly, architecture)
        assert code.startswith(b"\x7fELF")
        assert 0 < usage.registers <= 255
