"""Three small networks: one finds faces and phones, one fits a face, and one reads an eye."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from road_context_ros.attention import crops
from road_context_ros.attention.crops import View, box_centre, box_size, is_near, warp
from road_context_ros.camera.model import CameraModel
from road_context_ros.core.errors import error_context
from road_context_ros.core.image import CameraImage, resize
from road_context_ros.core.predictions import Prediction
from road_context_ros.core.results.attention import NOWHERE, attention_reason
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json
from road_context_ros.inference.model_folder import CARD, ModelFolder
from road_context_ros.inference.runtime import Runtime

CUES = ("eyes_closed", "yawning", "phone")
# The image's longer side in each search. One finds faces of 20 to 85 pixels.
SEARCH_SIDES = (208, 96)
FINE_SEARCH_SIDE = 400
MIN_PROPOSAL_LOGIT = -2.5
MAX_PROPOSALS = 4
MIN_FACE_LOGIT = 0.0
MAX_FITS = 3
SETTLED = 0.1
"""A fit that moves the box by more than this many face sizes is made again from there."""
MIN_EYE_VISIBILITY = 0.3
FAR_EYE_HIDDEN = (math.radians(35), math.radians(60))
"""Between these yaws the nose comes to hide the farther eye."""


def sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


class Evidence(NamedTuple):
    """A cue's logit, and the features that adapting fits a correction on."""

    logit: float
    features: Array


class Face(NamedTuple):
    """In pixels of the grey image."""

    box: Array
    eyes: Array
    pose: Array
    yawning: Evidence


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


def gray_of(image: CameraImage) -> Array:
    return cv2.cvtColor(image.reduced.pixels, cv2.COLOR_BGR2GRAY)


class AttentionModel(CameraModel[Attention]):
    """`predict` searches one image. A tracker calls `find`, `fit` and `describe` instead."""

    def __init__(self, folder: ModelFolder, runtime: Runtime, driver_side: str = "auto") -> None:
        self.folder, self._driver_side = folder, driver_side
        self._scene, self._face, self._eye = (
            runtime.open(folder, name) for name in ("scene", "face", "eye")
        )
        with error_context(folder.folder / CARD, KeyError, TypeError, ValueError):
            self.corrections = {
                cue: (
                    np.array(layer["weights"], float).reshape(crops.FEATURES),
                    float(layer["bias"]),
                )
                for cue, layer in dict(folder.card.calibration).items()
            }

    def unknown(self, status: Status) -> Attention:
        return Attention(status)

    def infer(self, image: CameraImage) -> Attention:
        gray = gray_of(image)
        faces = self.find(gray) or self.find(gray, (FINE_SEARCH_SIDE,))
        return self.describe(image, gray, faces[0] if faces else None)

    def find(self, gray: Array, sides: tuple[int, ...] = SEARCH_SIDES) -> list[Face]:
        """Every face, the likeliest to be the driver's first."""
        proposals = [proposal for side in sides for proposal in self._proposals(gray, side)]
        tried: list[Array] = []
        faces: list[Face] = []
        for _, box in sorted(proposals, key=lambda proposal: -proposal[0]):
            known = (*tried, *(face.box for face in faces))
            if len(tried) < MAX_PROPOSALS and not any(is_near(box, other) for other in known):
                tried.append(box)
                face = self.fit(gray, box, min_fits=2)
                if face and not any(is_near(face.box, other.box, ratio=3) for other in faces):
                    faces.append(face)
        return sorted(faces, key=lambda face: -self.rank(face.box, gray))

    def rank(self, box: Array, gray: Array) -> float:
        """How like the driver's a face is, by its size and its place."""
        across = 2 * float(box_centre(box)[0]) / gray.shape[1] - 1
        bias = {"auto": -0.3 * abs(across), "left": -2 * across, "right": 2 * across}
        return box_size(box) * math.exp(bias[self._driver_side])

    def fit(self, gray: Array, box: Array, min_fits: int = 1) -> Face | None:
        """The face at about `box`, if there is one."""
        for count in range(1, MAX_FITS + 1):
            centre, size = box_centre(box), box_size(box)
            outputs = self._face.run({"image": _views(gray, crops.FACE, [centre], size)})
            points = centre + outputs["points"].reshape(4, 2) * (crops.FACE.span * size)
            box, before = points[:2].ravel(), box
            if box_size(box) < crops.MIN_FACE_PIXELS:
                return None
            if count >= min_fits and abs(box - before).max() < SETTLED * size:
                break
        x, y = box_centre(box)
        inside = 0 <= x < gray.shape[1] and 0 <= y < gray.shape[0]
        if outputs["face"].item() < MIN_FACE_LOGIT or not inside:
            return None
        yawning = Evidence(outputs["yawning"].item(), outputs["features"][0])
        return Face(box, points[2:], outputs["pose"][0], yawning)

    def describe(self, image: CameraImage, gray: Array, face: Face | None) -> Attention:
        if face is None:
            return self.unknown(Status.UNCERTAIN)
        evidence = {"yawning": face.yawning, "phone": self._phone(gray, face)}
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

    def _proposals(self, gray: Array, side: int) -> list[tuple[float, Array]]:
        height, width = gray.shape
        scale = side / max(width, height)
        small = resize(gray, (max(round(width * scale), 1), max(round(height * scale), 1)))
        padding = [(0, max(-n % crops.STRIDE, 2 * crops.STRIDE - n)) for n in small.shape]
        outputs = self._scene.run({"image": np.pad(small, padding)[None, None].astype(np.float32)})
        logits, boxes = outputs["face_map"][0], outputs["boxes"][0]
        peaks = (logits > MIN_PROPOSAL_LOGIT) & (logits == cv2.dilate(logits, np.ones((3, 3))))
        proposals = []
        for row, column in np.argwhere(peaks):
            centre = boxes[:2, row, column] + (column + 0.5, row + 0.5)
            half = np.exp(boxes[2:, row, column])
            box = np.concatenate([centre - half, centre + half]) * (crops.STRIDE / scale)
            proposals.append((float(logits[row, column]), box))
        return proposals

    def _phone(self, gray: Array, face: Face) -> Evidence:
        view = _views(gray, crops.SCENE, [box_centre(face.box)], box_size(face.box))
        outputs = self._scene.run({"image": view})
        logits = outputs["phone_map"].ravel()
        cell = logits.argmax()
        return Evidence(float(logits[cell]), outputs["features"].reshape(-1, len(logits))[:, cell])

    def _eyes(self, gray: Array, face: Face) -> Evidence | None:
        """The mean of the two eyes, weighted by how well each is seen."""
        outputs = self._eye.run({"image": _views(gray, crops.EYE, face.eyes, box_size(face.box))})
        yaw = float(face.pose[0])
        visibility = np.array([sigmoid(-logit) for logit in outputs["hidden"].tolist()])
        weights = np.interp([-yaw, yaw], FAR_EYE_HIDDEN, (1, 0))
        if weights @ visibility < MIN_EYE_VISIBILITY * weights.sum():
            return None
        weights *= visibility / (weights @ visibility)
        return Evidence(float(weights @ outputs["closed"]), weights @ outputs["features"])


def _views(gray: Array, view: View, centres: Array | list[Array], size: float) -> Array:
    cut = [warp(gray, view.matrix(centre, size), view.pixels) for centre in centres]
    return np.array(cut, np.float32)[:, None]
