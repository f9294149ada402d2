"""A model as a mechanism: driven axes are given, and the rest follows."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from articulated_sim._fields import LARGEST
from articulated_sim.engine import inputs as checks
from articulated_sim.errors import InputError
from articulated_sim.mechanism.clearance import Surroundings
from articulated_sim.mechanism.forces.analysis import Analysis
from articulated_sim.mechanism.inputs import Inputs, Values
from articulated_sim.mechanism.linkage import Linkage
from articulated_sim.mechanism.mobility import Mobility, mobility
from articulated_sim.mechanism.reach import Reach, Target, reach
from articulated_sim.mechanism.solution import Solution
from articulated_sim.mechanism.solver import Hold, Solver
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

if TYPE_CHECKING:
    from articulated_sim.mechanism.forces.loads import Loads
    from articulated_sim.mechanism.forces.results import Forces


_FARTHEST = 1e4  # rad or m in one solve with loops, since every part of the way is walked


class Mechanism:
    """Solves a model's poses, motion and forces, with any number of loops. It needs no masses.

    It starts assembled, and stands in the last pose that it solved. Use it from one thread.

    Args:
        model: Any model.
        driven: The axes that drive it. By default those with a drive, and those that `with_drives`
            would give one.
        iterations: A fixed number of Newton steps for each solve, or None to converge.
        damping: Shortens Newton steps while the residual is large; 0 is Gauss-Newton.
        tolerance: The residual that counts as closed [m or rad]. None is 1e-6, or more if
            redundant joints line up only to the rounding of a file.
        gravity: For forces [m/s^2], or None for the model's.

    Attributes:
        solution: The pose that it stands in. If the loops cannot close, its `blame` says where.
    """

    def __init__(
        self,
        model: Model,
        *,
        driven: Iterable[str] | None = None,
        iterations: int | None = None,
        damping: float = 0.3,
        tolerance: float | None = None,
        gravity: ArrayLike | None = None,
    ) -> None:
        self._iterations = (
            0 if iterations is None else checks.count(iterations, "iterations", least=1)
        )
        if (damping := float(checks.finite(damping, (), "damping"))) < 0:
            raise InputError(f"damping is {damping:g}. Give 0 or more.")
        tolerance = None if tolerance is None else checks.positive(tolerance, "tolerance")
        self._solver = solver = Solver(
            Linkage(model, gravity), damping=damping, tolerance=tolerance
        )
        state, residual = solver.assemble()
        self._inputs = Inputs(solver, solver.linkage.positions_in(state), driven)
        self._analysis = Analysis(self._inputs)
        hold = self._inputs.hold(())
        self._first = self._solution(hold, state, solver.wanted(state, hold), residual)
        self.solution = self._first

    def __repr__(self) -> str:
        return f"<Mechanism {self.model.name!r}, driven by {', '.join(self.driven) or 'nothing'}>"

    @property
    def model(self) -> Model:
        return self._solver.linkage.model

    @property
    def driven(self) -> tuple[str, ...]:
        """The axes that drive it, unless a solve names others."""
        return self._inputs.driven

    @property
    def iterations(self) -> int | None:
        return self._iterations or None

    @property
    def tolerance(self) -> float:
        return self._solver.tolerance

    @property
    def gravity(self) -> tuple[float, ...]:
        return tuple(self._solver.linkage.gravity.tolist())

    @property
    def positions(self) -> Array:
        """Read-only, in the order of `dof_names`."""
        return self.solution.position_array

    @property
    def velocities(self) -> Array:
        """Read-only, in the order of `dof_names`."""
        return self.solution.velocity_array

    def reset(self) -> None:
        """Go back to the start pose."""
        self.solution = self._first

    def solve(
        self,
        positions: Values = None,
        *,
        velocities: Values = None,
        accelerations: Values = None,
        start: Solution | ArrayLike | None = None,
    ) -> Solution:
        """Move some axes to their values, and the others after them, on the same assembly branch.

        Drives that are not named stand still, where they can. If a loop or a limit stops the move,
        the result is the pose at that stop, and the mechanism stays where it was.

        Args:
            positions: By name, of any axes, or for all of `driven` in order [rad or m].
            velocities: Likewise; 0 for a driven axis that is left out.
            accelerations: Likewise.
            start: A solution, or positions for all of `dof_names`, to move from.
        """
        solver, origin = self._solver, self.solution if start is None else self._origin(start)
        names, values = self._inputs.named(positions, "positions")
        hold, given_rates = self._inputs.hold(names), None
        if velocities is not None or accelerations is not None:
            hold, given_rates = self._inputs.rates(names, velocities, accelerations)
        state = origin._state.copy()
        if hold.goals is not origin._hold.goals:
            solver.linkage.heading_in(state)[:] = 0.0
        wanted = hold.goals.copy()
        for index, value in zip(hold.given, values, strict=False):
            if not -_FARTHEST < value < _FARTHEST:
                self._refuse_far(index, value - origin._positions[index])
            wanted[index] = value
        residual = solver.linkage.pursue(
            state, wanted, self._iterations, solver.damping, solver.tolerance
        )
        if residual <= solver.tolerance:
            self.solution = Solution(self._inputs, hold, state, residual, None, given_rates)
            return self.solution
        if not self._iterations:
            state, residual = solver.retry(state, wanted, hold, residual)
        solution = self._solution(hold, state, wanted, residual, given_rates)
        if not solution.blame or (self._iterations and solution.blame.code == "loop_open"):
            self.solution = solution
        return solution

    def reach(
        self,
        link: str,
        target: ArrayLike,
        *,
        point: ArrayLike = (0.0, 0.0, 0.0),
        search: bool = True,
        start: Solution | ArrayLike | None = None,
        clearance: float | None = None,
    ) -> Reach:
        """Move the drives, within all limits, to bring a link to a target or as near as it gets.

        Args:
            link: The link to move.
            target: A point (3,) or a pose (4, 4), in the world.
            point: The point of the link that is to get there, in its frame [m].
            search: Whether to try other postures if the way from this one is barred.
            start: A solution, or positions for all of `dof_names`, to move from.
            clearance: The gap [m] that the posture must leave between collision shapes, of the
                mechanism and of its surroundings. With None, shapes are no obstacle.
        """
        origin, gaps = self.solution if start is None else self._origin(start), None
        if clearance is not None:
            if not 0 <= (gap := float(checks.finite(clearance, (), "clearance"))) <= LARGEST:
                raise InputError(f"clearance is {gap:g}. Give 0 or more, in metres.")
            gaps = partial(self._surroundings.gaps, gap)
        goal = Target.checked(self.model, link, target, point)
        result = reach(origin, goal, search=search, gaps=gaps)
        self.solution = result
        return result

    @cached_property
    def _surroundings(self) -> Surroundings:
        return Surroundings(self._solver.linkage)

    def mobility(self, solution: Solution | None = None) -> Mobility:
        """Return the degrees of freedom and how they are driven, at a solution or as it stands."""
        return mobility(self._own(solution))

    def holding_forces(
        self, solution: Solution | None = None, *, loads: Loads = ()
    ) -> dict[str, float]:
        """Return the effort [N m or N] with which each driving axis holds a pose at rest.

        Dry friction is not counted, since it may help or hinder.

        Raises:
            AnalysisError: If a link has no usable mass, or the efforts are not determined.
        """
        return self._analysis.holding(self._own(solution), loads)

    def inverse_dynamics(
        self, solution: Solution | None = None, *, loads: Loads = (), bearings: bool = True
    ) -> Forces:
        """Return the efforts and the bearing loads that a solution's motion takes.

        Raises:
            AnalysisError: If a link has no usable mass, or no drive can hold a load.
        """
        return self._analysis.forces(self._own(solution), loads, bearings=bearings)

    def link_pose(self, link: str) -> Array:
        """Return a link's pose in the world, shape (4, 4)."""
        return self.solution.link_pose(link)

    def link_poses(self) -> Array:
        """Return every link's pose in the world, shape (links, 4, 4)."""
        return self.solution.link_poses()

    def jacobian(self, link: str) -> Array:
        """Return the map from velocities to a link's twist at its origin, shape (6, dofs)."""
        return self.solution._jacobian(link)[:, : len(self.model.dof_names)]

    def loop_error(self) -> float:
        """Return the widest gap in any loop [m]."""
        return self._solver.linkage.loop_error(self.solution._positions)

    def _solution(
        self, hold: Hold, state: Array, wanted: Array, residual: float, rates: Array | None = None
    ) -> Solution:
        closed = residual <= self._solver.tolerance
        blame = None if closed else self._solver.blame(state, wanted, residual)
        return Solution(self._inputs, hold, state, residual, blame, rates)

    def _own(self, solution: Solution | None) -> Solution:
        if solution is None:
            return self.solution
        if not isinstance(solution, Solution):
            raise InputError(f"The solution is {solution!r}. Give what solve or reach returned.")
        if solution._inputs is not self._inputs and solution._inputs.linkage.model != self.model:
            raise InputError("The solution is of another model. Solve this mechanism for the pose.")
        return solution

    def _origin(self, start: Solution | ArrayLike) -> Solution:
        solver, hold = self._solver, self._inputs.hold(())
        if isinstance(start, Solution) and self._own(start)._inputs is self._inputs:
            return start
        positions, public = self.solution._positions.copy(), solver.linkage.public
        given = start.position_array if isinstance(start, Solution) else start
        positions[:public] = checks.finite(given, (public,), "start")
        state, residual = solver.close(positions, hold)
        return self._solution(hold, state, solver.wanted(state, hold), residual)

    def _refuse_far(self, index: int, travel: float) -> None:
        farthest = _FARTHEST if self._solver.linkage.looped else LARGEST
        if abs(travel) > farthest:
            raise InputError(
                f"{self.model.dof_names[index]!r} is sent {abs(travel):g} away. "
                f"Move it by at most {farthest:g} in one solve."
            )
