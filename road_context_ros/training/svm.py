"""One-against-one SVMs. scikit-learn fits them, and they run as networks."""

from itertools import combinations

import numpy as np
import torch
from sklearn.svm import SVC
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.core.types import Array


def kernel(points: Tensor, others: Tensor, gamma: float | None) -> Tensor:
    products = points @ others.T
    if gamma is None:
        return products
    return torch.exp(gamma * (2 * products - (points**2).sum(1, keepdim=True) - (others**2).sum(1)))


class OneVsOneSVC(nn.Module):
    """One SVM for each pair of classes. A class's logit is its log chance of winning all duels."""

    def __init__(
        self, gram: Tensor, truth: Array, penalty: float, classes: int, *, balanced: bool = False
    ) -> None:
        super().__init__()
        pairs = list(combinations(np.unique(truth), 2))
        weights, biases = np.zeros((len(truth), len(pairs))), np.zeros(len(pairs))
        sides = np.zeros((2, len(pairs), classes))
        for pair_index, (first, second) in enumerate(pairs):
            rows = np.flatnonzero(np.isin(truth, (first, second)))
            machine = SVC(
                C=penalty, kernel="precomputed", class_weight="balanced" if balanced else None
            )
            machine.fit(gram.numpy()[np.ix_(rows, rows)], truth[rows] == first)
            weights[rows[machine.support_], pair_index] = machine.dual_coef_[0]
            biases[pair_index] = machine.intercept_[0]
            sides[0, pair_index, first] = sides[1, pair_index, second] = 1
        self.weights = nn.Buffer(torch.tensor(weights).float())
        self.biases = nn.Buffer(torch.tensor(biases).float())
        self.sides = nn.Buffer(torch.tensor(sides).float().flatten(0, 1))
        self.untaught = nn.Buffer(-100.0 * (self.sides.sum(0) == 0))

    def forward(self, likeness: Tensor) -> Tensor:
        # Tripled, a point on the margin wins its duel 95 times in 100.
        margins = 3 * (likeness @ self.weights + self.biases)
        return self.untaught - functional.softplus(torch.cat([-margins, margins], 1)) @ self.sides
