"""The paper's three networks and three SVMs, on a grey image, 128 radar slots, or both."""

import copy
import logging
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from road_context_ros.core.results import Road
from road_context_ros.core.types import Array
from road_context_ros.training.export import Standardise
from road_context_ros.training.hog import block_features, cell_histograms
from road_context_ros.training.loop import Step, Trainer, steps_for
from road_context_ros.training.svm import Kernel, KernelSVC, out_of_fold_logits

log = logging.getLogger(__name__)

SIZE = (128, 128)
CLASSES = len(Road.texts())
BATCH = 32
PENALTIES = 10.0 ** np.arange(-7, 8)
SEARCH_FOLDS = 10
MAX_SKEW = 0.08
DENSE_LAYERS = {
    (True,): ((256, 256), nn.ReLU),
    (False,): ((200, 256), nn.Sigmoid),
    (True, False): ((256,), nn.ReLU),
}
"""By whether each input is an image."""


class Inputs(nn.Module):
    """Turns each input, a uint8 image or a row of slots, into features, and joins them."""

    def __init__(self, examples: Sequence[Tensor], of_image: nn.Module) -> None:
        super().__init__()
        self.parts = nn.ModuleList(
            of_image if batch.ndim == 4 else Standardise.fit(batch) for batch in examples
        )

    def forward(self, *batches: Tensor) -> Tensor:
        return torch.cat([part(batch) for part, batch in zip(self.parts, batches, strict=True)], 1)


class _Grey(nn.Module):
    def forward(self, image: Tensor) -> Tensor:
        return image.float().mean(3).unsqueeze(1) / 127.5 - 1


class _Hog(nn.Module):
    def forward(self, image: Tensor) -> Tensor:
        return block_features(functional.avg_pool2d(cell_histograms(image), 2))


class PaperNetwork(nn.Module):
    """The thesis's CNN (4.1.1), radar MLP (4.1.2) or combined network (4.1.3), by its inputs."""

    def __init__(self, examples: Sequence[Tensor]) -> None:
        super().__init__()
        stages = [
            layer
            for before, after in ((1, 32), (32, 32), (32, 64))
            for layer in (nn.Conv2d(before, after, 3, padding=1), nn.MaxPool2d(2), nn.ReLU())
        ]
        self.inputs = Inputs(examples, nn.Sequential(_Grey(), *stages, nn.Flatten()))
        width = self.inputs(*(batch[:1] for batch in examples)).shape[1]
        hidden, activation = DENSE_LAYERS[tuple(batch.ndim == 4 for batch in examples)]
        self.dense = nn.Sequential()
        for inputs, outputs in pairwise((width, *hidden)):
            self.dense.extend([nn.Linear(inputs, outputs), activation()])
        self.dense.append(nn.Linear(hidden[-1], CLASSES))
        for name, values in self.named_parameters():
            if name.endswith("weight"):
                nn.init.trunc_normal_(values, std=0.05, a=-0.1, b=0.1)
            else:
                nn.init.constant_(values, 0.05)

    def forward(self, *batches: Tensor) -> Tensor:
        return torch.as_tensor(self.dense(self.inputs(*batches)))


def fit_network(
    trainer: Trainer, examples: Sequence[Tensor], y_true: Array, epochs: int
) -> nn.Module:
    """Train on three quarters, and keep the epoch with the least validation loss on the rest."""
    network, targets = PaperNetwork(examples), torch.from_numpy(y_true)
    validation, train = torch.randperm(len(y_true)).tensor_split([max(len(y_true) // 4, 1)])
    epoch_steps = steps_for(1, len(train), BATCH)
    state = nn.ModuleDict(
        {"network": network, "best": copy.deepcopy(network).requires_grad_(False)}
    )
    state.best_loss = nn.Buffer(torch.tensor(np.inf))

    def mean_loss(rows: Tensor) -> Tensor:
        logits = network(*(batch[rows].to(trainer.device) for batch in examples))
        return functional.cross_entropy(logits, targets[rows].to(trainer.device))

    def loss(step: Step) -> Tensor:
        epoch, batch = divmod(step.index, epoch_steps)
        order = np.random.default_rng([trainer.request.seed, epoch]).permutation(len(train))
        return mean_loss(train[order[batch * BATCH :][:BATCH]])

    def keep_best(step: Step) -> None:
        if (step.index + 1) % epoch_steps == 0:
            parts = [len(rows) * mean_loss(rows) for rows in torch.split(validation, BATCH)]
            if (total := torch.stack(parts).sum()) < state.get_buffer("best_loss"):
                state.best_loss = total
                state["best"].load_state_dict(network.state_dict())

    steps = epochs * epoch_steps
    trainer.fit(
        state, loss, steps=steps, learning_rate=1e-4, schedule=lambda _: 1, after_step=keep_best
    )
    return state["best"]


class PaperSVC(nn.Module):
    """RBF where there is an image, and a cubic kernel on radar alone."""

    @torch.no_grad()
    def __init__(
        self, examples: Sequence[Tensor], y_true: Array, random: np.random.Generator
    ) -> None:
        super().__init__()
        self.inputs = Inputs(examples, _Hog())
        skewed = [_skew(batch, random) if batch.ndim == 4 else batch for batch in examples]
        chunks = zip(*(torch.split(batch, BATCH) for batch in skewed), strict=True)
        features = torch.cat([self.inputs(*chunk) for chunk in chunks])
        self.low = nn.Buffer(features.amin(0))
        self.span = nn.Buffer((features.amax(0) - self.low).clamp(min=1e-3))
        points = (features - self.low) / self.span
        kind = "rbf" if any(batch.ndim == 4 for batch in examples) else "cubic"
        kernel = Kernel(kind, 1 / points.shape[1])  # scikit-learn's gamma at the paper's time.
        penalty = _search(kernel(points, points), y_true, random)
        self.svc = KernelSVC(points, y_true, kernel, penalty, CLASSES)

    def forward(self, *batches: Tensor) -> Tensor:
        return self.svc.forward((self.inputs(*batches) - self.low) / self.span)


def _skew(images: Tensor, random: np.random.Generator) -> Tensor:
    def skewed(bgr: Array) -> Array:
        slope = random.uniform(-MAX_SKEW, MAX_SKEW)
        shear = np.array([[1, slope, -slope * SIZE[1] / 2], [0, 1, 0]])
        return cv2.warpAffine(bgr, shear, SIZE, borderMode=cv2.BORDER_REFLECT)

    return torch.from_numpy(np.stack([skewed(bgr) for bgr in images.numpy()]))


def _search(gram: Tensor, y_true: Array, random: np.random.Generator) -> float:
    """The smallest C with the best accuracy over ten folds."""
    fold = random.permutation(len(y_true)) % SEARCH_FOLDS
    folds = [(fold != k, fold == k) for k in np.unique(fold)]

    def accuracy(penalty: float) -> float:
        logits = out_of_fold_logits(gram, y_true, penalty, CLASSES, folds)
        return float(np.mean(logits.argmax(axis=1) == y_true))

    best = max(tqdm(PENALTIES, "searching", leave=False, delay=1), key=accuracy)
    log.info("chose C=%g", best)
    return float(best)
