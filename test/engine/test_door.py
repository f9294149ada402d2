"""What import-linter cannot see of the way into the engine."""

import ast
from pathlib import Path

import articulated_sim as asim
from articulated_sim.engine.analysis import Multibody

PACKAGE = Path(asim.__file__).parent


def test_nothing_outside_the_engine_reaches_into_a_world():
    users = ["mechanism", "building", "runtime", "viewer", "cli", "ros", "bridge"]
    files = [*PACKAGE.glob("*.py"), *(f for user in users for f in (PACKAGE / user).rglob("*.py"))]
    assert [
        f"{file}:{node.lineno}"
        for file in files
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in {"_world", "_worlds", "kernels"}
    ] == []


def test_a_row_is_an_angle_by_what_it_measures():
    model = asim.Model(
        "rig",
        links=[asim.Link(name) for name in "abcd"],
        joints=[
            asim.Joint(name.upper(), kind, None, name)
            for name, kind in zip("abcd", ["revolute"] * 2 + ["prismatic"] * 2, strict=True)
        ],
        couplings=[asim.Mimic("B", "A"), asim.Mimic("D", "C")],
    )
    multibody = Multibody(model)
    assert {multibody.owners[k]: multibody.turns[k] for k in multibody.ties} == {
        "B": True,
        "D": False,
    }
