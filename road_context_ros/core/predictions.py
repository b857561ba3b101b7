"""What a model makes of one input on its own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np

from road_context_ros.core.results import Label
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json

L = TypeVar("L", bound=Label)


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Prediction:
    """What every model's `predict` returns. Each kind of model adds its own fields."""

    status: Status

    def to_json(self) -> Json:
        """The line that `road-context predict` prints, less `file`."""
        return {"status": int(self.status), "reason": self.status.reason}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prediction) and self.to_json() == other.to_json()


@dataclass(frozen=True, eq=False)
class Classification(Prediction, Generic[L]):
    """One of `classes`, or UNKNOWN unless the status is OK."""

    classes: type[L]
    scores: Array
    """Each class's probability, in the order of `classes`."""
    outputs: Mapping[str, Array] = field(default_factory=dict, repr=False)
    """Everything that the networks gave."""

    @property
    def top_class(self) -> L:
        return self.classes(int(self.scores.argmax()) + 1 if self.status is Status.OK else 0)

    @property
    def label(self) -> str:
        return self.top_class.text

    @property
    def probabilities(self) -> dict[str, float]:
        return dict(zip(self.classes.texts(), self.scores.tolist(), strict=True))

    @property
    def confidence(self) -> float:
        return float(self.scores.max()) if self.status is Status.OK else math.nan

    def with_scores(self, scores: Array) -> "Classification[L]":
        return replace(self, scores=scores)

    def to_json(self) -> Json:
        return {"label": self.label, "probabilities": self.probabilities} | super().to_json()
