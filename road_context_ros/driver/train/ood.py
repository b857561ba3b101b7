"""Out-of-distribution (OOD) detection, by the Mahalanobis distance between embeddings."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from road_context_ros.core.types import Array
from road_context_ros.driver.train.dataset import CabinDataset, are_sharp
from road_context_ros.driver.train.network import CabinNetwork, Outputs, batches, infer
from road_context_ros.driver.train.sampler import AUGMENTER
from road_context_ros.training.export import Standardise
from road_context_ros.training.standardiser import Standardiser

MAX_IMAGES = 800
MIN_AUGMENTED = 300
"""With fewer images than features, any new driver would be out of distribution."""
SHRINKAGE = 0.02
OTHER_CAMERA = replace(AUGMENTER, erasing=0, poor_sensor=1)


class WithOodScore(nn.Module):
    """The network as it is exported: the OOD score, `strangeness`, replaces its embedding."""

    def __init__(
        self, network: CabinNetwork, dataset: CabinDataset, drawings: Sequence[Array] = ()
    ) -> None:
        super().__init__()
        self.network = network
        random, known = dataset.random, dataset.images + dataset.unlabelled
        sharp = random.permutation(np.flatnonzero(are_sharp(known, network.size)))
        # The unlabelled images get an equal part, since they may show many more drivers.
        labelled = sharp < len(dataset.images)
        rows = [*sharp[labelled][:MAX_IMAGES], *sharp[~labelled][:MAX_IMAGES]]
        images = [*(known[row] for row in rows), *drawings]
        repeated = images * math.ceil(MIN_AUGMENTED / len(images))
        images += [OTHER_CAMERA(image, random) for image in repeated]
        embeddings = infer(
            network, batches(images, network.size), "embedding", dataset.trainer.device
        )
        standardiser = Standardiser.fit(embeddings, floor=0.01)
        variances, axes = np.linalg.eigh(np.cov(standardiser(embeddings), rowvar=False))
        self.standardise = Standardise(standardiser)
        self.whiten = nn.Buffer(torch.from_numpy(axes / np.sqrt(variances + SHRINKAGE)).float())

    def forward(self, image: Tensor) -> Outputs:
        outputs = self.network(image)
        whitened = self.standardise(outputs.pop("embedding")) @ self.whiten
        return {**outputs, "strangeness": (whitened**2).mean(1).sqrt()}
