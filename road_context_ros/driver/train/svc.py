"""The paper's support vector classifiers. scikit-learn fits them; they run as networks."""

import logging
from typing import Literal

import numpy as np
import torch
from sklearn.decomposition import PCA
from torch import Tensor, nn
from tqdm import tqdm

from road_context_ros.core.errors import InputError
from road_context_ros.core.predictions import softmax
from road_context_ros.core.types import Size
from road_context_ros.driver.model import LABELS
from road_context_ros.driver.train.body_boxes import body_boxes
from road_context_ros.driver.train.body_detector import BodyDetector, crops
from road_context_ros.driver.train.dataset import CabinDataset
from road_context_ros.driver.train.network import CabinNetwork, Outputs, batches
from road_context_ros.evaluation.metrics import log_loss
from road_context_ros.training.hog import block_features, cell_histograms
from road_context_ros.training.linear_head import fit_temperature
from road_context_ros.training.splits import group_folds
from road_context_ros.training.svm import Kernel, KernelSVC, out_of_fold_logits

PIXEL_SIZE = (64, 48)
HOG_SIZE = (128, 96)
PENALTIES = (1.0, 10.0, 100.0, 1000.0)
KERNELS = (Kernel("linear"), Kernel("rbf", 1e-3), Kernel("rbf", 1e-2))
# Features are scaled to this total variance, at which the paper's gammas are of use.
VARIANCE = 100
KEPT_VARIANCE = 0.95
MAX_COMPONENTS = 400
EMBEDDING = 512

log = logging.getLogger(__name__)


class Pixels(nn.Module):
    """Three colour planes, end to end."""

    def forward(self, image: Tensor) -> Tensor:
        return image.permute(0, 3, 1, 2).float().flatten(1)


class Hog(nn.Module):
    """Histograms of oriented gradients."""

    def forward(self, image: Tensor) -> Tensor:
        return block_features(cell_histograms(image))


class BodyPixels(nn.Module):
    """The pixels inside the body detector's box."""

    def __init__(self, detector: BodyDetector) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, image: Tensor) -> Tensor:
        bodies = [
            crops(one.permute(2, 0, 1).float(), self.detector(one)[None], PIXEL_SIZE)
            for one in image.unbind()
        ]
        return torch.cat(bodies).flatten(1)


class Components(nn.Module):
    """Randomised PCA of each colour plane, keeping 95% of its variance."""

    def __init__(self, pixels: Tensor) -> None:
        super().__init__()
        self.planes = nn.ModuleList()
        for plane in pixels.chunk(3, dim=1):
            count = min(MAX_COMPONENTS, *plane.shape)
            pca = PCA(count, svd_solver="randomized", random_state=0).fit(plane.numpy())
            needed = np.searchsorted(pca.explained_variance_ratio_.cumsum(), KEPT_VARIANCE) + 1
            axes = pca.components_[:needed]
            project = nn.Linear(plane.shape[1], len(axes), bias=False)
            project.weight = nn.Parameter(torch.tensor(axes))
            self.planes.append(project)

    def forward(self, pixels: Tensor) -> Tensor:
        planes = zip(self.planes, pixels.chunk(3, dim=1), strict=True)
        return torch.cat([project(plane) for project, plane in planes], 1)


class CabinSVC(CabinNetwork):
    """An SVC on what `describe` makes of an image."""

    def __init__(
        self, dataset: CabinDataset, size: Size, describe: nn.Module, features: Tensor
    ) -> None:
        super().__init__()
        self.size, self.describe = size, describe
        self.mean = nn.Buffer(features.mean(0))
        self.scale = float(VARIANCE / features.var(0).sum()) ** 0.5
        points = (features - self.mean) * self.scale
        self.svc = KernelSVC(points, dataset.y_true, *_grid_search(dataset, points), len(LABELS))

    def forward(self, image: Tensor) -> Outputs:
        points = (self.describe(image) - self.mean) * self.scale
        return {
            "logits": self.svc(points),
            "embedding": points[:, :: points.shape[1] // EMBEDDING + 1],
        }


def _grid_search(dataset: CabinDataset, points: Tensor) -> tuple[Kernel, float]:
    """The kernel and C with the least log loss over five folds of drivers."""
    groups, y_true = [example.group for example in dataset.examples], dataset.y_true
    if len(set(groups)) < 2:
        raise InputError("the grid search needs three or more groups")
    folds = group_folds(y_true, groups, seed=dataset.request.seed)
    losses: dict[tuple[Kernel, float], float] = {}
    for kernel in tqdm(KERNELS, "searching", leave=False, delay=1):
        gram = kernel(points, points)
        for penalty in PENALTIES:
            logits = out_of_fold_logits(gram, y_true, penalty, len(LABELS), folds)
            probabilities = softmax(logits / fit_temperature(logits, y_true))
            losses[kernel, penalty] = log_loss(probabilities, y_true)
    kernel, penalty = min(losses, key=losses.__getitem__)
    log.info("chose the %s kernel, gamma=%g and C=%g", *kernel, penalty)
    return kernel, penalty


@torch.no_grad()
def train_svc(dataset: CabinDataset, kind: Literal["pixels", "hog", "body"], pca: bool) -> CabinSVC:
    size = PIXEL_SIZE if kind == "pixels" else HOG_SIZE
    describe: nn.Module = Hog() if kind == "hog" else Pixels()
    if kind == "body":
        detector = BodyDetector(dataset.images, body_boxes(dataset), size, dataset.request.seed)
        describe = BodyPixels(detector)
    features = torch.cat([describe(batch) for batch in batches(dataset.images, size)])
    if pca:
        components = Components(features)
        describe, features = nn.Sequential(describe, components), components(features)
    return CabinSVC(dataset, size, describe, features)
