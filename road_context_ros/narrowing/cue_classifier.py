"""A classifier that judges several cues apart, and then fuses their answers."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from typing import TypeAlias

from road_context_ros.camera.classifier import Classifier
from road_context_ros.core.predictions import Classification, softmax
from road_context_ros.core.results import Level
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array

Features: TypeAlias = Mapping[str, Array]
"""An array for each cue, by name."""

WINDOW = 3.0
"""Seconds."""
CUE_PROBABILITIES = "opinions"
"""The output with a row of probabilities for each cue. NaN where a cue has no opinion."""


class Window:
    """What the cues saw in the last three seconds. A still image is a window of one frame."""

    def __init__(self) -> None:
        self.times = deque[float]()
        self.frames = deque[Features]()

    def add(self, time: float, seen: Features) -> "Window":
        while self.times and not 0 <= time - self.times[0] < WINDOW:
            self.times.popleft()
            self.frames.popleft()
        self.times.append(time)
        self.frames.append(seen)
        return self


class CueClassifier(Classifier, ABC):
    """Its outputs hold what each cue saw in the frame, under the cue's name."""

    cues: tuple[str, ...]

    @abstractmethod
    def features(self, window: Window) -> Features:
        """One vector for each cue."""

    @abstractmethod
    def fuse(self, features: Features) -> dict[str, Array]:
        """`logits` and OPINIONS."""

    def predict_window(
        self, window: Window, time: float, prediction: Classification
    ) -> Classification:
        """A frame's verdict in the light of those before. An unusable frame is not remembered."""
        if prediction.status is not Status.OK:
            return prediction
        window.add(time, {cue: prediction.outputs[cue] for cue in self.cues})
        if (features := self.features(window)) is window.frames[-1]:
            return prediction
        fused = self.fuse(features)
        probabilities = softmax(fused["logits"].astype(float) / self._temperature)
        return Classification(Status.OK, probabilities, {**prediction.outputs, **fused})


def cue_confidences(classifier: CueClassifier, prediction: Classification) -> tuple[float, ...]:
    """Each cue's probability of the verdict's level."""
    if not (level := prediction.label(Level)):
        return (math.nan,) * len(classifier.cues)
    return tuple(prediction.outputs[CUE_PROBABILITIES][:, level - 1].tolist())
