"""Another detector's boxes, with its class names mapped to ours."""

import re
from collections.abc import Sequence

import numpy as np

from road_context_ros.camera.boxes import Boxes
from road_context_ros.camera.detector import MAX_BOXES
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.samples import DetectedBoxes
from road_context_ros.core.types import Size

# The names of COCO, Pascal VOC, KITTI, BDD100K, Cityscapes, nuScenes, Waymo and Autoware, and the
# numbers of COCO's 80 classes, which YOLO nodes publish.
USUAL_NAMES = {
    ObjectClass.CAR: "car vehicle van suv taxi pickup automobile 2",
    ObjectClass.TRUCK: "truck lorry trailer caravan constructionvehicle othervehicle 7",
    ObjectClass.BUS: "bus coach tram train 5 6",
    ObjectClass.TWO_WHEELER: "twowheeler bicycle bike motorcycle motorbike motor moped scooter 1 3",
    ObjectClass.PERSON: "person pedestrian people human personsitting rider cyclist motorcyclist 0",
    ObjectClass.TRAFFIC_LIGHT: "trafficlight 9",
}
IGNORED = -1
MAX_NAMED = 8


def class_map(overrides: str) -> dict[str, int]:
    """From each name to its class, after `overrides` such as `15=person,train=none`."""
    known = {_plain(kind.name): int(kind) for kind in ObjectClass} | {"none": IGNORED}
    classes = {name: int(kind) for kind, names in USUAL_NAMES.items() for name in names.split()}
    for pair in filter(str.strip, overrides.split(",")):
        name, _, kind = map(_plain, pair.partition("="))
        if not name or kind not in known:
            raise InputError(
                f"detection_classes takes NAME=CLASS, for {', '.join(ObjectClass.texts())}, "
                f"unknown or none, not {pair.strip()!r}"
            )
        classes[name] = known[kind]
    return classes


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


class ExternalDetector:
    def __init__(self, overrides: str) -> None:
        self._classes = class_map(overrides)
        self._strangers: set[str] = set()

    def boxes(self, sample: DetectedBoxes, size: Size, min_score: float) -> Boxes:
        """Those of road users, within the image, the highest score first."""
        if len(sample.xyxy) and abs(sample.xyxy).max() <= 1:
            raise InputError("the detections' boxes must be in pixels, not in shares of the image")
        names = [_plain(name) for name in sample.names]
        if len(self._strangers) < MAX_NAMED:
            self._strangers |= set(names) - self._classes.keys()
        classes = np.array([self._classes.get(name, IGNORED) for name in names], int)
        # A detector that has no scores leaves them at zero.
        scores = np.where(sample.scores == 0, 1, sample.scores.clip(max=1))
        boxes = Boxes(sample.xyxy.clip(0, size * 2), scores, classes)
        boxes = boxes[(classes != IGNORED) & (scores >= min_score) & (boxes.sizes >= 1).all(axis=1)]
        return boxes[np.argsort(-boxes.scores, kind="stable")[:MAX_BOXES]]

    def notices(self) -> Sequence[str]:
        if not self._strangers:
            return ()
        names = ", ".join(map(repr, sorted(self._strangers)[:MAX_NAMED]))
        return [f"detections of {names} are ignored: map them in vehicles.detection_classes"]
