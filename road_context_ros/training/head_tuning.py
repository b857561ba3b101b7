"""Fine-tuning a default dense head on a user's camera, with the backbone frozen."""

import logging
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np
from torch import Tensor

from road_context_ros.camera.quality import image_fault
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.datasets.scenes import LabelledImage
from road_context_ros.inference.backbone import fitted_size
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import BACKBONE, ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Training
from road_context_ros.training import checks
from road_context_ros.training.adapt import adapted_card, compare_scores
from road_context_ros.training.augmentation import random_view
from road_context_ros.training.dense_heads import DenseHead
from road_context_ros.training.loop import Step, Trainer, steps_for, trapezoid
from road_context_ros.training.samples import TrainingSample
from road_context_ros.training.saving import score_and_save
from road_context_ros.training.splits import group_folds

log = logging.getLogger(__name__)

BATCH = 8
EPOCHS = 30
MAX_STEPS = 800
LEARNING_RATE = 6e-4
SCHEDULE = trapezoid(warm_up=0.02, cool_down=1)
DECAY_TO_START = 0.004
"""Weight decay towards the default's weights (L2-SP), so that they are not forgotten."""


def tune_head(
    default: ModelFolder,
    head: DenseHead,
    scenes: Sequence[LabelledImage],
    request: Training,
    score: Callable[[ModelFolder, Sequence[LabelledImage]], Json],
    headline: str,
) -> Json:
    """Learn from most groups, and give the `score` of the default and the result on the rest."""
    train, test = _split(scenes, request.seed)
    before = score(default, test)
    head.load_onnx(default.network(HEAD))
    _fit(head, default, [TrainingSample.of(scene) for scene in train], request)
    after = score_and_save(
        request,
        adapted_card(default.card, request, len(train)),
        default.networks() | {HEAD: head.to_onnx()},
        lambda model: score(model, test),
    )
    return compare_scores(before, after, headline)


def _split(
    scenes: Sequence[LabelledImage], seed: int
) -> tuple[list[LabelledImage], list[LabelledImage]]:
    groups = [scene.group for scene in scenes]
    folds = group_folds(np.zeros(len(scenes)), groups, seed=seed)
    checks.warn_of_duplicates(groups, lambda row: checks.thumbnail_descriptor(scenes[row].image()))
    train, test = ([scenes[row] for row in rows] for rows in folds[seed % len(folds)])
    usable = np.array([image_fault(scene.image()) is Status.OK for scene in train])
    checks.warn_of_unusable(usable)
    if (count := usable.sum()) < (wanted := checks.MIN_CLASS_SIZE):
        log.warning("only %d pictures to learn from, where %d are wanted", count, wanted)
    return list(compress(train, usable)), test


def _fit(
    head: DenseHead, default: ModelFolder, samples: Sequence[TrainingSample], request: Training
) -> None:
    trainer = Trainer(request, (array for sample in samples for array in sample.arrays()))
    backbone = Runtime().open(default, BACKBONE)
    start = [weights.detach().to(trainer.device, copy=True) for weights in head.parameters()]

    def loss(step: Step) -> Tensor:
        batch = [samples[row] for row in step.random.integers(len(samples), size=BATCH)]
        size = fitted_size(batch[0].size, default.card.preprocessing["pixels"])
        views = [random_view(sample, size, step.random) for sample in batch]
        features = [backbone.run({"picture": v.pixels[np.newaxis]})["features"] for v in views]
        return head.loss(head.layers(step.tensor(np.vstack(features))), views)

    def decay_to_start(step: Step) -> None:
        for weights, old in zip(head.parameters(), start, strict=True):
            weights.lerp_(old, DECAY_TO_START * SCHEDULE(step.done))

    steps = steps_for(request.epochs or EPOCHS, len(samples), BATCH)
    trainer.fit(
        head,
        loss,
        steps=steps if request.epochs else min(steps, MAX_STEPS),
        learning_rate=LEARNING_RATE,
        schedule=SCHEDULE,
        after_step=decay_to_start,
        name="adapting",
    )
