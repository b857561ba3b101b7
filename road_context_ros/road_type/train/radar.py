"""Fitting the radar network, and its weight in the late fusion with the camera."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Road
from road_context_ros.core.types import Array
from road_context_ros.datasets.manifests import Example
from road_context_ros.evaluation.metrics import ClassScores, class_scores, log_loss
from road_context_ros.inference.model_folder import ModelCard
from road_context_ros.io.radar_targets import RadarOptions, read_target_list, read_targets
from road_context_ros.road_type.model import fuse
from road_context_ros.road_type.radar_features import features
from road_context_ros.scenery.radar import simulate_scan
from road_context_ros.task import Training
from road_context_ros.training.linear_head import fit_temperature
from road_context_ros.training.mlp import Mlp
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.splits import group_folds

log = logging.getLogger(__name__)

LABELS = Road.texts()
SIMULATED = 3000
HIDDEN = 24
MAX_REPEATS = 8
FUSION_WEIGHTS = np.linspace(0, 1, 11)
MIN_WEIGHT = 0.1


def fit_radar(
    card: ModelCard,
    examples: Sequence[Example],
    request: Training,
    options: RadarOptions,
    camera: Array | None = None,
) -> tuple[ModelCard, bytes]:
    """Give `card` with the radar's calibration and scores, and the network.

    `camera` has each example's probabilities from a head that has not camera it, NaN for none.
    """
    rows = [row for row, example in enumerate(examples) if example.radar]
    if not rows:
        raise InputError(f"{request.manifest}: has no radar column, or no file in it")
    real = np.array([features(read_target_list(e.radar, options)) for e in examples if e.radar])
    y_true = np.array([LABELS.index(examples[row].label) for row in rows])
    groups = [examples[row].group for row in rows]
    simulated, simulated_classes = _simulate(request.seed)

    def fit(chosen: Array) -> Mlp:
        # Real scans weigh as much as the simulated ones, which fill in what they lack.
        repeated = np.tile(chosen, int(np.clip(SIMULATED // len(chosen), 1, MAX_REPEATS)))
        return Mlp.fit(
            np.vstack([simulated, real[repeated]]),
            np.concatenate([simulated_classes, y_true[repeated]]),
            (HIDDEN,),
            alpha=0.3,
            learning_rate_init=0.01,
            max_iter=40,
            random_state=request.seed,
        )

    folds = group_folds(y_true, groups, seed=request.seed)
    logits = np.zeros((len(rows), len(LABELS)))
    for train, test in folds:
        logits[test] = fit(train).logits(real[test])
    temperature = fit_temperature(logits, y_true)
    radar = softmax(logits / temperature)
    scores = {"radar": class_scores(LABELS, y_true, radar, np.ones(len(y_true), bool), groups)}
    weight = _weight_from_accuracy(scores["radar"], y_true)
    if camera is not None and (paired := np.isfinite(camera[rows, 0])).any():
        weight, scores["both"] = _weight_by_search(
            camera[rows], radar, paired, y_true, groups, folds
        )
    for name, found in scores.items():
        log.info("accuracy of %s on unseen groups: %.3f", name, found["accuracy"])
    log.info("radar gets a weight of %.2f beside the camera", weight)
    card = replace(
        card,
        calibration=card.calibration | {"radar_temperature": temperature, "radar_weight": weight},
        scores=card.scores | scores,
        training=card.training
        | {"radar": describe_training(request, len(rows)) | {"simulated": SIMULATED}},
    )
    return card, fit(np.arange(len(rows))).to_onnx()


def _simulate(seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    y_true = np.arange(SIMULATED) % len(LABELS)
    scans = (simulate_scan(Road(index + 1), random) for index in y_true.tolist())
    return np.array([features(read_targets(scan, RadarOptions())) for scan in scans]), y_true


def _weight_from_accuracy(scores: ClassScores, y_true: Array) -> float:
    """With no images to try fusion on: the lower confidence bound of the gain over chance."""
    chance = 1 / len(np.unique(y_true))
    if scores["balanced_accuracy"] <= chance:
        return 0.0
    return round(
        float(max((scores["accuracy_interval"][0] - chance) / (1 - chance), MIN_WEIGHT)), 2
    )


def _weight_by_search(
    camera: Array,
    radar: Array,
    paired: Array,
    y_true: Array,
    groups: Sequence[str],
    folds: Sequence[tuple[Array, Array]],
) -> tuple[float, ClassScores]:
    """The weight of least log loss that costs no accuracy, and its out-of-fold scores."""

    def best(rows: Array) -> float:
        rows = rows[paired[rows]]
        if not len(rows):
            return 0.0
        trials = {float(w): fuse(camera[rows], radar[rows], w) for w in FUSION_WEIGHTS}
        correct = {w: (p.argmax(axis=1) == y_true[rows]).sum() for w, p in trials.items()}
        harmless = (w for w in trials if correct[w] >= correct[0])
        return round(min(harmless, key=lambda w: log_loss(trials[w], y_true[rows])), 2)

    fused = np.zeros_like(radar)
    for train, test in folds:
        fused[test] = fuse(camera[test], radar[test], best(train))
    kept = np.flatnonzero(paired)
    scores = class_scores(
        LABELS, y_true[kept], fused[kept], paired[kept], [groups[k] for k in kept.tolist()]
    )
    return best(np.arange(len(y_true))), scores
