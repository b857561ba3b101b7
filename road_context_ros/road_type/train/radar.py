"""Fitting the radar network, and deciding how far it may move the camera's answer."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from onnx.helper import make_node
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from road_context_ros.core.errors import InputError
from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Road
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import Example
from road_context_ros.evaluation.metrics import class_scores, log_loss
from road_context_ros.inference.model_folder import ModelCard
from road_context_ros.io.radar_targets import RadarOptions, read_target_list, read_targets
from road_context_ros.road_type.model import fuse
from road_context_ros.road_type.radar_features import features
from road_context_ros.scenery.radar import simulate_scan
from road_context_ros.task import Training
from road_context_ros.training.linear_head import fit_temperature
from road_context_ros.training.onnx_graphs import build_graph
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.splits import group_folds

log = logging.getLogger(__name__)

LABELS = Road.texts()
SIMULATED = 3000
HIDDEN = 24
MAX_REPEATS = 8
WEIGHTS = np.linspace(0, 1, 11)
TIE_BREAK = 0.1


def fit_radar(
    card: ModelCard, examples: Sequence[Example], request: Training, camera: Array | None = None
) -> tuple[ModelCard, bytes]:
    """Give `card` with the radar's calibration and scores, and the network.

    `camera` has each example's probabilities from a head that has not seen it, NaN for none.
    """
    rows = [row for row, example in enumerate(examples) if example.radar]
    if not rows:
        raise InputError(f"{request.manifest}: has no radar column, or no file in it")
    real = np.array([features(read_target_list(e.radar)) for e in examples if e.radar])
    truth = np.array([LABELS.index(examples[row].label) for row in rows])
    groups = [examples[row].group for row in rows]
    simulated, simulated_truth = _simulate(request.seed)

    def fit(chosen: Array) -> list[Array]:
        # Real scans weigh as much as the simulated ones, which fill in what they lack.
        repeated = np.tile(chosen, int(np.clip(SIMULATED // len(chosen), 1, MAX_REPEATS)))
        inputs = np.vstack([simulated, real[repeated]])
        return _fit_network(
            inputs, np.concatenate([simulated_truth, truth[repeated]]), request.seed
        )

    folds = group_folds(truth, groups, seed=request.seed)
    logits = np.zeros((len(rows), len(LABELS)))
    for fitted, scored in folds:
        first, first_bias, second, second_bias = fit(fitted)
        logits[scored] = np.maximum(real[scored] @ first + first_bias, 0) @ second + second_bias
    temperature = fit_temperature(logits, truth)
    heard = softmax(logits / temperature)
    scores = {"radar": class_scores(LABELS, truth, heard, np.ones(len(truth), bool), groups)}
    weight = _weight_by_evidence(scores["radar"], truth)
    if camera is not None and (paired := np.isfinite(camera[rows, 0])).any():
        weight, scores["both"] = _weight_by_trial(camera[rows], heard, paired, truth, groups, folds)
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
    return card, _to_onnx(fit(np.arange(len(rows))))


def _simulate(seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    truth = np.arange(SIMULATED) % len(LABELS)
    scans = (simulate_scan(Road(index + 1), random) for index in truth.tolist())
    return np.array([features(read_targets(scan, RadarOptions())) for scan in scans]), truth


def _fit_network(inputs: Array, truth: Array, seed: int) -> list[Array]:
    """Both layers' weights and biases, with the inputs' scaling folded into the first."""
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    network = MLPClassifier(
        (HIDDEN,), alpha=0.3, learning_rate_init=0.01, max_iter=40, random_state=seed
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        network.fit((inputs - mean) / spread, truth)
    (first, second), (first_bias, second_bias) = network.coefs_, network.intercepts_
    return [first / spread[:, np.newaxis], first_bias - mean / spread @ first, second, second_bias]


def _to_onnx(layers: Sequence[Array]) -> bytes:
    names = ("first", "first_bias", "second", "second_bias")
    nodes = [
        make_node("Gemm", ["features", *names[:2]], ["sums"]),
        make_node("Relu", ["sums"], ["hidden"]),
        make_node("Gemm", ["hidden", *names[2:]], ["logits"]),
    ]
    weights = {name: layer.astype(np.float32) for name, layer in zip(names, layers, strict=True)}
    return build_graph(nodes, {"features": (1, len(layers[0]))}, ["logits"], weights)


def _weight_by_evidence(scores: Json, truth: Array) -> float:
    """With no unseen images to try fusion on: the part of the gain over guessing that is sure."""
    guessing = 1 / len(np.unique(truth))
    if scores["balanced_accuracy"] <= guessing:
        return 0.0
    return round(
        float(max((scores["accuracy_interval"][0] - guessing) / (1 - guessing), TIE_BREAK)), 2
    )


def _weight_by_trial(
    seen: Array,
    heard: Array,
    paired: Array,
    truth: Array,
    groups: Sequence[str],
    folds: Sequence[tuple[Array, Array]],
) -> tuple[float, Json]:
    """The weight of least log loss that costs no accuracy, and how that choice scores unseen."""

    def best(rows: Array) -> float:
        rows = rows[paired[rows]]
        if not len(rows):
            return 0.0
        trials = {float(w): fuse(seen[rows], heard[rows], w) for w in WEIGHTS}
        right = {w: (p.argmax(axis=1) == truth[rows]).sum() for w, p in trials.items()}
        harmless = (w for w in trials if right[w] >= right[0])
        return round(min(harmless, key=lambda w: log_loss(trials[w], truth[rows])), 2)

    fused = np.zeros_like(heard)
    for fitted, scored in folds:
        fused[scored] = fuse(seen[scored], heard[scored], best(fitted))
    kept = np.flatnonzero(paired)
    scores = class_scores(
        LABELS, truth[kept], fused[kept], paired[kept], [groups[k] for k in kept.tolist()]
    )
    return best(np.arange(len(truth))), scores
