"""Augmented batches, which the default's network learns and adapts from."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from road_context_ros.core.image import resize, size_of
from road_context_ros.core.types import Array, Size
from road_context_ros.driver.model import LABELS
from road_context_ros.driver.train.network import CabinNetwork, cross_entropy
from road_context_ros.training.loop import Trainer
from road_context_ros.training.photometric import Augmenter

WEIGHT_DECAY, LABEL_SMOOTHING = 0.05, 0.03
SPLICE_PROBABILITY, DOWNSCALE_PROBABILITY = 0.5, 0.25
AUGMENTER = Augmenter(
    grey=0.3, erasing=0.3, infrared=True, tint=0.085, log_gamma=(-0.55, 0.35), black_level=(-10, 20)
)
SAFE, TALKING = LABELS.index("safe"), LABELS.index("talking")


class BatchSampler:
    """Draws each image in proportion to its sample weight."""

    def __init__(
        self, images: Sequence[Array], targets: Array, weights: Array, size: Size, batch_size: int
    ) -> None:
        self._images, self._targets = images, targets
        self._size, self._batch_size = size, batch_size
        self._classes = targets.argmax(axis=1)
        self._cdf = np.cumsum(weights)
        self._class_cdfs = {
            c: np.cumsum(weights * (self._classes == c)) for c in np.unique(self._classes)
        }

    def __call__(self, random: Generator) -> tuple[Array, Array]:
        rows = [_draw(self._cdf, random) for _ in range(self._batch_size)]
        return np.stack([self._augmented(row, random) for row in rows]), self._targets[rows]

    def _resized(self, row: int, random: Generator) -> Array:
        image = self._images[row]
        if len(image) >= self._size[1] and random.random() < DOWNSCALE_PROBABILITY:
            # So that what thumbnails teach holds for sharp images too.
            width, height = np.round(random.uniform(0.35, 0.8) * np.array(self._size)).astype(int)
            image = resize(image, (width, height))
        return resize(image, self._size)

    def _augmented(self, row: int, random: Generator) -> Array:
        image = self._resized(row, random)
        if random.random() < SPLICE_PROBABILITY:
            # CutMix within a class: one driver's head and another's hands, so that no one's looks
            # predict the class. A talking driver often holds the wheel as a safe one does.
            hands = self._classes[row]
            if hands == TALKING and SAFE in self._class_cdfs and random.random() < 0.5:
                hands = SAFE
            other = self._resized(_draw(self._class_cdfs[hands], random), random)
            cut = int(self._size[0] * random.uniform(0.4, 0.65))
            image = np.hstack([image[:, :cut], other[:, cut:]])
        return AUGMENTER(_random_perspective(image, random), random)


def fine_tune(
    trainer: Trainer,
    network: CabinNetwork,
    sampler: BatchSampler,
    *,
    steps: int,
    learning_rate: float,
    muon: bool = False,
) -> None:
    trainer.fit(
        network,
        cross_entropy(network, sampler, LABEL_SMOOTHING),
        steps=steps,
        learning_rate=learning_rate,
        weight_decay=WEIGHT_DECAY,
        max_grad_norm=1,
        muon=muon,
    )


def _draw(cdf: Array, random: Generator) -> int:
    return int(np.searchsorted(cdf, random.random() * cdf[-1], side="right"))


def _random_perspective(image: Array, random: Generator) -> Array:
    """The image as from a camera that is mounted a little differently."""
    size = size_of(image)
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    angle = random.uniform(-0.2, 0.2)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    source = square @ rotation * random.uniform(0.8, 1.15) + random.uniform(-0.08, 0.08, 2)
    source += random.uniform(-0.04, 0.04, (4, 2))
    warp = cv2.getPerspectiveTransform(
        ((source + 0.5) * size).astype(np.float32), ((square + 0.5) * size).astype(np.float32)
    )
    return cv2.warpPerspective(image, warp, size, borderMode=cv2.BORDER_REPLICATE)
