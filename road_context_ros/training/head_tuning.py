"""Adapting a default dense head to a user's camera, on the backbone as it is."""

import logging
import math
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from tqdm import tqdm

from road_context_ros.camera.quality import image_fault
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.datasets.scenes import LabelledImage
from road_context_ros.inference.backbone import fitted_size
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import BACKBONE, ModelFolder, save_model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Training
from road_context_ros.training.adapt import adapted_card
from road_context_ros.training.augmentation import whole_view
from road_context_ros.training.checks import thumbnail_look, warn_of_twins, warn_of_unusable
from road_context_ros.training.dense_heads import DenseHead
from road_context_ros.training.samples import TrainingSample
from road_context_ros.training.splits import group_folds

log = logging.getLogger(__name__)

BATCH = 8
EPOCHS = 30
MAX_STEPS = 800
RATE = 6e-4
PULL = 0.004
"""The share of the way back to the default that each step takes, so that it is not forgotten."""
FEW_IMAGES = 20


def tune_head(
    default: ModelFolder,
    head: DenseHead,
    scenes: Sequence[LabelledImage],
    request: Training,
    score: Callable[[ModelFolder, Sequence[LabelledImage]], Json],
    headline: str,
) -> Json:
    """Learn from most groups, and give the `score` of the default and the result on the rest."""
    fitted, scored = _split(scenes, request.seed)
    before = score(default, scored)
    head.load_onnx(default.network(HEAD))
    _fit(head, default, [TrainingSample.of(scene) for scene in fitted], request)

    networks = default.networks() | {HEAD: head.to_onnx()}
    with TemporaryDirectory() as draft:
        save_model(Path(draft), default.card, networks)
        after = score(ModelFolder.load(default.card.task, draft), scored)
    card = adapted_card(default.card, request, before, after, headline, len(fitted))
    save_model(request.out, card, networks, overwrite=request.overwrite)
    return {"before": before, "after": after}


def _split(
    scenes: Sequence[LabelledImage], seed: int
) -> tuple[list[LabelledImage], list[LabelledImage]]:
    groups = [scene.group for scene in scenes]
    folds = group_folds(np.zeros(len(scenes)), groups, seed=seed)
    warn_of_twins(groups, lambda row: thumbnail_look(scenes[row].image()))
    fitted, scored = ([scenes[row] for row in rows] for rows in folds[seed % len(folds)])
    clear = np.array([image_fault(scene.image()) is Status.OK for scene in fitted])
    warn_of_unusable(clear)
    usable = list(compress(fitted, clear))
    if len(usable) < FEW_IMAGES:
        log.warning("only %d pictures to learn from, where %d are wanted", len(usable), FEW_IMAGES)
    return usable, scored


def _fit(
    head: DenseHead, default: ModelFolder, samples: Sequence[TrainingSample], request: Training
) -> None:
    random = np.random.default_rng(request.seed)
    backbone = Runtime().open(default, BACKBONE)
    steps = math.ceil((request.epochs or EPOCHS) * len(samples) / BATCH)
    steps = steps if request.epochs else min(steps, MAX_STEPS)
    start = [weights.detach().clone() for weights in head.parameters()]
    optimiser = torch.optim.Adam(head.parameters(), RATE)
    for step in tqdm(range(steps), "adapting", unit="step", leave=False, delay=1):
        batch = [samples[row] for row in random.integers(len(samples), size=BATCH)]
        size = fitted_size(batch[0].size, default.card.preprocessing["pixels"])
        views = [whole_view(sample, size, random) for sample in batch]
        features = [backbone.run({"picture": v.pixels[np.newaxis]})["features"] for v in views]
        optimiser.zero_grad()
        torch.autograd.backward(
            head.loss(head.layers(torch.from_numpy(np.vstack(features))), views)
        )
        share = min((step + 1) / 10, 1 - step / steps)
        optimiser.param_groups[0]["lr"] = RATE * share
        optimiser.step()
        for weights, old in zip(head.parameters(), start, strict=True):
            weights.data.lerp_(old, PULL * share)
