"""Fitting the paper's classifiers. Each is stored as convolutions, which slide it."""

import logging
import warnings
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from onnx import helper
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Vehicles
from road_context_ros.core.types import Array, Json
from road_context_ros.evaluation.metrics import share_interval
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import ModelCard, save_model
from road_context_ros.task import Training
from road_context_ros.training.onnx_graphs import build_graph
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.splits import group_folds
from road_context_ros.vehicles.paper.features import FEATURES
from road_context_ros.vehicles.paper.windows import LABELS
from road_context_ros.vehicles.settings import VehiclesSettings
from road_context_ros.vehicles.train.patches import read_patches

log = logging.getLogger(__name__)

Layer: TypeAlias = tuple[Array, Array]
"""Weights, as inputs x outputs, and biases."""

COMPONENTS = {"hog-svm": 3000, "hog-svm-grey": 1000}
PENALTY = 1e-3
MARGIN_LOGIT = 3.0
"""So a patch on the SVM's margin is 95% sure."""
HIDDEN, EPOCHS, LEARNING_RATE = (64, 32), 12, 2e-4
MIN_PATCHES = 20


def train(request: Training, settings: VehiclesSettings) -> Json:
    assert request.method
    patches = read_patches(request.manifest, request.seed)
    if len(patches) < MIN_PATCHES:
        raise InputError(f"{request.manifest}: gives under {MIN_PATCHES} patches")
    describe = FEATURES[request.method]
    grid = describe(patches[0].pixels).shape
    features = np.empty((len(patches), np.prod(grid)), np.float32)
    for row, patch in zip(features, patches, strict=True):
        row[:] = describe(patch.pixels).ravel()
    truth = np.array([patch.is_vehicle for patch in patches])
    groups = np.array([patch.group for patch in patches])

    def trial(fitted: Array, scored: Array, units: Array) -> tuple[list[Layer], Json]:
        if len(set(truth[fitted])) < 2:
            raise InputError("vehicles and non-vehicles must each be in two or more groups")
        log.info("fitting %d patches of %d features", len(fitted), features.shape[1])
        layers = _fit(request, features[fitted], truth[fitted])
        hits = (_logits(layers, features[scored]) > 0) == truth[scored]
        return layers, {
            "samples": len(hits),
            "accuracy": round(float(hits.mean()), 4),
            "accuracy_interval": share_interval(hits, units.tolist()),
        }

    fitted, scored = group_folds(truth, groups.tolist(), seed=request.seed)[0]
    layers, grouped = trial(fitted, scored, groups[scored])
    shuffled = np.random.default_rng(request.seed).permutation(len(truth))
    tenth, rest = np.split(shuffled, [len(truth) // 10])
    scores = {"grouped_split": grouped, "random_split": trial(rest, tenth, tenth)[1]}
    card = ModelCard(
        task=Vehicles.task,
        method=request.method,
        labels=LABELS,
        scores=scores,
        training=describe_training(request, len(fitted)),
    )
    save_model(request.out, card, {HEAD: _sliding(layers, grid)}, overwrite=request.overwrite)
    return scores


def _fit(request: Training, features: Array, truth: Array) -> list[Layer]:
    """Standardising and PCA are linear, so they fold into the first layer and cost nothing."""
    scaler = StandardScaler(copy=False)
    features = scaler.fit_transform(features)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        if request.method in COMPONENTS:
            layers = [_support_vectors(features, truth, COMPONENTS[request.method], request.seed)]
        else:
            layers = _feed_forward(features, truth, request.epochs or EPOCHS, request.seed)
    weights = layers[0][0] / scaler.scale_[:, np.newaxis]
    return [(weights, layers[0][1] - scaler.mean_ @ weights), *layers[1:]]


def _support_vectors(features: Array, truth: Array, components: int, seed: int) -> Layer:
    solver = "covariance_eigh" if len(features) > features.shape[1] else "full"
    pca = PCA(min(components, *features.shape), svd_solver=solver)
    machine = LinearSVC(C=PENALTY, dual=True, random_state=seed)
    machine.fit(pca.fit_transform(features), truth)
    return MARGIN_LOGIT * (machine.coef_ @ pca.components_).T, MARGIN_LOGIT * machine.intercept_


def _feed_forward(features: Array, truth: Array, epochs: int, seed: int) -> list[Layer]:
    network = MLPClassifier(
        HIDDEN,
        learning_rate_init=LEARNING_RATE,
        batch_size=max(min(200, len(truth) // 20), 1),
        max_iter=epochs,
        random_state=seed,
    )
    # scikit-learn swallows Ctrl-C with this warning, and gives half a model.
    warnings.filterwarnings("error", "Training interrupted")
    try:
        network.fit(features, truth)
    except UserWarning:
        raise KeyboardInterrupt from None
    return list(zip(network.coefs_, network.intercepts_, strict=True))


def _logits(layers: Sequence[Layer], values: Array) -> Array:
    for index, (weights, biases) in enumerate(layers):
        values = (values.clip(0) if index else values) @ weights.astype(np.float32) + biases
    return values[:, 0]


def _sliding(layers: Sequence[Layer], grid: tuple[int, ...]) -> bytes:
    nodes, source = [], "features"
    stored: dict[str, Array] = {}
    for index, (weights, biases) in enumerate(layers):
        kernel = weights.T.reshape(-1, *((len(weights), 1, 1) if index else grid))
        own = {f"weights{index}": kernel, f"biases{index}": biases}
        stored |= {name: values.astype(np.float32) for name, values in own.items()}
        last = index == len(layers) - 1
        nodes.append(
            helper.make_node("Conv", [source, *own], ["logits" if last else f"sums{index}"])
        )
        if not last:
            source = f"hidden{index}"
            nodes.append(helper.make_node("Relu", [f"sums{index}"], [source]))
    return build_graph(nodes, {"features": [1, grid[0], "rows", "columns"]}, ["logits"], stored)
