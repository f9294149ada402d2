"""Checks an install with no extras. Run it with that install's Python, outside the checkout."""

import csv
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import articulated_sim as asim

PROJECT = Path(__file__).resolve().parents[1]
PACKAGE = Path(asim.__file__).parent
SCRIPTS = Path(sysconfig.get_path("scripts"))


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder).as_posix() for path in found}


def command(*words):
    result = subprocess.run([SCRIPTS / "articulated-sim", *words], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


assert PACKAGE.is_relative_to(sys.prefix), f"{PACKAGE} is not the installed package"
examples = {f"examples/{name}" for name in files_in(PROJECT / "urdf")}
amiss = files_in(PACKAGE) ^ (files_in(PROJECT / "articulated_sim") | examples)
assert not amiss, f"The install and the source differ in {sorted(amiss)}"
assert {"articulated-sim", "sim_node", "demo_node"} <= files_in(SCRIPTS)

distribution = metadata.distribution("articulated_sim")
assert distribution.version == asim.__version__
assert distribution.metadata["Description"].startswith("# articulated_sim\n")
assert "LICENSE" in {path.name for path in distribution.files}

command("run", "arm", "--target", "elbow=0.5", "--sample", "1", "--out", "run.csv")
*_, last = csv.DictReader(Path("run.csv").read_text("utf-8").splitlines())
assert abs(float(last["elbow.position"]) - 0.5) < 1e-3
for name in "arm.json", "arm.unity.json", "arm.urdf", "arm.glb":
    command("convert", "arm", name)
    assert abs(asim.load(name).total_mass - asim.load("arm").total_mass) < 1e-6

versions = (
    f"{name} {metadata.version(name)}" for name in ("numpy", "scipy", "llvmlite", "trimesh")
)
print(f"The install works with Python {sys.version.split()[0]}, {', '.join(versions)}.")
