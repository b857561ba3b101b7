"""A classifier that classifies several cues apart, and then fuses their answers (late fusion)."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from road_context_ros.camera.classifier import Classifier
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Level
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json

Features: TypeAlias = Mapping[str, Array]
"""An array for each cue, by name."""

WINDOW = 3.0
"""Seconds."""
CUE_PROBABILITIES = "opinions"
"""The output with a row of probabilities for each cue. NaN where a cue abstains."""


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


@dataclass(frozen=True, eq=False)
class CueClassification(Classification[Level]):
    """A level, and how far each cue agrees with it."""

    cues: tuple[str, ...] = ()

    @property
    def cue_confidences(self) -> tuple[float, ...]:
        """Each cue's probability of the level. NaN for a cue that gave none."""
        if not (level := self.top_class):
            return (math.nan,) * len(self.cues)
        return tuple(self.outputs[CUE_PROBABILITIES][:, level - 1].tolist())

    def to_json(self) -> Json:
        return super().to_json() | {"cues": dict(zip(self.cues, self.cue_confidences, strict=True))}


class CueClassifier(Classifier[Level]):
    """Its outputs hold each cue's features for the frame, under the cue's name."""

    cues: tuple[str, ...]

    @abstractmethod
    def features(self, window: Window) -> Features:
        """One vector for each cue."""

    @abstractmethod
    def fuse(self, features: Features) -> dict[str, Array]:
        """`logits` and CUE_PROBABILITIES."""

    def free_road(self, image: CameraImage) -> Array | None:
        """A map of the probability of free road, from a model that has one."""
        return None

    def classify(self, outputs: Mapping[str, Array]) -> CueClassification:
        return self._with_cues(super().classify(outputs))

    def unknown(self, status: Status) -> CueClassification:
        return self._with_cues(super().unknown(status))

    def predict_window(
        self, window: Window, time: float, prediction: Classification[Level]
    ) -> Classification[Level]:
        """Add a frame's prediction to the window, and predict from all that is in it."""
        if prediction.status is not Status.OK:
            return prediction
        window.add(time, {cue: prediction.outputs[cue] for cue in self.cues})
        if (features := self.features(window)) is window.frames[-1]:
            return prediction
        return self.classify({**prediction.outputs, **self.fuse(features)})

    def _with_cues(self, plain: Classification[Level]) -> CueClassification:
        return CueClassification(plain.status, Level, plain.scores, plain.outputs, self.cues)
