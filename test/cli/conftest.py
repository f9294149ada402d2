import subprocess
import sys
from typing import NamedTuple

import pytest

from articulated_sim import Simulation
from articulated_sim.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """`cli(*words)` runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as leaving:
            status = leaving.code
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def spawn(pytestconfig):
    """`spawn(*words)` starts a command as a process, which ends with the test."""
    started = []

    def start(*words):
        command = [sys.executable, "-m", "articulated_sim", *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=pytestconfig.rootpath, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def one_iteration(monkeypatch):
    """`one_iteration()` starves every later simulation's solver, and returns a list of them."""
    sims, start = [], Simulation.__init__

    def starved(sim, model, **options):
        start(sim, model, **options, iterations=1)
        sims.append(sim)

    def begin():
        monkeypatch.setattr(Simulation, "__init__", starved)
        return sims

    return begin
