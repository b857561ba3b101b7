"""The paper's methods. Each answers at once, and knows only the sensors of its logs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from tqdm import tqdm

from road_context_ros.core.signal_frames import SignalFrames
from road_context_ros.core.types import Json
from road_context_ros.passage.features import Features
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.train import fitting
from road_context_ros.passage.train.detector import TrainedDetector
from road_context_ros.passage.train.network import Architecture, RecurrentNetwork
from road_context_ros.passage.train.run import Fold, run, tuned_voting
from road_context_ros.passage.train.tuning import (
    LATEST_ANSWER,
    OPENINGS,
    choose_post_processing,
)
from road_context_ros.task import Training
from road_context_ros.training.loop import Trainer
from road_context_ros.training.mlp import fit_estimator
from road_context_ros.training.onnx_graphs import IR_VERSION, OPSET

EPOCHS, FOLDS = 40, 3
WINDOWS = (4, 8, 16)
FINAL = Architecture("lstm", 32, dense=(16, 8), dropout=0.2)
CLASSIFIERS = {
    "trees": partial(GradientBoostingClassifier, max_depth=4, max_features=0.3),
    "logistic": partial(LogisticRegression, max_iter=300),
    "network": partial(MLPClassifier, (12,), solver="lbfgs", max_iter=150),
}

Fit: TypeAlias = Callable[[Trainer, Sequence[SignalFrames], Features], TrainedDetector]


def train_voting(request: Training, settings: PassageSettings) -> Json:
    def build(_: Trainer, folds: Sequence[Fold]) -> TrainedDetector:
        return tuned_voting(SignalFrames.join([lane for f in folds for lane in f.validation]))

    return run(request, settings, build, fold_count=FOLDS)


def train_classifier(request: Training, settings: PassageSettings, kind: str, window: bool) -> Json:
    fit = partial(_fit_classifier, CLASSIFIERS[kind])
    choices = [Features(frames) for frames in (WINDOWS if window else [1])]
    return run(request, settings, partial(_cross_validate, fit, choices, False), fold_count=FOLDS)


def train_recurrent(request: Training, settings: PassageSettings, cell: str) -> Json:
    fit = partial(_fit_recurrent, Architecture(cell, 8), fitting.squared_error())
    build = partial(_cross_validate, fit, [Features()], False)
    return run(request, settings, build, fold_count=FOLDS)


def train_final(
    request: Training,
    settings: PassageSettings,
    weighted: bool,
    derivative_penalty: float,
    input_filter: int,
) -> Json:
    fit = partial(_fit_recurrent, FINAL, fitting.squared_error(weighted, derivative_penalty))
    build = partial(_cross_validate, fit, [Features(input_filter=input_filter)], True)
    return run(request, settings, build, fold_count=FOLDS)


def _fit_classifier(
    make: Callable[..., Any], trainer: Trainer, lanes: Sequence[SignalFrames], features: Features
) -> TrainedDetector:
    lane = SignalFrames.join(lanes)
    given = np.concatenate([part.astype(np.int8) for part in features.from_start(lane.states)])
    rows = np.column_stack((given, lane.reference))
    # Binary signals repeat a few patterns, so each is fitted once, weighted by its count.
    _, first, counts = np.unique(
        rows.view(f"V{rows.shape[1]}")[:, 0], return_index=True, return_counts=True
    )
    classifier, inputs = make(random_state=trainer.request.seed), rows[first, :-1].astype("f")
    fit_estimator(classifier, inputs, rows[first, -1], sample_weight=counts)
    graph = to_onnx(
        classifier,
        initial_types=[("features", FloatTensorType([None, features.size]))],
        options={"zipmap": False},
        target_opset=OPSET,
    )
    graph.ir_version = IR_VERSION
    return TrainedDetector(graph.SerializeToString(), features)


def _fit_recurrent(
    architecture: Architecture,
    loss: fitting.Loss,
    trainer: Trainer,
    lanes: Sequence[SignalFrames],
    features: Features,
) -> TrainedDetector:
    network, delay = RecurrentNetwork(features.size, architecture), 2 * features.input_filter
    fitting.fit_network(
        trainer,
        network,
        lambda random: SignalFrames.join(random.sample(lanes, len(lanes))),
        lane_frames=sum(map(len, lanes)),
        features=features,
        delay=delay,
        loss=loss,
        learning_rate=0.02,
        epochs=trainer.request.epochs or EPOCHS,
    )
    return TrainedDetector.of(network, features, delay)


def _cross_validate(
    fit: Fit, choices: Sequence[Features], filtered: bool, trainer: Trainer, folds: Sequence[Fold]
) -> TrainedDetector:
    """Choose window, threshold and filter on PQ by cross-validation, then fit on all logs."""
    validation, tried = [SignalFrames.join(fold.validation) for fold in folds], []
    for features in tqdm(choices, "cross-validating", leave=False, delay=1):
        outputs = []
        for fold, lane in zip(folds, validation, strict=True):
            model = fit(trainer, fold.train, features).model()
            outputs.append(np.pad(model.probabilities(lane.states), (0, model.delay)))
        quality, post_processing = choose_post_processing(
            np.concatenate(outputs),
            SignalFrames.join(validation),
            closings=range(LATEST_ANSWER - model.delay + 1) if filtered else (0,),
            openings=OPENINGS if filtered else (0,),
        )
        tried.append((quality, features, post_processing))
    _, features, post_processing = max(tried, key=lambda choice: choice[0])
    fitted = fit(trainer, [*folds[0].train, *folds[0].validation], features)
    return replace(fitted, post_processing=post_processing)
