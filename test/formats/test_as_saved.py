"""Files as editors and other systems save them give the same model as clean ones."""

import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import trimesh
from formats.gltf.documents import document, triangle
from formats.samples import codes
from formats.usd.stages import prim, rotor, stage

import articulated_sim as asim
from articulated_sim.formats.examples import example_paths
from articulated_sim.model.meshes import shape_meshes
from benchmarks.support.scenes import Arm, Asset

NAME = "épaule 肩 плечо"
SAVED = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "two marks": lambda text: f"\ufeff{text}".encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank first line": lambda text: f"\n{text}".encode(),
    "ctrl-z": lambda text: f"{text}\x1a".encode(),
}
every_way = pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
BODY = {"extensions": {"KHR_physics_rigid_bodies": {"motion": {"mass": 2}}}}
NATIVE = '{"format": "articulated-sim", "version": 1,\n"name": "m", "links": [{"name": "NAME"}]}'
TEXTS = {
    ".urdf": '<?xml version="1.0" encoding="UTF-8"?>\n<robot name="m"><link name="NAME"/></robot>',
    ".json": NATIVE,
    ".unity.json": '{"bodies":\n[{"name": "NAME"}]}',
    ".prefab": Arm().text.replace("base", "NAME"),
    ".gltf": json.dumps(json.loads(document({"name": "NAME", **BODY})), indent=1),
    ".usda": stage(rotor("a")).replace(
        '"a" (', '"a" (\ncustomData = {dictionary articulated_sim = {string name = "NAME"}}'
    ),
}


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "Mes modèles [v2] (копия) #1 100%").mkdir()
    return path


@every_way
@pytest.mark.parametrize("suffix", TEXTS)
def test_a_model_file(suffix, saved, folder):
    text = TEXTS[suffix].replace("NAME", NAME)
    (clean := folder.parent / f"m{suffix}").write_bytes(text.encode())
    (path := folder / f"m{suffix.upper()}").write_bytes(saved(text))
    model, expected = asim.load(path), asim.load(clean)
    assert (model, codes(model)) == (expected, codes(expected))
    assert model.link_names[0] == NAME


@pytest.mark.parametrize("suffix", TEXTS)
def test_another_encoding_is_read_with_a_finding_that_names_the_line(suffix):
    text = TEXTS[suffix].replace("NAME", "Gehäuse")
    model = asim.load(text.encode("cp1252"))
    assert model.link_names[0] == "Geh\ufffduse"
    (finding,) = (note for note in model.notes if note.code == "encoding_assumed")
    assert f"Line {len(text.partition('ä')[0].splitlines())} " in finding.message


def test_another_encoding_does_no_harm_in_a_comment():
    text = TEXTS[".urdf"] + "<!-- © Zoë -->"
    assert asim.load(text.encode("cp1252")) == asim.load(text)


@pytest.mark.parametrize("suffix", [".urdf", ".json", ".unity.json", ".glb", ".usda", ".usdz"])
def test_any_name_is_saved_with_its_meshes(suffix, folder):
    parts = asim.load(example_paths([".glb"])["four_bar_parts"])
    asim.save(parts, path := folder / f"{NAME}{suffix.upper()}")
    for name in parts.link_names:
        old, new = (model.link(name).visuals[0].geometry for model in (parts, asim.load(path)))
        assert len(shape_meshes(new)[0].faces) == len(shape_meshes(old)[0].faces)


def test_a_whole_number_with_a_point():
    text = (Path(__file__).with_name("versions") / "version_1.json").read_text()
    assert asim.load(text.replace('"seed": 3', '"seed": 3.0')) == asim.load(text)


@every_way
def test_what_xacro_includes(saved, folder):
    (package := folder / "download").mkdir()
    files = {
        "package.xml": "<package><name>parts</name><author>Zoë</author></package>",
        "Größe.YAML": f"name: {NAME}\nmass: 3\n",
        "LINK 1.XACRO": """<?xml version="1.0" encoding="utf-8"?><robot><!-- é -- ü -->
            <xacro:property name="p" value="${xacro.load_yaml('Größe.yaml')}"/>
            <link name="${p.name}"><inertial><mass value="${p.mass}"/></inertial></link></robot>""",
        "more.xacro": '<robot><link name="b"/></robot>',
        "main.xacro": """<robot name="m"><xacro:include filename="$(find parts)\\link 1.xacro"/>
            <xacro:include filename="mor*.xacro"/>
            <xacro:include filename="/absent.xacro" optional="true"/></robot>""",
    }
    for name, text in files.items():
        (package / name).write_bytes(saved(text))
    model = asim.load(package / "main.xacro")
    assert (model.link_names, model.total_mass) == ((NAME, "b"), 3)


@every_way
def test_a_nested_prefab(saved, folder):
    arm, scene = Arm("a" * 32), Asset()
    (folder / "ARM.PREFAB").write_bytes(saved(arm.text.replace("upper", NAME)))
    (folder / "ARM.PREFAB.META").write_bytes(saved(f"fileFormatVersion: 2\nguid: {arm.guid}\n"))
    scene.instance(arm.guid)
    assert asim.load(scene.save(folder / "cell.unity")).link_names == ("base", NAME)


def test_a_stage_with_a_mark_still_finds_what_it_refers_to(folder):
    (folder / "PART.USDA").write_text(stage(rotor("a")))
    text = stage(prim("Xform", "b", meta="references = @./PART.USDA@"))
    (path := folder / "top.txt").write_bytes(text.encode("utf-16"))
    assert asim.load(path).total_mass == 2


@every_way
@pytest.mark.parametrize("kind", ["obj", "stl_ascii", "dae"])
def test_a_mesh_that_is_text(kind, saved, folder):
    text = trimesh.creation.box((1, 2, 3)).export(file_type=kind)
    text = (
        text if isinstance(text, str) else f'<?xml version="1.0" encoding="utf-8"?>{text.decode()}'
    )
    if kind == "obj":  # so that the mark stands before a vertex
        text = text[text.index("v ") :] + f"\n# {NAME}\n"
    (path := folder / f"{NAME}.{kind[:3].upper()}").write_bytes(saved(text))
    inertia = asim.solid_inertia([asim.Shape(asim.Mesh("m", path=path))], density=1)
    np.testing.assert_allclose((inertia.mass, *inertia.moments), (6, 6.5, 5, 2.5), rtol=1e-6)


@every_way
def test_the_materials_of_an_obj(saved, folder):
    (folder / "m.mtl").write_bytes(saved("newmtl rougé\nKd 1 0 0\n"))
    text = "mtllib m.mtl\nusemtl rougé\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
    (path := folder / "m.obj").write_bytes(saved(text))
    assert shape_meshes(asim.Mesh("m", path=path))[0].color == (1, 0, 0, 1)


@pytest.mark.parametrize(
    "written",
    [
        "meshes\\pièce 1.stl",
        "Meshes/PIÈCE 1.STL",
        unicodedata.normalize("NFD", "meshes/pièce 1.stl"),
    ],
)
def test_a_path_as_windows_or_macos_takes_it(written, folder):
    (folder / "meshes").mkdir()
    (mesh := folder / "meshes" / "pièce 1.stl").write_bytes(np.arange(12, dtype="<f4").tobytes())
    shape = {"geometry": {"type": "mesh", "uri": written}}
    visual = f'<visual><geometry><mesh filename="{written}"/></geometry></visual>'
    for text in (
        f'<robot name="m"><link name="a">{visual}</link></robot>',
        NATIVE.replace('"NAME"', f'"a", "visuals": [{json.dumps(shape)}]'),
        json.dumps([{"name": "a", "visuals": [{"type": "mesh", "mesh": written}]}]),
    ):
        (path := folder / "model").write_bytes(text.encode())
        assert mesh.samefile(asim.load(path).links[0].visuals[0].geometry.path)
    path.write_text(document({"mesh": 0}, **triangle(written)))
    assert len(asim.load(path).links) == 1
