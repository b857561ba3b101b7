"""Kernel SVMs, one against one. scikit-learn fits them, and they run as networks."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch
from sklearn.svm import SVC
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.core.types import Array

MARGIN_LOGIT = 3.0
"""From a decision value to a logit: a point on the margin gets a probability of 0.95."""


class Kernel(NamedTuple):
    """`linear`, `cubic` or `rbf`, as scikit-learn defines them."""

    kind: str
    gamma: float = 1.0

    def __call__(self, points: Tensor, others: Tensor) -> Tensor:
        products = points @ others.T
        if self.kind == "rbf":
            distances = (points**2).sum(1, keepdim=True) + (others**2).sum(1) - 2 * products
            return torch.exp(-self.gamma * distances)
        return (self.gamma * products) ** 3 if self.kind == "cubic" else products


class OneVsOneSVC(nn.Module):
    """An SVM for each pair of classes, on a precomputed kernel matrix.

    A class's logit is the sum of its pairwise log probabilities.
    """

    weights: Tensor

    def __init__(
        self, gram: Tensor, y_true: Array, penalty: float, classes: int, *, balanced: bool = False
    ) -> None:
        super().__init__()
        pairs = list(combinations(np.unique(y_true), 2))
        weights, biases = np.zeros((len(y_true), len(pairs))), np.zeros(len(pairs))
        sides = np.zeros((2, len(pairs), classes))
        svc = SVC(C=penalty, kernel="precomputed", class_weight="balanced" if balanced else None)
        for pair, (first, second) in enumerate(pairs):
            rows = np.flatnonzero(np.isin(y_true, (first, second)))
            svc.fit(gram.numpy()[np.ix_(rows, rows)], y_true[rows] == first)
            weights[rows[svc.support_], pair], biases[pair] = svc.dual_coef_[0], svc.intercept_[0]
            sides[0, pair, first] = sides[1, pair, second] = 1
        self.weights = nn.Buffer(torch.tensor(weights).float())
        self.biases = nn.Buffer(torch.tensor(biases).float())
        self.sides = nn.Buffer(torch.tensor(sides).float().flatten(0, 1))
        self.absent_classes = nn.Buffer(-100.0 * (self.sides.sum(0) == 0))

    def forward(self, kernel_matrix: Tensor) -> Tensor:
        margins = MARGIN_LOGIT * (kernel_matrix @ self.weights + self.biases)
        losses = functional.softplus(torch.cat([-margins, margins], 1))
        return self.absent_classes - losses @ self.sides


class KernelSVC(OneVsOneSVC):
    """From points to logits. Of its training points it keeps only the support vectors.

    With the linear kernel it keeps none, but one weighted sum of them for each pair of classes.
    """

    def __init__(
        self,
        points: Tensor,
        y_true: Array,
        kernel: Kernel,
        penalty: float,
        classes: int,
        *,
        balanced: bool = False,
    ) -> None:
        super().__init__(kernel(points, points), y_true, penalty, classes, balanced=balanced)
        self.kernel = kernel
        if kernel.kind == "linear":
            vectors, self.weights = self.weights.T @ points, torch.eye(len(self.biases))
        else:
            support = self.weights.any(1)
            vectors, self.weights = points[support], self.weights[support]
        self.vectors = nn.Buffer(vectors)

    def forward(self, points: Tensor) -> Tensor:
        return super().forward(self.kernel(points, self.vectors))


def out_of_fold_logits(
    gram: Tensor, y_true: Array, penalty: float, classes: int, folds: Iterable[tuple[Array, Array]]
) -> Array:
    logits = np.zeros((len(y_true), classes))
    for train, test in folds:
        svc = OneVsOneSVC(gram[train][:, train], y_true[train], penalty, classes)
        logits[test] = svc(gram[test][:, train])
    return logits
