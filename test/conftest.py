import importlib.util
import os
import shutil
import sys
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption(
        "--no-shared-data",
        action="store_true",
        help="skip the tests that read ../shared/data, even under CI",
    )
    parser.addoption(
        "--device",
        choices=["cpu", "cuda", "stand-in"],
        default="cpu",
        help="where batches run: the last is a GPU's programs, compiled for the CPU",
    )


@pytest.fixture(scope="session")
def gpu(needs, pytestconfig):
    """The real card under `--device cuda`. Else its stand-in, for which this is None."""
    if pytestconfig.getoption("--device") == "cuda":
        return "cuda"
    from engine.device import stand_in

    needs(sys.platform == "linux" and shutil.which("cc"), "Linux and a C compiler")
    stand_in.install()


@pytest.fixture(scope="session", autouse=True)
def default_device(request):
    if request.config.getoption("--device") != "cpu":
        from articulated_sim import Batch

        request.getfixturevalue("gpu")
        Batch.__init__.__kwdefaults__["device"] = "cuda"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """On a GPU, a batch's test of what that refuses by name is skipped."""
    try:
        return (yield)
    except ValueError as error:
        if item.config.getoption("--device") != "cpu" and "not available on a GPU" in str(error):
            pytest.skip(str(error))
        raise


@pytest.fixture(scope="session")
def needs():
    """`needs(found, what)` skips where something is absent, but fails under CI."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")
        return found

    return check


@pytest.fixture(scope="session")
def shared_data(needs, pytestconfig):
    """The folder of other people's robot files, which lies beside the project."""
    if pytestconfig.getoption("--no-shared-data"):
        pytest.skip("--no-shared-data")
    needs(SHARED_DATA.is_dir(), "the robot files in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="module")
def ros_network(needs):
    """Gives this process and its children a DDS domain of their own, on loopback."""
    needs(importlib.util.find_spec("rclpy"), "rclpy")
    from benchmarks.support.dds import private_dds

    with private_dds():
        yield
