"""The paper's small network, trained from scratch."""

from itertools import pairwise

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from road_context_ros.core.image import size_of
from road_context_ros.core.types import Array
from road_context_ros.driver.model import LABELS
from road_context_ros.driver.train.dataset import CabinDataset, stacked
from road_context_ros.driver.train.network import BATCH, CabinNetwork, Outputs, cross_entropy
from road_context_ros.training.loop import steps_for

EPOCHS = 20
WIDTHS = (3, 32, 64, 128)


class SmallCnn(CabinNetwork):
    """Three convolutions with dropout, on images less their mean colour."""

    size = (64, 48)

    def __init__(self, mean: Array) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.tensor(mean).float())
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise(WIDTHS):
            convolution = nn.Conv2d(inputs, outputs, 3, padding=1)
            self.layers.extend([convolution, nn.MaxPool2d(2), nn.ReLU(), nn.Dropout(0.3)])
        self.classes = nn.Linear(
            WIDTHS[-1] * (self.size[0] // 8) * (self.size[1] // 8), len(LABELS)
        )

    def forward(self, image: Tensor) -> Outputs:
        features = self.layers(((image.float() - self.mean) / 64).permute(0, 3, 1, 2))
        return {"logits": self.classes(features.flatten(1)), "embedding": features.mean((2, 3))}


def train_cnn(dataset: CabinDataset) -> CabinNetwork:
    images, targets = stacked(dataset.images, SmallCnn.size), dataset.targets
    network = SmallCnn(images.mean(axis=(0, 1, 2)))

    def draw_batch(random: np.random.Generator) -> tuple[Array, Array]:
        rows = random.integers(len(images), size=BATCH)
        return np.stack([random_rotation(image, random) for image in images[rows]]), targets[rows]

    steps = steps_for(dataset.request.epochs or EPOCHS, len(images), BATCH)
    loss = cross_entropy(network, draw_batch)
    dataset.trainer.fit(network, loss, steps=steps, learning_rate=1e-3, max_grad_norm=1)
    return network


def random_rotation(image: Array, random: np.random.Generator) -> Array:
    """The paper's only augmentation: up to 10 degrees either way."""
    width, height = size_of(image)
    rotation = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-10, 10), 1)
    return cv2.warpAffine(image, rotation, (width, height), borderMode=cv2.BORDER_REPLICATE)
