"""Changing the default model: its camera head, its radar network, or both."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Road, RoadType
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import Example, read_manifest
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.inference.backbone_head import HEAD, BackboneHead
from road_context_ros.inference.model_folder import RADAR, ModelCard, ModelFolder, save_model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.road_type.settings import RoadTypeSettings
from road_context_ros.road_type.train.radar import LABELS, fit_radar
from road_context_ros.task import Training
from road_context_ros.training.adapt import (
    EmbeddedDataset,
    adapted_card,
    adapted_head,
    compare_scores,
    read_views,
)
from road_context_ros.training.linear_head import LinearHead, unit
from road_context_ros.training.splits import group_folds


def train(request: Training, settings: RoadTypeSettings) -> Json:
    default = ModelFolder.load(RoadType.task)
    examples, networks = read_manifest(request.manifest, Road.texts()), default.networks()
    with_images = [row for row, example in enumerate(examples) if example.has_image]
    if request.method == "radar" or not with_images:
        card, networks[RADAR] = fit_radar(default.card, examples, request, settings)
        report = {RADAR: card.scores[RADAR]}
    else:
        camera = np.full((len(examples), len(LABELS)), np.nan)
        card, networks[HEAD], before, camera[with_images] = _adapt_camera(
            default, [examples[row] for row in with_images], request
        )
        if any(example.radar for example in examples):
            card, networks[RADAR] = fit_radar(card, examples, request, settings, camera)
        report = compare_scores(before, card.scores)
    save_model(request.out, card, networks, overwrite=request.overwrite)
    return report


def _adapt_camera(
    default: ModelFolder, examples: Sequence[Example], request: Training
) -> tuple[ModelCard, bytes, Json, Array]:
    """The new card and head, the default's scores, and the out-of-fold probabilities."""
    network = BackboneHead(default, Runtime())
    views, usable = read_views(examples, network, lambda image: network.run(image)["embedding"][0])
    y_true = np.array([LABELS.index(example.label) for example in examples])
    groups = [example.group for example in examples]
    data = EmbeddedDataset(LABELS, unit(np.array(views)), y_true, groups, usable)
    data.warn_of_flaws()
    calibration = default.card.calibration
    old = LinearHead.from_onnx(default.network(HEAD))
    old = replace(old, weights=old.weights / calibration["temperature"])

    def scores(logits: Array, ood_scores: Array) -> Json:
        known = usable & (ood_scores <= calibration["strangeness_limit"])
        return {**class_scores(LABELS, y_true, softmax(logits), known, groups)}

    logits, ood_scores = np.zeros((len(y_true), len(LABELS))), np.zeros(len(y_true))
    for fitted, test in group_folds(y_true, groups, seed=request.seed):
        head = adapted_head(old, data, request.seed, fitted)
        logits[test], ood_scores[test] = head.predict(data.embeddings[test, 0])
    card = replace(
        adapted_card(default.card, request, len(y_true)),
        calibration=calibration | {"temperature": 1.0},
        scores=scores(logits, ood_scores),
    )
    head = adapted_head(old, data, request.seed, np.arange(len(y_true)))
    return card, head.to_onnx(), scores(*old.predict(data.embeddings[:, 0])), softmax(logits)
