"""Fitting a linear head on a model's backbone, and adapting a default head to a user's camera."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.classifier import Classifier
from road_context_ros.camera.quality import picture_fault
from road_context_ros.core.image import Picture
from road_context_ros.core.predictions import softmax
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import Example
from road_context_ros.datasets.splits import group_folds
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import Card, save_model
from road_context_ros.task import Training
from road_context_ros.training import checks, linear_head
from road_context_ros.training.linear_head import Head
from road_context_ros.training.provenance import describe_training

log = logging.getLogger(__name__)

PULL = 0.02
NEW_PROTOTYPES = 32


def embed(classifier: Classifier, pictures: Iterable[Picture]) -> Array:
    """For each picture, its embedding and its mirror image's: N x 2 x D."""
    pairs = []
    for picture in tqdm(pictures, "embedding", unit="picture", leave=False, delay=1):
        small = classifier.shown(picture)
        views = (Picture.of(view) for view in (small, np.ascontiguousarray(small[:, ::-1])))
        pairs.append([classifier.run(view)["embedding"][0] for view in views])
    return linear_head.unit(np.array(pairs))


@dataclass(frozen=True)
class Embedded:
    """Labelled pictures as the backbone sees them."""

    labels: tuple[str, ...]
    embeddings: Array
    truth: Array
    groups: list[str]
    usable: Array

    @classmethod
    def of(
        cls, classifier: Classifier, examples: Sequence[Example], labels: tuple[str, ...]
    ) -> "Embedded":
        usable = []

        def checked(example: Example) -> Picture:
            usable.append(picture_fault(picture := example.picture()) is Status.OK)
            return picture

        embeddings = embed(classifier, map(checked, examples))
        truth = np.array([labels.index(example.label) for example in examples])
        return cls(labels, embeddings, truth, [e.group for e in examples], np.array(usable))

    def lesson(self, chosen: Array) -> tuple[Array, Array, Array]:
        """Both views of the `chosen` pictures, their targets, and weights that even the classes."""
        chosen = chosen[self.usable[chosen]]
        truth = np.repeat(self.truth[chosen], 2)
        return (
            self.embeddings[chosen].reshape(len(truth), -1),
            np.eye(len(self.labels))[truth],
            linear_head.evening_weights(truth) / 2,
        )

    def scores(self, logits: Array, strangeness: Array, limit: float) -> Json:
        known = self.usable & (strangeness <= limit)
        return class_scores(self.labels, self.truth, softmax(logits), known, self.groups)

    def out_of_fold(self, fit: Callable[[Array], Head], seed: int) -> tuple[Array, Array]:
        """Each picture's logits and strangeness, from a head that has not seen its group."""
        logits = np.zeros((len(self.truth), len(self.labels)))
        strangeness = np.zeros(len(self.truth))
        for fitted, scored in group_folds(self.truth, self.groups, seed=seed):
            logits[scored], strangeness[scored] = fit(fitted).judge(self.embeddings[scored, 0])
        return logits, strangeness


@dataclass(frozen=True)
class Adapted:
    card: Card
    networks: dict[str, bytes]
    before: Json
    probabilities: Array
    """For each example, from a head that has not seen its group."""

    def save(self, request: Training) -> Json:
        save_model(request.out, self.card, self.networks, overwrite=request.overwrite)
        return {"before": self.before, "after": self.card.scores}


def adapt(classifier: Classifier, examples: Sequence[Example], request: Training) -> Adapted:
    model = classifier.model
    data = Embedded.of(classifier, examples, classifier.classes.texts())
    warn_of_flaws(data)
    calibration = model.card.calibration
    old = Head.from_onnx(model.network(HEAD))
    old = replace(old, weights=old.weights / calibration["temperature"])
    limit = calibration["strangeness_limit"]
    fit = partial(adapted_head, old, data, request.seed)
    before = data.scores(*old.judge(data.embeddings[:, 0]), limit)
    logits, strangeness = data.out_of_fold(fit, request.seed)
    card = adapted_card(model.card, request, before, data.scores(logits, strangeness, limit))
    card = replace(card, calibration=calibration | {"temperature": 1.0})
    networks = model.networks() | {HEAD: fit(np.arange(len(data.truth))).to_onnx()}
    return Adapted(card, networks, before, softmax(logits))


def adapted_head(old: Head, data: Embedded, seed: int, chosen: Array) -> Head:
    embeddings, targets, emphasis = data.lesson(chosen)
    # The old prototypes stand in for the old data, so that other roads are not forgotten.
    remembered = softmax(linear_head.logits_of(old.weights, old.prototypes))
    weights = linear_head.fit_weights(
        np.vstack([embeddings, old.prototypes]),
        np.vstack([targets, remembered]),
        pull=PULL,
        start=old.weights,
        emphasis=np.concatenate([emphasis, np.full(len(remembered), 0.25)]),
    )
    familiar = linear_head.fit_prototypes(embeddings, NEW_PROTOTYPES, seed)
    return Head(weights, np.vstack([old.prototypes, familiar]))


def adapted_card(
    old: Card,
    request: Training,
    before: Json,
    after: Json,
    headline: str = "accuracy",
    samples: int = 0,
) -> Card:
    """Also tells the user how the two models compare. `samples` are those scored, unless given."""
    was, now = (scores[headline] or 0 for scores in (before, after))
    log.info("%s on unseen groups: %.3f before, %.3f after", headline, was, now)
    if now < was:
        log.warning("the new model is worse than the default on these pictures; keep the default")
    training = describe_training(request, samples or after["samples"])
    training["data"] += old.training["data"]
    return replace(old, method="adapted", scores=after, training=training)


def warn_of_flaws(data: Embedded) -> None:
    checks.warn_of_unusable(data.usable)
    checks.warn_of_thin_classes(data.labels, data.truth)
    checks.warn_of_twins(data.groups, lambda row: data.embeddings[row, 0])
