"""Programs written against a release keep working."""

from importlib.util import find_spec
from pathlib import Path

from surface import surface


def test_the_public_surface_is_the_stored_one(needs):
    needs(find_spec("rclpy"), "rclpy")
    stored = Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines()
    now = surface().splitlines()
    assert [line for line in stored if line not in now] == [], (
        "Unless each has only gained an optional keyword, these promises are broken"
    )
    assert now == stored, "If these are meant as promises, run surface.py as its docstring says"
