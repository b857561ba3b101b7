"""Classifying one cabin image, whichever side the wheel is on."""

import cv2
import numpy as np

from road_context_ros.camera.classifier import HeadClassifier
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Activity
from road_context_ros.core.types import Array
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime

LABELS = Activity.texts()
_OTHER_HAND = {"left": "right", "right": "left"}
MIRRORED = np.array(
    [LABELS.index("_".join(_OTHER_HAND.get(w, w) for w in label.split("_"))) for label in LABELS]
)
"""For each class, the class that it looks like in a mirror."""


class CabinClassifier(HeadClassifier[Activity]):
    """Networks know left-hand drive. A right-hand-drive cabin is one of those in a mirror."""

    def __init__(
        self, model: ModelFolder, runtime: Runtime, *, right_hand_drive: bool = False
    ) -> None:
        super().__init__(model, Activity, runtime)
        self._mirror = right_hand_drive or bool(model.card.preprocessing.get("right_hand_drive"))

    def run(self, image: CameraImage) -> dict[str, Array]:
        if not self._mirror:
            return super().run(image)
        outputs = super().run(CameraImage.of(cv2.flip(self.network.resized(image), 1)))
        outputs["logits"] = outputs["logits"][:, MIRRORED]
        if "activation" in outputs:
            outputs["activation"] = outputs["activation"][:, MIRRORED, :, ::-1]
        return outputs
