import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from viewer.samples import on_rod, rod

import articulated_sim as asim
from articulated_sim.viewer.bench.pointer import Pointer
from articulated_sim.viewer.scene import layers
from articulated_sim.viewer.scene.gizmos import joint_gizmo
from articulated_sim.viewer.scene.marks import BLUE, GREEN, INK, RED, Dot, Line, encode


def gizmo(model, kind, **wanted):
    marks = joint_gizmo(model, model.joints[0], 1.0)
    return [
        mark
        for mark in marks
        if isinstance(mark, kind) and all(getattr(mark, k) == v for k, v in wanted.items())
    ]


def area(points):
    return np.linalg.norm(np.cross(points, np.roll(points, 1, axis=0)).sum(axis=0)) / 2


def test_a_limited_rotation_is_a_sector_from_the_joints_zero():
    model = rod(limit=asim.Limit(-0.5, 1.0), position=0.7)
    (sector,) = (line for line in gizmo(model, Line) if line.fill)
    (lower,), (upper,) = gizmo(model, Dot, color=RED), gizmo(model, Dot, color=GREEN)
    assert area(sector.points) == approx(1.5 / 2, rel=0.01)
    assert_allclose([lower.point, upper.point], [on_rod(1, -0.5), on_rod(1, 1.0)], atol=1e-12)
    assert sector.link is lower.link is None
    (needle,) = gizmo(model, Line, link="rod")
    assert needle.points[-1] == approx([1.15, 0, 0])


@pytest.mark.parametrize(
    ("axis", "color"), [((1, 0, 0), RED), ((0, 1, 0), GREEN), ((0, 0, 1), BLUE)]
)
def test_a_free_rotation_is_a_disc_in_its_axis_colour(axis, color):
    model = rod().with_joint("hinge", axis=axis)
    (disc,) = (line for line in gizmo(model, Line) if line.fill)
    assert disc.color == color
    assert area(disc.points) == approx(math.pi, rel=0.01)
    assert_allclose((disc.points - (0, 0, 1.5)) @ axis, 0, atol=1e-12)
    assert {dot.color for dot in gizmo(model, Dot)} == {INK}


def test_a_limited_slide_is_a_dotted_line_and_both_anchors_show():
    model = rod(limit=asim.Limit(-0.1, 0.3))
    model = model.with_joint("hinge", type="prismatic", child_frame=asim.Frame((0.2, 0, 0)))
    (line,) = gizmo(model, Line, style="dotted")
    assert_allclose(line.points, [(0, -0.1, 1.5), (0, 0.3, 1.5)])
    assert_allclose([gizmo(model, Dot, color=c)[0].point for c in (RED, GREEN)], line.points)
    anchors = {dot.link: dot.point for dot in gizmo(model, Dot, key="joint:hinge")}
    assert anchors == {None: (0, 0, 1.5), "rod": (0.2, 0, 0)}


def test_a_slide_s_range_starts_at_the_part_that_slides_wherever_its_anchor_is():
    model = rod(limit=asim.Limit(0, 0.4)).with_joint("hinge", type="prismatic", axis=(1, 0, 0))
    (line,) = gizmo(model, Line, style="dotted")
    assert_allclose(line.points, [(0.5, 0, 1.5), (0.9, 0, 1.5)])


@pytest.mark.parametrize("kind", list(asim.JointType))
def test_each_turning_axis_of_any_joint_has_a_disc(kind):
    joint = asim.Joint("j", kind, None, "rod")
    model = rod().replace(joints=[joint])
    assert sum(line.fill > 0 for line in gizmo(model, Line)) == sum(joint.turns)


def test_a_solid_box_is_its_own_inertia_box():
    frame = asim.Frame.from_rpy((1, 2, 3), (0.3, 0.4, 0.5))
    inertia = asim.solid_inertia([asim.Shape(asim.Box((0.2, 0.4, 0.6)), frame=frame)])
    faces = list(layers.inertia_boxes(asim.Model("m", [asim.Link("a", inertia=inertia)])))
    corners = (np.concatenate([f.points for f in faces]) - (1, 2, 3)) @ frame.matrix[:3, :3]
    assert_allclose(abs(corners), [(0.1, 0.2, 0.3)] * 24)
    assert len(np.unique(corners.round(6), axis=0)) == 8


def test_centres_of_mass_show_their_source(tmp_path):
    (sheet := tmp_path / "open.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\n"
    )
    cube, open_mesh = [asim.Shape(asim.Box((1, 1, 1)))], [asim.Shape(asim.Mesh("o", path=sheet))]
    links = [
        asim.Link("computed", visuals=cube),
        asim.Link("estimated", visuals=open_mesh),
        asim.Link("pinned", visuals=cube),
        asim.Link("shared", visuals=cube, mechanisms=("left", "right")),
        asim.Link("frame"),
    ]
    model = asim.with_mass(asim.Model("m", links), density=1)
    model = asim.with_mass(model, "pinned", center=(0.5, -0.5, 1.5))
    dots = {dot.link: dot for dot in layers.centers_of_mass(model)}
    assert [dot.style for dot in dots.values()] == ["filled", "hollow", "filled", "filled"]
    assert [name for name, dot in dots.items() if dot.color != BLUE] == ["pinned"]
    assert [name for name, dot in dots.items() if dot.ring] == ["shared"]

    total, readout = layers.center_of_gravity(model, np.array([np.eye(4)] * 5))
    assert total.style == "quartered"
    assert total.point == approx([0.25, 0, 0.5])
    assert "4 kg" in readout.text
    assert "from 4 of 5 links" in readout.text
    assert "frame is left out" in readout.tip


def test_a_tendon_runs_from_link_to_link():
    points = [asim.Attachment("top", None, (0, 0, 2)), asim.Attachment("tip", "rod", parent="top")]
    model = rod().adding(asim.SpatialTendon("cable", points))
    cable = encode(layers.tendons(model), model)[0]
    assert (cable["rows"], cable["points"]) == ([1, 0], [[0, 0, 2], [0, 0, 0]])


def test_a_mark_on_no_link_is_an_error_and_one_that_is_nowhere_is_not_sent():
    assert encode([Dot((0, math.nan, 0))], rod()) == []
    with pytest.raises(asim.UnknownNameError, match="Did you mean 'rod'"):
        encode([Dot((0, 0, 0), link="rood")], rod())


def test_a_pointer_is_held_to_a_plane_or_a_line():
    event = Pointer("drag", np.array([0.0, 1, 5]), np.array([0.6, 0, -0.8]))
    x, z = np.eye(3)[[0, 2]]
    assert event.on_plane(z, 2 * z) == approx([3, 1, 1])
    assert event.on_line(z, 2 * x) == approx([3, 0, 1])
    assert event.on_plane(z, np.cross(z, x)) is None
    assert event.on_line(z, event.direction) is None
