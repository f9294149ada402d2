"""Friction and restitution in each format."""

import json

import pytest
from formats.test_round_trip import written

import articulated_sim as asim
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.touching import may_touch
from benchmarks.support.scenes import BUILT_IN, Arm, Asset, ref

GUID = "c" * 32


def surfaces(model, link):
    return [(shape.friction, shape.restitution) for shape in model.link(link).collisions]


def codes(model):
    return {finding.code for finding in model.notes}


def urdf(collision="", link="", robot=""):
    ball = '<geometry><sphere radius="0.1"/></geometry>'
    shapes = f"<collision>{ball}{collision}</collision><collision>{ball}</collision>"
    return asim.load(f'<robot name="r"><link name="foot">{shapes}{link}</link>{robot}</robot>')


def gazebo(text, link="foot"):
    return f'<gazebo reference="{link}">{text}</gazebo>'


SDF = (
    "<collision><surface><friction><ode><mu>0.7</mu><mu2>0.7</mu2></ode></friction>"
    "<bounce><restitution_coefficient>0.3</restitution_coefficient></bounce></surface></collision>"
)
BULLET = '<contact><lateral_friction value="0.5"/><restitution value="0.2"/></contact>'


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({}, (None, 0)),
        ({"robot": gazebo("<mu1> 0.9 </mu1><mu2>0.9</mu2>")}, (0.9, 0)),
        ({"robot": gazebo('<mu1 value="0"/>')}, (0, 0)),
        ({"robot": gazebo(SDF)}, (0.7, 0.3)),
        ({"link": BULLET}, (0.5, 0.2)),
        ({"link": '<contact_coefficients mu="0.4" restitution="0.1"/>'}, (0.4, 0.1)),
    ],
)
def test_a_urdf_link_gives_all_its_shapes_a_surface(tags, expected):
    model = urdf(**tags)
    assert (surfaces(model, "foot"), codes(model)) == ([expected] * 2, set())


def test_a_shape_s_own_tags_come_first_and_a_conflict_is_a_finding():
    own = '<drake:proximity_properties><drake:mu_static value="1.1"/></drake:proximity_properties>'
    model = urdf(own, BULLET, gazebo("<mu1>0.9</mu1>"))
    assert surfaces(model, "foot") == [(1.1, 0.2), (0.9, 0.2)]
    assert "friction_simplified" in codes(model)


@pytest.mark.parametrize("value", ["-1", "high", "", "inf", "1 2"])
def test_a_bad_urdf_friction_is_a_finding(value):
    model = urdf(robot=gazebo(f"<mu1>{value}</mu1>"))
    assert (surfaces(model, "foot")[0], codes(model)) == ((None, 0), {"surface_unused"})


def test_what_else_gazebo_is_told_is_listed():
    model = urdf(robot=gazebo("<mu1>1</mu1><kp>1e6</kp>") + gazebo("<mu1>1</mu1>", "fot"))
    messages = {finding.code: finding.message for finding in model.notes}
    assert "<kp>" in messages["xml_ignored"]
    assert "'foot'" in messages["surface_unused"]


@pytest.mark.parametrize("suffix", [".json", ".urdf", ".unity.json"])
@pytest.mark.parametrize("surface", [(0.25, 0.5), (None, 0.5), (0.0, 0.0)])
def test_a_surface_is_written(suffix, surface, tmp_path):
    shape = asim.Shape(asim.Sphere(0.1), friction=surface[0], restitution=surface[1])
    link = asim.Link("ball", collisions=[shape], inertia=asim.solid_inertia([shape]))
    asim.save(asim.Model("ball", [link], root="ball"), path := tmp_path / f"ball{suffix}")
    assert surfaces(asim.load(path), "ball") == [surface]
    assert "<articulated_sim" not in path.read_text()  # so other readers of URDF get it too


def unity(material):
    return asim.load(
        json.dumps(
            [
                {
                    "name": "b",
                    "immovable": True,
                    "colliders": [{"type": "sphere", "radius": 1, "material": material}],
                }
            ]
        )
    )


@pytest.mark.parametrize(
    ("material", "surface", "found"),
    [
        ({"dynamicFriction": 0.4, "bounciness": 0.5}, (0.4, 0.5), set()),
        ({"m_StaticFriction": 0.8, "dynamicFriction": 0.4}, (0.4, 0), set()),
        ({"staticFriction": 0.8, "frictionCombine": "Maximum"}, (0.8, 0), set()),
        ({"instanceID": 0}, (0.6, 0), set()),
        ("Rubber", (0.6, 0), {"material_missing"}),
    ],
)
def test_a_unity_json_material(material, surface, found):
    model = unity(material)
    assert (surfaces(model, "b"), codes(model)) == ([surface], found)


def test_a_unity_bounciness_above_one_is_an_error():
    with pytest.raises(asim.ModelError, match=r"colliders\[0\].material.*0 to 1"):
        unity({"bounciness": 2})


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("PhysicMaterial", {"dynamicFriction": 0.3, "staticFriction": 0.3, "bounciness": 0.6}),
        (
            "PhysicsMaterial",
            {"m_DynamicFriction": 0.3, "m_StaticFriction": 0.3, "m_Bounciness": 0.6},
        ),
    ],
)
def test_a_prefab_s_physics_material(kind, fields, tmp_path):
    asset, arm = Asset(GUID), Arm()
    material = ref(asset.add(kind, m_Name="rubber", serializedVersion=2, **fields), GUID)
    arm.add("SphereCollider", arm.upper, m_Radius=0.1, m_Material=material)
    arm.add("MeshCollider", arm.upper, m_Mesh=ref(10202, BUILT_IN), m_Material=material)
    lost = asim.load(arm.save(tmp_path / "arm.prefab"))
    assert (surfaces(lost, "upper"), codes(lost)) == ([(0.6, 0)] * 3, {"material_missing"})
    asset.save(tmp_path / "rubber.physicMaterial")
    model = asim.load(tmp_path / "arm.prefab")
    assert (surfaces(model, "upper"), codes(model)) == ([(0.6, 0), (0.3, 0.6), (0.3, 0.6)], set())


def test_gazebo_s_friction_by_direction_is_read_and_written(tmp_path):
    ode = '<mu>1</mu><mu2>0</mu2><fdir1 gz:expressed_in="foot">0 2 0</fdir1>'
    text = f"<collision><surface><friction><ode>{ode}</ode></friction></surface></collision>"
    model = urdf(robot=gazebo(text))
    direction = asim.FrictionDirection((0, 1, 0), 0, link="foot")
    assert (model.link("foot").collisions[0].friction_direction, codes(model)) == (direction, set())
    assert asim.save(model, path := tmp_path / "m.urdf") == ()
    assert asim.load(path) == model
    placed = asim.place(None, model, prefix="a_").link("a_foot").collisions[0]
    assert placed.friction_direction.link == "a_foot"


@pytest.mark.parametrize("suffix", [".plain.usda", ".plain.glb", ".unity.json"])
def test_other_programs_see_materials_and_what_a_mesh_collides_as(suffix, tmp_path):
    rubber = {"friction": 0.5, "static_friction": 0.75, "friction_mixing": "maximum"}
    egg = asim.solid_object("egg", asim.Shape(asim.Ellipsoid((0.1, 0.2, 0.3)), **rubber))
    scene = asim.with_ground(egg, terrain=asim.HeightField([[0, 0, 0], [0, 1, 0], [0, 0, 0]]))
    back, findings = written(scene, tmp_path / f"m{suffix}")
    (shape,), (hill,) = back.link("egg").collisions, back.link("ground").collisions
    assert (shape.friction, shape.static_friction) == (0.5, 0.75)
    assert (shape.friction_mixing.rule, hill.collides_as) == ("maximum", "mesh")
    assert len(shape_meshes(hill.geometry)[0].faces) == 8
    assert "shape_meshed" in {finding.code for finding in findings}
    assert back.contact == asim.ContactRules()


@pytest.mark.parametrize("suffix", [".plain.usda", ".plain.glb"])
def test_other_programs_see_filters_by_shape(suffix, tmp_path):
    shapes = [asim.Shape(asim.Sphere(1)), asim.Shape(asim.Sphere(2), groups=["flags"])]
    part = asim.solid_object("part", asim.Sphere(1)).with_link("part", collisions=shapes)
    scene = asim.with_ground(part).replace(contact=asim.ContactRules(exclude=[("flags", "ground")]))
    back, _ = written(scene, tmp_path / f"m{suffix}")
    assert may_touch(back)[2].tolist() == [True, False, False]
