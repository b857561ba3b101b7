"""The paper's body detector: a cascade of boosted stumps on the HOG of sliding windows."""

import logging
from collections.abc import Mapping, Sequence
from itertools import combinations, product

import numpy as np
import torch
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_iou

from road_context_ros.core.errors import InputError
from road_context_ros.core.types import Array, Size
from road_context_ros.driver.train.dataset import stacked
from road_context_ros.training.hog import block_features, cell_histograms

STAGES = 3
STUMPS = 40
HIT_RATE = 0.99
WINDOW_CELLS = (6, 6)
MAX_NEGATIVES = 3000
MERGED_WINDOWS = 5

log = logging.getLogger(__name__)


def crops(image: Tensor, boxes: Tensor, size: Size) -> Tensor:
    """Resample B boxes, with corners from 0 to 1, from one CxHxW image, to B x C x size."""
    x0, y0, x1, y1 = (2 * boxes - 1)[..., None, None].unbind(1)
    across, down = ((torch.arange(count) + 0.5) / count for count in size)
    xs, ys = x0 + (x1 - x0) * across, y0 + (y1 - y0) * down[:, None]
    grid = torch.stack([xs.expand(-1, size[1], -1), ys.expand(-1, -1, size[0])], -1).flatten(0, 1)
    tall = functional.grid_sample(
        image[None], grid[None], padding_mode="border", align_corners=False
    )
    return tall.view(len(image), len(boxes), size[1], size[0]).transpose(0, 1)


def _windows() -> Tensor:
    """Every box on a grid of tenths that is at least half the image's width and height."""
    spans = [(a / 10, b / 10) for a, b in combinations(range(11), 2) if b - a >= 5]
    return torch.tensor([(x0, y0, x1, y1) for (x0, x1), (y0, y1) in product(spans, spans)])


def _window_features(image: Tensor, windows: Tensor) -> Tensor:
    cells = functional.avg_pool2d(cell_histograms(image[None]), 2, stride=1, padding=1)
    return block_features(crops(cells[0], windows, WINDOW_CELLS))


class CascadeStage(nn.Module):
    """Boosted stumps. Gives each window's margin: those below zero are rejected."""

    def __init__(self, positives: Tensor, negatives: Tensor, seed: int) -> None:
        super().__init__()
        is_body = np.arange(len(positives) + len(negatives)) < len(positives)
        stump = DecisionTreeClassifier(max_depth=1, max_features=0.2)
        boost = AdaBoostClassifier(stump, n_estimators=STUMPS, random_state=seed).fit(
            torch.cat([positives, negatives]).numpy(),
            is_body,
            sample_weight=np.where(is_body, len(negatives), len(positives)),
        )
        trees = [estimator.tree_ for estimator in boost.estimators_]
        leaves = np.array([tree.value[-2:, 0].argmax(axis=1) for tree in trees])
        votes = (leaves[:, -1] - leaves[:, 0]) * boost.estimator_weights_[: len(trees)]
        self.features = nn.Buffer(torch.tensor([max(tree.feature[0], 0) for tree in trees]))
        self.thresholds = nn.Buffer(torch.tensor([tree.threshold[0] for tree in trees]).float())
        self.votes = nn.Buffer(torch.tensor(votes).float())
        self.offset = 0.0
        self.offset = float(self(positives).quantile(1 - HIT_RATE))

    def forward(self, features: Tensor) -> Tensor:
        return (features[:, self.features] > self.thresholds).float() @ self.votes - self.offset


class BodyDetector(nn.Module):
    """Gives the driver's box in one HxWx3 image, with corners from 0 to 1."""

    def __init__(
        self, images: Sequence[Array], boxes: Mapping[int, Array], size: Size, seed: int
    ) -> None:
        super().__init__()
        self.windows = nn.Buffer(_windows())
        shown = torch.from_numpy(stacked([images[index] for index in boxes], size))
        features = torch.stack([_window_features(image, self.windows) for image in shown])
        true_boxes = torch.tensor(np.array(list(boxes.values()))).float()
        iou = box_iou(true_boxes, self.windows)
        positives = features[iou >= 0.92 * iou.amax(1, keepdim=True)]
        negatives = features[iou < 0.6]
        if not len(negatives):
            raise InputError("the body boxes leave no background to learn from")
        self.stages = nn.ModuleList()
        while len(self.stages) < STAGES and len(negatives):
            stage = CascadeStage(
                positives, negatives[torch.randperm(len(negatives))[:MAX_NEGATIVES]], seed
            )
            self.stages.append(stage)
            negatives = negatives[stage(negatives) >= 0]  # Hard-negative mining.
        found = torch.stack([self(image) for image in shown])
        log.info(
            "body detector: mean IoU %.2f in training", box_iou(true_boxes, found).diag().mean()
        )

    def forward(self, image: Tensor) -> Tensor:
        features = _window_features(image, self.windows)
        margins = torch.stack([stage(features) for stage in self.stages])
        # Windows that pass more stages come first, so there is a box even if none passes all.
        rank = 1000 * (margins >= 0).float().sum(0) + margins.sum(0)
        return self.windows[rank.topk(MERGED_WINDOWS).indices].mean(0)
