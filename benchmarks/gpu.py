"""A step's registers and spills; and with a GPU, its speed beside MuJoCo Warp's."""

import importlib.util
import tempfile
import time
from importlib import metadata

import numpy as np

import articulated_sim as asim
from benchmarks.support.gpu_scenes import SCENES
from benchmarks.support.robots import robot, standing_go2
from benchmarks.support.timing import fastest, print_table
from benchmarks.support.toolkit import assemble, step_ptx

STEPS, HOLD = 200, 10


def programs():
    for name, build in SCENES.items():
        for dtype in "float32", "float64":
            assembly, workspace = step_ptx(build(), dtype)
            for architecture in "sm_80", "sm_90":
                code, usage = assemble(assembly, architecture)
                yield name, dtype, architecture, *usage, len(code) / 1e3, workspace / 1e3


def scenes():
    """Yield each one's name, model, step [s], worlds, and the noise on its commands."""
    yield "Panda", robot("Panda"), 0.002, 2**18, 0.1
    yield "Go2, standing", standing_go2(), 0.005, 2**16, 0.0
    if importlib.util.find_spec("mujoco_warp"):
        file = next(x for x in metadata.files("mujoco-warp") if x.name == "humanoid.xml")
        yield "MuJoCo's humanoid, falling", asim.load(file.locate()), 0.005, 2**16, 0.01


def ours(model, dt, worlds, noise):
    """Return steps a second, and the share that did not converge. Commands change every `HOLD`."""
    batch = asim.Batch(model, worlds=worlds, dt=dt, dtype="float32", device="cuda")
    name = "controls" if model.actuators else "targets"
    start = getattr(batch, name)
    shape = STEPS // HOLD, *start.shape
    commands = start.alike(np.random.default_rng(0).normal(0, noise, shape) + start[0])

    def run():
        batch.reset()
        for row in commands:
            setattr(batch, name, row)
            batch.step(HOLD)

    seconds = fastest({0: run}, rounds=2, burst=0, clock=time.perf_counter)[0]
    return worlds * STEPS / seconds, batch.unconverged_steps.mean() / STEPS


def theirs(model, dt, worlds, noise):
    """The same model, written as MJCF, with each step replayed from a CUDA graph."""
    import mujoco
    import mujoco_warp
    import warp

    with tempfile.TemporaryDirectory() as folder:
        asim.save(model, f"{folder}/model.xml")
        twin = mujoco.MjModel.from_xml_path(f"{folder}/model.xml")
    twin.opt.timestep, start = dt, mujoco.MjData(twin)
    if twin.nkey:
        mujoco.mj_resetDataKeyframe(twin, start, 0)
    tables, data = mujoco_warp.put_model(twin), mujoco_warp.put_data(twin, start, nworld=worlds)
    shape = STEPS // HOLD, worlds, twin.nu
    commands = np.random.default_rng(0).normal(0, noise, shape) + start.ctrl
    commands = warp.array(commands, dtype=float)
    state = [(array, warp.clone(array)) for array in (data.qpos, data.qvel)]
    mujoco_warp.step(tables, data)
    with warp.ScopedCapture() as capture:
        mujoco_warp.step(tables, data)

    def run():
        for array, first in state:
            warp.copy(array, first)
        for step in range(STEPS):
            if not step % HOLD:
                warp.copy(data.ctrl, commands[step // HOLD])
            warp.capture_launch(capture.graph)
        warp.synchronize()

    return worlds * STEPS / fastest({0: run}, rounds=2, burst=0, clock=time.perf_counter)[0]


def speeds():
    for name, *scene in scenes():
        (rate, short), peer = ours(*scene), ["not installed", ""]
        if importlib.util.find_spec("mujoco_warp"):
            other = theirs(*scene)
            peer = [other / 1e6, rate / other]
        yield name, scene[2], rate / 1e6, *peer, f"{short:.2%}"


def main():
    header = ["Model", "Type", "For", "Registers", "Stack, B", "Spilled, B", "Reloaded, B"]
    print_table("A step for a GPU", [*header, "Code, kB", "Workspace, kB"], list(programs()))
    try:
        card = asim.Batch(asim.load("arm"), worlds=1, device="cuda")._worlds.device.name
    except asim.DeviceError as error:
        print(f"\nNo speed was measured. {error}")
        return
    header = ["Scene", "Worlds", "Million steps/s", "MuJoCo Warp", "Ratio", "Unconverged"]
    print_table(f"Batches on {card}, in float32", header, list(speeds()))


if __name__ == "__main__":
    main()
