"""Finding faces and their poses in a cabin, with two of the attention model's networks."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from road_context_ros.camera import face_views
from road_context_ros.camera.face_views import box_centre, box_size, is_near
from road_context_ros.core.image import CameraImage, resize
from road_context_ros.core.types import Array
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime

# The image's longer side in each search. One finds faces of 20 to 85 pixels.
SEARCH_SIDES = (208, 96)
FINE_SEARCH_SIDE = 400
MIN_PROPOSAL_LOGIT = -2.5
MAX_PROPOSALS = 4
MIN_CONFIDENCE, MIN_FOLLOWED_CONFIDENCE = 3.0, 2.0
"""For the sum of the two networks' logits. Either alone takes some windows for faces."""
MAX_CONFIDENCE_GAP = 4.0
"""A face that is this much less sure than another is not taken for the driver's."""
FACE_CELLS = np.s_[1:3, 2:4]
"""Where the face is in the map of the view round it."""
MAX_FITS = 3
SETTLED = 0.1
"""A fit that moves the box by more than this many face sizes is made again from there."""


class Face(NamedTuple):
    """In pixels of the grey image. `pose` is yaw, pitch and roll."""

    box: Array
    eyes: Array
    pose: Array
    confidence: float
    outputs: Mapping[str, Array]
    """What `face` gave for it."""
    surroundings: Mapping[str, Array]
    """What `scene` gave for the view round it."""


def gray_of(image: CameraImage) -> Array:
    return cv2.cvtColor(image.reduced.pixels, cv2.COLOR_BGR2GRAY)


class FaceFinder:
    """A cascade: `scene` proposes boxes, `face` refines each, and both verify it."""

    def __init__(self, folder: ModelFolder, runtime: Runtime, driver_side: str = "auto") -> None:
        self._driver_side = driver_side
        self._scene, self._face = runtime.open(folder, "scene"), runtime.open(folder, "face")

    def driver(self, gray: Array) -> Face | None:
        return next(iter(self.find(gray) or self.find(gray, (FINE_SEARCH_SIDE,))), None)

    def find(
        self, gray: Array, sides: tuple[int, ...] = SEARCH_SIDES, followed: Face | None = None
    ) -> list[Face]:
        """Every face, the likeliest to be the driver's first. `followed` is not fitted again."""
        proposals = [proposal for side in sides for proposal in self.propose(gray, side)]
        tried: list[Array] = []
        faces = [followed] if followed else []
        for _, box in sorted(proposals, key=lambda proposal: -proposal[0]):
            known = any(is_near(box, other) for other in tried) or _among(box, faces)
            if len(tried) < MAX_PROPOSALS and not known:
                tried.append(box)
                face = self.fit(gray, box, min_fits=2)
                if face and face.confidence >= MIN_CONFIDENCE and not _among(face.box, faces):
                    faces.append(face)
        doubtful = max((face.confidence for face in faces), default=0) - MAX_CONFIDENCE_GAP
        return sorted(faces, key=lambda f: (f.confidence < doubtful, -self.rank(f.box, gray)))

    def rank(self, box: Array, gray: Array) -> float:
        """How like the driver's a face is, by its size and its place."""
        across = 2 * float(box_centre(box)[0]) / gray.shape[1] - 1
        bias = {"auto": -0.3 * abs(across), "left": -2 * across, "right": 2 * across}
        return box_size(box) * math.exp(bias[self._driver_side])

    def fit(
        self,
        gray: Array,
        box: Array,
        min_fits: int = 1,
        surroundings: Mapping[str, Array] | None = None,
    ) -> Face | None:
        """The face at about `box`, if there is one. A recent frame's `surroundings` save time."""
        for count in range(1, MAX_FITS + 1):
            centre, size = box_centre(box), box_size(box)
            outputs = self._face.run({"image": face_views.FACE.cut(gray, [centre], size)})
            points = centre + outputs["points"].reshape(4, 2) * (face_views.FACE.span * size)
            box, before = points[:2].ravel(), box
            if box_size(box) < face_views.MIN_FACE_PIXELS:
                return None
            if count >= min_fits and abs(box - before).max() < SETTLED * size:
                break
        x, y = box_centre(box)
        if not (0 <= x < gray.shape[1] and 0 <= y < gray.shape[0]) or outputs["face"].item() < 0:
            return None
        if surroundings is None:
            view = face_views.SCENE.cut(gray, [box_centre(box)], box_size(box))
            surroundings = self._scene.run({"image": view})
        confidence = outputs["face"].item() + float(surroundings["face_map"][0][FACE_CELLS].max())
        if confidence < MIN_FOLLOWED_CONFIDENCE:
            return None
        return Face(box, points[2:], outputs["pose"][0], confidence, outputs, surroundings)

    def propose(self, gray: Array, side: int) -> list[tuple[float, Array]]:
        """Each box with its logit, from the image at a longer side of `side`."""
        height, width = gray.shape
        scale = side / max(width, height)
        small = resize(gray, (max(round(width * scale), 1), max(round(height * scale), 1)))
        padding = [(0, max(-n % face_views.STRIDE, 2 * face_views.STRIDE - n)) for n in small.shape]
        outputs = self._scene.run({"image": np.pad(small, padding)[None, None].astype(np.float32)})
        logits, boxes = outputs["face_map"][0], outputs["boxes"][0]
        peaks = (logits > MIN_PROPOSAL_LOGIT) & (logits == cv2.dilate(logits, np.ones((3, 3))))
        proposals = []
        for row, column in np.argwhere(peaks):
            centre = boxes[:2, row, column] + (column + 0.5, row + 0.5)
            half = np.exp(boxes[2:, row, column])
            box = np.concatenate([centre - half, centre + half]) * (face_views.STRIDE / scale)
            proposals.append((float(logits[row, column]), box))
        return proposals


def _among(box: Array, faces: list[Face]) -> bool:
    return any(is_near(box, face.box, ratio=3) for face in faces)
