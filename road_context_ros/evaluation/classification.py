"""`predict` and `evaluate` for the tasks that classify pictures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.classifier import Classifier
from road_context_ros.core.predictions import Verdict
from road_context_ros.core.results import Label
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.datasets.manifests import Example, read_manifest
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.evaluation.request import Evaluation, Judged
from road_context_ros.io.image_files import read_image


def verdict_json(verdict: Verdict, classes: type[Label]) -> Json:
    return {
        "label": verdict.label(classes).text,
        "probabilities": dict(zip(classes.texts(), verdict.probabilities.tolist(), strict=True)),
        "status": int(verdict.status),
        "reason": verdict.status.reason,
    }


def picture_predictor(classifier: Classifier) -> Callable[[Path], Json]:
    return lambda path: verdict_json(classifier.judge(read_image(path)), classifier.classes)


def judge_examples(classifier: Classifier, examples: Sequence[Example]) -> list[Verdict]:
    """Each picture's verdict, without the networks' bulky outputs."""
    shown = tqdm(examples, "scoring", unit="picture", leave=False, delay=1, disable=None)
    return [replace(classifier.judge(example.picture()), outputs={}) for example in shown]


def score_verdicts(
    labels: Sequence[str], examples: Sequence[Example], verdicts: Sequence[Verdict]
) -> Json:
    truth = np.array([labels.index(example.label) for example in examples])
    probabilities = np.array([verdict.probabilities for verdict in verdicts])
    known = np.array([verdict.status is Status.OK for verdict in verdicts])
    groups = [example.group for example in examples]
    return class_scores(labels, truth, probabilities, known, groups)


def show_verdicts(
    request: Evaluation, examples: Sequence[Example], verdicts: Sequence[Verdict]
) -> None:
    if request.witness:
        for example, verdict in zip(examples, verdicts, strict=True):
            picture = example.picture if example.has_picture else None
            request.witness(Judged(example.name, example.label, verdict, picture))


def judge_manifest(
    classifier: Classifier, request: Evaluation
) -> tuple[list[Example], list[Verdict]]:
    examples = read_manifest(request.manifest, classifier.classes.texts())
    verdicts = judge_examples(classifier, examples)
    show_verdicts(request, examples, verdicts)
    return examples, verdicts


def evaluate_classifier(classifier: Classifier, request: Evaluation) -> Json:
    return score_verdicts(classifier.classes.texts(), *judge_manifest(classifier, request))
