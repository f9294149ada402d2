import json
import math
import shutil
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import articulated_sim as asim
from articulated_sim.formats.examples import example_paths
from articulated_sim.formats.native.schema import model_schema

NEWEST = Path(__file__).parents[1] / "versions" / "version_2.json"
PUBLISHED = Path(__file__).parents[3] / "articulated_sim/schemas/model.schema.json"


def saved(model, folder):
    assert asim.save(model, folder / "model.json") == ()
    return folder / "model.json"


def strict(path):
    return json.loads(path.read_text("utf-8"), parse_constant=pytest.fail)


def test_every_feature_is_written_as_the_newest_sample_has_it(tmp_path):
    assert strict(saved(asim.load(NEWEST), tmp_path)) == strict(NEWEST)


@pytest.mark.parametrize("name", example_paths())
def test_an_example_comes_back_equal_and_fits_the_schema(name, tmp_path):
    model = asim.load(name)
    path = saved(model, tmp_path)
    assert asim.load(path) == model
    jsonschema.validate(strict(path), strict(PUBLISHED))


numbers = st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    name=st.text(min_size=1).filter(lambda text: text != "other"),
    position=st.tuples(numbers, numbers, numbers),
    rotation=st.tuples(*[st.floats(-1, 1)] * 3, st.floats(0.01, 1)),
    lower=st.floats(allow_nan=False, max_value=0),
)
def test_any_name_and_every_bit_come_back(tmp_path_factory, name, position, rotation, lower):
    joint = asim.Joint(
        name,
        "revolute",
        "other",
        name,
        parent_frame=asim.Frame(position, rotation),
        axis=rotation[1:],
        dofs=asim.Dof(limit=asim.Limit(lower, 1)),
    )
    model = asim.Model(name, [asim.Link("other"), asim.Link(name)], [joint])
    assert asim.load(saved(model, tmp_path_factory.getbasetemp())) == model


def test_real_robots_come_back_equal_with_their_findings(shared_data, tmp_path):
    paths = sorted((shared_data / "robots").rglob("*.urdf"))
    assert len(paths) >= 3
    for path in paths:
        model = asim.load(path)
        again = asim.load(saved(model, tmp_path))
        assert (again, again.notes) == (model, model.notes)


def test_the_published_schema_is_current_and_valid():
    assert strict(PUBLISHED) == model_schema(), "Run the command at the end of docs/json.md"
    jsonschema.Draft202012Validator.check_schema(strict(PUBLISHED))
    jsonschema.validate(strict(NEWEST), strict(PUBLISHED))


def edited(place, value):
    document = strict(NEWEST)
    *way, last = place
    part = document
    for key in way:
        part = part[key]
    if value is ...:
        del part[last]
    else:
        part[last] = value
    return document


HINGE = ("joints", 0)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["version"], 3, "version 3 .* Upgrade"),
        (["version"], "1", 'Write "version": 2'),
        (["version"], ..., "lacks a header"),
        (["format"], "articulated_sim", "Did you mean 'articulated-sim'"),
        (["links"], {}, "links is {}. Give a list"),
        (["floating"], 1, "floating is 1. Give true or false"),
        ([*HINGE, "child"], ..., r"joints\['hinge'\] lacks the key \"child\""),
        ([*HINGE, "type"], "revolut", "Did you mean 'revolute'"),
        ([*HINGE, "axis"], [1, 0], r"joints\['hinge'\].axis is \[1, 0\]. Give a list of 3"),
        ([*HINGE, "dofs", 0, "dampning"], 1, "unknown key \"dampning\". Did you mean 'damping'"),
        ([*HINGE, "dofs", 0, "armature"], "0.1", r"dofs\[0\].armature .* without quotes"),
        ([*HINGE, "dofs", 0, "armature"], True, "armature is true"),
        (["couplings", 1, "type"], ..., r"couplings\[1\] .* mimic, gear"),
    ],
)
def test_the_reader_and_the_schema_both_refuse_a_wrong_shape(place, value, message):
    document = edited(place, value)
    with pytest.raises(asim.ModelError, match=message):
        asim.load(json.dumps(document))
    assert not jsonschema.Draft202012Validator(strict(PUBLISHED)).is_valid(document)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ([*HINGE, "dofs", 0, "friction", "static"], 0.5, r"'hinge'\].dofs\[0\].friction: .*below"),
        ([*HINGE, "dofs", 0, "position"], math.nan, "position is nan"),
        ([*HINGE, "dofs", 0, "position"], "inf", "finite"),
        ([*HINGE, "dofs", 0, "position"], 10**400, "finite"),
        ([*HINGE, "parent"], "bass", "Did you mean 'base'"),
    ],
)
def test_a_wrong_value_is_refused_by_its_place(place, value, message):
    with pytest.raises(asim.ModelError, match=message):
        asim.load(json.dumps(edited(place, value)))


def with_mesh(mesh):
    return asim.Model("m", [asim.Link("a", visuals=[asim.Shape(mesh)])])


def mesh_of(model):
    return model.links[0].visuals[0].geometry


def test_a_folder_moves_with_its_meshes(tmp_path):
    (tmp_path / "old/meshes").mkdir(parents=True)
    (part := tmp_path / "old/meshes/part.stl").touch()
    saved(with_mesh(asim.Mesh("package://kit/part.stl", path=part)), tmp_path / "old")
    shutil.move(tmp_path / "old", tmp_path / "new")
    model = asim.load(tmp_path / "new/model.json")
    assert mesh_of(model).path == str(tmp_path / "new/meshes/part.stl")
    assert not model.notes


def test_a_mesh_that_is_not_at_its_path_is_sought_in_packages(tmp_path):
    (package := tmp_path / "far/away/kit").mkdir(parents=True)
    (package / "part.stl").touch()
    (tmp_path / "models").mkdir()
    path = saved(with_mesh(asim.Mesh("package://kit/part.stl")), tmp_path / "models")
    assert mesh_of(asim.load(path, package_paths=package)).path == str(package / "part.stl")
