"""`predict` and `evaluate` for the tasks that classify images."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.classifier import Classifier
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Label
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.datasets.manifests import Example, read_manifest
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.evaluation.request import Evaluation, ScoredExample
from road_context_ros.io.image_files import read_image


def prediction_json(prediction: Classification, classes: type[Label]) -> Json:
    return {
        "label": prediction.label(classes).text,
        "probabilities": dict(zip(classes.texts(), prediction.probabilities.tolist(), strict=True)),
        "status": int(prediction.status),
        "reason": prediction.status.reason,
    }


def image_predictor(classifier: Classifier) -> Callable[[Path], Json]:
    return lambda path: prediction_json(classifier.predict(read_image(path)), classifier.classes)


def predict_examples(classifier: Classifier, examples: Sequence[Example]) -> list[Classification]:
    """Each image's verdict, without the networks' bulky outputs."""
    shown = tqdm(examples, "scoring", unit="picture", leave=False, delay=1, disable=None)
    return [replace(classifier.predict(example.image()), outputs={}) for example in shown]


def score_predictions(
    labels: Sequence[str], examples: Sequence[Example], predictions: Sequence[Classification]
) -> Json:
    truth = np.array([labels.index(example.label) for example in examples])
    probabilities = np.array([prediction.probabilities for prediction in predictions])
    known = np.array([prediction.status is Status.OK for prediction in predictions])
    groups = [example.group for example in examples]
    return class_scores(labels, truth, probabilities, known, groups)


def report_predictions(
    request: Evaluation, examples: Sequence[Example], predictions: Sequence[Classification]
) -> None:
    if request.on_example:
        for example, prediction in zip(examples, predictions, strict=True):
            image = example.image if example.has_image else None
            request.on_example(ScoredExample(example.name, example.label, prediction, image))


def predict_manifest(
    classifier: Classifier, request: Evaluation
) -> tuple[list[Example], list[Classification]]:
    examples = read_manifest(request.manifest, classifier.classes.texts())
    predictions = predict_examples(classifier, examples)
    report_predictions(request, examples, predictions)
    return examples, predictions


def evaluate_classifier(classifier: Classifier, request: Evaluation) -> Json:
    return score_predictions(classifier.classes.texts(), *predict_manifest(classifier, request))
