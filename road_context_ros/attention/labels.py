"""The model as a classifier of the four labels that `sample`, `train` and `evaluate` use."""

import numpy as np

from road_context_ros.attention.model import CUES, AttentionModel
from road_context_ros.camera.model import CameraModel
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Label
from road_context_ros.core.status import Status


class Cue(Label):
    """A picture that shows several takes the last of them."""

    UNKNOWN = 0
    NEUTRAL = 1
    EYES_CLOSED = 2
    YAWNING = 3
    PHONE = 4


class AttentionClassifier(CameraModel[Classification[Cue]]):
    """Its `outputs` have `cues`, the three probabilities, each on its own."""

    def __init__(self, model: AttentionModel) -> None:
        self._model = model

    def unknown(self, status: Status) -> Classification[Cue]:
        even = np.full(len(Cue.texts()), 1 / len(Cue.texts()))
        return Classification(status, Cue, even, {"cues": np.full(len(CUES), np.nan)})

    def infer(self, image: CameraImage) -> Classification[Cue]:
        if (attention := self._model.infer(image)).status:
            return self.unknown(attention.status)
        cues = np.array([getattr(attention, cue) for cue in CUES])
        shown = np.concatenate([[1], np.nan_to_num(cues)])
        none_later = np.append(np.cumprod(1 - shown[:0:-1])[::-1], 1)
        return Classification(attention.status, Cue, shown * none_later, {"cues": cues})
