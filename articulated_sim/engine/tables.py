"""Every array that a step reads or writes, declared once for NumPy and for the kernels.

A coordinate is anything that has a position, a velocity and a force law. The first ones are
`Model.dof_names`. After them come those of kinematic and freed links, and the rows: the locked
axes of loop joints, mimic errors, tendon lengths and cone angles.
"""

from __future__ import annotations

from articulated_sim.engine.collision.tables import CollisionTables
from articulated_sim.engine.contact.tables import ContactTables
from articulated_sim.engine.declaration import (
    MEMORY,
    PARAMETER,
    SCRATCH,
    SHARED,
    STATE,
    Table,
)
from articulated_sim.engine.declaration import table as _table
from articulated_sim.engine.records import (
    Anchor,
    Assembly,
    AxisState,
    Body,
    Energy,
    Gauge,
    Lever,
    Moments,
    Number,
    Options,
    Pose,
    Row,
    Search,
    Span,
    Spatial,
    SpatialInertia,
    Tangents,
    Term,
    Vec,
)


class Workspace(CollisionTables, ContactTables):
    """The tables. Kernels index them; in Python, `Memory` has them as arrays."""

    zero: Number  # in kernels only: 0 in every lane

    options = _table(SHARED, "one", Options)
    steps = _table(SHARED, "world", int)
    charting = _table(SHARED, "world", int)  # whether charted balls now hold chart rates
    watching = _table(SHARED, "world", int)  # whether a step stops for an overloaded joint

    bodies = _table(SHARED, "body", Body)
    links = _table(SHARED, "link", Anchor)
    balls = _table(SHARED, "ball", int)  # the first coordinate of each rotation vector
    gauges = _table(SHARED, "gauge", Gauge)
    readings = _table(SHARED, "reading", int)
    rows = _table(SHARED, "row", Row)
    terms = _table(SHARED, "term", Term)
    row_bodies = _table(SHARED, "row_body", int)
    row_columns = _table(SHARED, "row_column", int)
    roles = _table(SHARED)
    charted = _table(SHARED)  # at a ball's first coordinate
    least_inertia = _table(SHARED)
    assemblies = _table(SHARED, "assembly", Assembly)
    assembly_coordinates = _table(SHARED, "member", int)
    body_assemblies = _table(SHARED, "body", int)
    coordinate_assemblies = _table(SHARED, "coordinate", int)
    drifting = _table(SHARED, "coordinate", int)  # whether it slides a whole assembly
    row_numbers = _table(SHARED, "coordinate", int)  # -1 for the tree's own

    stiffness = _table(PARAMETER)
    damping = _table(PARAMETER)
    acceleration_drive = _table(PARAMETER)
    max_effort = _table(PARAMETER)
    resistance = _table(PARAMETER)
    max_speed = _table(PARAMETER)
    speed_gradient = _table(PARAMETER)
    lower = _table(PARAMETER)
    upper = _table(PARAMETER)
    limit_stiffness = _table(PARAMETER)
    limit_damping = _table(PARAMETER)
    restitution = _table(PARAMETER)
    bounce_threshold = _table(PARAMETER)
    max_velocity = _table(PARAMETER)
    viscous_friction = _table(PARAMETER)
    static_friction = _table(PARAMETER)
    dynamic_friction = _table(PARAMETER)
    load_friction = _table(PARAMETER)
    armature = _table(PARAMETER)
    parameters = _table(PARAMETER, "parameter")  # all of the above, end to end
    accepted_parameters = _table(SHARED, "parameter")
    masses = _table(PARAMETER, "body")
    own_moments = _table(PARAMETER, "body", Moments)  # in the body's axes

    positions = _table(STATE)
    velocities = _table(STATE)
    targets = _table(STATE)
    target_velocities = _table(STATE)
    applied_efforts = _table(STATE)
    efforts = _table(STATE)
    link_wrenches = _table(STATE, "link", Spatial)

    limit_efforts = _table(MEMORY)
    friction_efforts = _table(MEMORY)
    drive_pieces = _table(MEMORY)  # the piece that each law was on; see kernels/laws.py
    spring_pieces = _table(MEMORY)
    stair_pieces = _table(MEMORY)
    last_accelerations = _table(MEMORY)
    lightness = _table(MEMORY)  # acceleration for a unit effort
    loads = _table(MEMORY)  # |force| + |torque| on the coordinate's joint
    tension_inertia = _table(MEMORY)
    redundant = _table(MEMORY)  # a locked row that the others imply
    leeway = _table(MEMORY, "pair")  # the travel left before that is judged again, and at first
    age = _table(MEMORY, "world")  # steps since these were cleared
    residual = _table(MEMORY, "world")
    unconverged_steps = _table(MEMORY, "world")
    failed = _table(MEMORY, "world")  # 1 + the coordinate that diverged
    settled_positions = _table(MEMORY)  # as the last step left them, if the model has rows
    settled_velocities = _table(MEMORY)

    start_positions = _table(SCRATCH)
    start_velocities = _table(SCRATCH)
    wanted_velocities = _table(SCRATCH)  # target velocities and applied efforts, in the charts
    wanted_efforts = _table(SCRATCH)
    moves = _table(SCRATCH)
    goals = _table(SCRATCH)
    saved = _table(SCRATCH)
    tangents = _table(SCRATCH)
    mean_velocities = _table(SCRATCH)
    mean_accelerations = _table(SCRATCH)

    sines = _table(SCRATCH)
    cosines = _table(SCRATCH)
    axes = _table(SCRATCH, "coordinate", Vec)
    poses = _table(SCRATCH, "body", Pose)
    arms = _table(SCRATCH, "body", Vec)  # from the parent's origin
    twists = _table(SCRATCH, "body", Spatial)
    moments = _table(SCRATCH, "body", Moments)
    bias_accelerations = _table(SCRATCH, "body", Spatial)  # with no coordinate accelerating
    bias_forces = _table(SCRATCH, "body", Spatial)  # what those need
    added_accelerations = _table(SCRATCH, "body", Spatial)
    passed_inertias = _table(SCRATCH, "body", SpatialInertia)  # from a body's children
    passed_forces = _table(SCRATCH, "body", Spatial)

    drive_pushes = _table(SCRATCH)  # a line is ``effort = push - slope * acceleration``
    drive_slopes = _table(SCRATCH)
    viscous_pushes = _table(SCRATCH)
    viscous_slopes = _table(SCRATCH)
    lower_pushes = _table(SCRATCH)
    lower_slopes = _table(SCRATCH)
    upper_pushes = _table(SCRATCH)
    upper_slopes = _table(SCRATCH)
    lowest = _table(SCRATCH)  # the accelerations that hard limits allow
    highest = _table(SCRATCH)
    grips = _table(SCRATCH)  # the bound on dry friction
    pushes = _table(SCRATCH)  # the sum of the lines now in force
    slopes = _table(SCRATCH)
    pins = _table(SCRATCH)  # a prescribed acceleration, or NaN
    violations = _table(SCRATCH)
    miss = _table(SCRATCH, "world")  # of the last solve
    drive_efforts = _table(SCRATCH)  # as solved
    spring_efforts = _table(SCRATCH)
    stair_efforts = _table(SCRATCH)

    rounding = _table(SCRATCH, "world", int)  # whether any law is rounded
    rounded = _table(SCRATCH)
    impedances = _table(SCRATCH)  # rho
    tangent_lines = _table(SCRATCH, "coordinate", Tangents)
    axis_trials = _table(SCRATCH, "coordinate", AxisState)
    axis_iterates = _table(SCRATCH, "coordinate", AxisState)

    island_count = _table(SCRATCH, "world", int)
    leaders = _table(SCRATCH, "assembly", int)  # towards the first assembly of the same island
    assembly_islands = _table(SCRATCH, "assembly", int)
    island_assemblies = _table(SCRATCH, "assembly", Span)  # in the lists below
    island_coordinates = _table(SCRATCH, "assembly", Span)
    island_contacts = _table(SCRATCH, "assembly", Span)
    listed_assemblies = _table(SCRATCH, "assembly", int)
    listed_coordinates = _table(SCRATCH, "member", int)
    listed_contacts = _table(SCRATCH, "contact", int)
    searches = _table(SCRATCH, "assembly", Search)
    island_misses = _table(SCRATCH, "assembly")

    auditing = _table(SCRATCH, "world", int)  # whether any island's energy is
    audited = _table(SCRATCH, "assembly")
    excesses = _table(SCRATCH, "assembly")  # of energy [J]
    drive_works = _table(SCRATCH, "assembly")  # the part that comes of the end's velocity
    bearing = _table(SCRATCH, "assembly")  # whether any of its contacts has a force
    energies = _table(SCRATCH, "assembly", Energy)

    responses = _table(SCRATCH, "coordinate", Spatial)  # the wrench for a unit acceleration
    inertias = _table(SCRATCH)
    compliances = _table(SCRATCH)
    burdens = _table(SCRATCH)  # the effort that goes into bias forces
    frees = _table(SCRATCH)  # the acceleration if the parent had no added one
    accelerations = _table(SCRATCH)
    needs = _table(SCRATCH)  # the effort that gives that acceleration

    levers = _table(SCRATCH, "coordinate", Lever)
    drifts = _table(SCRATCH)  # a row's acceleration with no coordinate of the tree accelerating
    traces = _table(SCRATCH, "row_by_coordinate")
    active_rows = _table(SCRATCH, "row_and_one", int)  # their count comes last
    row_factor = _table(SCRATCH, "row_by_row")
    row_compliances = _table(SCRATCH, "row")
    row_softness = _table(SCRATCH, "row")
    row_dependent = _table(SCRATCH, "row")
    row_efforts = _table(SCRATCH, "row")

    memory = _table(SCRATCH, "memory")  # all MEMORY tables, end to end
    kept_memory = _table(SCRATCH, "kept_memory")  # a copy, for lanes that sit a stage out


TABLES = {
    name: declared
    for part in Workspace.__mro__
    for name, declared in vars(part).items()
    if isinstance(declared, Table)
}
SLOTS = {name: slot for slot, name in enumerate(TABLES)}
PARAMETERS = tuple(n for n, t in TABLES.items() if t.life is PARAMETER and t.per == "coordinate")
