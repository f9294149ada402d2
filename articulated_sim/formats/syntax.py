"""What a file is, by its first bytes."""

from __future__ import annotations

import json
import re

from articulated_sim.errors import ModelError

HEAD = 4096  # bytes that tell what a file is, so that a huge wrong one is never read
TEXT = ("xml", "json", "yaml", "usda")
USD = ("usda", "usdc", "usdz")
GIVE_A_MODEL = (
    "Give a URDF, xacro, SDF, MJCF, USD, glTF, Unity prefab or scene, Unity JSON or "
    "articulated-sim JSON file."
)
FORCE_TEXT = (
    "In Unity set Edit > Project Settings > Editor > Asset Serialization > Mode to Force Text, "
    "then save it again."
)
_BINARY = {
    "usdc": re.compile(rb"PXR-USDC"),
    "usdz": re.compile(rb"PK\x03\x04.{26}[^\0]*?\.(?i:usd)", re.DOTALL),  # a zip with a stage first
    "glb": re.compile(rb"glTF"),
}
_STARTS = {
    "xml": ("<",),
    "json": ("{", "[", "/"),  # a slash starts a comment, which the JSON parser points out
    "yaml": ("%YAML", "%TAG", "--- !u!"),
    "usda": ("#usda",),
}
_UNITY_BINARY = re.compile(rb"\0.{7,63}?\d\.\d+\.\d+[abfpx]\d+\w*\0", re.DOTALL)  # then its version
_OTHER_FORMATS = {
    b"UnityFS": "a Unity asset bundle",
    b"solid ": "an STL mesh",
    b"PK\x03\x04": "a zip archive",
    b"\x1f\x8b": "a gzip archive",
    b"version https://git-lfs": "a Git LFS pointer to a file that was not fetched",
}


def syntax_of(data: bytes, label: str) -> str:
    """Return "glb", or one of `TEXT` or `USD`, for the file `label` that starts with `data`."""
    head = data[:HEAD]
    for syntax, mark in _BINARY.items():
        if mark.match(head):
            return syntax
    if _UNITY_BINARY.match(head):
        raise ModelError(f"{label} is a Unity asset that is serialised as binary. {FORCE_TEXT}")
    start = head.decode(json.detect_encoding(head), "replace").lstrip("\ufeff").lstrip()
    if not start:
        state = "is empty" if len(head) < HEAD else "starts with pages of blanks"
        raise ModelError(f"{label} {state}. {GIVE_A_MODEL}")
    for syntax, starts in _STARTS.items():
        if start.startswith(starts):
            return syntax
    for magic, name in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise ModelError(f"{label} is {name}, which cannot be loaded. {GIVE_A_MODEL}")
    if "\0" in start or "\ufffd" in start[:100]:
        raise ModelError(f"{label} is not text. {GIVE_A_MODEL}")
    beginning = start.splitlines()[0][:40]
    raise ModelError(f"{label} is neither XML nor JSON: it starts {beginning!r}. {GIVE_A_MODEL}")
