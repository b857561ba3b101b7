"""A head on an embedding: a linear probe, and an OOD score by the nearest prototype."""

from dataclasses import dataclass

import numpy as np
from onnx.helper import make_node
from scipy.optimize import minimize, minimize_scalar
from sklearn.cluster import KMeans

from road_context_ros.core.predictions import softmax
from road_context_ros.core.types import Array
from road_context_ros.evaluation.metrics import log_loss
from road_context_ros.training.onnx_graphs import build_graph, stored_weights


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))


@dataclass(frozen=True)
class LinearHead:
    """Takes the backbone's `embedding`, 1xD, and scales it to unit length."""

    weights: Array
    """(D + 1) x classes, with the bias last."""
    prototypes: Array
    """k-means centres of the training images. A shorter one than unit needs a closer match."""

    @classmethod
    def from_onnx(cls, network: bytes) -> "LinearHead":
        stored = stored_weights(network)
        return cls(np.vstack([stored["weights"], stored["bias"]]), stored["prototypes"].T)

    def predict(self, embeddings: Array) -> tuple[Array, Array]:
        """The logits and the OOD scores, as the exported head gives them."""
        return logits_of(self.weights, embeddings), ood_scores(self.prototypes, embeddings)

    def to_onnx(self) -> bytes:
        nodes = [
            make_node("LpNormalization", ["embedding"], ["direction"]),
            make_node("Gemm", ["direction", "weights", "bias"], ["logits"]),
            make_node("MatMul", ["direction", "prototypes"], ["similarity"]),
            make_node("ReduceMax", ["similarity"], ["nearest"]),
            make_node("Sub", ["one", "nearest"], ["strangeness"]),
        ]
        weights = {
            "weights": self.weights[:-1],
            "bias": self.weights[-1],
            "prototypes": self.prototypes.T,
            "one": np.ones(1),
        }
        return build_graph(
            nodes,
            {"embedding": (1, len(self.weights) - 1)},
            ["logits", "strangeness"],
            {name: values.astype(np.float32) for name, values in weights.items()},
        )


def logits_of(weights: Array, embeddings: Array) -> Array:
    return np.asarray(unit(embeddings) @ weights[:-1] + weights[-1])


def ood_scores(prototypes: Array, embeddings: Array) -> Array:
    return np.asarray(1 - (unit(embeddings) @ prototypes.T).max(axis=1))


def balanced_weights(y_true: Array) -> Array:
    """Each sample's weight, such that every class counts alike."""
    counts = np.bincount(y_true)
    return np.asarray(len(y_true) / np.count_nonzero(counts) / counts[y_true])


def fit_weights(
    embeddings: Array,
    targets: Array,
    *,
    l2: float,
    start: Array | None = None,
    sample_weights: Array | None = None,
) -> Array:
    """Logistic regression on soft `targets`, with an L2 penalty about `start` (L2-SP) or zero.

    scikit-learn penalises only about zero, which would forget the model being adapted.
    """
    inputs = np.column_stack([unit(embeddings), np.ones(len(embeddings))])
    origin = np.zeros((inputs.shape[1], targets.shape[1])) if start is None else start
    weight = np.ones((len(inputs), 1)) if sample_weights is None else sample_weights[:, np.newaxis]

    def loss_and_gradient(flat: Array) -> tuple[float, Array]:
        change = flat.reshape(origin.shape)
        probabilities = softmax(inputs @ (origin + change))
        loss = -(weight * targets * np.log(probabilities.clip(1e-300))).sum() + l2 * flat @ flat / 2
        return loss, (inputs.T @ (weight * (probabilities - targets)) + l2 * change).ravel()

    best = minimize(loss_and_gradient, np.zeros(origin.size), jac=True, method="L-BFGS-B")
    return np.asarray(origin + best.x.reshape(origin.shape))


def fit_prototypes(embeddings: Array, count: int, seed: int = 0) -> Array:
    directions = np.unique(unit(embeddings), axis=0)
    clusters = KMeans(min(count, len(directions)), n_init=1, random_state=seed).fit(directions)
    return unit(clusters.cluster_centers_)


def fit_temperature(logits: Array, y_true: Array) -> float:
    """The divisor of held-out logits that gives the least log loss."""
    best = minimize_scalar(lambda t: log_loss(softmax(logits / t), y_true), bounds=(0.5, 10))
    return round(float(best.x), 3)
