"""What the cabin networks share: their outputs, their loss, and running them on many images."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from road_context_ros.core.types import Array, Size
from road_context_ros.driver.train.dataset import stacked
from road_context_ros.training.devices import CPU, autocast
from road_context_ros.training.loop import Step

BATCH = 32

Outputs: TypeAlias = dict[str, Tensor]
"""`logits`; an `embedding`, for the OOD score; and from some networks `activation`."""


class CabinNetwork(nn.Module):
    """Takes NxHxWx3 uint8 BGR images of its `size`, and gives Outputs."""

    size: Size


def cross_entropy(
    module: nn.Module,
    draw_batch: Callable[[np.random.Generator], tuple[Array, Array]],
    label_smoothing: float = 0.0,
) -> Callable[[Step], Tensor]:
    """The loss on batches of inputs and their class probabilities."""

    def loss(step: Step) -> Tensor:
        inputs, targets = map(step.tensor, draw_batch(step.random))
        with step.autocast():
            logits = module(inputs)["logits"]
        return nn.functional.cross_entropy(
            logits.float(), targets.float(), label_smoothing=label_smoothing
        )

    return loss


def batches(images: Sequence[Array], size: Size) -> Iterable[Tensor]:
    for start in tqdm(range(0, len(images), BATCH), "predicting", leave=False, delay=1):
        yield torch.from_numpy(stacked(images[start : start + BATCH], size))


@torch.no_grad()
def infer(
    module: nn.Module, inputs: Iterable[Tensor], output: str, device: torch.device = CPU
) -> Array:
    module.to(device).eval()
    with autocast(device):
        parts = [module(batch.to(device))[output].float().cpu() for batch in inputs]
    module.to(CPU)
    return torch.cat(parts).numpy()
