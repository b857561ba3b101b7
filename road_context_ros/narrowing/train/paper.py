"""Training the paper's method, or one of the four that it is compared with."""

from pathlib import Path

import numpy as np
import onnx
import torch

from road_context_ros.camera.detector import CellDetector
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Level, NarrowingLevel, Vehicles
from road_context_ros.core.types import Array, Json, Size
from road_context_ros.datasets.manifests import read_manifest
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import BACKBONE, ModelCard, ModelFolder, save_model
from road_context_ros.inference.network import Network
from road_context_ros.inference.runtime import Runtime
from road_context_ros.narrowing.depth import DEPTH, DepthEstimator
from road_context_ros.narrowing.evaluate import in_windows
from road_context_ros.narrowing.model import CUE_PROBABILITIES, Features
from road_context_ros.narrowing.paper import CUES, DETECTOR, look, window_features
from road_context_ros.narrowing.robustness import chosen_rows, robustness, stacked
from road_context_ros.narrowing.settings import NarrowingSettings
from road_context_ros.narrowing.train.paper_networks import LATE_RECIPES, EarlyFusion, LateFusion
from road_context_ros.task import Training
from road_context_ros.training.export import to_onnx
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.splits import group_folds

FREE_SIDE = 224
"""For a depth network that takes any size. Patches of 14 and of 32 pixels both divide it."""
MIN_GROUPS = 3
MAX_SAMPLES = 10_000
"""The SVM's memory grows with the square of this."""


def train(request: Training, settings: NarrowingSettings) -> Json:
    assert request.method
    method, labels = request.method, Level.texts()
    depth, depth_size = _depth_network(request.depth)
    examples = read_manifest(request.manifest, labels)
    y_true = np.array([labels.index(example.label) for example in examples])
    groups = np.array([example.group for example in examples])
    _check_amount(y_true, groups)
    vehicles = ModelFolder.load(Vehicles.task)
    with error_context(request.depth or DEPTH, Exception):
        depth_estimator = DepthEstimator(Network(depth), depth_size)
    detector = CellDetector(vehicles, Runtime())
    features = stacked(
        [
            window_features(window.add(time, look(example.image(), detector, depth_estimator)))
            for example, window, time in in_windows(examples)
        ]
    )

    torch.manual_seed(request.seed)
    folds = group_folds(y_true, groups.tolist(), seed=request.seed)
    networks = [_fit(method, chosen_rows(features, f), y_true[f], groups[f]) for f, _ in folds]

    def out_of_fold(given: Features) -> Array:
        logits = np.zeros((len(y_true), len(labels)))
        for network, (_, test) in zip(networks, folds, strict=True):
            logits[test] = network(*_tensors(chosen_rows(given, test)).values())[0]
        return softmax(logits)

    known = np.ones(len(y_true), bool)
    training = describe_training(request, len(y_true))
    card = ModelCard(
        task=NarrowingLevel.task,
        method=method,
        labels=list(labels),
        preprocessing=vehicles.card.preprocessing | {"depth_size": depth_size},
        scores={
            **class_scores(labels, y_true, out_of_fold(features), known, groups.tolist()),
            "robustness": robustness(lambda f: out_of_fold(f).argmax(axis=1), features, y_true),
        },
        training=training | {"depth": request.depth.name if request.depth else "default"},
    )
    head = to_onnx(
        _fit(method, features, y_true, groups),
        _tensors(chosen_rows(features, np.arange(1))),
        ["logits", CUE_PROBABILITIES] if method in LATE_RECIPES else ["logits"],
    )
    parts = {BACKBONE: vehicles.network(BACKBONE), DETECTOR: vehicles.network(HEAD), DEPTH: depth}
    save_model(request.out, card, parts | {HEAD: head}, overwrite=request.overwrite)
    return card.scores


def _check_amount(y_true: Array, groups: Array) -> None:
    if len(y_true) > MAX_SAMPLES:
        raise InputError(f"the paper's methods take {MAX_SAMPLES:,} frames, not {len(y_true):,}")
    group_counts = [len(set(groups[y_true == level])) for level in np.unique(y_true)]
    if len(group_counts) < 2 or sorted(group_counts)[-2] < MIN_GROUPS:
        raise InputError(
            f"the paper's methods need two or more levels with {MIN_GROUPS} groups each: "
            "to fit the ELMs, to fit their fusion, and to score"
        )


def _fit(method: str, features: Features, y_true: Array, groups: Array) -> torch.nn.Module:
    inputs = list(_tensors(features).values())
    if method not in LATE_RECIPES:
        return EarlyFusion(inputs, y_true)
    return LateFusion(inputs, y_true, group_folds(y_true, groups.tolist()), LATE_RECIPES[method])


def _tensors(features: Features) -> dict[str, torch.Tensor]:
    return {cue: torch.from_numpy(features[cue]) for cue in CUES}


def _depth_network(path: Path | None) -> tuple[bytes, Size]:
    """The user's ONNX file or the default, and the size of image that it takes."""
    with error_context(path or DEPTH, Exception):
        content = path.read_bytes() if path else ModelFolder.load(DEPTH).network(DEPTH)
        inputs = onnx.load_from_string(content).graph.input
        shape = [side.dim_value for port in inputs[:1] for side in port.type.tensor_type.shape.dim]
        if len(shape) != 4 or shape[1] not in {0, 3}:
            raise InputError(f"a depth network takes 1x3xHxW, not {shape}")
    return content, (shape[3] or FREE_SIDE, shape[2] or FREE_SIDE)
