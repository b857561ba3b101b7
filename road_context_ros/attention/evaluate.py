"""Scoring the face, the eyes, yawns and phones on labelled pictures."""

from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from road_context_ros.attention.labels import AttentionClassifier, Cue
from road_context_ros.attention.model import CUES, AttentionModel
from road_context_ros.core.predictions import Classification
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import Example, read_manifest
from road_context_ros.evaluation.classification import report_predictions, score_predictions
from road_context_ros.evaluation.metrics import share_interval
from road_context_ros.evaluation.request import Evaluation


def roc_auc(positives: Array, negatives: Array) -> float:
    """The Mann-Whitney statistic. A NaN loses to all on the other side."""
    positives, negatives = (
        np.nan_to_num(positives, nan=-1),
        np.sort(np.nan_to_num(negatives, nan=2)),
    )
    ranks = np.searchsorted(negatives, positives) + np.searchsorted(negatives, positives, "right")
    return float(ranks.mean() / (2 * len(negatives)))


def cue_scores(positives: Array, negatives: Array) -> Json:
    """Probabilities in. An unknown one counts against the AUC, and as no detection."""
    scores: Json = {"positives": len(positives), "negatives": len(negatives)}
    if len(positives) and len(negatives):
        scores["auc"] = round(roc_auc(positives, negatives), 4)
    for name, values in (("recall", positives), ("false_positive_rate", negatives)):
        if len(values):
            scores[name] = round(float((values > 0.5).mean()), 4)
    return scores | {"unknown": int(np.isnan(positives).sum() + np.isnan(negatives).sum())}


def predict_cues(model: AttentionModel, examples: Sequence[Example]) -> list[Classification[Cue]]:
    shown = tqdm(examples, "scoring", unit="picture", leave=False, delay=1, disable=None)
    return [AttentionClassifier(model).predict(example.image()) for example in shown]


def score_cues(examples: Sequence[Example], predictions: Sequence[Classification[Cue]]) -> Json:
    """Each cue is scored against the neutral pictures alone, as any other may show it too."""
    labels = np.array([example.label for example in examples])
    cues = np.array([prediction.outputs["cues"] for prediction in predictions])
    found = np.array([not prediction.status for prediction in predictions])
    return score_predictions(Cue.texts(), examples, predictions) | {
        "face_found": round(float(found.mean()), 4),
        "face_found_interval": share_interval(found, [example.group for example in examples]),
        "cues": {
            cue: cue_scores(cues[labels == cue, n], cues[labels == Cue.NEUTRAL.text, n])
            for n, cue in enumerate(CUES)
        },
    }


def evaluate(model: AttentionModel, request: Evaluation) -> Json:
    examples = read_manifest(request.manifest, Cue.texts())
    predictions = predict_cues(model, examples)
    report_predictions(request, examples, predictions)
    return score_cues(examples, predictions)
