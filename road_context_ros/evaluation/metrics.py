"""Scores with their intervals."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from road_context_ros.core.types import Array

Z_95 = 1.96


def wilson_interval(hits: float, count: float) -> list[float]:
    """The 95% interval of a share of independent trials."""
    centre = hits + Z_95**2 / 2
    margin = Z_95 * (hits * (count - hits) / count + Z_95**2 / 4) ** 0.5
    return [round((centre + sign * margin) / (count + Z_95**2), 4) for sign in (-1, 1)]


def share_interval(hits: Array, groups: Sequence[str]) -> list[float]:
    """A 95% interval by a bootstrap over groups, never tighter than Wilson's."""
    _, group_of = np.unique(np.asarray(groups), return_inverse=True)
    totals, sizes = np.bincount(group_of, weights=hits), np.bincount(group_of)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sizes), size=len(sizes)) for _ in range(1000))
    low, high = np.quantile([totals[d].sum() / sizes[d].sum() for d in draws], [0.025, 0.975])
    floor, ceiling = wilson_interval(float(totals.sum()), len(hits))
    return [round(min(float(low), floor), 4), round(max(float(high), ceiling), 4)]


def log_loss(probabilities: Array, y_true: Array) -> float:
    return float(-np.log(probabilities[np.arange(len(y_true)), y_true].clip(1e-15)).mean())


class CalibrationBin(NamedTuple):
    """One bin of a reliability diagram."""

    answers: int
    confidence: float
    accuracy: float
    interval: list[float]


def calibration_bins(confidences: Array, hits: Array, count: int = 10) -> list[CalibrationBin]:
    """How often answers of like confidence were right. Empty bins are left out."""
    bin_of = np.minimum((confidences * count).astype(int), count - 1)
    return [
        CalibrationBin(
            int(inside.sum()),
            float(confidences[inside].mean()),
            float(hits[inside].mean()),
            wilson_interval(float(hits[inside].sum()), int(inside.sum())),
        )
        for inside in (bin_of == index for index in np.unique(bin_of))
    ]


class ClassScores(TypedDict):
    """A classifier's scores, as `evaluate` prints them and model.json stores them."""

    samples: int
    groups: int
    accuracy: float
    accuracy_interval: list[float]
    balanced_accuracy: float
    log_loss: float
    unknown: float
    """The fraction that got no answer."""
    confusion: dict[str, dict[str, int]]
    """Counts by true class, then by predicted class."""


def class_scores(
    labels: Sequence[str], y_true: Array, probabilities: Array, known: Array, groups: Sequence[str]
) -> ClassScores:
    """Score a classifier. `y_true` indexes `labels`; an answer that is not `known` is wrong."""
    y_pred = np.where(known, probabilities.argmax(axis=1), len(labels))
    hits = y_pred == y_true
    present = np.unique(y_true)
    columns = [*labels, "unknown"]
    return {
        "samples": len(y_true),
        "groups": len(set(groups)),
        "accuracy": round(float(hits.mean()), 4),
        "accuracy_interval": share_interval(hits, groups),
        "balanced_accuracy": round(float(np.mean([hits[y_true == c].mean() for c in present])), 4),
        "log_loss": round(log_loss(probabilities, y_true), 4),
        "unknown": round(1 - float(known.mean()), 4),
        "confusion": {
            labels[c]: {
                name: int((y_pred[y_true == c] == a).sum()) for a, name in enumerate(columns)
            }
            for c in present
        },
    }
