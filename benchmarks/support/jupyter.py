"""A real JupyterLab in Chromium, cut off from the outside: for tests, benchmarks and pictures."""

import base64
import io
import json
import math
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

PROJECT = Path(__file__).resolve().parents[2]
PATIENCE = 180  # for anything at all, on a busy machine [s]

_BROWSER_FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
]
_SERVER_FLAGS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--ServerApp.terminals_enabled=False",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
]
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
    "docmanager-extension/plugin": {"autosave": False},
    "codemirror-extension/plugin": {"defaultConfig": {"cursorBlinkRate": 0}},
}
_FOLDERS = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
_LAB_FOLDERS = "JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"
_KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
_HARMLESS = (
    "404 (Not Found)",  # JupyterLab asks for the language server, which is switched off
    "[anywidget] Failed to initialize model",  # it took two seconds, and starts all the same
)


def chromium_path():
    """Return the system's Chromium or Chrome, or None."""
    names = "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    """Yield a Playwright browser that draws WebGL in software."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=_BROWSER_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    """A browser tab that can load nothing but what starts with `allowed`.

    Attributes:
        page: Playwright's.
        blocked: The other addresses that it asked for.
        errors: Those that its scripts raised or logged.
    """

    def __init__(self, browser, allowed, *, size=(1100, 900), **options):
        self.blocked, self.errors = [], []
        viewport = {"width": size[0], "height": size[1]}
        self._context = browser.new_context(viewport=viewport, **options)
        self._context.set_default_timeout(1000 * PATIENCE)
        self._context.route(
            lambda url: not url.startswith((allowed, "blob:", "data:")),
            lambda route: (self.blocked.append(route.request.url), route.abort()),
        )
        self.page = self._context.new_page()
        self.page.on("pageerror", lambda error: self._note(error.stack or error.message))
        self.page.on("console", lambda entry: entry.type == "error" and self._note(entry.text))

    def _note(self, error):
        if not any(text in error for text in _HARMLESS):
            self.errors.append(error[:400])

    def until(self, condition, what="the condition"):
        """Wait until a function returns something true, and return that."""
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, f"Gave up on {what}. Errors: {self.errors}"
            self.page.wait_for_timeout(100)
        return result

    def picture(self):
        """Return the 3D view's pixels, without marks or background: (rows, columns, RGBA)."""
        from PIL import Image

        canvas = self.page.locator(".asim-view canvas:not(.asim-overlay)").last
        data, *size = canvas.evaluate("c => [c.toDataURL(), c.clientWidth, c.clientHeight]")
        image = Image.open(io.BytesIO(base64.b64decode(data.partition(",")[2])))
        return np.asarray(image.resize(size, Image.NEAREST))  # a still picture has more pixels

    def drag(self, start, end, *, release=True):
        """Press at one pixel and move to another."""
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=5)
        if release:
            self.page.mouse.up()

    def close(self):
        self._context.close()


class Lab(Tab):
    """One notebook, whose kernel has imported `asim` and `np`, and works in `folder`."""

    def __init__(self, browser, folder, url, token, **options):
        super().__init__(browser, url, **options)
        self.folder = folder
        spec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": spec}}
        (folder / "bench.ipynb").write_text(json.dumps({**notebook, "cells": []}))
        self.page.goto(f"{url}doc/tree/bench.ipynb?token={token}")
        self.wait_for_kernel()
        self.page.evaluate("window.jupyterapp.shell.collapseLeft()")
        self.run("import numpy as np\nimport articulated_sim as asim")

    def wait_for_kernel(self):
        ready = f"{_KERNEL}?.status == 'idle' && {_KERNEL}.connectionStatus == 'connected'"
        self.page.wait_for_function(ready, polling=200)

    def show(self, code):
        """Run code as the notebook's only cell, and wait until any 3D view in it is drawn."""
        self.page.evaluate(
            """async code => {
              const notebook = window.jupyterapp.shell.currentWidget.content;
              notebook.widgets[0].model.sharedModel.setSource(code);
              notebook.widgets[0].inputHidden = true;
              await window.jupyterapp.commands.execute("notebook:run-cell");
            }""",
            code,
        )
        failure = self.page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')
        output = self.page.locator(".asim")
        self.until(lambda: output.count() or self._failed(failure), "the cell's widget")
        starting = self.page.locator(".asim-skin:not([hidden])")
        self.until(lambda: not starting.count(), "the panels' scripts")
        if self.page.locator(".asim-view").count():
            self.wait_for_picture()

    def wait_for_picture(self):
        self.page.locator(".asim-caption").first.wait_for()
        self.until(lambda: (self.picture()[..., 3] == 255).any(), "the model's picture")

    def _failed(self, outputs):
        text = "".join(outputs.all_inner_texts())
        assert "Traceback" not in text, text

    def run(self, code):
        """Run code in the kernel, outside any cell, and return what it prints."""
        result = self.page.evaluate(
            f"""async code => {{
              const future = {_KERNEL}.requestExecute({{code, store_history: false}});
              let text = "";
              future.onIOPub = ({{content}}) => content.name == "stdout" && (text += content.text);
              return {{...(await future.done).content, text}};
            }}""",
            code,
        )
        assert result["status"] == "ok", "\n".join(result.get("traceback", ["aborted"]))
        return result["text"]

    def value(self, expression):
        """Return the value of an expression in the kernel, with arrays as lists."""
        code = f"import json; print(json.dumps(({expression}), default=lambda x: x.tolist()))"
        return json.loads(self.run(code).splitlines()[-1])

    def wait(self, expression):
        """Wait until an expression is true in the kernel."""
        return self.until(lambda: self.value(expression), expression)

    def pixel(self, point, viewer="viewer"):
        """Return where a world point is seen, if the pointer has not moved the camera.

        It is a pinhole camera of its own, so it also checks the browser's.
        """
        stage = self.value(f"{viewer}.canvas._bridge.stage")
        box = self.page.locator(".asim-overlay").last.bounding_box()
        azimuth, elevation = stage["azimuth"], stage["elevation"]
        right = np.array([-math.sin(azimuth), math.cos(azimuth), 0])
        back = math.cos(elevation) * np.array([right[1], -right[0], math.tan(elevation)])
        seen = np.subtract(point, stage["center"]) / stage["radius"] - stage["distance"] * back
        scale = min(box["height"], box["width"] / 1.1) / (2 * math.tan(math.radians(15)))
        x, y = scale * np.array([seen @ right, seen @ np.cross(back, right)]) / -(seen @ back)
        return box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 - y

    def press(self, text):
        """Click the button, switch or tab with that text."""
        self.page.locator(".asim button").get_by_text(text, exact=True).first.click()

    def field(self, label):
        """Return the text field or the list on show whose label starts with that text."""
        title = self.page.locator("label", has_text=re.compile(f"^{re.escape(label)}"))
        box = self.page.locator(".asim .widget-inline-hbox:visible", has=title)
        return box.locator("input, select")

    def theme(self, name):
        """Switch to the "Light" or the "Dark" theme."""
        command = "theme => window.jupyterapp.commands.execute('apputils:change-theme', {theme})"
        self.page.evaluate(command, f"JupyterLab {name}")
        self.page.locator(f'body[data-jp-theme-name="JupyterLab {name}"]').wait_for(
            state="attached"
        )
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def clear(self):
        """Close every widget, and empty the cell's output."""
        self.page.mouse.up()
        self.page.evaluate("window.jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
        self.run("import ipywidgets; ipywidgets.Widget.close_all()")
        self.errors.clear()
        self.blocked.clear()


@contextmanager
def jupyter_lab(browser, **options):
    """Yield a `Lab` on a server of its own, which listens on loopback."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        token, work = secrets.token_hex(16), home / "work"
        work.mkdir()
        for plugin, settings in _SETTINGS.items():
            path = home / _LAB_FOLDERS[0] / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(settings))
        environment = {
            **os.environ,
            **{name: str(home / name) for name in (*_FOLDERS, *_LAB_FOLDERS)},
            "JUPYTER_TOKEN": token,
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONPATH": os.pathsep.join([str(PROJECT), os.environ.get("PYTHONPATH", "")]),
        }
        log = stack.enter_context((home / "server.log").open("w"))
        command = [sys.executable, "-m", "jupyterlab", *_SERVER_FLAGS]
        server = subprocess.Popen(command, cwd=work, env=environment, stdout=log, stderr=log)
        stack.callback(server.wait)
        stack.callback(server.terminate)
        lab = Lab(browser, work, _address(server, home), token, **options)
        stack.callback(lab.close)
        yield lab


def _address(server, home):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for path in (home / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json"):
            if (text := path.read_text()).rstrip().endswith("}"):
                return json.loads(text)["url"]
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'server.log').read_text()}")
