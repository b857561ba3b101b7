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
from road_context_ros.training.linear_head import balanced_weights
from road_context_ros.training.svm import OneVsOneSVC, kernel

LEVELS = len(Level.texts())
RIDGE = 1.0
"""The paper's plain pseudo-inverse would fit noise exactly, with more nodes than samples."""
SHARPNESS = 4.0
"""From an ELM's outputs, which aim at 0 and 1, to logits."""
PENALTY = 1.0
SHRINKAGE = 1e-3


class Standardise(nn.Module):
    def __init__(self, inputs: Tensor) -> None:
        super().__init__()
        spread = inputs.std(0, correction=0)
        self.centre = nn.Buffer(inputs.mean(0))
        # A bin that was nearly always empty must not shout when it is not.
        self.spread = nn.Buffer((spread + 0.1 * spread.mean()).clamp(min=1e-6))

    def forward(self, inputs: Tensor) -> Tensor:
        return (inputs - self.centre) / self.spread


class ExtremeLearningMachine(nn.Module):
    """A random sigmoid layer, twice as wide as the input, and least squares on it."""

    def __init__(self, inputs: Tensor, truth: Array) -> None:
        super().__init__()
        width = inputs.shape[1]
        self.standardise = Standardise(inputs)
        self.weights = nn.Buffer(torch.randn(width, 2 * width) / width**0.5)
        self.biases = nn.Buffer(2 * torch.rand(2 * width) - 1)
        hidden = self._hidden(inputs).double()
        weighted = hidden.T * torch.from_numpy(balanced_weights(truth))
        targets = functional.one_hot(torch.from_numpy(truth), LEVELS).double()
        normal = weighted @ hidden + RIDGE * torch.eye(2 * width)
        self.beta = nn.Buffer(torch.linalg.solve(normal, weighted @ targets).float())

    def forward(self, inputs: Tensor) -> Tensor:
        return self._hidden(inputs) @ self.beta

    def _hidden(self, inputs: Tensor) -> Tensor:
        return torch.sigmoid(self.standardise(inputs) @ self.weights + self.biases)


class ElmLogits(ExtremeLearningMachine):
    def forward(self, inputs: Tensor) -> Tensor:
        return SHARPNESS * super().forward(inputs)


class SupportVectorMachine(nn.Module):
    def __init__(self, inputs: Tensor, truth: Array) -> None:
        super().__init__()
        self.standardise = Standardise(inputs)
        self.points = nn.Buffer(self.standardise(inputs))
        self.gamma = 1 / inputs.shape[1]
        gram = kernel(self.points, self.points, self.gamma)
        self.pairwise_svc = OneVsOneSVC(gram, truth, PENALTY, LEVELS, balanced=True)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.pairwise_svc.forward(kernel(self.standardise(inputs), self.points, self.gamma))


def canonical_directions(confidences: Tensor, truth: Array) -> Tensor:
    """CCA: the blends of the confidences that correlate best with their ideal form.

    The ideal repeats the true level once a cue, so only LEVELS - 1 blends correlate at all.
    """
    width = confidences.shape[1]
    ideal = np.tile(np.eye(LEVELS)[truth], width // LEVELS)
    joint = np.cov(confidences.numpy(), ideal, rowvar=False, aweights=balanced_weights(truth))
    own, cross, ideals = joint[:width, :width], joint[:width, width:], joint[width:, width:]
    explained = cross @ np.linalg.pinv(ideals, 1e-8) @ cross.T
    vectors = scipy.linalg.eigh(explained, own + SHRINKAGE * np.eye(width))[1]
    return torch.from_numpy(vectors[:, 1 - LEVELS :]).float()


class Recipe(NamedTuple):
    correlate: bool
    last: Callable[[Tensor, Array], nn.Module]


class LateFusion(nn.Module):
    """An ELM for each feature, and a last classifier on their 15 confidences."""

    def __init__(
        self,
        features: Sequence[Tensor],
        truth: Array,
        folds: Sequence[tuple[Array, Array]],
        recipe: Recipe,
    ) -> None:
        super().__init__()
        self.machines = nn.ModuleList(ExtremeLearningMachine(rows, truth) for rows in features)
        # An ELM is too sure of what it was fitted on, so the fusion learns from what it was not.
        unseen = torch.zeros(len(truth), len(features), LEVELS)
        for fitted, scored in folds:
            for cue, rows in enumerate(features):
                machine = ExtremeLearningMachine(rows[fitted], truth[fitted])
                unseen[scored, cue] = machine(rows[scored])
        confidences = unseen.flatten(1)
        unchanged = torch.eye(confidences.shape[1])
        self.blend = nn.Buffer(
            canonical_directions(confidences, truth) if recipe.correlate else unchanged
        )
        self.last = recipe.last(confidences @ self.blend, truth)

    def forward(self, *features: Tensor) -> tuple[Tensor, Tensor]:
        pairs = zip(self.machines, features, strict=True)
        confidences = torch.stack([machine(rows) for machine, rows in pairs], 1)
        return self.last(confidences.flatten(1) @ self.blend), (SHARPNESS * confidences).softmax(2)


class EarlyFusion(nn.Module):
    """One ELM on all five features, end to end."""

    def __init__(self, features: Sequence[Tensor], truth: Array) -> None:
        super().__init__()
        self.scales = nn.ModuleList(map(Standardise, features))
        self.machine = ElmLogits(self._joined(features), truth)

    def forward(self, *features: Tensor) -> tuple[Tensor]:
        return (self.machine(self._joined(features)),)

    def _joined(self, features: Sequence[Tensor]) -> Tensor:
        return torch.cat(
            [scale(rows) for scale, rows in zip(self.scales, features, strict=True)], 1
        )


LATE_RECIPES = {
    "cca-svm": Recipe(correlate=True, last=SupportVectorMachine),
    "cca-elm": Recipe(correlate=True, last=ElmLogits),
    "late-svm": Recipe(correlate=False, last=SupportVectorMachine),
    "late-elm": Recipe(correlate=False, last=ElmLogits),
}
