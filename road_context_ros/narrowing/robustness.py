"""The paper's experiment: how far the score falls when one cue at a time fails."""

from collections.abc import Callable, Sequence

import numpy as np

from road_context_ros.core.types import Array, Json
from road_context_ros.narrowing.model import Features

Failure = Callable[[Array, np.random.Generator], Array]

FAILURES: dict[str, Failure] = {
    "noise": lambda rows, random: random.uniform(rows.min(axis=0), rows.max(axis=0), rows.shape),
    "missing": lambda rows, _: np.zeros_like(rows),
    # Harder than the paper's test, as nothing gives the cue away.
    "misled": lambda rows, random: random.permutation(rows),
}
REPEATS = 5


def robustness(answer: Callable[[Features], Array], features: Features, truth: Array) -> Json:
    """Mean rates of decline, as shares of the score. `answer` gives each row's class."""
    whole = _scores(answer(features), truth)
    random, report = np.random.default_rng(0), {}
    for name, fail in FAILURES.items():
        declines = {}
        for cue, rows in features.items():
            failed = (
                {**features, cue: fail(rows, random).astype(rows.dtype)} for _ in range(REPEATS)
            )
            left = np.mean([_scores(answer(each), truth) for each in failed], axis=0)
            declines[cue] = (whole - left) / whole.clip(1e-9)
        accuracy, balanced = np.mean(list(declines.values()), axis=0).round(4).tolist()
        report[name] = {
            "accuracy_decline": accuracy,
            "balanced_accuracy_decline": balanced,
            "accuracy_decline_by_cue": {cue: round(float(d[0]), 4) for cue, d in declines.items()},
        }
    return report


def stacked(rows: Sequence[Features]) -> dict[str, Array]:
    return {cue: np.array([row[cue] for row in rows]) for cue in rows[0]}


def chosen_rows(features: Features, rows: Array | int) -> dict[str, Array]:
    return {cue: values[rows] for cue, values in features.items()}


def _scores(answers: Array, truth: Array) -> Array:
    hits = answers == truth
    return np.array([hits.mean(), np.mean([hits[truth == c].mean() for c in np.unique(truth)])])
