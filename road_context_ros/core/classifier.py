"""Judging one picture with a model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from road_context_ros.core.chain import Chain
from road_context_ros.core.errors import InputError, blaming
from road_context_ros.core.model import CARD, Model
from road_context_ros.core.picture import Array, Picture
from road_context_ros.core.picture_quality import picture_fault
from road_context_ros.core.results import Label
from road_context_ros.core.runtime import Runtime
from road_context_ros.core.status import Status

L = TypeVar("L", bound=Label)


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Verdict:
    status: Status
    probabilities: Array
    outputs: Mapping[str, Array] = field(default_factory=dict)
    """Everything that the networks gave."""

    @classmethod
    def stale(cls, classes: type[Label]) -> "Verdict":
        return cls(Status.STALE, np.full(len(classes.texts()), np.nan))

    def label(self, classes: type[L]) -> L:
        return classes(int(self.probabilities.argmax()) + 1 if self.status is Status.OK else 0)

    @property
    def confidence(self) -> float:
        return float(self.probabilities.max()) if self.status is Status.OK else math.nan

    def with_probabilities(self, probabilities: Array) -> "Verdict":
        return replace(self, probabilities=probabilities)


class Classifier(Chain):
    """The head gives `logits`, which are divided by the card's `temperature`.

    It may give `strangeness`, which makes a picture unfamiliar above `strangeness_limit`.
    """

    def __init__(self, model: Model, classes: type[Label], runtime: Runtime) -> None:
        self.classes = classes
        card = model.card
        with blaming(model.folder / CARD, KeyError, TypeError, ValueError):
            if tuple(card.labels) != classes.texts():
                raise InputError(f"the labels must be {', '.join(classes.texts())}, in that order")
            self._temperature = float(card.calibration.get("temperature", 1.0))
            self._limit = float(card.calibration.get("strangeness_limit", math.inf))
        super().__init__(model, runtime)

    def judge(self, picture: Picture) -> Verdict:
        outputs = self.run(picture)
        status = picture_fault(picture)
        strangeness = outputs["strangeness"].item() if "strangeness" in outputs else 0.0
        if status is Status.OK and strangeness > self._limit:
            status = Status.UNFAMILIAR
        logits = outputs["logits"].ravel().astype(float)
        return Verdict(status, softmax(logits / self._temperature), outputs)
