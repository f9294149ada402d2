"""What is imported late, and what a user is told when it is absent."""

import subprocess
import sys

import pytest

import articulated_sim as asim
from articulated_sim._optional import require


@pytest.mark.parametrize(
    ("module", "extra", "cure"),
    [
        ("trimesh", None, "pip install trimesh"),
        ("collada", None, "pip install pycollada"),
        ("pxr", "usd", 'pip install ".[usd]"'),
    ],
)
def test_the_cure_names_what_pip_installs(module, extra, cure, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(asim.MissingDependencyError) as caught:
        require(module, purpose="This", extra=extra)
    assert cure in str(caught.value)


def test_importing_the_package_loads_no_heavy_library():
    script = "import sys, articulated_sim; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"llvmlite", "scipy", "trimesh", "rclpy", "ipywidgets"}.isdisjoint(loaded)


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="has no attribute 'Simulaton'"):
        asim.Simulaton  # noqa: B018


def test_help_and_a_star_import_need_no_extra():
    script = (
        "import pydoc, sys; sys.modules['pythreejs'] = None; from articulated_sim import *; "
        "print(pydoc.render_doc('articulated_sim'))"
    )
    assert "with_drives" in subprocess.check_output([sys.executable, "-c", script], text=True)
