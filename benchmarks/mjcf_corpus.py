"""Every MJCF file of three packages that MuJoCo loads: its masses, poses and a second of motion."""

import sys

import mujoco
import numpy as np

import articulated_sim as asim
from articulated_sim.model.poses import tree_poses
from benchmarks.support.mjcf import PACKAGES, body_names, corpus, folder_of, race, their_poses

STEP = 2e-4  # s, or half the file's own if that is less; a file that then differs gets a fifth
AGREES = 1e-3  # m, and for an entry of a rotation matrix


def compare(path, theirs):
    """Return the gaps in mass [kg] and in start pose, and those that `race` gives."""
    model, names = asim.load(path), body_names(theirs)
    masses = np.array([model.link(name).inertia.mass for name in names])
    poses = np.reshape([*map(tree_poses(model).get, names)], (-1, 4, 4))
    gaps = masses - theirs.body_mass[1:], poses - their_poses(theirs, mujoco.MjData(theirs))
    return (*(abs(gap).max(initial=0.0) for gap in gaps), *motion(model, theirs))


def motion(model, theirs):
    """Where MuJoCo's RK4 diverges, as on heavy damping, its implicit rule takes shorter steps."""
    if not theirs.nv:
        return 0.0, 0.0
    dt = min(STEP, theirs.opt.timestep / 2)
    gaps = race(model, theirs, dt=dt)
    if np.isnan(gaps[0]):
        return race(model, theirs, dt=dt / 10, integrator="IMPLICITFAST")
    return gaps if max(gaps) <= AGREES or dt < STEP else race(model, theirs, dt=dt / 5)


def main():
    mujoco.set_mju_user_warning(lambda _: None)
    print("\n| Package | Files | With joints | Masses within | Poses within | Agree | Median gap |")
    print("|---|---|---|---|---|---|---|")
    exceptions = []
    for package in PACKAGES:
        rows = []
        for path, theirs in corpus(package):
            rows.append((*compare(path, theirs), theirs.nv))
            name = f"{package}/{path.relative_to(folder_of(package))}"
            print(name, *(f"{gap:.1e}" for gap in rows[-1][:4]), file=sys.stderr, flush=True)
            if not max(rows[-1][2:4]) <= AGREES:
                exceptions.append(f"| `{name}` | {rows[-1][2]:.2g} m | {rows[-1][3]:.2g} |")
        masses, poses, places, turns, axes = np.transpose(rows)
        gaps = np.maximum(places, turns)[axes > 0]
        print(
            f"| {package} | {len(rows)} | {len(gaps)} | {masses.max():.1g} kg | {poses.max():.1g} "
            f"| {(gaps <= AGREES).sum()} | {np.median(gaps):.1g} |"
        )
    print("\n| Exception | Position | Rotation |\n|---|---|---|", *exceptions, sep="\n")


if __name__ == "__main__":
    main()
