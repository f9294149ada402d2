import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim.building.parts import read_parts


def brick(at, size=(10, 20, 30)):
    return trimesh.creation.box(size).apply_translation(at)


def volume(link):
    return asim.solid_inertia(link.visuals, density=1).mass


def test_a_glb_gives_its_nodes_by_name_with_z_up(tmp_path):
    scene, shift = trimesh.Scene(), trimesh.transformations.translation_matrix
    scene.add_geometry(brick((0, 0, 0), (0.1, 0.2, 0.3)), geom_name="brick", node_name="low")
    scene.graph.update("<high>", matrix=shift((0, 2, 1)), geometry="brick")
    scene.export(tmp_path / "two.glb")
    high, low = read_parts([tmp_path / "two.glb"])[0]
    assert (high.name, low.name) == ("<high>", "low")
    assert_allclose(high.pose.position, (0, -1, 2), atol=1e-7)
    assert volume(high) == pytest.approx(0.006)


def test_a_folder_of_stl_files_in_millimetres(tmp_path):
    brick((100, 0, 0)).export(tmp_path / "Arm 1.STL", file_type="stl_ascii")
    brick((0, 0, 50)).export(tmp_path / "base.stl")
    (tmp_path / "notes.txt").write_text("not a part")
    arm, base = read_parts([tmp_path], unit="mm")[0]
    assert (arm.name, base.name) == ("Arm 1", "base")
    assert_allclose([arm.pose.position, base.pose.position], [(0.1, 0, 0), (0, 0, 0.05)])
    assert volume(arm) == pytest.approx(6e-6)


def test_the_objects_of_an_obj_file_are_parts_and_names_stay_distinct(tmp_path):
    path = tmp_path / "two.obj"
    path.write_text("o a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\no b\nv 0 0 1\nf 1 2 4\n")
    assert [part.name for part in read_parts([path, path])[0]] == ["a", "b", "a_2", "b_2"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gone.stl", None, "no file or folder"),
        ("part.dwg", b"x", "holds no CAD parts"),
        ("part.glb", b"glTF broken", "cannot be read"),
        ("part.stl", b"", "no triangles|cannot be read"),
        ("part.step", b"not STEP", "cannot be read as STEP"),
        ("huge.stl", brick(np.zeros(3), (200, 20, 20)).export(file_type="stl"), 'unit="mm"'),
    ],
)
def test_a_bad_file_is_named_with_its_cure(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(asim.ModelError, match=f"(?=.*{name})(?=.*({message}))"):
        read_parts([tmp_path / name])


@pytest.mark.parametrize(("unit", "codes"), [(None, ["unit_assumed"]), ("mm", []), ("m", [])])
def test_a_small_part_with_no_unit_is_a_finding_that_stays_with_the_model(tmp_path, unit, codes):
    brick((0, 0, 0), (20, 10, 5)).export(tmp_path / "pin.stl")
    builder = asim.Builder(tmp_path, unit=unit)
    assert [finding.code for finding in builder.findings] == codes
    builder.set_mass("pin", density="steel")
    builder.save(tmp_path / "pin.json")
    assert [finding.code for finding in asim.load(tmp_path / "pin.json").findings] == codes
