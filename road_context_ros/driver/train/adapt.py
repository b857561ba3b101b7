"""Fine-tuning the shipped model on a user's own camera."""

import logging
from dataclasses import replace
from itertools import compress

import numpy as np
import torch

from road_context_ros.camera.quality import image_fault
from road_context_ros.core.image import CameraImage
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.driver.model import LABELS, CabinClassifier
from road_context_ros.driver.train.convnext import ConvNext
from road_context_ros.driver.train.dataset import CabinDataset
from road_context_ros.driver.train.fitting import (
    BATCH,
    CabinNetwork,
    batches,
    fit,
    infer,
    steps_for,
)
from road_context_ros.driver.train.int8 import float_weights
from road_context_ros.driver.train.sampler import DECAY, LABEL_SMOOTHING, BatchSampler
from road_context_ros.evaluation.classification import score_predictions
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.training import checks

STEPS = 200
LEARNING_RATE = 2e-4
SIDE_SAMPLE = 200

log = logging.getLogger(__name__)


def restore(model: ModelFolder) -> ConvNext:
    """Read the weights back from ONNX, so that no second copy has to ship."""
    network = ConvNext(pretrained=False).streamlined()
    stored = {
        name.removeprefix("network."): torch.tensor(weights)
        for name, weights in float_weights(model.network(HEAD)).items()
    }
    network.load_state_dict({name: stored[name] for name in network.state_dict()})
    return network


def checked(dataset: CabinDataset) -> CabinDataset:
    """Warn of the lesson's flaws, and drop the images that show nothing."""
    listed = [*dataset.examples, *dataset.held_out]
    usable = np.array([image_fault(CameraImage.of(p)) is Status.OK for p in dataset.images])
    checks.warn_of_unusable(usable)
    checks.warn_of_thin_classes(LABELS, dataset.truth[usable])
    checks.warn_of_twins(
        [example.group for example in listed],
        lambda row: checks.thumbnail_look(listed[row].image()),
    )
    return replace(
        dataset,
        examples=list(compress(dataset.examples, usable)),
        images=list(compress(dataset.images, usable)),
        truth=dataset.truth[usable],
    )


def scores_before(default: ModelFolder, dataset: CabinDataset) -> Json:
    classifier = CabinClassifier(default, Runtime(), right_hand_drive=dataset.right_hand_drive)
    predictions = [classifier.predict(example.image()) for example in dataset.held_out]
    return score_predictions(LABELS, dataset.held_out, predictions)


def as_left_hand_drive(network: CabinNetwork, dataset: CabinDataset) -> CabinDataset:
    """The lesson or its mirror image, whichever the network already understands better."""
    sample = dataset.random.permutation(len(dataset.truth))[:SIDE_SAMPLE]

    def accuracy(side: CabinDataset) -> float:
        shown = batches([side.images[index] for index in sample], network.size)
        return float(np.mean(infer(network, shown, "logits").argmax(axis=1) == side.truth[sample]))

    better = max(dataset, dataset.mirrored(), key=accuracy)
    log.info("this looks like %s-hand drive", "right" if better.right_hand_drive else "left")
    return better


def adapt(network: CabinNetwork, dataset: CabinDataset) -> None:
    epochs, count = dataset.request.epochs, len(dataset.images)
    # A log of real driving is nearly all safe, so each activity is drawn equally often.
    sample_weights = 1 / np.bincount(dataset.truth)[dataset.truth]
    sampler = BatchSampler(
        dataset.images, dataset.targets, sample_weights, dataset.random, network.size
    )
    fit(
        network,
        lambda: sampler.batch(BATCH),
        steps=steps_for(epochs, count) if epochs else STEPS,
        learning_rate=LEARNING_RATE,
        decay=DECAY,
        label_smoothing=LABEL_SMOOTHING,
    )
