"""The paper's classifiers. Each is fitted as it is built, and then runs as a network."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg
import torch
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.core.results import Level
from road_context_ros.core.types import Array
from road_context_ros.training.export import Standardise
from road_context_ros.training.linear_head import balanced_weights
from road_context_ros.training.svm import Kernel, KernelSVC

LEVELS = len(Level.texts())
RIDGE = 1.0
"""The paper's plain pseudo-inverse would fit noise exactly, with more nodes than samples."""
LOGIT_SCALE = 4.0
"""From an ELM's outputs, which aim at 0 and 1, to logits."""
PENALTY = 1.0
SHRINKAGE = 1e-3


class ExtremeLearningMachine(nn.Module):
    """A random sigmoid layer, twice as wide as the input, and least squares on it."""

    def __init__(self, inputs: Tensor, y_true: Array) -> None:
        super().__init__()
        width = inputs.shape[1]
        self.standardise = Standardise.fit(inputs)
        self.weights = nn.Buffer(torch.randn(width, 2 * width) / width**0.5)
        self.biases = nn.Buffer(2 * torch.rand(2 * width) - 1)
        hidden = self._hidden(inputs).double()
        weighted = hidden.T * torch.from_numpy(balanced_weights(y_true))
        targets = functional.one_hot(torch.from_numpy(y_true), LEVELS).double()
        normal = weighted @ hidden + RIDGE * torch.eye(2 * width)
        self.beta = nn.Buffer(torch.linalg.solve(normal, weighted @ targets).float())

    def forward(self, inputs: Tensor) -> Tensor:
        return self._hidden(inputs) @ self.beta

    def _hidden(self, inputs: Tensor) -> Tensor:
        return torch.sigmoid(self.standardise(inputs) @ self.weights + self.biases)


class ElmLogits(ExtremeLearningMachine):
    """An ELM as a last classifier."""

    def forward(self, inputs: Tensor) -> Tensor:
        return LOGIT_SCALE * super().forward(inputs)


def support_vector_machine(inputs: Tensor, y_true: Array) -> nn.Module:
    standardise, kernel = Standardise.fit(inputs), Kernel("rbf", 1 / inputs.shape[1])
    svc = KernelSVC(standardise(inputs), y_true, kernel, PENALTY, LEVELS, balanced=True)
    return nn.Sequential(standardise, svc)


def canonical_directions(confidences: Tensor, y_true: Array) -> Tensor:
    """CCA: the projections of the confidences that correlate best with their ideal form.

    The ideal repeats the true level once a cue, so only LEVELS - 1 projections correlate at all.
    """
    width = confidences.shape[1]
    ideal = np.tile(np.eye(LEVELS)[y_true], width // LEVELS)
    joint = np.cov(confidences.numpy(), ideal, rowvar=False, aweights=balanced_weights(y_true))
    own, cross, ideals = joint[:width, :width], joint[:width, width:], joint[width:, width:]
    explained = cross @ np.linalg.pinv(ideals, 1e-8) @ cross.T
    vectors = scipy.linalg.eigh(explained, own + SHRINKAGE * np.eye(width))[1]
    return torch.from_numpy(vectors[:, 1 - LEVELS :]).float()


class FusionRecipe(NamedTuple):
    """Whether CCA is used, and how the last classifier is fitted."""

    correlate: bool
    last: Callable[[Tensor, Array], nn.Module]


class LateFusion(nn.Module):
    """An ELM for each feature, and a last classifier on their 15 confidences."""

    def __init__(
        self,
        features: Sequence[Tensor],
        y_true: Array,
        folds: Sequence[tuple[Array, Array]],
        recipe: FusionRecipe,
    ) -> None:
        super().__init__()
        self.machines = nn.ModuleList(ExtremeLearningMachine(rows, y_true) for rows in features)
        # Stacking: the fusion learns from out-of-fold confidences, as an ELM is overconfident.
        out_of_fold = torch.zeros(len(y_true), len(features), LEVELS)
        for train, test in folds:
            for cue, rows in enumerate(features):
                machine = ExtremeLearningMachine(rows[train], y_true[train])
                out_of_fold[test, cue] = machine(rows[test])
        confidences = out_of_fold.flatten(1)
        unchanged = torch.eye(confidences.shape[1])
        self.projection = nn.Buffer(
            canonical_directions(confidences, y_true) if recipe.correlate else unchanged
        )
        self.last = recipe.last(confidences @ self.projection, y_true)

    def forward(self, *features: Tensor) -> tuple[Tensor, Tensor]:
        pairs = zip(self.machines, features, strict=True)
        confidences = torch.stack([machine(rows) for machine, rows in pairs], 1)
        return self.last(confidences.flatten(1) @ self.projection), (
            LOGIT_SCALE * confidences
        ).softmax(2)


class EarlyFusion(nn.Module):
    """One ELM on all five features, end to end."""

    def __init__(self, features: Sequence[Tensor], y_true: Array) -> None:
        super().__init__()
        self.scales = nn.ModuleList(map(Standardise.fit, features))
        self.machine = ElmLogits(self._joined(features), y_true)

    def forward(self, *features: Tensor) -> tuple[Tensor]:
        return (self.machine(self._joined(features)),)

    def _joined(self, features: Sequence[Tensor]) -> Tensor:
        return torch.cat(
            [scale(rows) for scale, rows in zip(self.scales, features, strict=True)], 1
        )


LATE_RECIPES = {
    "cca-svm": FusionRecipe(correlate=True, last=support_vector_machine),
    "cca-elm": FusionRecipe(correlate=True, last=ElmLogits),
    "late-svm": FusionRecipe(correlate=False, last=support_vector_machine),
    "late-elm": FusionRecipe(correlate=False, last=ElmLogits),
}
