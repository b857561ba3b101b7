"""Scores a model on labelled logs, through the estimator that the node runs."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from road_context_ros.core.atomic import check_free
from road_context_ros.core.types import Json
from road_context_ros.evaluation.metrics import share_interval
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.passage.estimator import find_passages
from road_context_ros.passage.intervals import Intervals
from road_context_ros.passage.logs import LabelledLog, read_labelled_logs
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.plots import plot_errors
from road_context_ros.passage.quality import OUTCOMES, match_passages, pass_quality
from road_context_ros.passage.settings import PassageSettings


def detect(
    model: PassageModel, settings: PassageSettings, logs: Sequence[LabelledLog]
) -> list[Intervals]:
    """For each log, when its detected passages start and end."""
    found = (
        find_passages(model, settings, log.samples)
        for log in tqdm(logs, "scoring", unit="log", leave=False, delay=1)
    )
    return [
        np.array([(each.start, each.end) for each in passages], np.int64).reshape(-1, 2)
        for passages in found
    ]


def score(logs: Sequence[LabelledLog], detected: Sequence[Intervals]) -> Json:
    matchings = list(map(match_passages, (log.passages for log in logs), detected))
    outcomes = Counter(outcome for matching in matchings for outcome in matching.outcomes)
    # PQ is the share of hits among trials, where an error is as many trials as it costs.
    tallies = np.array([(matching.correct, matching.cost) for matching in matchings])
    hits = np.tile([1, 0], len(logs)).repeat(tallies.ravel())
    groups = np.repeat([log.group for log in logs], tallies.sum(axis=1)).tolist()
    correct, cost = tallies.sum(axis=0).tolist()
    return {
        "logs": len(logs),
        "passages": sum(int(matching.true_counts.sum()) for matching in matchings),
        "pq": round(pass_quality(correct, cost), 4),
        "pq_interval": share_interval(hits, groups) if groups else [0.0, 1.0],
        "error_cost": cost,
        "outcomes": {outcome: outcomes[outcome] for outcome in OUTCOMES},
    }


def evaluate(model: PassageModel, settings: PassageSettings, request: Evaluation) -> Json:
    if request.plots:
        check_free(request.plots, overwrite=False)
    logs = read_labelled_logs(request.manifest, settings)
    detected = detect(model, settings, logs)
    if request.plots:
        plot_errors(logs, detected, request.plots)
    return score(logs, detected)
