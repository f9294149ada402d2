"""A short run of the fuzzer, and what longer runs have found."""

import itertools
import re
from collections import Counter

import pytest
from formats.fuzzing.fuzz import READERS, documents, outcome
from formats.fuzzing.seeds import CORNER, HERE
from formats.samples import codes

import articulated_sim as asim
from benchmarks.support.scenes import Arm, Asset, ref


@pytest.mark.parametrize("reader", READERS)
def test_a_damaged_document_is_a_model_or_one_of_our_errors(reader, tmp_path):
    assert {outcome(text.encode(), tmp_path) for text in READERS[reader][0](tmp_path)} == {"loaded"}
    damaged = itertools.islice(documents(reader, tmp_path), 100)
    counts = Counter(outcome(data, tmp_path) for data in damaged)
    assert min(counts["loaded"], counts["refused"]) >= 10  # so the edits reach past the syntax


@pytest.mark.parametrize(
    ("path", "value"),
    [("0", 1), ("Array", 1), ("m_Component.Array.size", "9" * 5000)],
    ids=range(3),
)
def test_an_override_that_names_no_field_changes_nothing(path, value, tmp_path):
    arm, scene = Arm("a" * 32), Asset()
    changes = [(arm.upper, "m_Component.Array.data[0]", 1), (arm.upper, path, value)]
    scene.instance(arm.guid, changes=changes)
    expected = asim.load(arm.save(tmp_path / "arm.prefab"))
    assert asim.load(scene.save(tmp_path / "arm.unity")) == expected


def test_bodies_whose_parents_run_in_a_circle_are_not_dropped_in_silence():
    arm = Arm()
    arm.body(arm.node("lost", arm.box + 1))  # itself
    with pytest.raises(asim.ModelError, match="run in a circle"):
        asim.load(arm.text)


@pytest.mark.parametrize(
    "edits",
    [
        [("Count: 4", "Count: 900000000"), ("_typelessdata: ", "_typelessdata: \n    x: ")],
        [("Count: 4", "Count: 900000000"), ("dimension: 3", "dimension: 0"), ("set: 12", "set: 0")],
        [("topology: 0", "topology: 0\n    baseVertex: -1")],
    ],
    ids=["streamed", "no stride", "negative index"],
)
def test_a_mesh_is_not_read_beyond_its_data(edits):
    arm = Arm()
    arm.add("MeshCollider", arm.base, m_Mesh=ref(arm.mesh(*CORNER)))
    text = arm.text
    for old, new in edits:
        text = text.replace(old, new)
    assert codes(asim.load(text).notes) == {"mesh_missing"}


def test_a_version_of_thousands_of_digits():
    text = f'<robot name="r"><link name="a"/><articulated_sim version="{"9" * 5000}"/></robot>'
    with pytest.raises(asim.ModelError, match='Give it version="2"'):
        asim.load(text)


@pytest.mark.parametrize("mistyped", ['string {} = "x"', "int {} = 1", "float2 {} = (1, 2)"])
@pytest.mark.parametrize(
    "name", ["points", "faceVertexCounts", "indices", "protoIndices", "physics:localPos0s"]
)
def test_a_usd_list_of_the_wrong_type_is_named(name, mistyped):
    text = (HERE / "instanced.usda").read_text()
    with pytest.raises(asim.ModelError, match=f"{name} is .* Give a "):
        asim.load(re.sub(rf"\S+ {name} = .*", mistyped.format(name), text))


def test_a_place_beyond_single_precision_is_not_written_to_gltf(tmp_path):
    model, far = asim.Model("m", [asim.Link("a")]), asim.Frame((1e50, 0, 0)).matrix
    with pytest.raises(asim.ModelError, match="too large for glTF"):
        asim.save_animation(model, [0], [[far]], tmp_path / "m.glb")
