"""A batch on a GPU, against the CPU's. Without `--device cuda`, the GPU is a stand-in."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from engine.device import stand_in
from numpy.testing import assert_allclose, assert_array_equal

import articulated_sim as asim
from articulated_sim import Batch
from articulated_sim.engine.worlds.device_tiles import DeviceTiles
from benchmarks.support.gpu_scenes import SCENES

pytestmark = pytest.mark.usefixtures("gpu")

# More than the stand-in has threads, and no whole number of warps.
WORLDS = 300


def pair(model, worlds=WORLDS, **options):
    """Return the same stirred worlds on the GPU, and on the CPU in float64."""
    both = (
        Batch(model, worlds=worlds, device="cuda", **options),
        Batch(model, worlds=worlds, device="cpu"),
    )
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, both[0].targets.shape)
    for batch in both:
        batch.targets += noise
    return both


@pytest.fixture(scope="module")
def arms():
    return pair(asim.load("arm"))


@pytest.fixture
def arm(arms):
    for batch in arms:
        batch.reset()
    return arms[0]


@pytest.mark.parametrize(
    ("scene", "dtype", "allowed"),
    [
        # Round-off and the solver's tolerance in each step: 1e-10, or 1e-5 in float32.
        ("arm", "float64", 1e-9),
        ("Delta", "float32", 1e-4),
        ("quadruped on terrain", "float32", 1e-3),
    ],
)
def test_it_moves_as_on_the_cpu(scene, dtype, allowed):
    gpu, cpu = pair(SCENES[scene](), dtype=dtype)
    start = cpu.positions.copy()
    for batch in gpu, cpu:
        batch.step(99)
        batch.step()
    assert abs(cpu.positions - start).max() > 0.01
    assert_allclose(gpu.numpy("positions"), cpu.positions, rtol=0, atol=allowed)
    assert not gpu.diverged.any()


def test_more_contacts_than_there_is_room_for_lose_no_step():
    balls = [
        asim.Shape(asim.Sphere(0.05), frame=asim.Frame((0.1 * (k % 8), 0.1 * (k // 8), 0)))
        for k in range(56)
    ]
    raft = asim.Link("raft", inertia=asim.solid_inertia(balls, density=500), collisions=balls)
    gpu, cpu = pair(asim.with_ground(asim.Model("raft", [raft], [], floating=True)), worlds=3)
    for batch in gpu, cpu:
        batch.positions[:, 2] += [0.01, 0.03, 0.05]
    records = [batch.rollout(steps=150)["positions"] for batch in (gpu, cpu)]
    assert len(gpu.contacts()[0]) == 56
    assert_allclose(*records, rtol=0, atol=1e-8)


def test_rollouts_parameters_and_wrenches_differ_by_world():
    gpu, cpu = pair(asim.load("arm"), worlds=40)
    rng = np.random.default_rng(1)
    targets, scale = rng.normal(0, 0.1, (40, 20, len(cpu.model.dofs))), rng.uniform(1, 2, (40, 1))
    targets[:, 5:9, 1] = np.nan
    records = []
    for batch in gpu, cpu:
        batch.parameters.damping *= scale
        batch.masses *= scale
        batch.parameters.gravity[3] = 0, 1, 2
        batch.link_wrenches[7, -1] = 1
        records.append(batch.rollout(targets, record=("velocities", "efforts", "link_poses")))
    for name, expected in records[1].items():
        assert records[0][name].__dlpack_device__() == (2, 0)
        assert_allclose(records[0][name], expected, rtol=0, atol=1e-8)
    assert_array_equal(gpu.targets, targets[:, -1])


def test_queries_are_the_cpus(arms, arm):
    cpu, tip = arms[1], arm.model.link_names[-1]
    values = np.random.default_rng(2).normal(0, 0.3, (3, *cpu.positions.shape))
    for batch in arms:
        batch.positions, batch.velocities = values[:2]
    for name, given in {
        "jacobian": [tip],
        "mass_matrix": [],
        "inverse_dynamics": values[2:],
    }.items():
        assert_allclose(getattr(arm, name)(*given), getattr(cpu, name)(*given), rtol=0, atol=1e-10)
    assert_allclose(arm.energy(), cpu.energy())


def test_steps_rollouts_and_resets_bring_no_array_to_the_host(gpu, arm):
    if gpu:
        pytest.skip("only the stand-in counts bytes")
    arm.velocities[::2] = 1
    mask, tape = arm.velocities[:, 0].astype(bool), arm.rollout(steps=4)["positions"]
    arm.step()
    before = stand_in.downloaded()
    arm.targets = tape[:, 0]
    arm.step(2)
    arm.rollout(tape)
    arm.reset(mask)
    assert stand_in.downloaded() - before < WORLDS
    assert_array_equal(abs(arm.numpy("velocities")).max(axis=1) == 0, np.arange(WORLDS) % 2 == 0)


def test_snapshots_and_pickles_go_between_devices(arms, arm):
    arm.targets[:, 0] = np.linspace(0, 1, WORLDS)
    arm.step(20)
    twin, cpu = pickle.loads(pickle.dumps(arm)), arms[1]
    cpu.restore(arm.snapshot())
    for batch in arm, twin, cpu:
        batch.step(20)
    assert twin.device == "cuda"
    assert_array_equal(twin.positions, arm.positions)
    assert_allclose(cpu.positions, arm.positions, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("array", "value", "message"),
    [("targets", np.nan, "in world 13"), ("parameters.damping", -1, "world 13. Give 0 or more")],
)
def test_a_bad_value_is_named_until_it_is_mended(arm, array, value, message):
    values = arm.targets if array == "targets" else arm.parameters.damping
    good, time, values[13, 2] = values[13, 2], arm.time, value
    for _ in range(2):
        with pytest.raises(asim.InputError, match=message):
            arm.step()
    assert arm.time == time
    values[13, 2] = good
    arm.step()
    assert arm.numpy(array)[13, 2] == good


def test_a_gpu_that_differs_from_the_cpu_is_refused(monkeypatch):
    rehearse = DeviceTiles.rehearse

    def faulty(*arguments):
        return {name: 1.001 * rows for name, rows in rehearse(*arguments).items()}

    monkeypatch.setattr(DeviceTiles, "rehearse", faulty)
    batch = pair(asim.load("arm"), worlds=2)[0]
    for _ in range(2):
        with pytest.raises(asim.DeviceError, match="differ from those on the CPU"):
            batch.step()
    assert batch.time == 0


def test_what_a_gpu_lacks_is_refused_by_name(arms, arm):
    joint = arm.model.joint_names[1]
    with pytest.raises(asim.InputError, match=f"can break, as '{joint}' can, is not available"):
        Batch(arm.model.with_joint(joint, break_force=10), device="cuda")
    arms[1].disable_joint(joint, np.arange(WORLDS) == 4)
    for refused in lambda: arm.disable_joint(joint), lambda: arm.restore(arms[1].snapshot()):
        with pytest.raises(asim.InputError, match=r"Switching a joint.*not available on a GPU"):
            refused()
    with pytest.raises(asim.InputError, match='Give "cpu", "cuda"'):
        Batch(arm.model, device="gpu")
    with pytest.raises(asim.DeviceError, match="There is no GPU 99"):
        Batch(arm.model, device="cuda:99")


def test_too_little_memory_names_the_cure(arm):
    with pytest.raises(asim.DeviceError, match=r"too little free memory\. Use fewer worlds"):
        arm.rollout(steps=10**9)
    arm.step()


@pytest.mark.parametrize(
    ("setup", "cure"),
    [
        ("os.environ['CUDA_VISIBLE_DEVICES'] = ''", "No NVIDIA GPU can be used here"),
        ("sys.modules['cuda'] = None", 'Install the "cuda" extra'),
    ],
)
def test_with_no_gpu_or_no_extra_nothing_falls_back(setup, cure):
    batch = "a.Batch(a.load('arm'), device='cuda')"
    script = f"import os, sys; {setup}; import articulated_sim as a; {batch}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert cure in done.stderr.splitlines()[-1]


def test_sensors_and_rays_read_as_on_the_cpu_and_stay_on_the_device():
    noise, model = asim.Noise(stddev=0.01, bias_stddev=0.1, precision=1e-4), asim.load("arm")
    tip, frame = model.link_names[-1], asim.Frame.from_rpy((0.1, 0, 0), (0, 0.4, 0))
    model = model.adding(
        asim.Imu("imu", tip, noise=[noise]),
        asim.FrameSensor("frame", tip),
        asim.Lidar("lidar", tip, frame=frame, samples=40, elevations=(-0.5, 0.2), noise=[noise]),
        asim.Camera("camera", tip),
    )
    rough = asim.HeightField(np.random.default_rng(0).uniform(0, 0.05, (80, 80)))
    hills = asim.Link("hills", visuals=[asim.Shape(rough)])
    gpu, cpu = pair(model.adding(hills, asim.Joint("on", "fixed", None, "hills")), worlds=35)
    directions = np.random.default_rng(3).normal(size=(35, 20, 3))
    readings = []
    for batch in gpu, cpu:
        record = batch.rollout(steps=2, record=["imu"])["imu"]
        given = gpu.positions.alike(directions)
        rays = batch.cast_rays((0, 0, 0.3), given, link=tip, visuals=True)
        read = batch.read(["frame", "lidar"])
        readings.append([*record[:-1], *rays, *read["frame"][:-1], *read["lidar"][:-1]])
    assert 0.1 < np.isfinite(read["lidar"].ranges).mean() < 0.9
    for found, expected in zip(*readings, strict=True):
        assert found.__dlpack_device__() == (2, 0)
        assert_allclose(found, expected, rtol=0, atol=1e-8)
    with pytest.raises(asim.InputError, match="camera, such as 'camera', is not available"):
        gpu.read("camera")
