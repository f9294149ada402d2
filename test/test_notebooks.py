import os
import re
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

PROJECT = Path(__file__).resolve().parents[1]
NOTEBOOKS = sorted((PROJECT / "notebooks").glob("*.ipynb"))

# A viewer shows its errors rather than raise them, so a last cell asks each for its own.
LAST_CELL = """
import ipywidgets
for widget in list(ipywidgets.widgets.widget._instances.values()):
    if isinstance(widget, asim.Viewer):
        assert not widget.bench.error, widget.bench.error
"""
# What a notebook's text promises that its cells will print.
PROMISES = {
    "01_first_robot": r"'shoulder_pan': 0\.8,",
    "02_unity_json_and_drives": r"spring (\d\.\d\d)\d N m, weight \1",
    "04_closed_loops_and_reach": r"reachable True, off by 0\.000 m.*\nreachable False",
    "05_build_a_mechanism": r"(?s)18 mm at .*anchors are 3 mm apart.*from 4 of 4 links",
    "06_size_a_motor": r"(?s)  5:1  does not fit.* 30:1  fits.*100:1  does not fit.*\(speed\)",
    "07_ros": r"shoulder_pan is at 1\.00 rad",
    "08_stand_drive_and_grip": r"(?s)feet (\S+) N, weight \1 N.*0\.00 m from.*0\.17 m up.*0\.0 nm",
    "09_wrecking_ball": r"(?s)than 0\.000 mm.*1\d\d bricks fell.*centre is 0\.01 m up",
    "10_learn_to_walk": r"median speed 0\.\d\d m/s, and (9\d|100)% stay upright",
    "11_plan_with_derivatives": r"(?s)0\.0\d rad from upright.*ends 0\.\d mm from the goal",
    "12_fit_a_model_to_a_log": r"payload is (1\.99|2\.00)\d",
}
# What is changed in a notebook that takes minutes.
SHORTER = "ROUNDS, PAIRS = 80, 64", "ROUNDS, PAIRS = 4, 32"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_clean_and_runs(path, tmp_path, monkeypatch, request):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    if any("rclpy" in cell.source for cell in notebook.cells):
        request.getfixturevalue("ros_network")

    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(PROJECT), prepend=os.pathsep)
    for folder in "IPYTHONDIR", "JUPYTER_DATA_DIR":
        monkeypatch.setenv(folder, str(tmp_path / folder))
    for cell in notebook.cells:
        cell.source = cell.source.replace(*SHORTER)
    notebook.cells.append(nbformat.v4.new_code_cell(LAST_CELL))
    NotebookClient(
        notebook,
        timeout=600,
        startup_timeout=300,
        store_widget_state=False,
        resources={"metadata": {"path": tmp_path}},
    ).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = "".join(x.get("text", "") + x.get("data", {}).get("text/plain", "") for x in outputs)
    assert "<Viewer of" in shown
    assert "Traceback" not in shown
    assert re.search(PROMISES.get(path.stem, ""), shown), shown
