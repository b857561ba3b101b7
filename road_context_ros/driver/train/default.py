"""The default's recipe: learn the labelled drivers, label the others, and learn from all."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from road_context_ros.core.predictions import softmax
from road_context_ros.core.types import Array, Size
from road_context_ros.driver.train.convnext import SIZE, ConvNext, simulated_cabins
from road_context_ros.driver.train.dataset import Lesson, are_sharp, one_hot
from road_context_ros.driver.train.fitting import (
    Network,
    batches,
    fast_arithmetic,
    fit,
    infer,
    steps_for,
)
from road_context_ros.driver.train.pseudo_labels import LookAlikes
from road_context_ros.driver.train.sampler import DECAY, LABEL_SMOOTHING, Practice

EPOCHS, BATCH = 7, 64
SIMULATED_SHARE = 0.01

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stage:
    size: Size
    learning_rate: float


# Small inputs learn posture cheaply; the last stage learns to see phones and cups.
# The network then runs a little larger, which scores better than training at that size does.
STAGES = (Stage((160, 128), 6e-4), Stage((160, 128), 5e-4), Stage((224, 160), 4e-4))


def train_convnext(lesson: Lesson) -> Network:
    network = ConvNext(pretrained=True)
    network.to(memory_format=torch.channels_last)
    look_alikes = LookAlikes(lesson.unlabelled) if lesson.unlabelled else None
    pictures, targets = lesson.pictures, lesson.targets
    for stage in STAGES:
        _learn(network, pictures, targets, stage, lesson)
        if look_alikes is not None and stage is not STAGES[-1]:
            with fast_arithmetic():
                logits = infer(network, batches(lesson.unlabelled, stage.size), "logits")
            kept, labels = look_alikes.agreed_labels(softmax(logits))
            pictures = lesson.pictures + [lesson.unlabelled[index] for index in kept]
            targets = np.vstack([lesson.targets, labels])
    return network.streamlined()


def emphasis_of(pictures: Sequence[Array], classes: Array) -> Array:
    """How many times each picture is drawn in an epoch."""
    # A thumbnail counts by its width: it has less to teach, but may show a new driver.
    widths = np.array([picture.shape[1] for picture in pictures])
    emphasis = widths / widths.max()
    # A camera's pictures are sharp, so among those no activity may be the likelier.
    sharp = are_sharp(pictures, SIZE)
    _, kinds, counts = np.unique(classes[sharp], return_inverse=True, return_counts=True)
    emphasis[sharp] = counts.mean() / counts[kinds]
    return np.asarray(emphasis)


def _learn(
    network: Network, pictures: Sequence[Array], targets: Array, stage: Stage, lesson: Lesson
) -> None:
    emphasis = emphasis_of(pictures, targets.argmax(axis=1))
    total = emphasis.sum()
    steps = steps_for(lesson.epochs(EPOCHS), total, BATCH)
    log.info("%d steps at %dx%d on %d pictures", steps, *stage.size, len(pictures))
    drawn, drawn_truth = simulated_cabins()
    practice = Practice(
        [*pictures, *drawn],
        np.vstack([targets, one_hot(drawn_truth)]),
        np.append(emphasis, [SIMULATED_SHARE * total / len(drawn)] * len(drawn)),
        lesson.random,
        stage.size,
    )
    fit(
        network,
        lambda: practice.batch(BATCH),
        steps=steps,
        learning_rate=stage.learning_rate,
        decay=DECAY,
        label_smoothing=LABEL_SMOOTHING,
        muon=True,
    )
