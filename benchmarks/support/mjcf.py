"""An MJCF file in our engine and in MuJoCo, side by side, and the files that packages carry."""

import warnings
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import mujoco
import numpy as np

import articulated_sim as asim
from articulated_sim.formats.mjcf.tendons import with_length

PACKAGES = ("gymnasium", "dm_control", "gymnasium_robotics")
_OFF = mujoco.mjtDisableBit
_RIGID = 0.9999  # MuJoCo's greatest impedance


def folder_of(package):
    """Return where a package lies, without importing it, or None."""
    spec = find_spec(package)
    return spec and Path(spec.submodule_search_locations[0])


def compiled(path):
    """Return MuJoCo's model of a file, or None if it has none."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return mujoco.MjSpec.from_file(str(path)).compile()
        except ValueError:
            return None


def corpus(package):
    """Yield each file of a package that MuJoCo loads, with MuJoCo's model."""
    for path in sorted(folder_of(package).rglob("*.xml")):
        if theirs := compiled(path):
            yield path, theirs


def body_names(theirs):
    return [theirs.body(i).name or f"body_{i}" for i in range(1, theirs.nbody)]


def their_poses(theirs, data):
    """Return the 4x4 poses of MuJoCo's bodies, but for the world."""
    mujoco.mj_kinematics(theirs, data)
    poses = np.tile(np.eye(4), (theirs.nbody - 1, 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = data.xmat[1:].reshape(-1, 3, 3), data.xpos[1:]
    return poses


def without_limits(model):
    """Return the model less its ranges. Tendons that stand for equalities or springs stay."""

    def opened(tendon):
        if isinstance(tendon, asim.Mimic):
            return tendon
        end = tendon if isinstance(tendon, asim.FixedTendon) else tendon.attachments[-1]
        kept = end.limit.locked or end.limit.soft
        return tendon if kept else with_length(tendon, asim.Limit(), end.rest_length)

    dofs = {name: replace(model.dof(name), limit=asim.Limit()) for name in model.dof_names}
    return model.with_dofs(dofs).replace(couplings=[*map(opened, model.couplings)])


def stiffen(theirs, dt, integrator="RK4"):
    """Give MuJoCo that step and integrator, and constraints as rigid as it allows."""
    theirs.opt.timestep = dt
    theirs.opt.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator}")
    theirs.opt.iterations, theirs.opt.solver = 100, mujoco.mjtSolver.mjSOL_NEWTON
    theirs.opt.noslip_iterations = 0
    theirs.opt.disableflags |= int(_OFF.mjDSBL_SENSOR)
    theirs.eq_solref[:] = theirs.dof_solref[:] = 2 * dt, 1
    theirs.jnt_solref[:] = theirs.tendon_solref_lim[:] = 2 * dt, 10  # at 1, a limit bounces
    for solimp in theirs.eq_solimp, theirs.dof_solimp, theirs.jnt_solimp, theirs.tendon_solimp_lim:
        solimp[:, :2] = _RIGID


def race(model, theirs, *, dt, seconds=1.0, limits=False, key=None, integrator="RK4"):
    """Run both without contact, under controls that are drawn anew ten times a second.

    Returns:
        The farthest apart that any link's origin gets [m], the same for an entry of its rotation
        matrix. Both are NaN if MuJoCo diverges.
    """
    stiffen(theirs, dt, integrator)
    theirs.opt.disableflags |= int(_OFF.mjDSBL_CONTACT) | int(_OFF.mjDSBL_LIMIT) * (not limits)
    sim = asim.Simulation((model if limits else without_limits(model)).replace(contact=None), dt=dt)
    data, random = mujoco.MjData(theirs), np.random.default_rng(0)
    if key is not None:
        mujoco.mj_resetDataKeyframe(theirs, data, theirs.key(key).id)
    links = [model.link_index(name) for name in body_names(theirs)]
    ranges = np.where(theirs.actuator_ctrllimited[:, None], theirs.actuator_ctrlrange, (-1, 1))
    worst = np.zeros((4, 4))
    for _ in range(round(10 * seconds)):
        sim.controls = data.ctrl = random.uniform(*ranges.T)
        sim.step(steps := round(0.1 / dt))
        mujoco.mj_step(theirs, data, steps)
        if data.warning.number.any():
            return np.nan, np.nan
        gaps = abs(sim.link_poses()[links] - their_poses(theirs, data))
        worst = np.maximum(worst, gaps.max(axis=0, initial=0.0))
    return worst[:3, 3].max(), worst[:3, :3].max()
