"""Telling a known cabin from any other image, by Mahalanobis distance between embeddings."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from road_context_ros.driver.train.augmentation import change_light, change_sensor
from road_context_ros.driver.train.dataset import CabinDataset, are_sharp
from road_context_ros.driver.train.fitting import CabinNetwork, batches, fast_arithmetic, infer

MAX_IMAGES = 800
# With fewer images than features, any new driver would look strange.
MIN_VARIED = 300
SHRINKAGE = 0.02


class WithOodScore(nn.Module):
    """The network as it is exported: `strangeness` takes the place of its embedding."""

    def __init__(self, network: CabinNetwork, dataset: CabinDataset) -> None:
        super().__init__()
        self.network = network
        random, known = dataset.random, dataset.images + dataset.unlabelled
        sharp = random.permutation(np.flatnonzero(are_sharp(known, network.size)))
        # The unlabelled images get an equal part, since they may show many more drivers.
        labelled = sharp < len(dataset.images)
        chosen = [*sharp[labelled][:MAX_IMAGES], *sharp[~labelled][:MAX_IMAGES]]
        images = [*(known[index] for index in chosen), *network.also_familiar()]
        varied = images * math.ceil(MIN_VARIED / len(images))
        images += [change_sensor(change_light(image, random), random) for image in varied]
        with fast_arithmetic():
            embeddings = infer(network, batches(images, network.size), "embedding")
        spread = embeddings.std(axis=0)
        spread += 0.01 * spread.mean()  # A feature that never varied must not divide by zero.
        variances, axes = np.linalg.eigh(np.cov(embeddings / spread, rowvar=False))
        self.mean = nn.Buffer(torch.from_numpy(embeddings.mean(axis=0)))
        self.spread = nn.Buffer(torch.from_numpy(spread))
        self.whiten = nn.Buffer(torch.from_numpy(axes / np.sqrt(variances + SHRINKAGE)).float())

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        outputs = self.network(image)
        offset = (outputs.pop("embedding") - self.mean) / self.spread @ self.whiten
        return {**outputs, "strangeness": (offset**2).mean(1).sqrt()}
