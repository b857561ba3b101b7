"""Fine-tuning the shipped model on a user's own camera."""

import logging
from dataclasses import replace
from itertools import compress

import numpy as np
import torch

from road_context_ros.camera.quality import picture_fault
from road_context_ros.core.image import Picture
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.driver.model import LABELS, CabinClassifier
from road_context_ros.driver.train.convnext import ConvNext
from road_context_ros.driver.train.dataset import Lesson
from road_context_ros.driver.train.fitting import BATCH, Network, batches, fit, infer, steps_for
from road_context_ros.driver.train.int8 import float_weights
from road_context_ros.driver.train.sampler import DECAY, LABEL_SMOOTHING, Practice
from road_context_ros.evaluation.classification import score_verdicts
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import Model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.training import checks

STEPS = 200
LEARNING_RATE = 2e-4
SIDE_SAMPLE = 200

log = logging.getLogger(__name__)


def restore(model: Model) -> ConvNext:
    """Read the weights back from ONNX, so that no second copy has to ship."""
    network = ConvNext(pretrained=False).streamlined()
    stored = {
        name.removeprefix("network."): torch.tensor(weights)
        for name, weights in float_weights(model.network(HEAD)).items()
    }
    network.load_state_dict({name: stored[name] for name in network.state_dict()})
    return network


def checked(lesson: Lesson) -> Lesson:
    """Warn of the lesson's flaws, and drop the pictures that show nothing."""
    listed = [*lesson.examples, *lesson.held_out]
    usable = np.array([picture_fault(Picture.of(p)) is Status.OK for p in lesson.pictures])
    checks.warn_of_unusable(usable)
    checks.warn_of_thin_classes(LABELS, lesson.truth[usable])
    checks.warn_of_twins(
        [example.group for example in listed],
        lambda row: checks.thumbnail_look(listed[row].picture()),
    )
    return replace(
        lesson,
        examples=list(compress(lesson.examples, usable)),
        pictures=list(compress(lesson.pictures, usable)),
        truth=lesson.truth[usable],
    )


def scores_before(default: Model, lesson: Lesson) -> Json:
    classifier = CabinClassifier(default, Runtime(), right_hand_drive=lesson.right_hand_drive)
    verdicts = [classifier.judge(example.picture()) for example in lesson.held_out]
    return score_verdicts(LABELS, lesson.held_out, verdicts)


def as_left_hand_drive(network: Network, lesson: Lesson) -> Lesson:
    """The lesson or its mirror image, whichever the network already understands better."""
    sample = lesson.random.permutation(len(lesson.truth))[:SIDE_SAMPLE]

    def accuracy(side: Lesson) -> float:
        shown = batches([side.pictures[index] for index in sample], network.size)
        return float(np.mean(infer(network, shown, "logits").argmax(axis=1) == side.truth[sample]))

    better = max(lesson, lesson.mirrored(), key=accuracy)
    log.info("this looks like %s-hand drive", "right" if better.right_hand_drive else "left")
    return better


def adapt(network: Network, lesson: Lesson) -> None:
    epochs, count = lesson.request.epochs, len(lesson.pictures)
    # A log of real driving is nearly all safe, so each activity is drawn equally often.
    emphasis = 1 / np.bincount(lesson.truth)[lesson.truth]
    practice = Practice(lesson.pictures, lesson.targets, emphasis, lesson.random, network.size)
    fit(
        network,
        lambda: practice.batch(BATCH),
        steps=steps_for(epochs, count) if epochs else STEPS,
        learning_rate=LEARNING_RATE,
        decay=DECAY,
        label_smoothing=LABEL_SMOOTHING,
    )
