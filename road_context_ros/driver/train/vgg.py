"""The paper's VGG-16 transfer, VGG-GAP, their ensemble, and pseudo-labelling.

To train on a CPU, the first four blocks stay frozen and their outputs are computed once.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import TypeAlias

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.core.errors import InputError
from road_context_ros.core.types import Array
from road_context_ros.driver.model import LABELS
from road_context_ros.driver.train.cnn import random_rotation
from road_context_ros.driver.train.dataset import CabinDataset, one_hot
from road_context_ros.driver.train.network import (
    BATCH,
    CabinNetwork,
    Outputs,
    batches,
    cross_entropy,
    infer,
)
from road_context_ros.training.export import FromImage
from road_context_ros.training.loop import Trainer, steps_for

PRETRAINED = "vgg16.tv_in1k"
SIZE = (96, 64)
FIFTH_BLOCK = 24
EPOCHS = 3
LEARNING_RATE = 1e-4
PSEUDO_EPOCHS = 2
DROPOUT = 0.5

Top: TypeAlias = Callable[[timm.models.VGG], nn.Module]


class DenseTop(nn.Module):
    """VGG-16's own last block and dense layers, with a new classifier."""

    def __init__(self, vgg: timm.models.VGG) -> None:
        super().__init__()
        first, second = vgg.pre_logits.fc1, vgg.pre_logits.fc2
        # The first dense layer expects 7x7 places. Its weights are pooled to the fewer here.
        pooled = functional.adaptive_avg_pool2d(first.weight, (SIZE[1] // 32, SIZE[0] // 32))
        shrunk = pooled * first.weight[0].numel() / pooled[0].numel()
        self.layers = nn.Sequential(deepcopy(vgg.features[FIFTH_BLOCK:]), nn.Flatten())
        for weights, bias in ((shrunk, first.bias), (second.weight, second.bias)):
            dense = nn.Linear(weights[0].numel(), len(weights))
            dense.load_state_dict({"weight": weights.flatten(1), "bias": bias})
            self.layers.extend([dense, nn.ReLU(), nn.Dropout(DROPOUT)])
        self.layers.append(nn.Linear(len(second.weight), len(LABELS)))

    def forward(self, features: Tensor) -> Outputs:
        return {"logits": self.layers(features)}


class PoolingTop(nn.Module):
    """VGG-GAP: a sixth convolution and global average pooling in place of the dense layers."""

    def __init__(self, vgg: timm.models.VGG) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            deepcopy(vgg.features[FIFTH_BLOCK:-1]),
            nn.Conv2d(vgg.num_features, 1024, 3, padding=1),
            nn.BatchNorm2d(1024),
            nn.ReLU(),
            nn.Conv2d(1024, len(LABELS), 1),
        )

    def forward(self, features: Tensor) -> Outputs:
        maps = self.layers(features)
        return {"logits": maps.mean((2, 3)), "activation": maps}


class MeanOfTops(nn.ModuleList):
    """An ensemble, by the mean of its members' probabilities."""

    def forward(self, features: Tensor) -> Outputs:
        outputs = [top(features) for top in self]
        probabilities = torch.stack([output["logits"].softmax(1) for output in outputs]).mean(0)
        return {**outputs[-1], "logits": probabilities.clamp(min=1e-30).log()}


class FrozenBlocks(nn.Module):
    """The image's normalisation, and VGG-16's first four blocks."""

    def __init__(self, vgg: timm.models.VGG) -> None:
        super().__init__()
        self.layers = nn.Sequential(FromImage(), vgg.features[:FIFTH_BLOCK])

    def forward(self, image: Tensor) -> Outputs:
        return {"features": self.layers(image)}


class Vgg(CabinNetwork):
    """The frozen blocks, under one or more trained tops."""

    size = SIZE

    def __init__(self, tops: Sequence[Top]) -> None:
        super().__init__()
        vgg = timm.create_model(PRETRAINED, pretrained=True)
        self.frozen = FrozenBlocks(vgg)
        self.tops = MeanOfTops(top(vgg) for top in tops)

    def forward(self, image: Tensor) -> Outputs:
        features = self.frozen(image)["features"]
        return {**self.tops(features), "embedding": features.mean((2, 3))}

    def features(self, images: Sequence[Array], trainer: Trainer) -> Array:
        return infer(self.frozen, batches(images, SIZE), "features", trainer.device)

    def fit_tops(
        self, trainer: Trainer, features: Array, targets: Array, steps: int, learning_rate: float
    ) -> None:
        def draw_batch(random: np.random.Generator) -> tuple[Array, Array]:
            rows = random.integers(len(features), size=BATCH)
            return features[rows], targets[rows]

        for top in self.tops:
            loss = cross_entropy(top, draw_batch)
            trainer.fit(top, loss, steps=steps, learning_rate=learning_rate, max_grad_norm=1)


def train_vgg(dataset: CabinDataset, tops: Sequence[Top], *, pseudo_label: bool = False) -> Vgg:
    if pseudo_label and not dataset.unlabelled:
        raise InputError("pseudo-label needs pictures to label: give a folder with --unlabelled")
    network, trainer, count = Vgg(tops), dataset.trainer, len(dataset.images)
    rotated = [random_rotation(image, dataset.random) for image in dataset.images]
    features = network.features(dataset.images + rotated, trainer)
    steps = steps_for(dataset.request.epochs or EPOCHS, count, BATCH)
    network.fit_tops(trainer, features, np.tile(dataset.targets, (2, 1)), steps, LEARNING_RATE)
    if pseudo_label:
        unlabelled = network.features(dataset.unlabelled, trainer)
        inputs = torch.split(torch.from_numpy(unlabelled), BATCH)
        predicted = infer(network.tops, inputs, "logits", trainer.device).argmax(axis=1)
        features = np.concatenate([features[:count], unlabelled])
        targets = one_hot(np.concatenate([dataset.y_true, predicted]))
        steps = steps_for(PSEUDO_EPOCHS, len(features), BATCH)
        network.fit_tops(trainer, features, targets, steps, LEARNING_RATE / 10)
    return network
