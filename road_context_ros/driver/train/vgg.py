"""The paper's VGG-16 transfer, VGG-GAP, their ensemble, and pseudo-labelling.

To train on a CPU, the first four blocks stay frozen and their outputs are computed once.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.core.errors import InputError
from road_context_ros.core.types import Array
from road_context_ros.driver.model import LABELS
from road_context_ros.driver.train.augmentation import rotate
from road_context_ros.driver.train.dataset import CabinDataset, one_hot
from road_context_ros.driver.train.fitting import (
    BATCH,
    CabinNetwork,
    Outputs,
    batches,
    fast_arithmetic,
    fit,
    infer,
    steps_for,
)
from road_context_ros.training.export import FromImage

PRETRAINED = "vgg16.tv_in1k"
SIZE = (96, 64)
FIFTH_BLOCK = 24
EPOCHS = 3
LEARNING_RATE = 1e-4
PSEUDO_EPOCHS = 2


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
            self.layers.extend([dense, nn.ReLU(), nn.Dropout(0.5)])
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
    def forward(self, features: Tensor) -> Outputs:
        answers = [top(features) for top in self]
        chances = torch.stack([answer["logits"].softmax(1) for answer in answers]).mean(0)
        return {**answers[-1], "logits": chances.clamp(min=1e-30).log()}


class Vgg(CabinNetwork):
    size = SIZE

    def __init__(self, tops: Sequence[Callable[[timm.models.VGG], nn.Module]]) -> None:
        super().__init__()
        vgg = timm.create_model(PRETRAINED, pretrained=True)
        self.frozen = nn.Sequential(FromImage(), vgg.features[:FIFTH_BLOCK])
        self.tops = MeanOfTops(top(vgg) for top in tops)

    def forward(self, image: Tensor) -> Outputs:
        features = self.frozen(image)
        return {**self.tops(features), "embedding": features.mean((2, 3))}

    @torch.no_grad()
    def features(self, images: Sequence[Array]) -> Tensor:
        with fast_arithmetic():
            return torch.cat([self.frozen(batch) for batch in batches(images, SIZE)])

    def fit_tops(self, features: Tensor, targets: Array, steps: int, learning_rate: float) -> None:
        def draw_batch() -> tuple[Tensor, Array]:
            chosen = torch.randint(len(features), (BATCH,))
            return features[chosen], targets[chosen.numpy()]

        for top in self.tops:
            fit(top, draw_batch, steps=steps, learning_rate=learning_rate)


def _transfer(
    dataset: CabinDataset, *tops: Callable[[timm.models.VGG], nn.Module]
) -> tuple[Vgg, Tensor]:
    network = Vgg(tops)
    turned = [rotate(image, dataset.random) for image in dataset.images]
    features = network.features(dataset.images + turned)
    steps = steps_for(dataset.epochs(EPOCHS), len(turned))
    network.fit_tops(features, np.tile(dataset.targets, (2, 1)), steps, LEARNING_RATE)
    return network, features[: len(turned)]


def train_vgg16(dataset: CabinDataset) -> CabinNetwork:
    return _transfer(dataset, DenseTop)[0]


def train_vgg_gap(dataset: CabinDataset) -> CabinNetwork:
    return _transfer(dataset, PoolingTop)[0]


def train_ensemble(dataset: CabinDataset) -> CabinNetwork:
    return _transfer(dataset, DenseTop, PoolingTop)[0]


def train_pseudo_label(dataset: CabinDataset) -> CabinNetwork:
    if not dataset.unlabelled:
        raise InputError("pseudo-label needs pictures to label: give a folder with --unlabelled")
    network, labelled = _transfer(dataset, DenseTop, PoolingTop)
    unlabelled = network.features(dataset.unlabelled)
    guesses = infer(network.tops, torch.split(unlabelled.float(), BATCH), "logits").argmax(axis=1)
    features = torch.cat([labelled, unlabelled])
    targets = one_hot(np.concatenate([dataset.truth, guesses]))
    network.fit_tops(features, targets, steps_for(PSEUDO_EPOCHS, len(features)), LEARNING_RATE / 10)
    return network
