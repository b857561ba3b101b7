"""Fine-tuning the shipped model on a user's own camera."""

import logging

import numpy as np
import torch

from road_context_ros.core.chain import HEAD
from road_context_ros.core.model import Model
from road_context_ros.driver.training.convnext import ConvNext, practise
from road_context_ros.driver.training.fitting import Network, batches, infer, steps_for
from road_context_ros.driver.training.int8 import float_weights
from road_context_ros.driver.training.lesson import Lesson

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
    practise(
        network,
        lesson.pictures,
        lesson.targets,
        emphasis,
        lesson.random,
        size=network.size,
        steps=steps_for(epochs, count) if epochs else STEPS,
        learning_rate=LEARNING_RATE,
    )
