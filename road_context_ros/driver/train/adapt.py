"""Fine-tuning the shipped model on a user's own camera."""

import logging
from dataclasses import replace
from itertools import compress

import numpy as np
import torch

from road_context_ros.camera.quality import image_fault
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import DriverState
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.driver.model import LABELS, CabinClassifier
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.driver.train.convnext import ConvNext
from road_context_ros.driver.train.dataset import CabinDataset
from road_context_ros.driver.train.export import export_and_calibrate, save
from road_context_ros.driver.train.network import BATCH, CabinNetwork, batches, infer
from road_context_ros.driver.train.sampler import BatchSampler, fine_tune
from road_context_ros.evaluation.classification import score_predictions
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Training
from road_context_ros.training import checks
from road_context_ros.training.adapt import adapted_card, compare_scores
from road_context_ros.training.int8 import float_weights
from road_context_ros.training.loop import steps_for

STEPS = 200
LEARNING_RATE = 2e-4
SIDE_SAMPLE = 200

log = logging.getLogger(__name__)


def train(request: Training, settings: DriverSettings) -> Json:
    dataset = _usable(CabinDataset.prepare(request, settings))
    default = ModelFolder.load(DriverState.task)
    network, count = restore(default), len(dataset.images)
    if not settings.right_hand_drive:
        dataset = _as_left_hand_drive(network, dataset)
    before = _score(default, dataset)
    # A log of real driving is nearly all safe, so each activity is drawn equally often.
    weights = 1 / np.bincount(dataset.y_true)[dataset.y_true]
    sampler = BatchSampler(dataset.images, dataset.targets, weights, network.size, BATCH)
    steps = steps_for(request.epochs, count, BATCH) if request.epochs else STEPS
    fine_tune(dataset.trainer, network, sampler, steps=steps, learning_rate=LEARNING_RATE)
    card, exported = export_and_calibrate(network, dataset)
    card = adapted_card(replace(card, training=default.card.training), request, count)
    return compare_scores(before, save(request, card, exported))


def restore(model: ModelFolder) -> ConvNext:
    """Read the weights back from ONNX, so that no second copy has to ship."""
    network = ConvNext(pretrained=False).fused_for_export()
    stored = {
        name.removeprefix("network."): torch.tensor(weights)
        for name, weights in float_weights(model.network(HEAD)).items()
    }
    network.load_state_dict({name: stored[name] for name in network.state_dict()})
    return network


def _usable(dataset: CabinDataset) -> CabinDataset:
    """Warn of the data's flaws, and drop the images that show nothing."""
    listed = [*dataset.examples, *dataset.held_out]
    usable = np.array([image_fault(CameraImage.of(p)) is Status.OK for p in dataset.images])
    checks.warn_of_unusable(usable)
    checks.warn_of_small_classes(LABELS, dataset.y_true[usable])
    checks.warn_of_duplicates(
        [example.group for example in listed],
        lambda row: checks.thumbnail_descriptor(listed[row].image()),
    )
    return replace(
        dataset,
        examples=list(compress(dataset.examples, usable)),
        images=list(compress(dataset.images, usable)),
        y_true=dataset.y_true[usable],
    )


def _score(default: ModelFolder, dataset: CabinDataset) -> Json:
    classifier = CabinClassifier(default, Runtime(), right_hand_drive=dataset.right_hand_drive)
    predictions = [classifier.predict(example.image()) for example in dataset.held_out]
    return score_predictions(LABELS, dataset.held_out, predictions)


def _as_left_hand_drive(network: CabinNetwork, dataset: CabinDataset) -> CabinDataset:
    """The data or its mirror image, whichever the network already scores better on."""
    sample = dataset.random.permutation(len(dataset.y_true))[:SIDE_SAMPLE]

    def accuracy(side: CabinDataset) -> float:
        shown = batches([side.images[index] for index in sample], network.size)
        return float(np.mean(infer(network, shown, "logits").argmax(axis=1) == side.y_true[sample]))

    better = max(dataset, dataset.mirrored(), key=accuracy)
    log.info("this looks like %s-hand drive", "right" if better.right_hand_drive else "left")
    return better
