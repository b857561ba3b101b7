"""The one training loop, and running a network over many inputs."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm, trange

from road_context_ros.core.types import Array, Size
from road_context_ros.driver.train.dataset import stacked
from road_context_ros.training.optimiser import Optimiser

BATCH = 32
WARM_UP_SHARE = 0.08

Outputs: TypeAlias = dict[str, Tensor]
"""`logits`; an `embedding`, to judge familiarity by; and from some networks `activation`."""


class CabinNetwork(nn.Module):
    """Takes NxHxWx3 uint8 BGR images of its `size`, and gives Outputs."""

    size: Size

    def also_familiar(self) -> Sequence[Array]:
        """Images that it learned from besides the lesson's."""
        return ()


def fast_arithmetic() -> torch.autocast:
    """bfloat16 where the processor has it; emulating it would be slower than float32."""
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return torch.autocast("cpu", torch.bfloat16, enabled=bool(capabilities.get("avx512_bf16")))


def steps_for(epochs: float, examples: float, batch: int = BATCH) -> int:
    return math.ceil(epochs * examples / batch)


def fit(
    module: nn.Module,
    draw_batch: Callable[[], tuple[Tensor, Array]],
    *,
    steps: int,
    learning_rate: float,
    decay: float = 0.0,
    label_smoothing: float = 0.0,
    muon: bool = False,
) -> None:
    """Learn with a warm-up and a cosine fall, from batches of inputs and class probabilities."""
    optimiser = Optimiser(module, muon=muon, decay=decay, clip=1)
    module.train()
    for step in (progress := trange(steps, desc="training", unit="step", leave=False, delay=1)):
        warmth = min((step + 1) / (WARM_UP_SHARE * steps), 1)
        rate = learning_rate * warmth * (1 + math.cos(math.pi * step / steps)) / 2
        inputs, targets = draw_batch()
        with fast_arithmetic():
            logits = module(inputs)["logits"]
        loss = nn.functional.cross_entropy(
            logits.float(), torch.from_numpy(targets).float(), label_smoothing=label_smoothing
        )
        optimiser.descend(loss, rate)
        progress.set_postfix(loss=f"{loss.item():.2f}", refresh=False)
    module.eval()


def batches(images: Sequence[Array], size: Size) -> Iterable[Tensor]:
    for start in tqdm(range(0, len(images), BATCH), "looking", leave=False, delay=1):
        yield torch.from_numpy(stacked(images[start : start + BATCH], size))


@torch.no_grad()
def infer(module: nn.Module, inputs: Iterable[Tensor], output: str) -> Array:
    module.eval()
    return np.concatenate([module(batch)[output].float().numpy() for batch in inputs])
