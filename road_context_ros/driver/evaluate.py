"""Scoring the activities, and the alert on drives pieced together from labelled stills."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Activity, Alert
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.core.types import Json
from road_context_ros.datasets.manifests import Example
from road_context_ros.driver.estimator import DriverEstimator
from road_context_ros.driver.model import CabinClassifier
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.evaluation.classification import predict_manifest, score_predictions
from road_context_ros.evaluation.metrics import share_interval
from road_context_ros.evaluation.request import Evaluation

RATE = 5
# A posture lasts, and so does a mistake about it. Fresh stills each frame would average it away.
SECONDS_A_STILL = 2
SAFE_SECONDS = 1800
DISTRACTED_SECONDS = 20
TRIALS = 10


def evaluate(model: CabinClassifier, settings: DriverSettings, request: Evaluation) -> Json:
    examples, predictions = predict_manifest(model, request)
    alert = alert_metrics(DriverEstimator(model, settings), settings, examples, predictions)
    return score_predictions(Activity.texts(), examples, predictions) | {"alert": alert}


def alert_metrics(
    estimator: DriverEstimator,
    settings: DriverSettings,
    examples: Sequence[Example],
    predictions: Sequence[Classification[Activity]],
) -> Json:
    """False alerts while each group drives safely, and the time to alert for each distraction."""
    random = np.random.default_rng(0)
    stills: dict[tuple[str, Activity], list[Classification[Activity]]] = {}
    for example, prediction in zip(examples, predictions, strict=True):
        stills.setdefault((example.group, Activity[example.label.upper()]), []).append(prediction)

    def alerts(choices: Sequence[Classification[Activity]], duration: int) -> Iterator[Alert]:
        estimator.reset()
        shown = random.integers(len(choices), size=duration // SECONDS_A_STILL)
        for frame, index in enumerate(shown.repeat(RATE * SECONDS_A_STILL).tolist()):
            yield estimator.answer(nanoseconds(frame / RATE), choices[index])[0].alert

    false_alerts: dict[str, int] = {}
    trials: list[tuple[str, Activity, float]] = []
    for (group, activity), choices in stills.items():
        if activity is Activity.SAFE:
            levels = pairwise(alerts(choices, SAFE_SECONDS))
            false_alerts[group] = sum(bool(now and not before) for before, now in levels)
        elif settings.weight(activity):
            for _ in range(TRIALS):
                raised = (
                    n / RATE for n, on in enumerate(alerts(choices, DISTRACTED_SECONDS)) if on
                )
                trials.append((group, activity, next(raised, np.inf)))
    return _false_alert_scores(false_alerts) | _delay_scores(trials)


def _false_alert_scores(counts: dict[str, int]) -> Json:
    if not counts:
        return {}
    hours = len(counts) * SAFE_SECONDS / 3600
    return {
        "safe_hours": hours,
        "false_alerts_an_hour": round(sum(counts.values()) / hours, 2),
        "false_alerts_by_group": counts,
    }


def _delay_scores(trials: Sequence[tuple[str, Activity, float]]) -> Json:
    if not trials:
        return {}
    groups, activities, delays = zip(*trials, strict=True)
    caught = np.isfinite(delays)
    by_activity: dict[str, list[float]] = {}
    for index in np.flatnonzero(caught):
        by_activity.setdefault(activities[index].text, []).append(delays[index])
    return {
        "distractions": len(trials),
        "alerted": round(float(caught.mean()), 4),
        "alerted_interval": share_interval(caught, groups),
        "seconds_to_alert": {
            name: {"median": round(float(np.median(times)), 1), "longest": max(times)}
            for name, times in by_activity.items()
        },
    }
