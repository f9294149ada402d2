"""Which links collide. All shapes are within the margin of each other, and none overlap."""

import itertools

import pytest
from collision_rig import Rig

import articulated_sim as asim

SHAPES = (asim.Shape(asim.Sphere(0.1)),)
SOLID = {"collisions": SHAPES, "inertia": asim.solid_inertia(SHAPES)}


def chain(*types, spacing=0.3, floating=True, **rules):
    """Links a, b, c and so on in a row, with joints named for their children."""
    names = "abcde"[: len(types) + 1]
    joints = [
        asim.Joint(child, kind, parent, child, parent_frame=asim.Frame((spacing, 0, 0)))
        for kind, (parent, child) in zip(types, itertools.pairwise(names), strict=True)
    ]
    links = [asim.Link(name, **SOLID) for name in names]
    contact = asim.ContactRules(margin=10.0, **rules)
    return asim.Model("chain", links, joints, root="a", floating=floating, contact=contact)


def ball(name, **options):
    return asim.solid_object(name, SHAPES[0], pose=asim.Frame((0, 1, 0)), **options)


def test_a_model_with_no_rules_has_no_shapes():
    layout = Rig(asim.compose(ball("a"), ball("b")).replace(contact=None)).layout
    assert (len(layout.colliders.shapes), layout.touches) == (0, False)


def test_a_machine_collides_with_others_and_with_itself_unless_told_not_to():
    for own, pairs in (False, set()), (True, {"a c"}):
        scene = asim.compose(chain("revolute", "revolute", self_collision=own), ball("x"))
        assert Rig(scene).touching() == {"a x", "b x", "c x", *pairs}


def test_self_collision_spares_jointed_neighbours():
    assert Rig(chain(*["revolute"] * 3, self_collision=True)).touching() == {"a c", "a d", "b d"}


def test_welded_links_are_one_neighbour():
    model = chain("fixed", "revolute", "fixed", "revolute", self_collision=True)
    assert Rig(model).touching() == {"a e", "b e"}


def test_a_joint_that_closes_a_loop_makes_neighbours():
    tie = asim.Joint("tie", "distance", "a", "c")
    assert Rig(chain(*["revolute"] * 3, self_collision=True).adding(tie)).touching() == {
        "a d",
        "b d",
    }


def test_a_free_joint_holds_nothing_together():
    assert Rig(chain("free", floating=False)).touching() == {"a b"}


def test_parts_collide_once_their_joint_is_off():
    model = chain("revolute", "revolute").with_link("c", pose=asim.Frame((0.6, 0, 0)))
    assert Rig(model, off=["c"]).touching() == {"a c", "b c"}


def test_one_of_a_pair_must_be_dynamic():
    pusher = asim.Model("pusher", [asim.Link("k", kinematic=True, **SOLID)])
    scene = asim.compose(ball("s", fixed=True), ball("t", fixed=True), pusher, ball("x"))
    assert Rig(scene.replace(contact=asim.ContactRules(margin=10.0))).touching() == {
        "k x",
        "s x",
        "t x",
    }


def test_the_ground_meets_the_moving_links_of_a_fixed_machine():
    assert Rig(asim.with_ground(chain("revolute", floating=False))).touching() == {"b ground"}


def test_pairs_and_groups_are_left_out_or_kept():
    tail = asim.ContactGroup("tail", ("c", "d"))
    rules = {"groups": [tail], "exclude": [("a", "tail")], "include": [("d", "a"), ("a", "b")]}
    model = chain(*["revolute"] * 3, self_collision=True, **rules)
    assert Rig(model).touching() == {"a b", "a d", "b d"}


def test_each_robot_in_a_scene_keeps_its_own_rules():
    shy, open_ = (chain("revolute", "revolute", self_collision=own) for own in (False, True))
    scene = asim.place(
        asim.place(None, shy, prefix="1"), open_, prefix="2", pose=asim.Frame((0, 1, 0))
    )
    between = {f"1{a} 2{b}" for a in "abc" for b in "abc"}
    assert Rig(scene).touching() == between | {"2a 2c"}


def test_links_that_overlap_at_the_start_are_left_out_and_listed():
    model = chain(*["revolute"] * 3, spacing=0.08, self_collision=True)
    assert Rig(model).touching() == {"a d"}
    found = [x for x in asim.Simulation(model).findings if x.code == "overlap_at_start"]
    assert [(x.subject, x.message.split(",")[0][-3:]) for x in found] == [
        ("a", "'c'"),
        ("b", "'d'"),
    ]


@pytest.mark.parametrize(("spacing", "include"), [(0.1, []), (0.08, [("a", "c")])])
def test_links_that_only_touch_or_are_asked_for_stay(spacing, include):
    rig = Rig(chain("revolute", "revolute", spacing=spacing, self_collision=True, include=include))
    assert (rig.touching(), rig.layout.colliders.findings) == ({"a c"}, [])


def test_a_break_does_not_release_an_overlap():
    assert Rig(chain("revolute", spacing=0.1), off=["b"]).touching() == set()


def test_loose_objects_that_overlap_do_collide():
    assert Rig(asim.compose(ball("x"), ball("y"))).touching() == {"x y"}
