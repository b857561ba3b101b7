"""The paper's small network, trained from scratch."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from road_context_ros.core.types import Array
from road_context_ros.driver.model import LABELS
from road_context_ros.driver.train.augmentation import rotate
from road_context_ros.driver.train.dataset import CabinDataset, stacked
from road_context_ros.driver.train.fitting import BATCH, CabinNetwork, Outputs, fit, steps_for

EPOCHS = 20
WIDTHS = (3, 32, 64, 128)


class SmallCnn(CabinNetwork):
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

    def draw_batch() -> tuple[Tensor, Array]:
        chosen = dataset.random.integers(len(images), size=BATCH)
        turned = [rotate(image, dataset.random) for image in images[chosen]]
        return torch.from_numpy(np.stack(turned)), targets[chosen]

    fit(
        network,
        draw_batch,
        steps=steps_for(dataset.epochs(EPOCHS), len(images)),
        learning_rate=1e-3,
    )
    return network
