"""Changing the default model: its camera head, its radar network, or both."""

from dataclasses import replace

import numpy as np

from road_context_ros.camera.classifier import HeadClassifier
from road_context_ros.core.results import Road, RoadType
from road_context_ros.core.types import Json
from road_context_ros.datasets.manifests import read_manifest
from road_context_ros.inference.model_folder import RADAR, ModelFolder, save_model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.road_type.settings import RoadTypeSettings
from road_context_ros.road_type.train.radar import fit_radar
from road_context_ros.task import Training
from road_context_ros.training.adapt import adapt


def train(request: Training, settings: RoadTypeSettings) -> Json:
    default = ModelFolder.load(RoadType.task)
    examples = read_manifest(request.manifest, Road.texts())
    with_images = [row for row, example in enumerate(examples) if example.has_image]
    if request.method == "radar" or not with_images:
        card, radar = fit_radar(default.card, examples, request)
        save_model(
            request.out, card, default.networks() | {RADAR: radar}, overwrite=request.overwrite
        )
        return {RADAR: card.scores[RADAR]}

    classifier = HeadClassifier(default, Road, Runtime())
    adapted = adapt(classifier, [examples[row] for row in with_images], request)
    if any(example.radar for example in examples):
        seen = np.full((len(examples), len(Road.texts())), np.nan)
        seen[with_images] = adapted.probabilities
        card, radar = fit_radar(adapted.card, examples, request, seen)
        adapted = replace(adapted, card=card, networks=adapted.networks | {RADAR: radar})
    return adapted.save(request)
