"""Road users in one image."""

from abc import abstractmethod
from dataclasses import dataclass

import cv2
import numpy as np

from road_context_ros.camera.boxes import Boxes
from road_context_ros.camera.model import CameraModel
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Prediction
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json, Size
from road_context_ros.inference.backbone_head import HEAD, BackboneHead
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime

MIN_SCORE = 0.05
MAX_CANDIDATES, MAX_BOXES = 400, 100
MAX_IOU = 0.5
STRIDE = 8
FOUR_WHEELED = (ObjectClass.CAR, ObjectClass.TRUCK, ObjectClass.BUS)
FAMILIES = (ObjectClass.CAR, ObjectClass.TWO_WHEELER, ObjectClass.PERSON, ObjectClass.TRAFFIC_LIGHT)
"""Four-wheelers share one score, so that doubt between a van and a car does not lose the box."""
FAMILY_OF = np.array([FAMILIES.index(kind) if kind in FAMILIES else 0 for kind in ObjectClass])
# The channels of the head's `objects` map.
SCORES, BODIES, SIDES = slice(0, 4), slice(4, 7), slice(7, 11)
SIDE_SCALE = 2.0


@dataclass(frozen=True, eq=False)
class Detections(Prediction):
    """The road users in one image, the highest score first."""

    boxes: Boxes

    def to_json(self) -> Json:
        rows = np.column_stack([self.boxes.xyxy, self.boxes.scores])
        classes = [ObjectClass(kind).text for kind in self.boxes.classes.tolist()]
        return {"boxes": rows.round(3).tolist(), "classes": classes} | super().to_json()


class Detector(CameraModel[Detections]):
    """A model that finds road users."""

    @abstractmethod
    def detect(self, image: CameraImage, min_score: float = MIN_SCORE) -> Boxes:
        """The highest score first."""

    def infer(self, image: CameraImage) -> Detections:
        return Detections(Status.OK, self.detect(image))

    def unknown(self, status: Status) -> Detections:
        return Detections(status, Boxes.empty())


class NoDetector(Detector):
    """Stands in where the boxes come from elsewhere, and no weights may be loaded."""

    def detect(self, image: CameraImage, min_score: float = MIN_SCORE) -> Boxes:
        return Boxes.empty()


class CellDetector(Detector):
    """Anchor-free, as FCOS is: each cell of the head's `objects` map proposes one box."""

    def __init__(self, folder: ModelFolder, runtime: Runtime, head: str = HEAD) -> None:
        self._network = BackboneHead(folder, runtime, head)

    def detect(self, image: CameraImage, min_score: float = MIN_SCORE) -> Boxes:
        return read_cells(self._network.run(image)["objects"][0], image.size, min_score)


def read_cells(cells: Array, size: Size, min_score: float = MIN_SCORE) -> Boxes:
    rows, columns = cells.shape[1:]
    flat = cells.reshape(len(cells), -1)
    logits = flat[SCORES].ravel()
    found = np.flatnonzero(logits > np.log(min_score / (1 - min_score)))
    found = found[np.argsort(-logits[found])[:MAX_CANDIDATES]]
    family, cell = np.divmod(found, rows * columns)
    scores = 1 / (1 + np.exp(-logits[found].astype(float)))

    centres = np.column_stack([cell % columns, cell // columns]) + 0.5
    sides = SIDE_SCALE * np.sinh(flat[SIDES, cell].T.clip(-8, 8))
    boxes = np.hstack([centres - sides[:, :2], centres + sides[:, 2:]]) / ((columns, rows) * 2)
    boxes = boxes.clip(0, 1) * (size * 2)
    extents = boxes[:, 2:] - boxes[:, :2]
    # Moved apart, one family's boxes cannot suppress another's.
    apart = np.hstack([boxes[:, :2] + 2 * max(size) * family[:, np.newaxis], extents])
    solid = np.flatnonzero(extents.min(axis=1, initial=np.inf) > 0)
    best = cv2.dnn.NMSBoxes(apart[solid].tolist(), scores[solid].tolist(), 0, MAX_IOU)
    kept = solid[np.asarray(best, int)][:MAX_BOXES]

    bodies = np.take(FOUR_WHEELED, flat[BODIES, cell[kept]].argmax(axis=0))
    classes = np.where(family[kept] == 0, bodies, np.take(FAMILIES, family[kept]))
    return Boxes(boxes[kept], scores[kept], classes)
