"""What a model is to the physics: its structure, which all worlds share, and its parameters."""

from __future__ import annotations

from articulated_sim.engine.tables.declaration import PARAMETER, SHARED, table
from articulated_sim.engine.tables.records import (
    Anchor,
    Assembly,
    Body,
    Moments,
    Options,
    RelativePose,
    Row,
    Term,
    Vec,
)


class ModelTables:
    """Units are those of a turning axis. A sliding one has m for rad, and N for N m."""

    options = table(SHARED, "one", Options)
    bodies = table(SHARED, "body", Body)
    links = table(SHARED, "link", Anchor)
    balls = table(SHARED, "ball", int)  # the first coordinate of each rotation vector
    roles = table(SHARED)
    charted = table(SHARED)  # at a ball's first coordinate
    unrest = table(SHARED)  # how much its speed counts towards an audit of the energy
    least_inertia = table(SHARED)  # [kg m^2]

    relative_poses = table(SHARED, "relative_pose", RelativePose)
    readings = table(SHARED, "reading", int)  # the coordinates of those poses
    rows = table(SHARED, "row", Row)
    terms = table(SHARED, "term", Term)
    row_bodies = table(SHARED, "row_body", int)
    row_columns = table(SHARED, "row_column", int)
    row_numbers = table(SHARED, "coordinate", int)  # -1 for the tree's own

    assemblies = table(SHARED, "assembly", Assembly)
    assembly_coordinates = table(SHARED, "member", int)
    body_assemblies = table(SHARED, "body", int)
    coordinate_assemblies = table(SHARED, "coordinate", int)
    drifting = table(SHARED, "coordinate", int)  # whether it slides a whole assembly

    stiffness = table(PARAMETER)  # k [N m/rad]
    damping = table(PARAMETER)  # d [N m s/rad]
    acceleration_drive = table(PARAMETER)  # 1 if k and d are per unit of inertia
    max_effort = table(PARAMETER)  # [N m]
    resistance = table(PARAMETER)  # [N m s/rad]
    max_speed = table(PARAMETER)  # [rad/s]
    speed_gradient = table(PARAMETER)  # [rad/s per N m]
    lower = table(PARAMETER)  # [rad]
    upper = table(PARAMETER)  # [rad]
    limit_stiffness = table(PARAMETER)  # [N m/rad]
    limit_damping = table(PARAMETER)  # [N m s/rad]
    restitution = table(PARAMETER)  # e
    bounce_threshold = table(PARAMETER)  # [rad/s]
    max_velocity = table(PARAMETER)  # [rad/s]
    viscous_friction = table(PARAMETER)  # b [N m s/rad]
    static_friction = table(PARAMETER)  # [N m]
    dynamic_friction = table(PARAMETER)  # [N m]
    load_friction = table(PARAMETER)  # of `loads`
    armature = table(PARAMETER)  # [kg m^2]
    parameters = table(PARAMETER, "parameter")  # all of the above, end to end
    accepted_parameters = table(SHARED, "parameter")  # as they were last checked

    gravity = table(PARAMETER, "world", Vec)  # g [m/s^2]
    masses = table(PARAMETER, "body")  # m [kg]
    own_moments = table(PARAMETER, "body", Moments)  # m c [kg m] and I [kg m^2], in the body's axes
    contact_friction = table(PARAMETER, "link")  # mu, or NaN for that of the link's shapes
