"""`evaluate` for the tasks that classify images."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.classifier import Classifier
from road_context_ros.core.predictions import Classification, L
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.datasets.manifests import Example, read_manifest
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.evaluation.request import Evaluation, ScoredExample


def predict_examples(
    classifier: Classifier[L], examples: Sequence[Example]
) -> list[Classification[L]]:
    """Each image's prediction, without the networks' bulky outputs."""
    shown = tqdm(examples, "scoring", unit="picture", leave=False, delay=1, disable=None)
    return [replace(classifier.predict(example.image()), outputs={}) for example in shown]


def score_predictions(
    labels: Sequence[str], examples: Sequence[Example], predictions: Sequence[Classification[L]]
) -> Json:
    truth = np.array([labels.index(example.label) for example in examples])
    probabilities = np.array([prediction.scores for prediction in predictions])
    known = np.array([prediction.status is Status.OK for prediction in predictions])
    groups = [example.group for example in examples]
    return {**class_scores(labels, truth, probabilities, known, groups)}


def report_predictions(
    request: Evaluation, examples: Sequence[Example], predictions: Sequence[Classification[L]]
) -> None:
    if request.on_example:
        for example, prediction in zip(examples, predictions, strict=True):
            image = example.image if example.has_image else None
            request.on_example(ScoredExample(example.name, example.label, prediction, image))


def predict_manifest(
    classifier: Classifier[L], request: Evaluation
) -> tuple[list[Example], list[Classification[L]]]:
    examples = read_manifest(request.manifest, classifier.classes.texts())
    predictions = predict_examples(classifier, examples)
    report_predictions(request, examples, predictions)
    return examples, predictions
