"""MuJoCo under the names of `Simulation`, so that it takes the same torture and the same checks."""

from contextlib import suppress
from types import SimpleNamespace

import mujoco
import numpy as np

import articulated_sim as asim
from articulated_sim.model.rotations import quaternion_from_matrix
from benchmarks.support.mujoco_contacts import ContactTwin
from benchmarks.support.torture import floor_of, judge

_SHARED_JOINTS = {"fixed", "revolute", "prismatic", "free"}


def in_mujoco(trial):
    """Return the outcome of a trial in MuJoCo, or None if MuJoCo cannot be given that model."""
    script = trial.script()
    sim = trial.started(script)
    if any(joint.type not in _SHARED_JOINTS for joint in sim.model.joints):
        return None
    try:
        twin = _FilteredTwin(sim.model, dt=sim.dt)
    except ValueError:
        return None
    return judge(_Peer(twin, sim), script, leaves_cone=lambda _: 0.0)


class _FilteredTwin(ContactTwin):
    """A twin in which the same links collide as in ours, with the same friction on the floor."""

    def __init__(self, source, *, dt):
        floor = floor_of(source).name
        apart = () if source.contact.self_collision else set(source.link_names) - {floor}
        super().__init__(source, dt=dt, apart=apart)
        mujoco.mj_fwdPosition(self.model, self.data)
        touching = self.model.geom_bodyid[self.data.contact.geom].tolist()
        for pair in {tuple(sorted(self.model.body(b).name for b in pair)) for pair in touching}:
            if floor not in pair:
                self._spec.add_exclude(bodyname1=pair[0], bodyname2=pair[1])
        self.model = self._spec.compile()
        self.model.opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_ENERGY)
        self.model.geom_friction[:, 0] = self.model.geom_friction[:, 0].clip(max=1.0)
        self.model.geom_friction[self.model.body(floor).geomadr, 0] = 0.0
        self.data = mujoco.MjData(self.model)

    def _add_body(self, link, branch):
        super()._add_body(link, branch)
        self._spec.compiler.fusestatic, self._spec.memory = False, 2**26

    def _shape(self, geom, solid):
        with suppress(asim.ArticulationError):
            return super()._shape(geom, solid)
        return self._spec.delete(geom)  # a missing mesh, which touches nothing in ours either


class _Peer:
    """A twin that starts as `sim` stands. Its arrays have only the hinges and slides filled in.

    MuJoCo bounds no speed, so that is not checked, and a torque is cut off past the bound.
    """

    unconverged_steps = 0

    def __init__(self, twin, sim):
        self.model, self.dt, self.gravity = sim.model, sim.dt, sim.gravity
        self._twin, self.penetration = twin, twin.penetration
        self.parameters = SimpleNamespace(max_effort=sim.parameters.max_effort, max_velocity=np.inf)
        self.targets, self.applied_efforts = sim.targets.copy(), sim.applied_efforts.copy()
        self.velocities, self.efforts = sim.velocities.copy(), sim.efforts.copy()
        m, d = twin.model, twin.data
        self._ours = np.array([*map(sim.model.dof_index, twin.names)], int)
        self._theirs = np.array([m.joint(name).dofadr[0] for name in twin.names], int)
        self._driven = np.array([*map(sim.model.dof_index, twin.driven)], int)
        self._fastest = sim.parameters.max_velocity[self._ours]
        for joint in map(m.joint, range(m.njnt)):
            state = d.joint(joint.id)
            if joint.name:
                axis = sim.model.dof_index(joint.name)
                state.qpos, state.qvel = sim.positions[axis], sim.velocities[axis]
            else:
                link = m.body(joint.bodyid[0]).name
                pose, twist = sim.link_pose(link), sim.link_velocity(link)
                state.qpos = *pose[:3, 3], *np.roll(quaternion_from_matrix(pose[:3, :3]), 1)
                state.qvel = *twist[:3], *twist[3:] @ pose[:3, :3]
        mujoco.mj_step1(m, d)

    def kinetic_energy(self):
        return self._twin.data.energy[1]

    def energy(self):
        return self._twin.data.energy.sum()

    def step(self):
        m, d, before = self._twin.model, self._twin.data, self.velocities.copy()
        pushes = self.applied_efforts[self._ours]
        pushes[np.sign(pushes) * before[self._ours] > self._fastest] = 0.0
        d.ctrl, d.qfrc_applied[self._theirs] = self.targets[self._driven], pushes
        mujoco.mj_step2(m, d)
        self.velocities[self._ours], self.efforts[self._ours] = d.qvel[self._theirs], pushes
        # The integrator adds the change in a drive's damping force, unless the drive is saturated.
        most = self.parameters.max_effort[self._driven]
        change = m.actuator_biasprm[:, 2] * (self.velocities - before)[self._driven]
        forces = d.actuator_force + change * (abs(d.actuator_force) < most)
        self.efforts[self._driven] += forces.clip(-most, most)
        mujoco.mj_step1(m, d)
        if d.warning.number[mujoco.mjtWarning.mjWARN_BADQPOS :].any():
            raise asim.SimulationError("MuJoCo found its state unstable, and reset it.")
