"""Batches of altered images, which the default's network learns and adapts from."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from road_context_ros.core.image import resize
from road_context_ros.core.types import Array, Size
from road_context_ros.driver.model import LABELS
from road_context_ros.driver.train import augmentation

DECAY, LABEL_SMOOTHING = 0.05, 0.03
SPLICED, COARSENED, COVERED = 0.5, 0.25, 0.3
SAFE, TALKING = LABELS.index("safe"), LABELS.index("talking")


class BatchSampler:
    """Each image is drawn in proportion to its emphasis."""

    def __init__(
        self,
        images: Sequence[Array],
        targets: Array,
        sample_weights: Array,
        random: np.random.Generator,
        size: Size,
    ) -> None:
        self._images, self._targets, self._random, self._size = images, targets, random, size
        self._classes = targets.argmax(axis=1)
        self._everything = np.cumsum(sample_weights)
        self._ladders = {
            c: np.cumsum(sample_weights * (self._classes == c)) for c in np.unique(self._classes)
        }

    def batch(self, count: int) -> tuple[Tensor, Array]:
        chosen = [self._pick(self._everything) for _ in range(count)]
        return torch.from_numpy(np.stack(list(map(self._altered, chosen)))), self._targets[chosen]

    def _pick(self, ladder: Array) -> int:
        return int(np.searchsorted(ladder, self._random.random() * ladder[-1], side="right"))

    def _shown(self, index: int) -> Array:
        image = self._images[index]
        shown, is_sharp = resize(image, self._size), len(image) >= self._size[1]
        if is_sharp and self._random.random() < COARSENED:
            return augmentation.coarsen(shown, self._random)
        return shown

    def _altered(self, index: int) -> Array:
        image, random = self._shown(index), self._random
        if random.random() < SPLICED:
            hands = self._classes[index]
            # A talking driver often holds the wheel as a safe one does, so hands must not decide.
            if hands == TALKING and SAFE in self._ladders and random.random() < 0.5:
                hands = SAFE
            other = self._shown(self._pick(self._ladders[hands]))
            image = augmentation.splice(image, other, random)
        image = augmentation.change_light(augmentation.move_camera(image, random), random)
        return augmentation.cover_patch(image, random) if random.random() < COVERED else image
