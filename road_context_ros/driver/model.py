"""Classifying one cabin image, whichever side the wheel is on."""

import math
from functools import cached_property

import cv2
import numpy as np

from road_context_ros.camera.classifier import HeadClassifier
from road_context_ros.camera.face_finder import FaceFinder, gray_of
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Activity
from road_context_ros.core.types import Array
from road_context_ros.inference.model_folder import SHIPPED, ModelFolder
from road_context_ros.inference.runtime import Runtime

LABELS = Activity.texts()
_OTHER_HAND = {"left": "right", "right": "left"}
MIRRORED = np.array(
    [LABELS.index("_".join(_OTHER_HAND.get(w, w) for w in label.split("_"))) for label in LABELS]
)
"""For each class, the class that it looks like in a mirror."""
TALKING_YAW, TALKING_LOG_ODDS = np.radians([20, 30, 40]), (2.7, 2.1, 0.0)
"""How much likelier a yaw is when talking than when safe, on 16 of State Farm's drivers.

A profile is not held against talking: people talk with their eyes on the road.
"""
SAFE, TALKING = Activity.SAFE - 1, Activity.TALKING - 1


class CabinClassifier(HeadClassifier[Activity]):
    """Networks know left-hand drive. A right-hand-drive cabin is one of those in a mirror."""

    def __init__(
        self, model: ModelFolder, runtime: Runtime, *, right_hand_drive: bool = False
    ) -> None:
        super().__init__(model, Activity, runtime)
        self._mirror = right_hand_drive or bool(model.card.preprocessing.get("right_hand_drive"))
        # Only of the default is it known that its camera is where the passenger sits.
        self._is_side_view = model.folder == SHIPPED / "driver"
        self._runtime = runtime

    @cached_property
    def _faces(self) -> FaceFinder:
        """Only `predict` needs it: in a stream, the yaw comes from the attention task."""
        return FaceFinder(ModelFolder.load("attention"), self._runtime)

    def predict(self, image: CameraImage) -> Classification[Activity]:
        prediction = super().predict(image)
        if self._is_side_view and prediction.top_class in (Activity.SAFE, Activity.TALKING):
            face = self._faces.driver(gray_of(image))
            return self.with_yaw(prediction, float(face.pose[0]) if face else math.nan)
        return prediction

    def with_yaw(
        self, prediction: Classification[Activity], yaw: float
    ) -> Classification[Activity]:
        """Naive Bayes between safe and talking: to face this camera is to face the passenger."""
        if not self._is_side_view or math.isnan(yaw):
            return prediction
        if prediction.top_class not in (Activity.SAFE, Activity.TALKING):
            return prediction
        scores = prediction.scores.copy()
        pair = scores[[SAFE, TALKING]]
        weighed = pair * np.exp([0, np.interp(abs(yaw), TALKING_YAW, TALKING_LOG_ODDS)])
        scores[[SAFE, TALKING]] = weighed * pair.sum() / weighed.sum()
        return prediction.with_scores(scores)

    def run(self, image: CameraImage) -> dict[str, Array]:
        if not self._mirror:
            return super().run(image)
        outputs = super().run(CameraImage.of(cv2.flip(self.network.resized(image), 1)))
        outputs["logits"] = outputs["logits"][:, MIRRORED]
        if "activation" in outputs:
            outputs["activation"] = outputs["activation"][:, MIRRORED, :, ::-1]
        return outputs
