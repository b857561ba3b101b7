"""AdamW, and Muon for the kernels that mix channels."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from road_context_ros.training.devices import fast_dtype

MIN_MUON_CHANNELS = 32
MUON_MOMENTUM = 0.95
NEWTON_SCHULZ_STEPS, NEWTON_SCHULZ_COEFFICIENTS = 5, (3.4445, -4.7750, 2.0315)


def make_optimisers(
    module: nn.Module, learning_rate: float, weight_decay: float, *, muon: bool
) -> list[Optimizer]:
    """Optimisers that share the trainable weights. Biases and norms' scales do not decay."""
    kernels: list[Tensor] = []
    matrices: list[Tensor] = []
    vectors: list[Tensor] = []
    for weights in module.parameters():
        if weights.requires_grad:
            mixes = muon and weights.ndim == 4 and min(weights.shape[:2]) >= MIN_MUON_CHANNELS
            (kernels if mixes else matrices if weights.ndim > 1 else vectors).append(weights)
    groups: list[dict[str, Any]] = [{"params": matrices}, {"params": vectors, "weight_decay": 0.0}]
    adam = AdamW(groups, learning_rate, weight_decay=weight_decay, fused=True)
    return [adam, Muon(kernels, learning_rate, weight_decay)] if kernels else [adam]


class Muon(Optimizer):
    """Nesterov momentum, orthogonalised, and scaled so that AdamW's learning rates suit it.

    torch.optim.Muon takes no kernels and always computes in bfloat16, which most CPUs emulate.
    """

    def __init__(self, weights: Sequence[Tensor], learning_rate: float, decay: float) -> None:
        super().__init__(weights, {"lr": learning_rate, "weight_decay": decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for weights in group["params"]:
            if weights.grad is None:
                continue
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            momentum.lerp_(weights.grad, 1 - MUON_MOMENTUM)
            update = _orthogonalised(weights.grad.lerp(momentum, MUON_MOMENTUM).flatten(1))
            rate = group["lr"] * 0.2 * max(update.shape) ** 0.5  # 0.2 is the RMS of AdamW's steps.
            weights.mul_(1 - group["lr"] * group["weight_decay"])
            weights.sub_(update.reshape(weights.shape), alpha=rate)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz iteration, which takes every singular value to about 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    matrix = (matrix / matrix.square().sum().sqrt().clamp(min=1e-7)).to(fast_dtype(matrix.device))
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
