"""The default's recipe: learn the labelled drivers, label the others, and learn from all."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from road_context_ros.core.predictions import softmax
from road_context_ros.core.types import Array, Size
from road_context_ros.driver.train.convnext import SIZE, ConvNext, simulated_cabins
from road_context_ros.driver.train.dataset import CabinDataset, are_sharp, one_hot
from road_context_ros.driver.train.fitting import (
    CabinNetwork,
    batches,
    fast_arithmetic,
    fit,
    infer,
    steps_for,
)
from road_context_ros.driver.train.pseudo_labels import LabelPropagation
from road_context_ros.driver.train.sampler import DECAY, LABEL_SMOOTHING, BatchSampler

EPOCHS, BATCH = 7, 64
SIMULATED_SHARE = 0.01

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingStage:
    size: Size
    learning_rate: float


# Small inputs learn posture cheaply; the last stage learns to see phones and cups.
# The network then runs a little larger, which scores better than training at that size does.
STAGES = (
    TrainingStage((160, 128), 6e-4),
    TrainingStage((160, 128), 5e-4),
    TrainingStage((224, 160), 4e-4),
)


def train_convnext(dataset: CabinDataset) -> CabinNetwork:
    network = ConvNext(pretrained=True)
    network.to(memory_format=torch.channels_last)
    look_alikes = LabelPropagation(dataset.unlabelled) if dataset.unlabelled else None
    images, targets = dataset.images, dataset.targets
    for stage in STAGES:
        _learn(network, images, targets, stage, dataset)
        if look_alikes is not None and stage is not STAGES[-1]:
            with fast_arithmetic():
                logits = infer(network, batches(dataset.unlabelled, stage.size), "logits")
            kept, labels = look_alikes.agreed_labels(softmax(logits))
            images = dataset.images + [dataset.unlabelled[index] for index in kept]
            targets = np.vstack([dataset.targets, labels])
    return network.streamlined()


def sample_weights_of(images: Sequence[Array], classes: Array) -> Array:
    """How many times each image is drawn in an epoch."""
    # A thumbnail counts by its width: it has less to teach, but may show a new driver.
    widths = np.array([image.shape[1] for image in images])
    sample_weights = widths / widths.max()
    # A camera's images are sharp, so among those no activity may be the likelier.
    sharp = are_sharp(images, SIZE)
    _, kinds, counts = np.unique(classes[sharp], return_inverse=True, return_counts=True)
    sample_weights[sharp] = counts.mean() / counts[kinds]
    return np.asarray(sample_weights)


def _learn(
    network: CabinNetwork,
    images: Sequence[Array],
    targets: Array,
    stage: TrainingStage,
    dataset: CabinDataset,
) -> None:
    sample_weights = sample_weights_of(images, targets.argmax(axis=1))
    total = sample_weights.sum()
    steps = steps_for(dataset.epochs(EPOCHS), total, BATCH)
    log.info("%d steps at %dx%d on %d pictures", steps, *stage.size, len(images))
    drawn, drawn_truth = simulated_cabins()
    sampler = BatchSampler(
        [*images, *drawn],
        np.vstack([targets, one_hot(drawn_truth)]),
        np.append(sample_weights, [SIMULATED_SHARE * total / len(drawn)] * len(drawn)),
        dataset.random,
        stage.size,
    )
    fit(
        network,
        lambda: sampler.batch(BATCH),
        steps=steps,
        learning_rate=stage.learning_rate,
        decay=DECAY,
        label_smoothing=LABEL_SMOOTHING,
        muon=True,
    )
