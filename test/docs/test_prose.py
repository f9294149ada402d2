"""What the manual's prose refers to exists: files, headings, commands and flags."""

import re
import shlex

import pytest
from docs.pages import PAGES, PROJECT, prose
from surface import MODULES, command_flags, launch_arguments

import articulated_sim as asim

# Flags of pytest and of ROS's tools that the manual mentions.
FOREIGN_FLAGS = {"--no-shared-data", "--ros-args", "--show-args", "--symlink-install"}


def anchors(page):
    """The names that GitHub gives to the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in targets]


def spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    assert "```" not in prose(page), "A fence is not closed"
    assert [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_names_and_paths_in_a_sentence_exist(page):
    flags = command_flags()
    for span in spans(page):
        named = set(re.findall(r"(?<!\S)--[a-z-]+", span)) - FOREIGN_FLAGS
        if command := re.match(r"articulated-sim ([a-z]+)", span):
            assert named <= set(flags[command[1]]), span
        elif span.startswith("ros2 launch articulated_sim "):
            file, *words = shlex.split(span)[3:]
            given = {word.partition(":=")[0] for word in words if ":=" in word}
            assert given <= set(launch_arguments()[file]), span
        elif name := re.match(r"asim\.(\w+)", span):
            assert name[1] in asim.__all__ or f".{name[1]}" in MODULES, span
        elif span.startswith("--"):
            assert named <= set().union(*flags.values()), span
        elif re.fullmatch(r"(test|urdf|benchmarks|docs|config|launch|\.ci)/[\w./]+", span):
            assert (PROJECT / span).exists(), span


def test_the_readme_leads_to_every_page():
    linked = {file for file, _ in links(PROJECT / "README.md")}
    assert [page.name for page in PAGES if page not in linked] == ["README.md"]
