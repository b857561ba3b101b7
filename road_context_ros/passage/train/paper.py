"""The paper's methods. Each answers at once, and knows only the sensors of its logs."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

import numpy as np
from onnx.helper import make_node
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from tqdm import tqdm

from road_context_ros.core.signal_frames import SignalFrames
from road_context_ros.passage.features import Features
from road_context_ros.passage.train import fitting
from road_context_ros.passage.train.candidate import TrainedDetector
from road_context_ros.passage.train.folds import Fold
from road_context_ros.passage.train.network import CELLS, Architecture, RecurrentNetwork
from road_context_ros.passage.train.tuning import (
    LATEST_ANSWER,
    OPENINGS,
    THRESHOLDS,
    choose_decision,
)
from road_context_ros.training.onnx_graphs import IR_VERSION, OPSET, build_graph

EPOCHS = 40
WINDOWS = (4, 8, 16)
FINAL = Architecture("lstm", 32, dense=(16, 8), dropout=0.2)

Fit = Callable[[Sequence[SignalFrames], Features, int | None, int], TrainedDetector]
"""From lanes, features, epochs and a seed."""


def _fit_voting(
    lanes: Sequence[SignalFrames], features: Features, epochs: int | None, seed: int
) -> TrainedDetector:
    """The output is the share of sensors that say occupied, so the threshold is the quorum."""
    weights = {
        "votes": np.array([[0.5, 0.5, 0.5, 0, 0.5, 0.5, 0.5, 0]], np.float32).T,
        "voters": np.array([[0, 0, 0, 0, 1, 1, 1, 0]], np.float32).T,
        "one": np.ones(1, np.float32),
    }
    nodes = [
        make_node("MatMul", ["features", "votes"], ["ayes"]),
        make_node("MatMul", ["features", "voters"], ["present"]),
        make_node("Max", ["present", "one"], ["divisor"]),
        make_node("Div", ["ayes", "divisor"], ["probabilities"]),
    ]
    graph = build_graph(nodes, {"features": ("frames", features.size)}, ["probabilities"], weights)
    return TrainedDetector(graph, features)


def _fit_classifier(
    make: Callable[..., Any],
    lanes: Sequence[SignalFrames],
    features: Features,
    epochs: int | None,
    seed: int,
) -> TrainedDetector:
    lane = SignalFrames.join(lanes)
    given = np.concatenate([part.astype(np.int8) for part in features.from_start(lane.states)])
    rows = np.column_stack((given, lane.reference))
    # Binary signals repeat a few patterns, so each is fitted once, weighted by its count.
    _, first, counts = np.unique(
        rows.view(f"V{rows.shape[1]}")[:, 0], return_index=True, return_counts=True
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        classifier = make(random_state=seed).fit(
            rows[first, :-1].astype(np.float32), rows[first, -1], sample_weight=counts
        )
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
    lanes: Sequence[SignalFrames],
    features: Features,
    epochs: int | None,
    seed: int,
    *,
    weighted: bool = False,
    derivative_penalty: float = 0.0,
) -> TrainedDetector:
    network, random = RecurrentNetwork(features.size, architecture), Random(seed)
    delay = 2 * features.input_filter
    steps_an_epoch = -(-sum(map(len, lanes)) // (fitting.ROWS * fitting.STRETCH))
    fitting.fit_network(
        network,
        lambda: SignalFrames.join(random.sample(lanes, len(lanes))),
        features=features,
        delay=delay,
        loss=fitting.squared_error(weighted=weighted, derivative_penalty=derivative_penalty),
        learning_rate=0.02,
        schedule=fitting.for_steps((epochs or EPOCHS) * steps_an_epoch),
    )
    return TrainedDetector.of(network, features, delay)


@dataclass(frozen=True)
class Method:
    fit: Fit
    choices: tuple[Features, ...] = (Features(),)
    filtered: bool = False
    thresholds: tuple[float, ...] = THRESHOLDS

    def build(
        self, folds: Sequence[Fold], *, epochs: int | None = None, seed: int
    ) -> TrainedDetector:
        """Choose window, threshold and filter on PQ by cross-validation, then fit on all logs."""
        unseen = [SignalFrames.join(fold.unseen) for fold in folds]
        tried = []
        fits = len(self.choices) * len(folds) + 1
        with tqdm(desc="fitting", total=fits, unit="model", leave=False, delay=1) as progress:
            for features in self.choices:
                outputs = []
                for fold, lane in zip(folds, unseen, strict=True):
                    model = self.fit(fold.seen, features, epochs, seed).model()
                    outputs.append(np.pad(model.probabilities(lane.states), (0, model.delay)))
                    progress.update()
                found, decision = choose_decision(
                    np.concatenate(outputs),
                    SignalFrames.join(unseen),
                    thresholds=self.thresholds,
                    closings=range(LATEST_ANSWER - model.delay + 1) if self.filtered else (0,),
                    openings=OPENINGS if self.filtered else (0,),
                )
                tried.append((found, features, decision))
            _, features, decision = max(tried, key=lambda choice: choice[0])
            fitted = self.fit([*folds[0].seen, *folds[0].unseen], features, epochs, seed)
        return replace(fitted, decision=decision)


_CLASSIFIERS = {
    "trees": partial(GradientBoostingClassifier, max_depth=4, max_features=0.3),
    "logistic": partial(LogisticRegression, max_iter=300),
    "network": partial(MLPClassifier, (12,), solver="lbfgs", max_iter=150),
}
_final = partial(_fit_recurrent, FINAL)

PAPER_METHODS = {
    "voting": Method(_fit_voting, filtered=True, thresholds=(0.4, 0.6)),
    **{
        name + suffix: Method(partial(_fit_classifier, make), tuple(map(Features, windows)))
        for name, make in _CLASSIFIERS.items()
        for suffix, windows in (("", (1,)), ("-window", WINDOWS))
    },
    **{cell: Method(partial(_fit_recurrent, Architecture(cell, 8))) for cell in CELLS},
    "final": Method(_final, filtered=True),
    "final-weighted": Method(partial(_final, weighted=True), filtered=True),
    "final-derivative": Method(partial(_final, derivative_penalty=1.0), filtered=True),
    "final-input-filter": Method(_final, (Features(input_filter=2),), filtered=True),
}
