"""The files that describe the package agree. `.ci/wheel` builds and installs it."""

import json
import runpy
import sys
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.version import Version

import articulated_sim as asim

PROJECT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="module")
def setup():
    """The arguments of `setup`. The real setuptools cannot be imported once pip has been."""
    setuptools = mock.MagicMock()
    with mock.patch.dict(sys.modules, setuptools=setuptools):
        runpy.run_path(str(PROJECT / "setup.py"))
    return setuptools.setup.call_args.kwargs


def test_there_is_one_version(setup):
    for_ros = ElementTree.parse(PROJECT / "package.xml").findtext("version")
    for_unity = json.loads((PROJECT / "unity/package.json").read_text("utf-8"))["version"]
    assert setup["version"] == for_ros == for_unity == asim.__version__


def test_each_dependency_has_the_lower_bound_that_is_tried(setup):
    lines = (PROJECT / ".ci/oldest.txt").read_text("utf-8").splitlines()
    tried = dict(line.split("==") for line in lines if not line.startswith("#"))
    extras = setup["extras_require"]
    for_users = [extras[name] for name in extras if name not in ("ros", "test", "benchmark")]
    bounds = {}
    for text in (text for group in (setup["install_requires"], *for_users) for text in group):
        requirement = Requirement(text)
        (bound,) = requirement.specifier
        if bound.operator != "==":
            bounds[requirement.name] = Version(bound.version)
    assert bounds == {name: Version(version) for name, version in tried.items()}


def test_the_manual_lists_the_extras(setup):
    page = (PROJECT / "docs/install.md").read_text("utf-8")
    assert [name for name in setup["extras_require"] if f"\n| `{name}` |" not in page] == []


def test_no_import_circle_runs_through_a_package():
    """import-linter finds the circles among siblings, but not those through an `__init__`."""
    graph = grimp.build_graph("articulated_sim", cache_dir=None)
    for package in filter(graph.find_children, graph.modules):
        assert not graph.find_upstream_modules(package) & graph.find_downstream_modules(package)
