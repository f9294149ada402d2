"""What the stored samples say, typed a second time in Python."""

import math
from dataclasses import replace

import articulated_sim as asim
from articulated_sim.model.provenance import Provenance


def everything(version=2):
    """A model that uses every field of a version."""
    base = asim.Link(
        "base",
        inertia=asim.Inertia(
            2.5, center=(0.1, 0, 0), moments=(0.3, 0.4, 0.5), products=(0.01, 0.02, 0.03)
        ),
        visuals=[
            asim.Shape(asim.Box((1, 2, 3)), color=(1, 0.5, 0, 1), name="plate"),
            asim.Shape(asim.Mesh("package://nowhere/part.stl", scale=(1, -1, 1))),
        ],
        collisions=[
            asim.Shape(asim.Sphere(0.5), frame=asim.Frame((0, 0, 1), (0, 0.6, 0, 0.8))),
            asim.Shape(asim.Cylinder(0.1, 0.2), friction=0.8, restitution=0.25),
            asim.Shape(asim.Capsule(0.3, 0.4)),
        ],
        gravity=False,
        linear_damping=0.1,
        angular_damping=0.2,
        pose=asim.Frame((1, 2, 3)),
    )
    dof = asim.Dof(
        position=0.1,
        velocity=0.2,
        limit=asim.Limit(upper=1, stiffness=10, damping=1, restitution=0.5, bounce_threshold=0.01),
        drive=asim.Drive(
            stiffness=100, damping=10, target=0.5, target_velocity=0.3, mode="acceleration"
        ),
        max_effort=20,
        envelope=asim.Envelope(resistance=1, max_speed=5, gradient=0.1),
        max_velocity=6,
        damping=0.4,
        friction=asim.Friction(static=2, dynamic=1, load_coefficient=0.05),
        armature=0.01,
        command_interfaces=("position", "effort"),
        profile=asim.Profile(1, 2, 3, override=0.5, wraps=True),
        behaviours=(asim.RandomPositions(-1, 1, seed=3, dwell=0.5), asim.ReturnToZero("run")),
    )
    frames = {"parent_frame": asim.Frame((0, 0, 1)), "child_frame": asim.Frame((0, 1, 0))}
    breaks = {"break_force": 1000, "break_torque": 100}
    cone = asim.Cone(0.5, 0.25, stiffness=1, damping=2, restitution=0.1, bounce_threshold=0.2)
    joints = [
        asim.Joint("hinge", "revolute", "base", "a", axis=(1, 0, 0), dofs=dof, **frames, **breaks),
        asim.Joint("slide", "prismatic", "a", "b", dofs=asim.Dof(passive=True)),
        asim.Joint("six", "six_axis", "b", "c", cone=cone, distance_limit=asim.Limit(0, 0.5)),
        asim.Joint("rope", "distance", None, "c", closes_loop=True, enabled=False),
        asim.Joint("ball", "spherical", "a", "c"),
        asim.Joint("cross", "universal", "base", "c"),
        asim.Joint("puck", "planar", "table", "c"),
        asim.Joint("loose", "free", "table", "b"),
        asim.Joint("weld", "fixed", "table", "a"),
    ]
    points = [
        asim.Attachment("top", None, (0, 0, 2)),
        asim.Attachment(
            "end", "c", parent="top", weight=2, rest_length=1.5, limit=asim.Limit(upper=2)
        ),
    ]
    cord = {"stiffness": 5, "damping": 0.5, "rest_length": 0.2, "offset": 0.3}
    couplings = [
        asim.Mimic(
            "slide", "hinge", multiplier=-2, offset=0.1, natural_frequency=50, damping_ratio=0.7
        ),
        asim.Gear("six/rx", "hinge", ratio=-3),
        asim.FixedTendon("cord", {"hinge": 1, "slide": -0.5}, limit=asim.Limit(upper=1), **cord),
        asim.SpatialTendon("cable", points, stiffness=7, damping=0.7, offset=0.05),
    ]
    sources = {"mass": "pinned", "center": "computed", "matrix": "estimated", "reason": "a guess"}
    steel = Provenance(material="steel", **sources)
    foam = Provenance(density=30, matrix="pinned")
    links = [
        base,
        asim.Link("a", inertia=asim.Inertia(1, moments=(1, 1, 1), provenance=steel)),
        asim.Link("b", inertia=asim.Inertia(2, moments=(1, 1, 1), provenance=foam)),
        asim.Link("c", mechanisms=("lift",)),
        asim.Link("table", kinematic=True, collisions=[asim.Shape(asim.Plane(4))]),
    ]
    if version > 1:
        skate = asim.Shape(
            asim.Ellipsoid((0.1, 0.2, 0.3)),
            friction=0.4,
            static_friction=0.5,
            friction_direction=asim.FrictionDirection((0, 1, 0), 0.1, link="base"),
            friction_mixing=asim.Mixing("own", 2),
            restitution_mixing="average",
            spinning_resistance=0.01,
            rolling_resistance=0.001,
            groups=["pair"],
        )
        hull = asim.Shape(asim.Mesh("package://nowhere/part.stl"), collides_as="hull")
        hill = asim.Shape(asim.HeightField([[0, 0.5, 0], [1, 0, 0.25]], (2, 3)))
        links[3] = replace(links[3], collisions=[skate, hull], gravity=0.5, self_collision=False)
        links[4] = replace(
            links[4], collisions=[*links[4].collisions, hill], velocity=(1, 0, 0, 0, 0, 2)
        )
    contact = asim.ContactRules(
        self_collision=version == 1,
        groups=[asim.ContactGroup("pair", ("a", "b"))],
        exclude=[("pair", "table")],
        include=[("base", "a")],
        margin=0.002,
    )
    whole = {"root": "base", "floating": True, "gravity": (0, 0, -1.62), "contact": contact}
    return asim.Model("everything", links, joints, couplings=couplings, **whole)


def unity_machine(version=2):
    """What the Unity JSON samples say. Unity's (x, y, z) is our (z, -x, y)."""
    degree, rubbing = math.pi / 180, asim.Friction(load_coefficient=0.05)
    rubber = {"friction": 0.8, "restitution": 0.25, "name": "pad", "color": (1, 0.5, 0, 1)}
    about_z = (0, 0, 1, 0)
    shapes = [
        asim.Shape(asim.Box((3, 1, 2)), frame=asim.Frame((0, -1, 0), about_z), **rubber),
        asim.Shape(asim.Capsule(0.25, 1.5)),
        asim.Shape(asim.Cylinder(0.5, 1)),
    ]
    drawn = [asim.Shape(asim.Mesh("absent.stl", scale=(4, 2, 3)))]
    drag = {"linear_damping": 0.05, "angular_damping": 0.05}
    given = asim.Inertia(2, center=(0, 0, 0.5), moments=(5, 3, 4))
    computed = Provenance(center="computed", matrix="computed")
    ball = [asim.Shape(asim.Sphere(1))]
    if version > 1:
        plain = {"friction": 0.6, "friction_mixing": "average", "restitution_mixing": "average"}
        modes = {"friction_mixing": "multiply", "restitution_mixing": "maximum"}
        pad = replace(shapes[0], friction=0.7, static_friction=0.8, **modes)
        shapes = [pad, *(replace(shape, **plain) for shape in shapes[1:])]
        ball, drawn = [replace(ball[0], **plain)], [replace(drawn[0], collides_as="hull")]
    links = [
        asim.Link("base", inertia=given, visuals=drawn, collisions=shapes, **drag),
        asim.Link("upper", inertia=given, gravity=False, linear_damping=0.1, angular_damping=0.2),
        asim.Link("slide", inertia=given, **drag),
        asim.Link(
            "ball",
            inertia=asim.Inertia(5, moments=(2, 2, 2), provenance=computed),
            visuals=ball,
            collisions=ball,
            **drag,
        ),
    ]
    gains = {"stiffness": 500, "damping": 20, "mode": "acceleration"}
    hinge = asim.Dof(
        position=0.1,
        velocity=0.2,
        limit=asim.Limit(-90 * degree, 45 * degree),
        drive=asim.Drive(target=30 * degree, target_velocity=10 * degree, **gains),
        max_effort=40,
        max_velocity=6,
        friction=asim.Friction(load_coefficient=0.3),
    )
    slide = asim.Dof(limit=asim.Limit(0, 0.5), friction=rubbing)
    swings = [asim.Dof(limit=asim.Limit(0, 0)), asim.Dof(friction=rubbing)]
    swings.append(asim.Dof(limit=asim.Limit(0, 20 * degree), friction=rubbing))
    anchors = {"parent_frame": asim.Frame((0, 0, 1)), "child_frame": asim.Frame((0, 0, -0.5))}
    twisted = asim.Frame.from_matrix([[0, 0, -1, 0], [1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
    both = {"parent_frame": twisted, "child_frame": twisted}
    ahead = asim.Frame((2, 0, 0), about_z)
    joints = [
        asim.Joint("hinge", "revolute", "base", "upper", axis=(0, 1, 0), dofs=hinge, **anchors),
        asim.Joint("slide", "prismatic", "upper", "slide", dofs=slide, parent_frame=ahead),
        asim.Joint("ball", "spherical", "slide", "ball", dofs=swings, **both),
    ]
    mimic = asim.Mimic("slide", "hinge", multiplier=-2, offset=0.1)
    whole = {"couplings": [mimic], "root": "base", "gravity": (0, 0, -1.62)}
    return asim.Model("machine", links, joints, **whole)
