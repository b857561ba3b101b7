"""Self-supervised depth, like Monodepth2: depth and pose networks, and a reprojection loss."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.core.imagenet import IMAGENET_MEAN, IMAGENET_STD
from road_context_ros.training.devices import autocast

SIZE = (128, 96)
WIDTHS = (16, 32, 48, 64, 96)
# Half the view's width and height, one unit ahead. Driving straight on, an error here only
# rescales depth, which has no scale.
HALF_VIEW = torch.tensor([0.6, 0.36])
FORWARD_PRIOR = 0.06
"""Forward from frame to frame, where the mean inverse depth is 1."""
SMOOTHNESS, SCALE_PENALTY = 0.03, 0.02
MIN_CROP, MIN_CONTRAST = 0.75, 0.02
_GRID = functional.affine_grid(torch.eye(2, 3)[None], [1, 1, *SIZE[::-1]], align_corners=False)


def _block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _normalised(rgb: Tensor) -> Tensor:
    mean, std = (rgb.new_tensor(values)[:, None, None] for values in (IMAGENET_MEAN, IMAGENET_STD))
    return (rgb - mean) / std


class DepthNetwork(nn.Module):
    """A U-Net from normalised RGB to inverse depth, at half the size."""

    def __init__(self) -> None:
        super().__init__()
        self.first = _block(3, WIDTHS[0], 2)
        self.downs = nn.ModuleList(
            nn.Sequential(_block(fine, coarse, 2), _block(coarse, coarse))
            for fine, coarse in pairwise(WIDTHS)
        )
        self.ups = nn.ModuleList(
            _block(coarse + fine, fine) for coarse, fine in pairwise(WIDTHS[::-1])
        )
        self.last = nn.Conv2d(WIDTHS[0], 1, 3, padding=1, padding_mode="replicate")
        nn.init.normal_(self.last.weight, std=0.01)
        # It starts from flat ground: reprojection only corrects a guess that is nearly right.
        self.ground = nn.Buffer(torch.linspace(-5, 3, SIZE[1] // 2).clamp(min=-1.5)[:, None])

    def forward(self, rgb: Tensor) -> Tensor:
        scales = [self.first(rgb)]
        for down in self.downs:
            scales.append(down(scales[-1]))
        features = scales.pop()
        for up in self.ups:
            doubled = functional.interpolate(features, scale_factor=2.0)
            features = up(torch.cat([doubled, scales.pop()], 1))
        return functional.softplus(self.last(features).float() + self.ground)


class PoseNetwork(nn.Module):
    """From three frames to the rotation and translation from the middle one to each other."""

    def __init__(self) -> None:
        super().__init__()
        blocks = (_block(fine, coarse, 2) for fine, coarse in pairwise((11, *WIDTHS[:-1])))
        self.layers = nn.Sequential(*blocks, nn.Conv2d(WIDTHS[-2], 12, 1))

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        before, now, after = frames.unbind(1)
        # Driving forward moves the two sides opposite ways, so each pixel gets its coordinates.
        grid = _GRID.to(frames).movedim(3, 1).expand(len(frames), -1, -1, -1)
        inputs = torch.cat([5 * (before - now), _normalised(now), 5 * (after - now), grid], 1)
        motion = self.layers(functional.avg_pool2d(inputs, 2)).float().mean((2, 3))
        rotation, translation = motion.view(-1, 2, 2, 3).unbind(2)
        # Starting from a car that drives forward saves learning that it does.
        forward = FORWARD_PRIOR * motion.new_tensor([[0, 0, 1], [0, 0, -1]])
        return 0.005 * rotation, forward + translation * motion.new_tensor([0.01, 0.01, 0.05])


def reprojection_loss(depth: DepthNetwork, pose: PoseNetwork, frames: Tensor) -> Tensor:
    """`frames` is Nx4x3xHxW RGB from 0 to 1: before, now, after, and now in other colours."""
    crops = _random_crops(len(frames)).to(frames)
    frames = _sampled(frames.flatten(1, 2), crops).reshape(frames.shape)
    now, grey, half_view = frames[:, 1], frames.mean(2, keepdim=True), HALF_VIEW.to(frames)
    with autocast(frames.device):
        disparity, (rotation, translation) = depth(_normalised(frames[:, 3])), pose(frames[:, :3])
    scale = disparity.mean((2, 3), keepdim=True)
    disparity = disparity / scale
    full = functional.interpolate(disparity, scale_factor=2.0, mode="bilinear")[:, 0, ..., None]
    rays = functional.pad(_GRID.to(frames) * half_view, (0, 1), value=1)
    errors = []
    for index, other in enumerate((grey[:, 0], grey[:, 2])):
        # The angles are small enough for a cross product to stand for a rotation.
        rotated = rays + torch.linalg.cross(rotation[:, index, None, None], rays)
        moved = rotated + translation[:, index, None, None] * full
        grid = moved[..., :2] / moved[..., 2:].clamp(min=0.1) / half_view
        errors.append(functional.avg_pool2d((_sampled(other, grid) - grey[:, 1]).abs(), 2))
    # Minimum reprojection: a point is seldom occluded in both neighbours.
    error = (torch.minimum(*errors) / _contrast(grey[:, 1])).mean()
    loss: Tensor = error + SMOOTHNESS * _smoothness_loss(disparity, now)
    return torch.add(loss, SCALE_PENALTY * scale.log().square().mean())


def _contrast(grey: Tensor) -> Tensor:
    """Dividing by it lets faint marks on snow count as much as twigs against the sky."""
    mean, square = (functional.avg_pool2d(values, 4) for values in (grey, grey**2))
    std = (square - mean**2).clamp(min=0).sqrt() + MIN_CONTRAST
    return torch.as_tensor(functional.interpolate(std, scale_factor=2.0, mode="bilinear"))


def _sampled(images: Tensor, grid: Tensor) -> Tensor:
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)


def _random_crops(count: int) -> Tensor:
    """Sampling grids of random, perhaps mirrored, crops."""
    fractions = MIN_CROP + (1 - MIN_CROP) * torch.rand(count, 2)
    centres = (1 - fractions) * (2 * torch.rand(count, 2) - 1)
    fractions[:, 0] *= torch.randn(count).sign()
    windows = torch.cat([torch.diag_embed(fractions), centres[..., None]], 2)
    return functional.affine_grid(windows, [count, 3, SIZE[1], SIZE[0]], align_corners=False)


def _smoothness_loss(disparity: Tensor, rgb: Tensor) -> Tensor:
    """Edge-aware smoothness: depth may jump only where the image has an edge."""
    grey = functional.avg_pool2d(rgb.mean(1, keepdim=True), 2)
    along = (
        (disparity.diff(dim=axis).abs() * torch.exp(-10 * grey.diff(dim=axis).abs())).mean()
        for axis in (2, 3)
    )
    return torch.stack(list(along)).sum()
