import math

import numpy as np

import articulated_sim as asim

RED_PAINT = (0.9, 0.05, 0.05, 1.0)
# An image that is red at its upper left, green at its upper right, and blue below.
QUARTERS = np.kron([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255)] * 2], np.ones((16, 16, 1))).astype(
    "u1"
)
AWKWARD = '<script>window.hacked = 1</script><img src=x onerror="window.hacked = 1"> $x$'


def rod(name="rod", joint="hinge", **dof):
    """A red, uniform rod of 1 m and 2 kg, along x from a hinge about y that is 1.5 m up."""
    middle = asim.Frame((0.5, 0, 0))
    shape = asim.Shape(asim.Box((1, 0.1, 0.1)), frame=middle, color=RED_PAINT)
    inertia = asim.Inertia(2, center=(0.5, 0, 0), moments=(0.01, 1 / 6, 1 / 6))
    link = asim.Link(name, inertia=inertia, visuals=[shape], collisions=[shape])
    hinge = asim.Joint(
        joint,
        "revolute",
        None,
        name,
        parent_frame=asim.Frame((0, 0, 1.5)),
        axis=(0, 1, 0),
        dofs=asim.Dof(**dof),
    )
    return asim.Model(name, [link], [hinge])


def on_rod(length, angle):
    """Where a point of the rod's axis is in the world."""
    return [length * math.cos(angle), 0, 1.5 - length * math.sin(angle)]


def short_coupler():
    """A four-bar whose input can turn only while its tip is within 2 m of the far pivot.

    The pivots are 2 m apart and every bar is 1 m long, so the limit is at cos(angle) = 1/4.
    """
    bar = asim.Shape(asim.Box((1, 0.05, 0.05)), frame=asim.Frame((0.5, 0, 0)))
    links = [
        asim.Link(name, inertia=asim.solid_inertia([bar], mass=1), visuals=[bar])
        for name in ("crank", "coupler", "rocker")
    ]
    tip, third = asim.Frame((1, 0, 0)), math.pi / 3

    def pin(name, parent, child, position, **options):
        dof = asim.Dof(position=position, passive=name != "input")
        return asim.Joint(name, "revolute", parent, child, dofs=dof, **options)

    joints = [
        pin("input", None, "crank", third),
        pin("knee", "crank", "coupler", -third, parent_frame=tip),
        pin("output", None, "rocker", 2 * third, parent_frame=asim.Frame((2, 0, 0))),
        pin("far", "coupler", "rocker", 2 * third, parent_frame=tip, child_frame=tip),
    ]
    return asim.Model("short", links, joints)


def watcher():
    """A lidar and a camera on a turntable, 2 m before a red wall."""
    ball = asim.Shape(asim.Sphere(0.3))
    head = asim.Link("head", inertia=asim.solid_inertia([ball], mass=1), visuals=[ball])
    face = asim.Shape(asim.Box((0.2, 3, 1)), frame=asim.Frame((2.1, 0, 0)), color=RED_PAINT)
    links = [head, asim.Link("wall", visuals=[face], kinematic=True)]
    model = asim.Model("watcher", links, [asim.Joint("turn", "revolute", None, "head")])
    fan = asim.Lidar("fan", "head", samples=9, angle_min=-0.5, angle_max=0.5)
    return model.adding(fan, asim.Camera("eye", "head"))


def slide_parts(folder):
    """A rail of 500 mm and a shoe of 80 x 60 x 40 mm, which in steel is 1.5072 kg."""
    import trimesh

    folder.mkdir(exist_ok=True)
    trimesh.creation.box(bounds=[(0, -10, 0), (500, 10, 20)]).export(folder / "rail.stl")
    trimesh.creation.box(bounds=[(20, -30, 20), (100, 30, 60)]).export(folder / "shoe.stl")
    return asim.Builder(folder, unit="mm")


def join_slide(builder):
    builder.add_joint("prismatic", "rail", "shoe", builder.snap("rail", (0.25, -0.01, 0.02)))
    builder.set_mass(density="steel")
    builder.set_drive("shoe_joint", limit=asim.Limit(0, 0.4))
    return builder
