"""Every fenced block of every page works as written, in the order of its page."""

import json
import re
from pathlib import Path

import pytest
from docs.pages import PAGES, PROJECT, blocks, prose
from docs.samples import provide
from docs.shell import NOT_RUN, Shell, commands

import articulated_sim as asim
from articulated_sim.cli.main import make_parser
from articulated_sim.formats.examples import example_paths
from articulated_sim.mechanism import read_cycle

# What a page's text promises that its examples will print.
PROMISES = {
    "README.md": r"(?s)elbow +0\.500\d +0\.5000.*\nTrue ",
    "contact.md": r"^-98\.(1000|0999)",
    "mass.md": r"^pinned\n",
    "mcp.md": r"'motor_3': ",
    "mechanisms.md": r"(?s)^3 degrees of freedom.*False 0\.(3|2999).*\[loop_open\]",
    "sizing.md": r"fits, margin",
}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_a_page_works_as_written(page, tmp_path, monkeypatch, capfd, request):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "urdf").symlink_to(PROJECT / "urdf")
    names = {}
    with Shell(lambda: request.getfixturevalue("ros_network")) as shell:
        for language, text, line in blocks(page):
            provide(text, tmp_path)
            if 'device="cuda"' in text:
                request.getfixturevalue("gpu")
            if language == "python":
                exec(compile("\n" * line + text, str(page), "exec"), names)
            elif language == "sh":
                shell.run(text)
            elif language == "yaml":
                Path("parameters.yaml").write_text(text, "utf-8")
                shell.run("articulated-sim node arm --ros-args --params-file parameters.yaml")
            elif language in READERS:
                assert [str(finding) for finding in READERS[language](text)] == []
            else:
                assert language in ("text", "math"), f"{page}:{line}: Name the block's language"
        for value in names.values():
            if type(value).__name__ == "RemoteNode":
                value.close()
    printed = capfd.readouterr().out
    assert re.search(PROMISES.get(page.name, ""), printed), printed


def test_the_commands_in_the_readmes_table_work(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    cells = re.findall(r"\| `((?:articulated-sim|ros2) .+)` \|", prose(PROJECT / "README.md"))
    assert cells
    with Shell(lambda: request.getfixturevalue("ros_network")) as shell:
        for command in cells:
            provide(command, tmp_path)
            shell.run(command)


def test_no_excuse_is_stale():
    scripts = (block.text for page in PAGES for block in blocks(page) if block.language == "sh")
    given = [command for script in scripts for command in commands(script)]
    assert [start for start in NOT_RUN if not any(x.startswith(start) for x in given)] == []


def read_json(text):
    """Read a document, or a part of one in its place, and return the findings."""
    document = json.loads(text)
    if "mcpServers" in document:
        make_parser().parse_args(document["mcpServers"]["articulated-sim"]["args"])
        return ()
    if document.get("format") == "articulated-sim-cycle":
        return read_cycle_of("delta", text)
    if "format" not in document:
        whole = json.loads(example_paths()["slider_crank"].read_text("utf-8"))
        if "inertia" in document:
            asim.save(asim.load("four_bar_parts"), "parts.json")
            Path("arm.stl").write_bytes(next(Path("parts_meshes").iterdir()).read_bytes())
            whole = {key: whole[key] for key in ("format", "version", "name")}
            whole["links"] = [document]
        else:
            whole["joints"][0]["dofs"] = [document]
        text = json.dumps(whole)
    Path("example.json").write_text(text, "utf-8")
    return asim.load("example.json").findings


def read_xml(text):
    """Read a URDF, or an element of one inside the example arm."""
    if not text.startswith("<robot"):
        text = example_paths()["arm"].read_text("utf-8").replace("</robot>", f"{text}</robot>")
    return [finding for finding in asim.load(text).findings if finding.severity != "info"]


def read_cycle_of(example, text):
    Path("cycle").write_text(text, "utf-8")
    return read_cycle("cycle", asim.Mechanism(asim.load(example))).findings


READERS = {"json": read_json, "xml": read_xml, "csv": lambda text: read_cycle_of("four_bar", text)}
