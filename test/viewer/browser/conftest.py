import pytest

from benchmarks.support.jupyter import PROJECT, chromium, chromium_path, jupyter_lab


# While Playwright is open it owns the thread's asyncio loop, so it must not outlive this package.
@pytest.fixture(scope="package")
def browser(needs):
    needs(chromium_path(), "Chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def shared_lab(browser):
    with jupyter_lab(browser) as lab:
        lab.run((PROJECT / "test/viewer/samples.py").read_text())
        yield lab


@pytest.fixture
def lab(shared_lab):
    """An empty notebook. A page error or a request to the outside fails the test."""
    yield shared_lab
    problems = [*shared_lab.errors, *shared_lab.blocked]
    broken = shared_lab.page.locator(".jupyter-widgets-error-widget").count()
    shared_lab.clear()
    assert not problems
    assert not broken
