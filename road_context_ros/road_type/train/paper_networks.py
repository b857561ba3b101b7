"""The paper's three networks and three SVMs, on a grey image, 128 radar slots, or both."""

import copy
import logging
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from road_context_ros.core.results import Road
from road_context_ros.core.types import Array
from road_context_ros.road_type.radar_features import SLOTS
from road_context_ros.training.hog import block_features, cell_histograms
from road_context_ros.training.svm import OneVsOneSVC, kernel

log = logging.getLogger(__name__)

SIZE = (128, 128)
CLASSES = len(Road.texts())
BATCH = 32
PENALTIES = 10.0 ** np.arange(-7, 8)
SEARCH_FOLDS = 10
MAX_SKEW = 0.08


class Inputs(nn.Module):
    """Turns each input, a uint8 image or a row of slots, into features, and joins them."""

    def __init__(self, examples: Sequence[Tensor], of_image: nn.Module) -> None:
        super().__init__()
        self.parts = nn.ModuleList(
            of_image if batch.ndim == 4 else _Standardise(batch) for batch in examples
        )

    def forward(self, *batches: Tensor) -> Tensor:
        return torch.cat([part(batch) for part, batch in zip(self.parts, batches, strict=True)], 1)


class _Standardise(nn.Module):
    def __init__(self, slots: Tensor) -> None:
        super().__init__()
        self.mean, self.spread = nn.Buffer(slots.mean(0)), nn.Buffer(slots.std(0).clamp(min=1))

    def forward(self, slots: Tensor) -> Tensor:
        return (slots - self.mean) / self.spread


class _Grey(nn.Module):
    def forward(self, image: Tensor) -> Tensor:
        return image.float().mean(3).unsqueeze(1) / 127.5 - 1


class _Hog(nn.Module):
    def forward(self, image: Tensor) -> Tensor:
        return block_features(functional.avg_pool2d(cell_histograms(image), 2))


class PaperNetwork(nn.Module):
    def __init__(self, examples: Sequence[Tensor]) -> None:
        super().__init__()
        stages = [
            layer
            for before, after in ((1, 32), (32, 32), (32, 64))
            for layer in (nn.Conv2d(before, after, 3, padding=1), nn.MaxPool2d(2), nn.ReLU())
        ]
        self.inputs = Inputs(examples, nn.Sequential(_Grey(), *stages, nn.Flatten()))
        width = self.inputs(*(batch[:1] for batch in examples)).shape[1]
        if width == 2 * SLOTS:
            hidden = [nn.Linear(width, 200), nn.Sigmoid(), nn.Linear(200, 256), nn.Sigmoid()]
        else:
            hidden = [nn.Linear(width, 256), nn.ReLU()]
        self.dense = nn.Sequential(*hidden, nn.Linear(256, CLASSES))
        for name, values in self.named_parameters():
            if name.endswith("weight"):
                nn.init.trunc_normal_(values, std=0.05, a=-0.1, b=0.1)
            else:
                nn.init.constant_(values, 0.05)

    def forward(self, *batches: Tensor) -> Tensor:
        return torch.as_tensor(self.dense(self.inputs(*batches)))


def fit_network(examples: Sequence[Tensor], truth: Array, epochs: int) -> nn.Module:
    """Train on three quarters, and keep the epoch with the least loss on the rest."""
    network, wanted = PaperNetwork(examples), torch.from_numpy(truth)
    order = torch.randperm(len(truth))
    checked, fitted = order.tensor_split([max(len(truth) // 4, 1)])
    optimiser = torch.optim.Adam(network.parameters(), 1e-4, fused=True)

    def loss(rows: Tensor) -> Tensor:
        logits = network(*(batch[rows] for batch in examples))
        return functional.cross_entropy(logits, wanted[rows], reduction="sum")

    least, best = np.inf, network
    for _ in tqdm(range(epochs), "training", unit="epoch", leave=False, delay=1):
        for rows in torch.split(fitted[torch.randperm(len(fitted))], BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(loss(rows) / len(rows))
            optimiser.step()
        with torch.no_grad():
            total = sum(loss(rows).item() for rows in torch.split(checked, BATCH))
        if total < least:
            least, best = total, copy.deepcopy(network)
    return best


class PaperSVC(nn.Module):
    """RBF where there is an image, and a cubic kernel on radar alone."""

    @torch.no_grad()
    def __init__(
        self, examples: Sequence[Tensor], truth: Array, random: np.random.Generator
    ) -> None:
        super().__init__()
        self.inputs = Inputs(examples, _Hog())
        self.cubic = all(batch.ndim == 2 for batch in examples)
        skewed = [_skew(batch, random) if batch.ndim == 4 else batch for batch in examples]
        chunks = zip(*(torch.split(batch, BATCH) for batch in skewed), strict=True)
        described = torch.cat([self.inputs(*chunk) for chunk in chunks])
        self.low = nn.Buffer(described.amin(0))
        self.span = nn.Buffer((described.amax(0) - self.low).clamp(min=1e-3))
        self.points = nn.Buffer((described - self.low) / self.span)
        gram = self._likeness(self.points)
        self.pairwise_svc = OneVsOneSVC(gram, truth, _search(gram, truth, random), CLASSES)

    def forward(self, *batches: Tensor) -> Tensor:
        return self.pairwise_svc.forward(
            self._likeness((self.inputs(*batches) - self.low) / self.span)
        )

    def _likeness(self, points: Tensor) -> Tensor:
        gamma = 1 / points.shape[1]  # scikit-learn's default when the paper was written.
        if self.cubic:
            return (gamma * kernel(points, self.points, None)) ** 3
        return kernel(points, self.points, gamma)


def _skew(images: Tensor, random: np.random.Generator) -> Tensor:
    def skewed(bgr: Array) -> Array:
        slope = random.uniform(-MAX_SKEW, MAX_SKEW)
        shear = np.array([[1, slope, -slope * SIZE[1] / 2], [0, 1, 0]])
        return cv2.warpAffine(bgr, shear, SIZE, borderMode=cv2.BORDER_REFLECT)

    return torch.from_numpy(np.stack([skewed(bgr) for bgr in images.numpy()]))


def _search(gram: Tensor, truth: Array, random: np.random.Generator) -> float:
    """The smallest C with the best accuracy over ten folds."""
    fold = random.permutation(len(truth)) % SEARCH_FOLDS

    def right(penalty: float, held: Array) -> int:
        pairwise_svc = OneVsOneSVC(gram[~held][:, ~held], truth[~held], penalty, CLASSES)
        return int((pairwise_svc(gram[held][:, ~held]).argmax(1).numpy() == truth[held]).sum())

    penalties = tqdm(PENALTIES, "searching", leave=False, delay=1)
    best = max(penalties, key=lambda c: sum(right(c, fold == k) for k in np.unique(fold)))
    log.info("chose C=%g", best)
    return float(best)
