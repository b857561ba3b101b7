"""Telling a known cabin from any other picture, by Mahalanobis distance between embeddings."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from road_context_ros.driver.train.augmentation import change_light, change_sensor
from road_context_ros.driver.train.dataset import Lesson, are_sharp
from road_context_ros.driver.train.fitting import Network, batches, fast_arithmetic, infer

MOST_PICTURES = 800
# With fewer pictures than features, any new driver would look strange.
LEAST_VARIED = 300
SHRINKAGE = 0.02


class Guarded(nn.Module):
    """The network as it is exported: `strangeness` takes the place of its embedding."""

    def __init__(self, network: Network, lesson: Lesson) -> None:
        super().__init__()
        self.network = network
        random, known = lesson.random, lesson.pictures + lesson.unlabelled
        sharp = random.permutation(np.flatnonzero(are_sharp(known, network.size)))
        # The unlabelled pictures get an equal part, since they may show many more drivers.
        labelled = sharp < len(lesson.pictures)
        chosen = [*sharp[labelled][:MOST_PICTURES], *sharp[~labelled][:MOST_PICTURES]]
        pictures = [*(known[index] for index in chosen), *network.also_familiar()]
        varied = pictures * math.ceil(LEAST_VARIED / len(pictures))
        pictures += [change_sensor(change_light(picture, random), random) for picture in varied]
        with fast_arithmetic():
            embeddings = infer(network, batches(pictures, network.size), "embedding")
        spread = embeddings.std(axis=0)
        spread += 0.01 * spread.mean()  # A feature that never varied must not divide by zero.
        variances, axes = np.linalg.eigh(np.cov(embeddings / spread, rowvar=False))
        self.mean = nn.Buffer(torch.from_numpy(embeddings.mean(axis=0)))
        self.spread = nn.Buffer(torch.from_numpy(spread))
        self.whiten = nn.Buffer(torch.from_numpy(axes / np.sqrt(variances + SHRINKAGE)).float())

    def forward(self, picture: Tensor) -> dict[str, Tensor]:
        outputs = self.network(picture)
        offset = (outputs.pop("embedding") - self.mean) / self.spread @ self.whiten
        return {**outputs, "strangeness": (offset**2).mean(1).sqrt()}
