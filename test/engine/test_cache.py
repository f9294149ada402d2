"""The cache of compiled kernels, as new processes meet it. A pose needs the fewest kernels."""

import fcntl
import os
import pty
import shutil
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

import articulated_sim

PROGRAM = """
import articulated_sim as asim
hinge = asim.Joint("j", "revolute", None, "a", dofs=asim.Dof(position=0.5))
print(round(asim.Simulation(asim.Model("m", [asim.Link("a")], [hinge])).link_pose("a")[1, 0], 6))
"""
SINE = "0.479426"


def start(cache, folder=None, stderr=subprocess.PIPE, program=PROGRAM):
    options = {"stdout": subprocess.PIPE, "stderr": stderr, "text": True, "cwd": folder}
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.Popen([sys.executable, "-c", program], env=environment, **options)


def finish(process):
    answer, said = process.communicate(timeout=600)
    assert process.returncode == 0, said
    return answer.strip(), said


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A cache that two processes filled at once, and what they printed."""
    cache = tmp_path_factory.mktemp("cache")
    return cache, [finish(process) for process in [start(cache), start(cache)]]


@pytest.fixture
def cache(filled, tmp_path):
    return shutil.copytree(filled[0], tmp_path / "cache")


def test_the_first_run_says_once_that_it_compiles_and_the_next_says_nothing(filled):
    cache, runs = filled
    assert [answer for answer, _ in runs] == [SINE, SINE]
    assert max(said.count("compiling") for _, said in runs) == 1
    assert finish(start(cache)) == (SINE, "")


def test_a_terminal_is_shown_a_bar(tmp_path):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    finish(start(tmp_path, stderr=terminal))
    assert b"| 0/1 [" in os.read(screen, 4096)
    os.close(screen), os.close(terminal)


DAMAGES = {
    "cut short": lambda data: data[:40],
    "emptied": lambda data: b"",
    "zeroed in part": lambda data: (
        data[: len(data) // 10] + bytes(512) + data[len(data) // 10 + 512 :]
    ),
    "one bit flipped": lambda data: data[:-1] + bytes([data[-1] ^ 1]),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_cache_is_compiled_again_and_mended(cache, damage):
    for path in cache.rglob("*.kernel"):
        path.write_bytes(DAMAGES[damage](path.read_bytes()))
    answer, said = finish(start(cache))
    assert answer == SINE
    assert "compiling" in said
    assert finish(start(cache)) == (SINE, "")


def test_a_cache_that_cannot_be_written_costs_only_the_compile(tmp_path):
    (tmp_path / "file").touch()
    answer, said = finish(start(tmp_path / "file" / "cache"))
    assert answer == SINE
    assert "NUMBA_CACHE_DIR" in said


def test_entries_that_nothing_has_used_for_a_month_are_removed(cache):
    folder, long_ago = cache / "articulated_sim", time.time() - 40 * 24 * 3600
    for name in "unused.kernel", "unused.nbc", "notes.txt":
        (folder / name).touch()
    for path in folder.iterdir():
        os.utime(path, (long_ago, long_ago))
    (folder / "of_another_install.kernel").touch()
    finish(start(cache))  # uses the pose's entries, and writes none
    before = set(os.listdir(folder))
    finish(start(cache, program=PROGRAM.replace('link_pose("a")[1, 0]', "mass_matrix()[0, 0]")))
    assert before - set(os.listdir(folder)) == {"unused.kernel", "unused.nbc"}


def test_an_edit_to_a_helper_in_another_file_is_noticed_and_both_versions_are_kept(cache, tmp_path):
    package = shutil.copytree(Path(articulated_sim.__file__).parent, tmp_path / "articulated_sim")
    with (package / "engine" / "physics" / "rotations.py").open("a") as source:
        source.write("\n@inline\ndef sincos(x):\n    return 0.25, 0.75\n")
    assert finish(start(cache, tmp_path))[0] == "0.25"
    assert finish(start(cache)) == (SINE, "")


def test_a_warm_start_imports_no_compiler(cache):
    program = PROGRAM + "import sys; print(*sys.modules)"
    modules = set(finish(start(cache, program=program))[0].split())
    assert "articulated_sim.engine.compiler.linker" in modules
    assert modules.isdisjoint({"articulated_sim.engine.compiler.translator", "tqdm"})
