"""Other people's prefabs and scenes, against the URDF files that they were imported from."""

import csv
import re

import numpy as np
import pytest
from formats.samples import codes, poses
from numpy.testing import assert_allclose

import articulated_sim as asim

# The file, its URDF, and how many joints they have in common.
PAIRS = [
    ("niryo-one/Part1DoneScene.unity", "niryo_one.urdf", 13),
    ("ur3-robotiq/TutorialPoseEstimation.unity", "ur3_with_gripper.urdf", 20),
    ("stretch/stretch.prefab", "stretch_uncalibrated.urdf", 36),
    ("allegro-hand/allegro_hand_right.prefab", "allegro_hand_description_right.urdf", 20),
    ("kinova-gen3/kinova_gen3.prefab", "GEN3_URDF_V12.urdf", 9),
    ("turtlebot3/TurtleBot3ManualConfig.prefab", "model.urdf", 5),
]


@pytest.fixture(scope="module")
def folder(shared_data):
    return shared_data / "unity"


@pytest.fixture(scope="module")
def scenes(folder):
    paths = sorted([*folder.glob("*/*.prefab"), *folder.glob("*/*.unity")])
    return {path.relative_to(folder).as_posix(): asim.load(path) for path in paths}


def test_every_body_is_a_link_or_is_accounted_for(scenes, folder):
    with (folder / "SOURCES.tsv").open() as file:
        counts = {row["file"]: row["body_count"] for row in csv.DictReader(file, delimiter="\t")}
    assert scenes.keys() == {name for name, count in counts.items() if count != "-"}
    added = {
        "excavator-zx200/zx200.prefab": 1,  # a Rigidbody
        "scaled-arm/TrainingArea_0.prefab": 2,  # a loose Rigidbody, and the scenery
        "ur3-demo/ArticulationRobot.unity": 3,  # two Rigidbodies, and the scenery
        "sam-auv/sam_auv_v1.prefab": 2,  # the five of a nested prefab, less three that it removes
    }
    for name, model in scenes.items():
        disabled = sum(note.code == "body_disabled" for note in model.notes)
        assert len(model.links) + disabled == int(counts[name]) + added.get(name, 0), name


def test_every_missing_prefab_is_named(scenes, folder):
    for name, model in scenes.items():
        text = (folder / name).read_text()
        present = {x.read_text().split()[3] for x in (folder / name).parent.glob("*.meta")}
        sources = set(re.findall(r"m_SourcePrefab: \{fileID: \d+,\s+guid: (\w+)", text))
        said = " ".join(note.message for note in model.notes)
        assert {guid for guid in sources if guid not in said} == present & sources, name


@pytest.mark.parametrize("name", ["stretch/stretch.prefab", "kinova-gen3/kinova_gen3.prefab"])
def test_every_missing_mesh_is_named(scenes, folder, name):
    guids = re.findall(r"m_Mesh: \{fileID: -?\d+,\s+guid: (\w+)", (folder / name).read_text())
    said = " ".join(note.message for note in scenes[name].notes)
    assert guids
    assert [guid for guid in guids if guid not in said] == []


@pytest.mark.parametrize(("name", "urdf", "count"), PAIRS)
def test_poses_and_limits_match_the_urdf(scenes, folder, name, urdf, count):
    ours, theirs = scenes[name], asim.load((folder / name).with_name(urdf))
    holders = {joint.child: joint for joint in theirs.joints}
    pairs = [(j, holders[j.child]) for j in ours.joints if j.child in holders]
    assert len(pairs) == count
    rng = np.random.default_rng(0)
    for _ in range(5):
        q, q_urdf = dict.fromkeys(ours.dof_names, 0.0), dict.fromkeys(theirs.dof_names, 0.0)
        for a, b in pairs:
            assert a.type == b.type, a.name
            if a.dofs:
                limit = b.dofs[0].limit
                q[a.name] = q_urdf[b.name] = rng.uniform(max(limit.lower, -3), min(limit.upper, 3))
                ends = a.dofs[0].limit.lower, a.dofs[0].limit.upper
                assert_allclose(ends, (limit.lower, limit.upper), rtol=0, atol=1e-5, err_msg=a.name)
        found, wanted = poses(ours, q), poses(theirs, q_urdf)
        for link in (a.child for a, _ in pairs):
            seen = (np.linalg.inv(pose[ours.root]) @ pose[link] for pose in (found, wanted))
            assert_allclose(*seen, rtol=0, atol=1e-5, err_msg=link)


@pytest.mark.parametrize(("pair", "count"), [(PAIRS[1], 12), (PAIRS[4], 8), (PAIRS[5], 4)])
def test_inertias_match_the_urdf(scenes, folder, pair, count):
    ours, theirs = scenes[pair[0]], asim.load((folder / pair[0]).with_name(pair[1]))
    # The importer raises principal moments to 1e-6.
    kept = [x for x in theirs.links if np.linalg.eigvalsh(x.inertia.matrix)[0] > 1e-6]
    kept = [link for link in kept if link.name in ours.link_names]
    assert len(kept) == count
    for link in kept:
        found, wanted = ours.link(link.name).inertia, link.inertia
        assert_allclose([found.mass, *found.center], [wanted.mass, *wanted.center], atol=1e-6)
        matrices = [found.matrix, wanted.matrix]
        if "inertia_turned_twice" in codes(ours.notes, link.name):
            matrices = [np.linalg.eigvalsh(matrix) for matrix in matrices]
        assert_allclose(*matrices, rtol=0, atol=1e-5 * wanted.matrix.max(), err_msg=link.name)


def test_joint_names_come_from_the_importer_s_scripts(scenes):
    names = scenes["panda/MainScene.unity"].dof_names
    assert names == tuple(f"panda_joint{number}" for number in range(1, 8))


def test_scaled_bodies_agree_with_the_parent_anchors_that_unity_saved(scenes):
    assert "anchor_recomputed" not in codes(scenes["scaled-arm/TrainingArea_0.prefab"])


def test_bodies_inside_a_model_file_are_reported(scenes):
    notes = scenes["ur3-demo/ArticulationRobot.unity"].notes
    assert sum(note.code == "pose_unknown" and "'HandE'" in note.message for note in notes) == 2


def test_each_converts_to_a_valid_urdf_with_its_meshes(scenes, tmp_path, check_urdf):
    for name, model in scenes.items():
        path = tmp_path / f"{model.name}.urdf"
        asim.save(model, path)
        check_urdf(path)
        again = asim.load(path)
        assert (again.dof_names, again.total_mass) == (model.dof_names, model.total_mass), name
        assert "mesh_missing" not in codes(again.notes), name
    assert len(list((tmp_path / "Part1DoneScene_meshes").glob("*.stl"))) > 200


def test_each_simulates_for_a_second(scenes):
    for name, model in scenes.items():
        sim = asim.Simulation(model)
        sim.step(1000)
        assert np.isfinite([*sim.positions, *sim.velocities]).all(), name
        assert sim.converged, name


def test_colliders_of_unknown_size_jam_nothing(scenes):
    sim = asim.Simulation(scenes["ur3-demo/ArticulationRobot.unity"])
    assert (sim.model.contact is not None, sim.penetration()) == (True, 0)
