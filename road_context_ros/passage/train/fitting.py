"""Gradient descent on long lanes, a stretch at a time, with the memory carried across."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from math import cos, pi
from time import monotonic

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from road_context_ros.core.signal_frames import OCCUPIED, SignalFrames
from road_context_ros.passage.features import Features
from road_context_ros.passage.train.network import RecurrentNetwork

ROWS, STRETCH = 32, 128
EDGE_FRAMES = 3
RESTART_CHANCE = 0.25
SHORT_GAP = 24
FRAME_SHARE = 0.5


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
    # The frames' own share keeps the edges in place.
    return torch.cat(deciding).sum() / max(1, sum(map(len, deciding))) + FRAME_SHARE * errors.mean()


def squared_error(*, weighted: bool, derivative_penalty: float) -> Loss:
    """The paper's loss, with its two optional changes."""

    def loss(logits: Tensor, targets: FrameTargets) -> Tensor:
        output = logits.sigmoid()
        weights = 0.5 + 30 / targets.length.clamp(min=4) if weighted else 1
        errors = (output - targets.occupied).square() * weights
        return errors.mean() + derivative_penalty * output.diff(dim=0).square().mean()

    return loss


def for_steps(count: int) -> Iterator[float]:
    return (step / count for step in range(count))


def for_seconds(duration: float) -> Iterator[float]:
    start = monotonic()
    while (elapsed := monotonic() - start) < duration:
        yield elapsed / duration


def fit_network(
    network: RecurrentNetwork,
    draw_lane: Callable[[], SignalFrames],
    *,
    features: Features,
    delay: int,
    loss: Loss,
    learning_rate: float,
    schedule: Iterable[float],
) -> None:
    """Take one step for each item of ``schedule``, which rises from 0 to 1."""
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    memory = network.start(ROWS)
    network.train()
    for done, (inputs, targets, restart) in zip(
        schedule, _batches(draw_lane, features, delay), strict=False
    ):
        warm_up = min(1.0, 0.1 + 30 * done)
        optimizer.param_groups[0]["lr"] = learning_rate * warm_up * (1 + cos(pi * done)) / 2
        logits, memory = network(inputs, memory.detach() * ~restart[:, None])
        optimizer.zero_grad()
        torch.autograd.backward(loss(logits, targets))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
    network.eval()


def _batches(
    draw_lane: Callable[[], SignalFrames], features: Features, delay: int
) -> Iterator[tuple[Tensor, FrameTargets, Tensor]]:
    """Inputs, targets, and the rows whose memory starts afresh."""
    while True:
        lane = draw_lane()
        stretches = -(-len(lane) // (ROWS * STRETCH))
        lane = lane[np.arange(stretches * ROWS * STRETCH) % len(lane)]
        occupied = np.roll(lane.reference, delay)
        run = np.cumsum(np.diff(occupied, prepend=occupied[0]))
        lengths = np.bincount(run)
        length, place = lengths[run], np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]
        core = np.minimum(place, length - 1 - place) >= np.minimum(EDGE_FRAMES, (length - 1) // 2)
        busy = (lane.states == OCCUPIED).any(axis=1) | occupied
        [given] = features.from_start(lane.states, len(lane))
        columns = (given, busy, occupied.astype("f"), run, core, length)
        inputs, in_use, *wanted = (
            torch.unflatten(torch.from_numpy(column), 0, (ROWS, stretches, STRETCH)).movedim(0, 2)
            for column in columns
        )
        for index in range(stretches):
            restart = (torch.rand(ROWS) < RESTART_CHANCE) & ~in_use[index, 0] | (index == 0)
            yield inputs[index], FrameTargets(*(column[index] for column in wanted)), restart
