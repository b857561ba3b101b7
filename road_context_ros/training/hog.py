"""Histograms of oriented gradients, in operations that export to ONNX."""

import math

import torch
from torch import Tensor
from torch.nn import functional

ORIENTATIONS = 9
CELL = 8


def cell_histograms(image: Tensor) -> Tensor:
    """From NxHxWx3 images to N x orientations x rows x columns of gradient strength."""
    grey = image.float().mean(3).unsqueeze(1)
    across = functional.pad(grey[..., 2:] - grey[..., :-2], (1, 1, 0, 0))
    down = functional.pad(grey[..., 2:, :] - grey[..., :-2, :], (0, 0, 1, 1))
    bins = torch.arange(ORIENTATIONS).view(1, -1, 1, 1)
    # A hair under the middle, so that a gradient between two bins falls in the upper one.
    centres = (bins + 0.4999) * math.pi / ORIENTATIONS
    nearest = (across * centres.cos() + down * centres.sin()).abs().argmax(1, keepdim=True)
    return functional.avg_pool2d((nearest == bins) * (across**2 + down**2).sqrt(), CELL)


def block_features(cells: Tensor) -> Tensor:
    """Normalise each 2x2 block of cells by L2-Hys, and flatten."""
    halves = (slice(None, -1), slice(1, None))
    blocks = torch.cat([cells[..., rows, columns] for rows in halves for columns in halves], 1)
    clipped = functional.normalize(blocks, dim=1, eps=1e-5).clamp(max=0.2)
    return functional.normalize(clipped, dim=1, eps=1e-5).permute(0, 2, 3, 1).flatten(1)
