"""The training loop, which every PyTorch network here learns in."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import monotonic
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from tqdm import tqdm

from road_context_ros.core.errors import InputError
from road_context_ros.task import Training
from road_context_ros.training.checkpoints import Checkpoints
from road_context_ros.training.devices import CPU, autocast, find_device
from road_context_ros.training.optimisers import make_optimisers
from road_context_ros.training.state import load_state, pack_state

CHECKPOINT_SECONDS = 30.0

Schedule: TypeAlias = Callable[[float], float]
"""From the fraction of a stage that is done to the fraction of its peak learning rate."""


def cosine(warm_up: float = 0.08) -> Schedule:
    return lambda done: min(done / warm_up, 1) * (1 + math.cos(math.pi * done)) / 2


def trapezoid(warm_up: float, cool_down: float) -> Schedule:
    """A linear rise, a plateau, and a linear fall to zero."""
    return lambda done: min(done / warm_up, 1, (1 - done) / cool_down)


def steps_for(epochs: float, samples: float, batch_size: int) -> int:
    return math.ceil(epochs * samples / batch_size)


@dataclass(frozen=True)
class Step:
    """What a loss function needs to make one batch."""

    index: int
    done: float
    """The fraction of the stage, from 0 to 1."""
    random: np.random.Generator
    """Seeded for this step alone, as PyTorch is. Draw and augment the batch with these only."""
    device: torch.device

    def tensor(self, values: ArrayLike) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def autocast(self) -> torch.autocast:
        return autocast(self.device)


class Trainer:
    """One run of a recipe, in which each call of `fit` is a stage.

    To resume, the recipe runs again from its start: a finished stage only loads its weights, and
    the broken one continues. `data` is all that the run learns from, to tell it from other runs.
    """

    def __init__(self, request: Training, data: Iterable[ArrayLike]) -> None:
        self.device = find_device(request.device)
        self.request = request
        self._checkpoints = Checkpoints(request, data)
        self._stages: Counter[str] = Counter()
        torch.manual_seed(request.seed)

    def fit(
        self,
        module: nn.Module,
        loss: Callable[[Step], Tensor],
        *,
        learning_rate: float,
        steps: int = 0,
        seconds: float = 0.0,
        schedule: Schedule = cosine(),  # noqa: B008
        weight_decay: float = 0.0,
        max_grad_norm: float | None = None,
        muon: bool = False,
        after_step: Callable[[Step], None] | None = None,
        name: str = "training",
    ) -> None:
        """Minimise `loss` for some `steps`, or else for some `seconds`.

        All that one step hands to the next must be in the module's `state_dict`. The module is
        on the device meanwhile, and ends on the CPU, in evaluation mode.
        """
        self._stages[name] += 1
        stage = f"{name}-{self._stages[name]}"
        module.to(self.device).train()
        optimisers = make_optimisers(module, learning_rate, weight_decay, muon=muon)
        first, done_before = load_state(self._checkpoints.file(stage), module, optimisers)
        began = saved = monotonic()

        def done_at(index: int) -> float:
            # The middle of a step, so that neither the first nor the last has a rate of zero.
            done = (index + 0.5) / steps if steps else done_before + (monotonic() - began) / seconds
            return min(done, 1.0)

        schedulers = [LambdaLR(o, lambda n: schedule(done_at(first + n))) for o in optimisers]
        index = first
        with tqdm(desc=name, total=steps or None, initial=first, leave=False, delay=1) as bar:
            while (done := done_at(index)) < 1:
                step = Step(index, done, self._reseed(stage, index), self.device)
                value = loss(step)
                if not math.isfinite(shown := value.item()):
                    raise InputError(f"{name} diverged at step {index}; try another --seed")
                torch.autograd.backward(value)
                if max_grad_norm is not None:
                    nn.utils.clip_grad_norm_(module.parameters(), max_grad_norm)
                for scheduler in schedulers:
                    scheduler.optimizer.step()
                    scheduler.step()
                module.zero_grad()
                if after_step:
                    with torch.no_grad():
                        after_step(step)
                index += 1
                bar.set_postfix(loss=f"{shown:.3f}", refresh=False)
                bar.update()
                if monotonic() - saved >= CHECKPOINT_SECONDS:
                    state = pack_state(module, optimisers, index, done_at(index))
                    self._checkpoints.write(stage, state)
                    saved = monotonic()
        if index > first:
            self._checkpoints.write(stage, pack_state(module, (), index, 1.0))
        module.to(CPU).eval()
        self._reseed(stage, index)  # What follows must not depend on where a run was broken.

    def _reseed(self, stage: str, index: int) -> np.random.Generator:
        random = np.random.default_rng([self.request.seed, zlib.crc32(stage.encode()), index])
        seed = int(random.integers(2**63))
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed_all(seed)
        return random
