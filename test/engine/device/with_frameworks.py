"""Sharing with PyTorch and JAX. It needs a real GPU, so only `test/gpu` names this file."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import articulated_sim as asim
from articulated_sim.gym import BatchEnv

WORLDS = 1000


@pytest.fixture(scope="module")
def batch():
    return asim.Batch(asim.load("arm"), worlds=WORLDS, device="cuda", dtype="float32")


def test_a_step_waits_for_what_torch_writes_on_another_stream(batch):
    torch = pytest.importorskip("torch")
    batch.step()
    targets, positions = torch.from_dlpack(batch.targets), torch.from_dlpack(batch.positions)
    assert positions.data_ptr() == batch.positions.ctypes.data
    results = []
    for delay in 0, 500_000_000:  # cycles
        batch.reset(torch.ones(WORLDS, dtype=torch.bool, device="cuda"))
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(delay)
            targets += 0.3
            batch.step(50)
            results.append(positions.clone())
    torch.cuda.synchronize()
    assert torch.equal(*results)
    assert_array_equal(results[0].cpu(), batch.numpy("positions"))
    assert batch.numpy("velocities").any()


def test_a_rollout_reads_and_writes_torchs_tensors(batch):
    torch = pytest.importorskip("torch")
    tape = 0.1 * torch.randn(WORLDS, 10, len(batch.model.dofs), device="cuda")
    out = {"positions": torch.zeros_like(tape)}
    batch.reset()
    batch.rollout(tape, record="positions", out=out)
    batch.reset()
    assert_array_equal(out["positions"].cpu(), batch.rollout(tape.cpu().numpy())["positions"])


def test_jax_reads_and_gives_arrays(batch):
    jnp = pytest.importorskip("jax.numpy")
    batch.reset()
    batch.targets = jnp.from_dlpack(batch.positions) + 0.25
    assert_allclose(batch.targets - batch.positions, 0.25, atol=1e-6)


@pytest.mark.parametrize("library", ["torch", "jax.numpy", "cupy"])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_an_environment_stays_in_its_library_and_is_numpys(batch, library, mode):
    xp, tracks = pytest.importorskip(library), []
    actions = (
        np.random.default_rng(0).normal(0, 0.5, (7, WORLDS, len(batch.model.dofs))).astype("f4")
    )
    for view in np.asarray, xp.from_dlpack:
        env = BatchEnv(
            batch,
            observe=lambda b, view=view: view(b.positions),
            reward=lambda b, a, view=view: view(b.velocities)[:, 0] + a[:, 1],
            terminate=lambda b, view=view: view(b.velocities)[:, 0] > 0.1,
            max_steps=3,
            substeps=5,
            autoreset_mode=mode,
        )
        env.reset()
        tracks.append([env.step(view(batch.positions.alike(a)))[:4] for a in actions])
    assert any(step[2].any() for step in tracks[0])
    for on_host, on_gpu in zip(*tracks, strict=True):
        for expected, found in zip(on_host, on_gpu, strict=True):
            assert type(found) is type(xp.from_dlpack(batch.positions))
            assert_allclose(found.tolist(), expected, rtol=0, atol=1e-5)
