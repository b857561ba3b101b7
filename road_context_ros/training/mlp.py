"""Small ReLU networks that scikit-learn fits, and their export."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx.helper import make_node
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from road_context_ros.core.types import Array
from road_context_ros.training.onnx_graphs import build_graph
from road_context_ros.training.standardiser import Standardiser


def fit_estimator(estimator: Any, *data: Array, **options: Array) -> Any:
    """`estimator.fit`, for a budget of iterations that is not meant to converge."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        # scikit-learn swallows Ctrl-C with this warning, and gives half a model.
        warnings.filterwarnings("error", "Training interrupted")
        try:
            return estimator.fit(*data, **options)
        except UserWarning:
            raise KeyboardInterrupt from None


class Mlp(NamedTuple):
    """A multilayer perceptron. With one layer, it is a linear classifier."""

    layers: Sequence[tuple[Array, Array]]
    """Weights, as inputs x outputs, and biases."""

    @classmethod
    def fit(cls, features: Array, y_true: Array, hidden: Sequence[int], **options: Any) -> "Mlp":
        """`options` are MLPClassifier's. Two classes get one logit."""
        standardise = Standardiser.fit(features)
        network = fit_estimator(MLPClassifier(hidden, **options), standardise(features), y_true)
        return cls(list(zip(network.coefs_, network.intercepts_, strict=True))).after(standardise)

    def after(self, standardise: Standardiser) -> "Mlp":
        """The network for raw features: standardising folds into the first layer."""
        (weights, biases), *others = self.layers
        weights = weights / standardise.std[:, np.newaxis]
        return Mlp([(weights, biases - standardise.mean @ weights), *others])

    def logits(self, features: Array) -> Array:
        for index, (weights, biases) in enumerate(self.layers):
            features = (features.clip(0) if index else features) @ weights.astype("f") + biases
        return features

    def to_onnx(self, window: Sequence[int] = ()) -> bytes:
        """From `features` to `logits`. With a CxHxW `window`, it slides over a feature map."""
        nodes, source = [], "features"
        stored: dict[str, Array] = {}
        for index, (weights, biases) in enumerate(self.layers):
            if index:
                nodes.append(make_node("Relu", [source], [source := f"hidden{index}"]))
            if window:
                weights = weights.T.reshape(-1, *((len(weights), 1, 1) if index else window))
            own = {f"weights{index}": weights.astype("f"), f"biases{index}": biases.astype("f")}
            output = "logits" if index == len(self.layers) - 1 else f"sums{index}"
            nodes.append(make_node("Conv" if window else "Gemm", [source, *own], [output]))
            stored, source = stored | own, output
        shape: Sequence[int | str] = (
            (1, window[0], "rows", "columns") if window else (1, len(self.layers[0][0]))
        )
        return build_graph(nodes, {"features": shape}, ["logits"], stored)
