"""Fitting a linear head on a model's backbone, and adapting a default head to a user's camera."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.classifier import HeadClassifier
from road_context_ros.camera.quality import image_fault
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import softmax
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import Example
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import ModelCard, save_model
from road_context_ros.task import Training
from road_context_ros.training import checks, linear_head
from road_context_ros.training.linear_head import LinearHead
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.splits import group_folds

log = logging.getLogger(__name__)

PULL = 0.02
NEW_PROTOTYPES = 32


def embed(classifier: HeadClassifier[Any], images: Iterable[CameraImage]) -> Array:
    """For each image, its embedding and its mirror image's: N x 2 x D."""
    pairs = []
    for image in tqdm(images, "embedding", unit="picture", leave=False, delay=1):
        small = classifier.network.resized(image)
        views = (CameraImage.of(view) for view in (small, np.ascontiguousarray(small[:, ::-1])))
        pairs.append([classifier.run(view)["embedding"][0] for view in views])
    return linear_head.unit(np.array(pairs))


@dataclass(frozen=True)
class EmbeddedDataset:
    """Labelled images as the backbone sees them."""

    labels: tuple[str, ...]
    embeddings: Array
    truth: Array
    groups: list[str]
    usable: Array

    @classmethod
    def of(
        cls, classifier: HeadClassifier[Any], examples: Sequence[Example], labels: tuple[str, ...]
    ) -> "EmbeddedDataset":
        usable = []

        def checked(example: Example) -> CameraImage:
            usable.append(image_fault(image := example.image()) is Status.OK)
            return image

        embeddings = embed(classifier, map(checked, examples))
        truth = np.array([labels.index(example.label) for example in examples])
        return cls(labels, embeddings, truth, [e.group for e in examples], np.array(usable))

    def sample(self, chosen: Array) -> tuple[Array, Array, Array]:
        """Both views of the `chosen` images, their targets, and weights that even the classes."""
        chosen = chosen[self.usable[chosen]]
        truth = np.repeat(self.truth[chosen], 2)
        return (
            self.embeddings[chosen].reshape(len(truth), -1),
            np.eye(len(self.labels))[truth],
            linear_head.balanced_weights(truth) / 2,
        )

    def scores(self, logits: Array, ood_score: Array, limit: float) -> Json:
        known = self.usable & (ood_score <= limit)
        return class_scores(self.labels, self.truth, softmax(logits), known, self.groups)

    def out_of_fold(self, fit: Callable[[Array], LinearHead], seed: int) -> tuple[Array, Array]:
        """Each image's logits and strangeness, from a head that has not seen its group."""
        logits = np.zeros((len(self.truth), len(self.labels)))
        ood_score = np.zeros(len(self.truth))
        for fitted, scored in group_folds(self.truth, self.groups, seed=seed):
            logits[scored], ood_score[scored] = fit(fitted).predict(self.embeddings[scored, 0])
        return logits, ood_score


@dataclass(frozen=True)
class Adapted:
    card: ModelCard
    networks: dict[str, bytes]
    before: Json
    probabilities: Array
    """For each example, from a head that has not seen its group."""

    def save(self, request: Training) -> Json:
        save_model(request.out, self.card, self.networks, overwrite=request.overwrite)
        return {"before": self.before, "after": self.card.scores}


def adapt(
    classifier: HeadClassifier[Any], examples: Sequence[Example], request: Training
) -> Adapted:
    model = classifier.folder
    data = EmbeddedDataset.of(classifier, examples, classifier.classes.texts())
    warn_of_flaws(data)
    calibration = model.card.calibration
    old = LinearHead.from_onnx(model.network(HEAD))
    old = replace(old, weights=old.weights / calibration["temperature"])
    limit = calibration["strangeness_limit"]
    fit = partial(adapted_head, old, data, request.seed)
    before = data.scores(*old.predict(data.embeddings[:, 0]), limit)
    logits, ood_score = data.out_of_fold(fit, request.seed)
    card = adapted_card(model.card, request, before, data.scores(logits, ood_score, limit))
    card = replace(card, calibration=calibration | {"temperature": 1.0})
    networks = model.networks() | {HEAD: fit(np.arange(len(data.truth))).to_onnx()}
    return Adapted(card, networks, before, softmax(logits))


def adapted_head(old: LinearHead, data: EmbeddedDataset, seed: int, chosen: Array) -> LinearHead:
    embeddings, targets, sample_weights = data.sample(chosen)
    # The old prototypes stand in for the old data, so that other roads are not forgotten.
    remembered = softmax(linear_head.logits_of(old.weights, old.prototypes))
    weights = linear_head.fit_weights(
        np.vstack([embeddings, old.prototypes]),
        np.vstack([targets, remembered]),
        pull=PULL,
        start=old.weights,
        sample_weights=np.concatenate([sample_weights, np.full(len(remembered), 0.25)]),
    )
    familiar = linear_head.fit_prototypes(embeddings, NEW_PROTOTYPES, seed)
    return LinearHead(weights, np.vstack([old.prototypes, familiar]))


def adapted_card(
    old: ModelCard,
    request: Training,
    before: Json,
    after: Json,
    headline: str = "accuracy",
    samples: int = 0,
) -> ModelCard:
    """Also tells the user how the two models compare. `samples` are those scored, unless given."""
    was, now = (scores[headline] or 0 for scores in (before, after))
    log.info("%s on unseen groups: %.3f before, %.3f after", headline, was, now)
    if now < was:
        log.warning("the new model is worse than the default on these pictures; keep the default")
    training = describe_training(request, samples or after["samples"])
    training["data"] += old.training["data"]
    return replace(old, method="adapted", scores=after, training=training)


def warn_of_flaws(data: EmbeddedDataset) -> None:
    checks.warn_of_unusable(data.usable)
    checks.warn_of_thin_classes(data.labels, data.truth)
    checks.warn_of_twins(data.groups, lambda row: data.embeddings[row, 0])
