"""Fitting the paper's classifiers. Each is stored as convolutions, which slide it."""

import logging

import numpy as np
from sklearn.decomposition import PCA
from sklearn.svm import LinearSVC

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Vehicles
from road_context_ros.core.types import Array, Json
from road_context_ros.evaluation.metrics import share_interval
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import ModelCard, save_model
from road_context_ros.task import Training
from road_context_ros.training.mlp import Mlp, fit_estimator
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.splits import group_folds
from road_context_ros.training.standardiser import Standardiser
from road_context_ros.vehicles.paper.features import FEATURES
from road_context_ros.vehicles.paper.windows import LABELS
from road_context_ros.vehicles.settings import VehiclesSettings
from road_context_ros.vehicles.train.patches import read_patches

log = logging.getLogger(__name__)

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
    y_true = np.array([patch.is_vehicle for patch in patches])
    groups = np.array([patch.group for patch in patches])

    def fit_and_score(train_rows: Array, test_rows: Array, units: Array) -> tuple[Mlp, Json]:
        if len(set(y_true[train_rows])) < 2:
            raise InputError("vehicles and non-vehicles must each be in two or more groups")
        log.info("fitting %d patches of %d features", len(train_rows), features.shape[1])
        classifier = _fit(request, features[train_rows], y_true[train_rows])
        hits = (classifier.logits(features[test_rows])[:, 0] > 0) == y_true[test_rows]
        return classifier, {
            "samples": len(hits),
            "accuracy": round(float(hits.mean()), 4),
            "accuracy_interval": share_interval(hits, units.tolist()),
        }

    train_rows, test_rows = group_folds(y_true, groups.tolist(), seed=request.seed)[0]
    classifier, grouped = fit_and_score(train_rows, test_rows, groups[test_rows])
    shuffled = np.random.default_rng(request.seed).permutation(len(y_true))
    tenth, rest = np.split(shuffled, [len(y_true) // 10])
    scores = {"grouped_split": grouped, "random_split": fit_and_score(rest, tenth, tenth)[1]}
    card = ModelCard(
        task=Vehicles.task,
        method=request.method,
        labels=LABELS,
        scores=scores,
        training=describe_training(request, len(train_rows)),
    )
    save_model(request.out, card, {HEAD: classifier.to_onnx(grid)}, overwrite=request.overwrite)
    return scores


def _fit(request: Training, features: Array, y_true: Array) -> Mlp:
    if request.method not in COMPONENTS:
        return Mlp.fit(
            features,
            y_true,
            HIDDEN,
            learning_rate_init=LEARNING_RATE,
            batch_size=max(min(200, len(y_true) // 20), 1),
            max_iter=request.epochs or EPOCHS,
            random_state=request.seed,
        )
    standardise = Standardiser.fit(features)
    solver = "covariance_eigh" if len(features) > features.shape[1] else "full"
    pca = PCA(min(COMPONENTS[request.method], *features.shape), svd_solver=solver)
    svc = LinearSVC(C=PENALTY, dual=True, random_state=request.seed)
    fit_estimator(svc, pca.fit_transform(standardise(features)), y_true)
    # PCA is linear, so it folds into the SVM's weights and costs nothing.
    layer = MARGIN_LOGIT * (svc.coef_ @ pca.components_).T, MARGIN_LOGIT * svc.intercept_
    return Mlp([layer]).after(standardise)
