import itertools

import numpy as np
import pytest
from collision_rig import Rig, pose
from scipy.spatial.distance import pdist, squareform

import articulated_sim as asim


@pytest.mark.parametrize("count", [2, 63, 64, 65, 300])
def test_it_finds_the_pairs_that_brute_force_does(count):
    rng = np.random.default_rng(count)
    radii = np.minimum(0.05 * rng.lognormal(0, 0.7, count), 0.3)
    rig, centers = (
        Rig.of(*map(asim.Sphere, radii)),
        rng.uniform(0, 0.1 * count ** (1 / 3), (count, 3)),
    )
    # Small moves keep the loose bounds, and stretches change the axis of the sweep.
    for step, stretch in itertools.product([0.1, 1e-3, 1e-3, 0.01], 1 + 0.5 * np.eye(3)):
        centers = centers * (stretch if step == 0.1 else 1) + step * rng.normal(size=(count, 3))
        rig.find(*map(pose, centers))
        near = squareform(pdist(centers)) - np.add.outer(radii, radii) <= 0.001
        assert rig.shape_pairs() == [*map(tuple, np.argwhere(np.triu(near, 1)))]


def test_a_pile_has_the_contacts_of_its_pairs_whatever_came_before(mesh_of):
    rng = np.random.default_rng(0)
    kinds = [asim.Sphere(0.1), asim.Capsule(0.05, 0.3), asim.Box((0.1, 0.2, 0.4))]
    kinds += [asim.Cylinder(0.15, 0.1), mesh_of(0.08 * rng.normal(size=(30, 3)))]
    solids = [asim.Plane(), *(kind for kind in kinds for _ in range(5))]
    pile = Rig.of(*solids)
    for _ in range(3):
        poses = [pose(rng.uniform(0, 0.7, 3), rng.normal(size=3)) for _ in solids]
        contacts = pile.find(*poses)
    rigs, expected = {}, []
    for a, b in itertools.combinations(range(len(solids)), 2):
        if (solids[a], solids[b]) not in rigs:
            rigs[solids[a], solids[b]] = Rig.of(solids[a], solids[b])
        expected.append(rigs[solids[a], solids[b]].find(poses[a], poses[b]))
    assert len(contacts) > 100
    assert contacts.tobytes() == np.concatenate(expected).tobytes()


def test_a_full_table_is_counted_past_and_not_written_past():
    rig = Rig.of(*[asim.Box((1.0, 1.0, 1.0))] * 30, room=0)
    assert rig.count() == 4 * 30 * 29 // 2 > len(rig.memory.contacts)
    assert rig.memory.contacts["gap"] == pytest.approx(-1)
