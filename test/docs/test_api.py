"""The API reference says what the docstrings say."""

import runpy
from importlib.util import find_spec

from docs.pages import PROJECT


def test_the_reference_is_current(needs):
    needs(find_spec("rclpy"), "rclpy")
    page = runpy.run_path(str(PROJECT / "docs/api.py"))["page"]()
    stored = (PROJECT / "docs/api.md").read_text("utf-8")
    assert stored.splitlines() == page.splitlines(), "Run python docs/api.py > docs/api.md"
