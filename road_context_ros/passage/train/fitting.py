"""Losses on a lane's frames, and truncated backpropagation through time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.core.signal_frames import OCCUPIED, SignalFrames
from road_context_ros.passage.features import Features
from road_context_ros.passage.train.network import RecurrentNetwork
from road_context_ros.training.loop import Step, Trainer, cosine, steps_for

ROWS, STRETCH = 32, 128
EDGE_FRAMES = 3
RESTART_PROBABILITY = 0.25
SHORT_GAP = 24
FRAME_WEIGHT = 0.5


@dataclass(frozen=True)
class FrameTargets:
    """What is wanted of each frame. Tensors are frames x lanes."""

    occupied: Tensor
    run: Tensor
    """Numbers each passage and each gap."""
    core: Tensor
    """True away from a run's edges, where a wrong frame would be an error of PQ."""
    length: Tensor
    """Of the frame's run."""


Loss = Callable[[Tensor, FrameTargets], Tensor]


def passage_loss(logits: Tensor, targets: FrameTargets) -> Tensor:
    """Cross-entropy of the frame that decides each passage and gap, as PQ would have it.

    One wrong frame splits a passage or invents one in a gap, so there the worst frame decides.
    One right frame is enough to part two close vehicles, so there the best does.
    """
    errors = functional.binary_cross_entropy_with_logits(logits, targets.occupied, reduction="none")
    short_gap = (targets.occupied == 0) & (targets.length <= SHORT_GAP)
    deciding = []
    for frames, extreme in ((~short_gap, "amax"), (short_gap, "amin")):
        chosen = frames & targets.core
        runs, run = torch.unique(targets.run[chosen], return_inverse=True)
        blank = errors.new_zeros(len(runs))
        deciding.append(blank.scatter_reduce(0, run, errors[chosen], extreme, include_self=False))
    # The mean over all frames keeps the edges in place.
    return (
        torch.cat(deciding).sum() / max(1, sum(map(len, deciding))) + FRAME_WEIGHT * errors.mean()
    )


def squared_error(weighted: bool = False, derivative_penalty: float = 0.0) -> Loss:
    """The paper's loss, with its two optional changes."""

    def loss(logits: Tensor, targets: FrameTargets) -> Tensor:
        output = logits.sigmoid()
        weights = 0.5 + 30 / targets.length.clamp(min=4) if weighted else 1
        errors = (output - targets.occupied).square() * weights
        return errors.mean() + derivative_penalty * output.diff(dim=0).square().mean()

    return loss


def fit_network(
    trainer: Trainer,
    network: RecurrentNetwork,
    draw_lane: Callable[[Random], SignalFrames],
    *,
    lane_frames: int,
    features: Features,
    delay: int,
    loss: Loss,
    learning_rate: float,
    epochs: int = 0,
    seconds: float = 0.0,
    name: str = "fitting",
) -> None:
    """Each epoch draws a lane of about `lane_frames`, and cuts it into ROWS that run in step."""
    epoch_steps, seed = steps_for(1, lane_frames, ROWS * STRETCH), int(torch.randint(2**31, ()))
    state = nn.ModuleDict({"network": network})
    state.memory = nn.Buffer(network.start(ROWS))

    @lru_cache(1)
    def epoch_columns(epoch: int) -> list[Tensor]:
        lane = draw_lane(Random(f"{seed} {epoch}"))
        lane = lane[np.arange(epoch_steps * ROWS * STRETCH) % len(lane)]
        return [part.to(trainer.device) for part in _columns(lane, features, delay)]

    def step_loss(step: Step) -> Tensor:
        epoch, index = divmod(step.index, epoch_steps)
        inputs, busy, *targets = (column[index] for column in epoch_columns(epoch))
        restart = step.tensor(step.random.random(ROWS) < RESTART_PROBABILITY) & ~busy[0]
        kept = ~(restart | (index == 0))[:, None]
        logits, memory = network(inputs, state.get_buffer("memory") * kept)
        state.memory = memory.detach()
        return loss(logits, FrameTargets(*targets))

    trainer.fit(
        state,
        step_loss,
        steps=epochs * epoch_steps,
        seconds=seconds,
        learning_rate=learning_rate,
        schedule=cosine(warm_up=0.03),
        weight_decay=0.02,
        max_grad_norm=1,
        name=name,
    )


def _columns(lane: SignalFrames, features: Features, delay: int) -> list[Tensor]:
    """The inputs, whether the lane is in use, and the FrameTargets: steps x frames x lanes."""
    occupied = np.roll(lane.reference, delay)
    run = np.cumsum(np.diff(occupied, prepend=occupied[0]))
    lengths = np.bincount(run)
    length, place = lengths[run], np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]
    core = np.minimum(place, length - 1 - place) >= np.minimum(EDGE_FRAMES, (length - 1) // 2)
    busy = (lane.states == OCCUPIED).any(axis=1) | occupied
    [inputs] = features.from_start(lane.states, len(lane))
    return [
        torch.unflatten(torch.from_numpy(column), 0, (ROWS, -1, STRETCH)).movedim(0, 2)
        for column in (inputs, busy, occupied.astype("f"), run, core, length)
    ]
