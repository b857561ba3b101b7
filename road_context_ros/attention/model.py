"""What one image shows of the driver's head, eyes and phone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from road_context_ros.camera import face_views
from road_context_ros.camera.face_finder import Face, FaceFinder, gray_of
from road_context_ros.camera.face_views import box_size
from road_context_ros.camera.model import CameraModel
from road_context_ros.core.errors import error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Prediction
from road_context_ros.core.results.attention import NOWHERE, attention_reason
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json
from road_context_ros.inference.model_folder import CARD, ModelFolder
from road_context_ros.inference.runtime import Runtime

CUES = ("eyes_closed", "yawning", "phone")
MIN_EYE_VISIBILITY = 0.3
CLOSED_PRIOR_LOGIT = -1.0
"""Prior correction: closed eyes are far commoner in training than at the wheel."""
FAR_EYE_HIDDEN = (math.radians(35), math.radians(60))
"""Between these yaws the nose comes to hide the farther eye."""


def sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


class Evidence(NamedTuple):
    """A cue's logit, and the features that adapting fits a correction on."""

    logit: float
    features: Array


@dataclass(frozen=True, eq=False)
class Attention(Prediction):
    """What one image shows of the driver, in the units of DriverAttention. NaN is unknown."""

    face: tuple[float, ...] = NOWHERE
    eyes: tuple[float, ...] = NOWHERE
    yaw: float = math.nan
    pitch: float = math.nan
    roll: float = math.nan
    eyes_closed: float = math.nan
    yawning: float = math.nan
    phone: float = math.nan
    evidence: Mapping[str, Evidence] = field(default_factory=dict, repr=False)

    def to_json(self) -> Json:
        numbers = {name: getattr(self, name) for name in ("yaw", "pitch", "roll", *CUES)}
        return {
            "face": None if self.status else list(self.face),
            **{name: None if math.isnan(value) else value for name, value in numbers.items()},
            "status": int(self.status),
            "reason": attention_reason(self.status),
        }


class AttentionModel(CameraModel[Attention]):
    """`predict` searches one image. With a tracker, call `describe` instead."""

    def __init__(self, folder: ModelFolder, runtime: Runtime, driver_side: str = "auto") -> None:
        self.finder = FaceFinder(folder, runtime, driver_side)
        self._eye = runtime.open(folder, "eye")
        with error_context(folder.folder / CARD, KeyError, TypeError, ValueError):
            self.corrections = {
                cue: (
                    np.array(layer["weights"], float).reshape(face_views.FEATURES),
                    float(layer["bias"]),
                )
                for cue, layer in dict(folder.card.calibration).items()
            }

    def unknown(self, status: Status) -> Attention:
        return Attention(status)

    def infer(self, image: CameraImage) -> Attention:
        gray = gray_of(image)
        return self.describe(image, gray, self.finder.driver(gray))

    def describe(self, image: CameraImage, gray: Array, face: Face | None) -> Attention:
        if face is None:
            return self.unknown(Status.UNCERTAIN)
        yawning = Evidence(face.outputs["yawning"].item(), face.outputs["features"][0])
        evidence = {"yawning": yawning, "phone": _phone(face.surroundings)}
        if eyes := self._eyes(gray, face):
            evidence["eyes_closed"] = eyes
        for cue, (weights, bias) in self.corrections.items():
            if cue in evidence:
                logit, features = evidence[cue]
                evidence[cue] = Evidence(logit + float(weights @ features) + bias, features)
        scale = np.tile(np.divide(image.size, gray.shape[::-1]), 2)
        return Attention(
            Status.OK,
            tuple((face.box * scale).clip(0, image.size * 2).tolist()),
            tuple((face.eyes.ravel() * scale).tolist()),
            yaw=float(face.pose[0]),
            pitch=float(face.pose[1]),
            roll=float(face.pose[2]),
            **{cue: sigmoid(logit) for cue, (logit, _) in evidence.items()},
            evidence=evidence,
        )

    def _eyes(self, gray: Array, face: Face) -> Evidence | None:
        """The mean of the two eyes, weighted by how well each is seen."""
        outputs = self._eye.run({"image": face_views.EYE.cut(gray, face.eyes, box_size(face.box))})
        yaw = float(face.pose[0])
        visibility = np.array([sigmoid(-logit) for logit in outputs["hidden"].tolist()])
        weights = np.interp([-yaw, yaw], FAR_EYE_HIDDEN, (1, 0))
        if weights @ visibility < MIN_EYE_VISIBILITY * weights.sum():
            return None
        weights *= visibility / (weights @ visibility)
        logit = float(weights @ outputs["closed"]) + CLOSED_PRIOR_LOGIT
        return Evidence(logit, weights @ outputs["features"])


def _phone(surroundings: Mapping[str, Array]) -> Evidence:
    logits = surroundings["phone_map"].ravel()
    cell = logits.argmax()
    return Evidence(float(logits[cell]), surroundings["features"].reshape(-1, len(logits))[:, cell])
