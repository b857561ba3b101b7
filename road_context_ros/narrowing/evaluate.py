"""`evaluate`, with how far the score falls when a cue fails."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from road_context_ros.core.results import Level
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import Example, read_manifest
from road_context_ros.evaluation.classification import (
    report_predictions,
    score_predictions,
)
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.narrowing.model import (
    CueClassifier,
    Features,
    Window,
)
from road_context_ros.narrowing.robustness import chosen_rows, robustness, stacked

MAX_FAILED = 500
"""The frames that the robustness experiment classifies again, many times each."""


def in_windows(examples: Sequence[Example]) -> Iterator[tuple[Example, Window, float]]:
    """Frames cut from one recording share a window, as they would live. A still has its own."""
    window, recording = Window(), None
    for example in tqdm(examples, "scoring", unit="picture", leave=False, delay=1, disable=None):
        if not example.frame or example.path != recording:
            window, recording = Window(), example.path
        yield example, window, example.time or 0.0


def evaluate(classifier: CueClassifier, request: Evaluation) -> Json:
    examples = read_manifest(request.manifest, Level.texts())
    predictions, seen, truth = [], [], []
    stride = len(examples) // MAX_FAILED + 1
    for index, (example, window, time) in enumerate(in_windows(examples)):
        prediction = classifier.predict_window(window, time, classifier.predict(example.image()))
        predictions.append(replace(prediction, outputs={}))
        if prediction.status is Status.OK and index % stride == 0:
            seen.append(classifier.features(window))
            truth.append(Level.texts().index(example.label))
    report_predictions(request, examples, predictions)
    scores = score_predictions(Level.texts(), examples, predictions)

    def answer(features: Features) -> Array:
        fused = (classifier.fuse(chosen_rows(features, row)) for row in range(len(truth)))
        return np.array([each["logits"].argmax() for each in fused])

    if seen:
        scores["robustness"] = robustness(answer, stacked(seen), np.array(truth))
    return scores
