"""Textures, terrain, scenery, batches and sensors, as the scene describes them."""

import base64
import io
import shutil

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from PIL import Image
from pytest import approx
from viewer.samples import QUARTERS, rod, watcher
from viewer.test_scene import one_shape, start

import articulated_sim as asim
from articulated_sim.viewer.scene.description import describe

SQUARE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], float)
DAE = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_images><image id="i"><init_from>C:\\art\\my%20skin.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
<newparam sid="f"><surface type="2D"><init_from>i</init_from></surface></newparam>
<newparam sid="s"><sampler2D><source>f</source></sampler2D></newparam>
<technique sid="t"><lambert><diffuse><texture texture="s" texcoord="uv"/></diffuse></lambert>
</technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="pa" count="12">0 0 0 1 0 0 1 1 0 0 1 0</float_array>
<technique_common><accessor source="#pa" count="4" stride="3">
<param name="X"/><param name="Y"/><param name="Z"/></accessor></technique_common></source>
<source id="u"><float_array id="ua" count="8">0 1 1 1 1 0 0 0</float_array>
<technique_common><accessor source="#ua" count="4" stride="2">
<param name="S"/><param name="T"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#u" offset="1"/><vcount>4</vcount><p>0 3 1 2 2 1 3 0</p>
</polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="c"><node><instance_geometry url="#g"><bind_material>
<technique_common><instance_material symbol="m" target="#m"/></technique_common></bind_material>
</instance_geometry></node></visual_scene></library_visual_scenes></COLLADA>"""


def decoded(uri):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2]))))


def surfaces_of(model):
    return describe(model, start(model)).surfaces


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("suffix", ["obj", "glb", "dae"])
def test_a_mesh_s_texture_lies_where_its_file_puts_it(tmp_path, suffix, mirror):
    (image := Image.fromarray(QUARTERS)).save(tmp_path / "my skin.png")
    path = tmp_path / f"square.{suffix}"
    if suffix == "dae":
        path.write_text(DAE)
    else:
        skin = trimesh.visual.TextureVisuals(SQUARE[:, :2], image=image)
        trimesh.Trimesh(SQUARE, [(0, 1, 2), (0, 2, 3)], visual=skin).export(path)
    (surface,) = surfaces_of(one_shape(asim.Mesh("m", path=path, scale=(mirror, 1, 1))))
    assert_allclose(surface.uv, abs(surface.vertices[:, :2]), atol=1e-6)
    assert decoded(surface.image)[4, 4] == approx(QUARTERS[4, 4], abs=8)  # it is sent as JPEG


@pytest.mark.parametrize("name", ["box.urdf", "box.json"])
def test_a_material_s_texture_is_read_and_saved_so_that_its_folder_can_move(tmp_path, name):
    (first := tmp_path / "first").mkdir()
    Image.fromarray(QUARTERS).save(first / "skin.png")
    (first / "given.urdf").write_text(
        '<robot name="r"><material name="m"><texture filename="skin.png"/></material>'
        '<link name="a"><visual><geometry><box size="1 2 3"/></geometry><material name="m"/>'
        "</visual></link></robot>"
    )
    asim.save(asim.load(first / "given.urdf"), first / name)
    model = asim.load((moved := shutil.move(first, tmp_path / "second")) / name)
    assert model.links[0].visuals[0].texture == str(moved / "skin.png")
    assert surfaces_of(model)[0].image


@pytest.mark.parametrize("content", [None, b"no image"])
def test_a_texture_that_cannot_be_read_costs_no_triangle_and_is_a_finding(tmp_path, content):
    if content:
        (tmp_path / "skin.png").write_bytes(content)
    model = one_shape(asim.Box((1, 1, 1)), texture=tmp_path / "skin.png")
    scene = describe(model, start(model))
    assert [(len(x.faces), x.image) for x in scene.surfaces] == [(36, "")]
    assert [finding.code for finding in scene.findings] == ["texture_not_drawn"]


def test_a_gazebo_world_has_its_textures(shared_data):
    worlds = shared_data / "gazebo/turtlebot3/turtlebot3_gazebo/worlds"
    assert any(x.image for x in surfaces_of(asim.load(worlds / "turtlebot3_dqn_stage1.world")))


def test_a_robot_is_framed_and_followed_however_large_its_world():
    rover = asim.load("rover")
    wall = asim.Link("wall", inertia=asim.Inertia(900, moments=(1, 1, 1)), kinematic=True)
    model = asim.with_ground(rover, terrain=asim.HeightField(np.zeros((3, 3)), (50, 50)))
    model = model.adding(wall).with_link("wall", visuals=[asim.Shape(asim.Box((40, 1, 3)))])
    alone, among = (describe(x, start(x)).stage for x in (rover, model))
    assert (among.radius, among.followed) == (approx(alone.radius, rel=0.05), alone.followed)


def test_a_batch_s_worlds_stand_apart_and_each_moves_in_its_own_way():
    batch = asim.Batch(rod().replace(gravity=(0, 0, 0)), worlds=40)
    batch.velocities[:, 0] = np.arange(40) / 100
    viewer = asim.Viewer(batch, worlds=[30, 10, 20])
    viewer.run(1)
    stage, state = viewer.bench.scene.stage, viewer.bench.state
    links = stage.placements(state.drawn_poses)[::2]
    assert 2 * np.arcsin(links[:, 4]) == approx([0.3, 0.1, 0.2])
    assert min(np.linalg.norm(links[i, :3] - links[i - 1, :3]) for i in range(3)) > 1
    assert state.positions == approx([0.3])
    viewer.jog({"hinge": 1})
    assert batch.positions == approx(1)
    viewer.reset()
    assert batch.velocities[:, 0] == approx(np.arange(40) / 100)
    with pytest.raises(asim.InputError, match="below 40"):
        asim.Viewer(batch, worlds=[40])


def test_rays_end_on_the_wall_and_a_camera_sees_it_until_it_is_turned_away():
    viewer = asim.Viewer(watcher(), show="cameras")
    rays, color, depth = viewer.bench.marks["sensors"]()
    assert len(rays.hits) == 9
    assert_allclose((rays.point + rays.hits)[:, 0], 2, atol=1e-6)
    red, green, _ = decoded(color.uri)[72, 96]
    assert red > 4 * int(green)
    assert depth.text == "eye, depth to 2 m"
    viewer.jog({"turn": 3})
    viewer.hide("cameras")
    assert [len(mark.hits) for mark in viewer.bench.marks["sensors"]()] == [0]
