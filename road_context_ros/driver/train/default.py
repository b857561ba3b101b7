"""The default's recipe: self-training. Learn the labelled drivers, label the rest, repeat."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from road_context_ros.core.image import resize
from road_context_ros.core.predictions import softmax
from road_context_ros.core.types import Array, Json, Size
from road_context_ros.driver.model import LABELS
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.driver.train.convnext import SIZE, ConvNext
from road_context_ros.driver.train.dataset import CabinDataset, are_sharp, one_hot
from road_context_ros.driver.train.export import export_and_calibrate, save
from road_context_ros.driver.train.label_propagation import LabelPropagation
from road_context_ros.driver.train.network import CabinNetwork, batches, infer
from road_context_ros.driver.train.sampler import BatchSampler, fine_tune
from road_context_ros.scenery.cabin import render_cabin
from road_context_ros.task import Training
from road_context_ros.training.loop import steps_for

EPOCHS, BATCH = 7, 64
DRAWINGS, DRAWN_FRACTION = 300, 0.01

log = logging.getLogger(__name__)


class TrainingStage(NamedTuple):
    size: Size
    learning_rate: float


# Small inputs learn posture cheaply; the last stage learns to see phones and cups.
# The network then runs a little larger, which scores better than training at that size does.
STAGES = (
    TrainingStage((160, 128), 6e-4),
    TrainingStage((160, 128), 5e-4),
    TrainingStage((224, 160), 4e-4),
)


def train(request: Training, settings: DriverSettings) -> Json:
    dataset = CabinDataset.prepare(request, settings)
    drawn_classes = np.arange(DRAWINGS if request.drawings else 0) % len(LABELS)
    drawings = [
        resize(render_cabin(LABELS[activity], 0.37 * number, seed=1000 + number), SIZE)
        for number, activity in enumerate(drawn_classes)
    ]
    network = _self_train(dataset, drawings, one_hot(drawn_classes))
    card, exported = export_and_calibrate(network, dataset, drawings[::2])
    return save(request, replace(card, training=card.training | {"drawn": len(drawings)}), exported)


def _self_train(
    dataset: CabinDataset, drawings: Sequence[Array], drawn_targets: Array
) -> CabinNetwork:
    network, trainer = ConvNext(pretrained=True), dataset.trainer
    network.to(memory_format=torch.channels_last)
    graph = LabelPropagation(dataset.unlabelled) if dataset.unlabelled else None
    images, targets = dataset.images, dataset.targets
    for stage in STAGES:
        weights = sample_weights_of(images, targets.argmax(axis=1))
        steps = steps_for(dataset.request.epochs or EPOCHS, weights.sum(), BATCH)
        log.info("%d steps at %dx%d on %d pictures", steps, *stage.size, len(images))
        sampler = BatchSampler(
            [*images, *drawings],
            np.vstack([targets, drawn_targets]),
            np.append(weights, [DRAWN_FRACTION * weights.sum() / DRAWINGS] * len(drawings)),
            stage.size,
            BATCH,
        )
        fine_tune(
            trainer, network, sampler, steps=steps, learning_rate=stage.learning_rate, muon=True
        )
        if graph and stage is not STAGES[-1]:
            unlabelled = batches(dataset.unlabelled, stage.size)
            logits = infer(network, unlabelled, "logits", trainer.device)
            kept, labels = graph.pseudo_labels(softmax(logits))
            images = dataset.images + [dataset.unlabelled[row] for row in kept]
            targets = np.vstack([dataset.targets, labels])
    return network.fused_for_export()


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
