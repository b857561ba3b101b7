"""One step of gradient descent: Muon for the kernels that mix channels, and AdamW for the rest."""

import torch
from torch import Tensor, nn

MIN_CHANNELS = 32


class Optimiser:
    """Only weights with two or more axes decay. With `muon`, kernels must be channels last."""

    def __init__(self, module: nn.Module, *, muon: bool, decay: float, clip: float) -> None:
        self._module, self._clip = module, clip
        learning = [weights for weights in module.parameters() if weights.requires_grad]
        self._kernels = [weights for weights in learning if muon and _mixes_channels(weights)]
        others = [weights for weights in learning if not (muon and _mixes_channels(weights))]
        groups = [
            {"params": [weights for weights in others if weights.ndim > 1], "weight_decay": decay},
            {"params": [weights for weights in others if weights.ndim <= 1], "weight_decay": 0.0},
        ]
        self._rules: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, fused=True)]
        # Muon takes matrices, so it is given views of the kernels' memory.
        self._matrices = [_as_matrix(kernels.detach()) for kernels in self._kernels]
        if self._matrices:
            self._rules.append(
                torch.optim.Muon(self._matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw")
            )

    def descend(self, loss: Tensor, rate: float) -> None:
        self._module.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._module.parameters(), self._clip)
        for matrix, kernels in zip(self._matrices, self._kernels, strict=True):
            matrix.grad = None if kernels.grad is None else _as_matrix(kernels.grad)
        for rule in self._rules:
            for group in rule.param_groups:
                group["lr"] = rate
            rule.step()


def _mixes_channels(weights: Tensor) -> bool:
    return weights.ndim == 4 and min(weights.shape[:2]) >= MIN_CHANNELS


def _as_matrix(kernels: Tensor) -> Tensor:
    return kernels.permute(0, 2, 3, 1).view(len(kernels), -1)
