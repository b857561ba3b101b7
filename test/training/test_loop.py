import os
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.task import Training

torch = pytest.importorskip("torch", reason="needs the training extras")

from road_context_ros.training import loop  # noqa: E402
from road_context_ros.training.checkpoints import discard_checkpoints  # noqa: E402
from road_context_ros.training.loop import Trainer, cosine, trapezoid  # noqa: E402
from road_context_ros.training.optimisers import Muon  # noqa: E402

nn = torch.nn
IMAGES = np.random.default_rng(0).normal(size=(16, 32, 3, 3)).astype(np.float32)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    return Training(manifest=tmp_path / "m.csv", out=tmp_path / "model")


def recipe(request, stop_at=None, images=IMAGES):
    """Two stages, with dropout, batch norm, both optimisers, and a random draw between them."""
    trainer, losses = Trainer(request, [images]), []
    layers = nn.Conv2d(32, 32, 2), nn.BatchNorm2d(32), nn.Dropout(0.1), nn.Conv2d(32, 2, 2)
    network = nn.Sequential(*layers).to(memory_format=torch.channels_last)

    def loss(step):
        if len(losses) == stop_at:
            raise KeyboardInterrupt
        batch = step.tensor(images[step.random.integers(len(images), size=8)])
        losses.append((network(batch) - target).square().mean())
        return losses[-1]

    for _ in range(2):
        target = torch.rand(())
        trainer.fit(network, loss, steps=5, learning_rate=0.01, muon=True, weight_decay=0.1)
    return torch.cat([values.flatten() for values in network.state_dict().values()]), len(losses)


@pytest.mark.parametrize("stop_at", [0, 1, 4, 5, 8])
def test_a_resumed_run_equals_an_unbroken_one(run, stop_at):
    unbroken, _ = recipe(replace(run, out=run.out.with_name("other")))
    with pytest.raises(KeyboardInterrupt):
        recipe(run, stop_at)
    resumed, steps = recipe(replace(run, resume=True))
    assert steps == 10 - stop_at
    assert torch.equal(resumed, unbroken)


def test_a_kill_while_writing_leaves_the_checkpoint_before(run):
    script = f"""
import os, pathlib, runpy
test, writes = runpy.run_path({__file__!r}), iter(range(99))
test["loop"].CHECKPOINT_SECONDS = 0
os.fsync = lambda file: next(writes) < 4 or (os.ftruncate(file, 99), os.kill(os.getpid(), 9))
out = pathlib.Path({str(run.out)!r})
test["recipe"](test["Training"](manifest=out, out=out))
"""
    environment = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    assert subprocess.call([sys.executable, "-c", script], env=environment) == -signal.SIGKILL
    resumed, steps = recipe(replace(run, resume=True))
    assert steps == 7
    assert torch.equal(resumed, recipe(replace(run, overwrite=True))[0])
    discard_checkpoints(run)
    assert not list(run.out.parent.iterdir())


def test_a_checkpoint_of_another_run_is_refused_and_kept(run):
    with pytest.raises(KeyboardInterrupt):
        recipe(run, 3)
    with pytest.raises(InputError, match="pass --resume"):
        recipe(run)
    with pytest.raises(InputError, match="differs in its data;"):
        recipe(replace(run, resume=True), images=IMAGES[::-1])
    with pytest.raises(InputError, match="differs in its seed, epochs;"):
        recipe(replace(run, resume=True, seed=1, epochs=2))
    assert recipe(replace(run, resume=True, manifest=run.out / "moved.csv"))[1] == 7


def test_a_damaged_checkpoint_or_a_strangers_folder_is_named(run):
    (folder := run.out.with_suffix(".checkpoint")).mkdir()
    (folder / "notes.txt").touch()
    with pytest.raises(InputError, match="something else"):
        recipe(replace(run, overwrite=True))
    (folder / "notes.txt").unlink()
    recipe(run)
    (folder / "training-2.safetensors").write_bytes(b"cut off")
    with pytest.raises(InputError, match=r"training-2\.safetensors"):
        recipe(replace(run, resume=True))


def test_a_timed_stage_resumes_with_the_time_that_was_left(run, monkeypatch):
    network, seen = nn.Linear(1, 1), []

    def loss(step):
        seen.append(step.done)
        if len(seen) == 6:
            raise KeyboardInterrupt
        return network.weight.sum()

    monkeypatch.setattr(loop, "monotonic", lambda: len(seen))
    with pytest.raises(KeyboardInterrupt):
        Trainer(run, []).fit(network, loss, seconds=8, learning_rate=0.1)
    Trainer(replace(run, resume=True), []).fit(network, loss, seconds=8, learning_rate=0.1)
    assert [8 * done for done in seen] == [0, 1, 2, 3, 4, 5, 5, 6, 7]


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [(trapezoid(0.25, 0.5), [0.5, 1, 0.75, 0.25]), (cosine(0.25), [0.481, 0.691, 0.309, 0.038])],
)
def test_the_rate_follows_the_schedule(run, schedule, rates):
    network, weights = nn.Linear(1, 1), []
    nn.init.zeros_(network.weight)
    Trainer(run, []).fit(
        network,
        lambda _: -network.weight.sum(),  # Under a constant gradient, Adam moves by its rate.
        steps=4,
        learning_rate=1,
        schedule=schedule,
        after_step=lambda _: weights.append(network.weight.item()),
    )
    assert np.diff(weights, prepend=0) == pytest.approx(rates, abs=1e-3)


def test_a_diverged_run_stops(run):
    network, calls = nn.Linear(1, 1), count(-2)
    with pytest.raises(InputError, match="diverged at step 2"):
        Trainer(run, []).fit(
            network, lambda _: network.weight.sum() / next(calls), steps=5, learning_rate=1
        )


@pytest.mark.parametrize(
    ("device", "cause"), [("cuda:99", "use --device cpu"), ("gpu", "must be cpu, cuda or cuda:N")]
)
def test_a_missing_device_is_named(run, device, cause):
    with pytest.raises(InputError, match=cause):
        Trainer(replace(run, device=device), [])


@pytest.mark.parametrize("shape", [(48, 32), (32, 48)])
def test_muon_agrees_with_pytorchs(shape):
    torch.manual_seed(0)
    ours, theirs = torch.zeros(shape), torch.zeros(shape)
    reference = torch.optim.Muon([theirs], 0.1, 0.5, adjust_lr_fn="match_rms_adamw")
    muon = Muon([ours], 0.1, 0.5)
    for _ in range(3):
        ours.grad = theirs.grad = torch.randn(shape)
        muon.step()
        reference.step()
    assert (ours - theirs).norm() < 0.03 * theirs.norm()
