"""The paper's support vector classifiers. scikit-learn fits them; they run as networks."""

import logging
from collections.abc import Callable
from itertools import product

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
from road_context_ros.driver.train.fitting import CabinNetwork, Outputs, batches
from road_context_ros.evaluation.metrics import log_loss
from road_context_ros.training.hog import block_features, cell_histograms
from road_context_ros.training.linear_head import fit_temperature
from road_context_ros.training.splits import group_folds
from road_context_ros.training.svm import OneVsOneSVC, kernel

PIXEL_SIZE = (64, 48)
HOG_SIZE = (128, 96)
PENALTIES = (1, 10, 100, 1000)
GAMMAS = (None, 1e-3, 1e-2)
"""None is the linear kernel."""
# Features are scaled to this total variance, at which the paper's gammas are of use.
VARIANCE = 100
KEPT_VARIANCE = 0.95
MAX_COMPONENTS = 400
EMBEDDING = 512

log = logging.getLogger(__name__)


class Pixels(nn.Module):
    def forward(self, image: Tensor) -> Tensor:
        return image.permute(0, 3, 1, 2).float().flatten(1)


class Hog(nn.Module):
    def forward(self, image: Tensor) -> Tensor:
        return block_features(cell_histograms(image))


class BodyPixels(nn.Module):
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
    def __init__(
        self, dataset: CabinDataset, size: Size, describe: nn.Module, features: Tensor
    ) -> None:
        super().__init__()
        self.size, self.describe = size, describe
        self.mean = nn.Buffer(features.mean(0))
        self.scale = float(VARIANCE / features.var(0).sum()) ** 0.5
        self.points = nn.Buffer((features - self.mean) * self.scale)
        grams = {gamma: kernel(self.points, self.points, gamma) for gamma in GAMMAS}
        penalty, self.gamma = _grid_search(dataset, grams.__getitem__)
        self.pairwise_svc = OneVsOneSVC(grams[self.gamma], dataset.truth, penalty, len(LABELS))

    def forward(self, image: Tensor) -> Outputs:
        points = (self.describe(image) - self.mean) * self.scale
        logits = self.pairwise_svc(kernel(points, self.points, self.gamma))
        return {"logits": logits, "embedding": points[:, :: points.shape[1] // EMBEDDING + 1]}


def _grid_search(
    dataset: CabinDataset, gram_of: Callable[[float | None], Tensor]
) -> tuple[float, float | None]:
    """The penalty and gamma with the least log loss over five folds of drivers."""
    groups = [example.group for example in dataset.examples]
    if len(set(groups)) < 2:
        raise InputError("the grid search needs three or more groups")
    folds = group_folds(dataset.truth, groups, seed=dataset.request.seed)
    truth = np.concatenate([dataset.truth[scored] for _, scored in folds])
    losses = {}
    for penalty, gamma in tqdm(list(product(PENALTIES, GAMMAS)), "searching", leave=False, delay=1):
        parts = []
        for fitted, scored in folds:
            likeness = gram_of(gamma)[:, fitted]
            parts.append(
                OneVsOneSVC(likeness[fitted], dataset.truth[fitted], penalty, len(LABELS))(
                    likeness[scored]
                )
            )
        logits = torch.cat(parts).double().numpy()
        losses[penalty, gamma] = log_loss(softmax(logits / fit_temperature(logits, truth)), truth)
    penalty, gamma = min(losses, key=losses.__getitem__)
    log.info("chose C=%g and %s", penalty, f"gamma={gamma:g}" if gamma else "the linear kernel")
    return penalty, gamma


@torch.no_grad()
def _train(
    dataset: CabinDataset, size: Size, describe: nn.Module, *, reduce: bool = False
) -> CabinNetwork:
    features = torch.cat([describe(batch) for batch in batches(dataset.images, size)])
    if reduce:
        components = Components(features)
        describe, features = nn.Sequential(describe, components), components(features)
    return CabinSVC(dataset, size, describe, features)


def train_svc_pixels(dataset: CabinDataset) -> CabinNetwork:
    return _train(dataset, PIXEL_SIZE, Pixels())


def train_svc_hog(dataset: CabinDataset) -> CabinNetwork:
    return _train(dataset, HOG_SIZE, Hog())


def train_svc_pca(dataset: CabinDataset) -> CabinNetwork:
    return _train(dataset, PIXEL_SIZE, Pixels(), reduce=True)


def train_svc_box_pca(dataset: CabinDataset) -> CabinNetwork:
    detector = BodyDetector(dataset.images, body_boxes(dataset), HOG_SIZE, dataset.request.seed)
    return _train(dataset, HOG_SIZE, BodyPixels(detector), reduce=True)
