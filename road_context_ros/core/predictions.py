"""What a model makes of one input on its own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from road_context_ros.core.results import Label
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array

L = TypeVar("L", bound=Label)


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Classification:
    status: Status
    probabilities: Array
    outputs: Mapping[str, Array] = field(default_factory=dict)
    """Everything that the networks gave."""

    @classmethod
    def stale(cls, classes: type[Label]) -> "Classification":
        return cls(Status.STALE, np.full(len(classes.texts()), np.nan))

    def label(self, classes: type[L]) -> L:
        return classes(int(self.probabilities.argmax()) + 1 if self.status is Status.OK else 0)

    @property
    def confidence(self) -> float:
        return float(self.probabilities.max()) if self.status is Status.OK else math.nan

    def with_probabilities(self, probabilities: Array) -> "Classification":
        return replace(self, probabilities=probabilities)
