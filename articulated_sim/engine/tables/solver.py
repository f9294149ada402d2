"""The joints' laws over one step, and the solver's state on each island."""

from __future__ import annotations

from articulated_sim.engine.tables.declaration import SCRATCH, table
from articulated_sim.engine.tables.records import AxisState, Energy, Search, Span, Tangents, Vec


class SolverTables:
    """A line is ``effort = push - slope * acceleration``, in N m and kg m^2."""

    drive_pushes = table(SCRATCH)
    drive_slopes = table(SCRATCH)
    effort_bounds = table(SCRATCH)  # `max_effort`, or less for a charted ball [N m]
    passive_pushes = table(SCRATCH)  # viscous friction, springs, and all else with no bound
    passive_slopes = table(SCRATCH)
    lower_pushes = table(SCRATCH)  # the two soft limits
    lower_slopes = table(SCRATCH)
    upper_pushes = table(SCRATCH)
    upper_slopes = table(SCRATCH)
    lowest = table(SCRATCH)  # the accelerations that hard limits allow [rad/s^2]
    highest = table(SCRATCH)
    friction_bounds = table(SCRATCH)  # [N m]
    pushes = table(SCRATCH)  # the sum of the lines now in force
    slopes = table(SCRATCH)
    prescribed = table(SCRATCH)  # an acceleration [rad/s^2], or NaN
    violations = table(SCRATCH)  # by how much a trial misses the law [rad/s]
    miss = table(SCRATCH, "world")  # the worst, of the last solve
    drive_efforts = table(SCRATCH)  # as solved [N m]
    spring_efforts = table(SCRATCH)
    friction_limit_efforts = table(SCRATCH)

    rounding = table(SCRATCH, "world", int)  # whether any law is rounded
    rounded = table(SCRATCH)
    impedances = table(SCRATCH)  # rho [kg m^2]
    tangent_lines = table(SCRATCH, "coordinate", Tangents)
    axis_trials = table(SCRATCH, "coordinate", AxisState)
    axis_iterates = table(SCRATCH, "coordinate", AxisState)

    island_count = table(SCRATCH, "world", int)
    leaders = table(SCRATCH, "assembly", int)  # towards the first assembly of the same island
    assembly_islands = table(SCRATCH, "assembly", int)
    island_assemblies = table(SCRATCH, "assembly", Span)  # in the lists below
    island_coordinates = table(SCRATCH, "assembly", Span)
    island_contacts = table(SCRATCH, "assembly", Span)
    listed_assemblies = table(SCRATCH, "assembly", int)
    assembly_keys = table(SCRATCH, "assembly")  # to sort those by
    listed_coordinates = table(SCRATCH, "member", int)
    listed_contacts = table(SCRATCH, "contact", int)
    searches = table(SCRATCH, "assembly", Search)
    island_misses = table(SCRATCH, "assembly")  # [rad/s]

    auditing = table(SCRATCH, "world", int)  # whether any island's energy is
    audited = table(SCRATCH, "assembly")
    excesses = table(SCRATCH, "assembly")  # of energy [J]
    drive_works = table(SCRATCH, "assembly")  # the part that comes of the end's velocity [J]
    braking_works = table(SCRATCH, "assembly")  # and the part of that which is taken again [J]
    bearing = table(SCRATCH, "assembly")  # whether any of its contacts has a force
    flights = table(SCRATCH, "assembly", Vec)  # the momentum that it should end with [kg m/s]
    unparted = table(SCRATCH, "assembly")  # its potential energy before a parting [J], or NaN
    partings = table(SCRATCH)  # that move [rad]
    energies = table(SCRATCH, "assembly", Energy)
