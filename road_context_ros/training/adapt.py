"""Adapting a default linear head to a user's camera, with the backbone frozen."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.quality import image_fault
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import softmax
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import Example
from road_context_ros.inference.backbone_head import BackboneHead
from road_context_ros.inference.model_folder import ModelCard
from road_context_ros.task import Training
from road_context_ros.training import checks, linear_head
from road_context_ros.training.linear_head import LinearHead
from road_context_ros.training.provenance import describe_training

log = logging.getLogger(__name__)

L2 = 0.02
NEW_PROTOTYPES = 32

T = TypeVar("T")


def read_views(
    examples: Sequence[Example],
    network: BackboneHead,
    describe: Callable[[CameraImage], T],
) -> tuple[list[tuple[T, T]], Array]:
    """What `describe` makes of each image and of its mirror image, and which are usable."""
    views, usable = [], []
    for example in tqdm(examples, "embedding", unit="image", leave=False, delay=1):
        image = example.image()
        mirrored = CameraImage.of(np.ascontiguousarray(network.resized(image)[:, ::-1]))
        views.append((describe(image), describe(mirrored)))
        usable.append(image_fault(image) is Status.OK)
    return views, np.array(usable)


@dataclass(frozen=True)
class EmbeddedDataset:
    """Labelled images as unit embeddings, N x 2 x D: each as it is, and mirrored."""

    labels: tuple[str, ...]
    embeddings: Array
    y_true: Array
    groups: list[str]
    usable: Array

    def sample(self, rows: Array) -> tuple[Array, Array, Array]:
        """Both views of those images, their targets, and class-balanced weights."""
        rows = rows[self.usable[rows]]
        y_true = np.repeat(self.y_true[rows], 2)
        return (
            self.embeddings[rows].reshape(len(y_true), -1),
            np.eye(len(self.labels))[y_true],
            linear_head.balanced_weights(y_true) / 2,
        )

    def warn_of_flaws(self) -> None:
        checks.warn_of_unusable(self.usable)
        checks.warn_of_small_classes(self.labels, self.y_true)
        checks.warn_of_duplicates(self.groups, lambda row: self.embeddings[row, 0])


def adapted_head(old: LinearHead, data: EmbeddedDataset, seed: int, rows: Array) -> LinearHead:
    embeddings, targets, sample_weights = data.sample(rows)
    # Rehearsal: the old prototypes stand in for the old data, so that it is not forgotten.
    old_targets = softmax(linear_head.logits_of(old.weights, old.prototypes))
    weights = linear_head.fit_weights(
        np.vstack([embeddings, old.prototypes]),
        np.vstack([targets, old_targets]),
        l2=L2,
        start=old.weights,
        sample_weights=np.concatenate([sample_weights, np.full(len(old_targets), 0.25)]),
    )
    prototypes = linear_head.fit_prototypes(embeddings, NEW_PROTOTYPES, seed)
    return LinearHead(weights, np.vstack([old.prototypes, prototypes]))


def adapted_card(old: ModelCard, request: Training, samples: int) -> ModelCard:
    """The card of a model that starts from `old`, and so has learned from its data too."""
    training = describe_training(request, samples)
    training["data"] += old.training["data"]
    return replace(old, method="adapted", training=training)


def compare_scores(before: Json, after: Json, headline: str = "accuracy") -> Json:
    """Tell the user whether adapting helped, and give what `train` prints."""
    was, now = (scores[headline] or 0 for scores in (before, after))
    log.info("%s on unseen groups: %.3f before, %.3f after", headline, was, now)
    if now < was:
        log.warning("the new model is worse than the default on these pictures; keep the default")
    return {"before": before, "after": after}
