"""Our derivatives of the dynamics and Pinocchio's, on the same file and in the same state."""

import numpy as np
import pinocchio as pin

from articulated_sim import Simulation
from benchmarks.queries import same_state
from benchmarks.support.differences import disagreement
from benchmarks.support.robots import ROBOTS, robot, robot_path


class PinocchioSlopes:
    """`ours` and `theirs` have a call for each derivative. A floating base is level and at rest."""

    def __init__(self, name):
        self._sim = sim = Simulation(robot(name))
        root, rng = [pin.JointModelFreeFlyer()] * ROBOTS[name][1], np.random.default_rng(0)
        self._model = model = pin.buildModelFromUrdf(str(robot_path(name)), *root)
        q, v, self._order = same_state(sim, model, rng)
        data, given = model.createData(), rng.uniform(-1, 1, len(v))
        same = given[self._order]
        self.ours = {
            "inverse": lambda: sim.inverse_dynamics_derivatives(given),
            "forward": lambda: sim.forward_dynamics_derivatives(given),
            "regressor": lambda: sim.inertial_regressor(given),
        }
        self.theirs = {
            "inverse": lambda: pin.computeRNEADerivatives(model, data, q, v, same),
            "forward": lambda: pin.computeABADerivatives(model, data, q, v, same),
            "regressor": lambda: pin.computeJointTorqueRegressor(model, data, q, v, same),
        }

    def disagreements(self):
        """Leave out a base's own columns by position and velocity: Pinocchio's turn with it."""
        order, base, found = self._order, 6 * self._sim.model.floating, {}
        for name in "inverse", "forward":
            ours, theirs = self.ours[name]()[:, order][:, :, order], np.array(self.theirs[name]())
            theirs[2] = np.triu(theirs[2]) + np.triu(theirs[2], 1).T
            parts = zip(ours, theirs, (base, base, 0), strict=True)
            found[name] = max(disagreement(a[:, first:], b[:, first:]) for a, b, first in parts)
        model = self._sim.model
        links = [model.root] * model.floating
        links += [model.joint(name).child for name in self._model.names[1 + model.floating :]]
        ours = self.ours["regressor"]()[order][:, [model.link_index(link) for link in links]]
        ours = ours[..., [0, 1, 2, 3, 4, 7, 5, 8, 9, 6]].reshape(len(order), -1)
        return found | {"regressor": disagreement(ours, self.theirs["regressor"]())}
