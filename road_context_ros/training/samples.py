"""A labelled road image, in the form that the dense heads learn from."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import cv2
import numpy as np

from road_context_ros.camera.boxes import Boxes
from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.camera.lane_detector import trace_lane
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array, Size
from road_context_ros.datasets.scenes import LabelledImage
from road_context_ros.io.image_files import read_image

MAP_WIDTH = 320
LINE_SIGMA = 1.3
MIN_EDGE_CONFIDENCE = 0.5


@dataclass(frozen=True)
class TrainingSample:
    """What is not labelled is None. Maps are uint8, and cover the image at any size."""

    image: Callable[[], CameraImage]
    size: Size
    boxes: Boxes | None = None
    lines: Array | None = None
    vanishing: Array | None = None
    road: Array | None = None
    banks: Array | None = None

    @classmethod
    def of(cls, scene: LabelledImage) -> "TrainingSample":
        size = scene.image().size
        masks = {name: _read_mask(file, size) for name, file in scene.masks.items()}
        painted = masks.get("lane_mask") if scene.lanes is None else paint(scene.lanes, size)
        lines = None if painted is None else ridges(painted)
        return cls(
            scene.image,
            size,
            scene.boxes,
            lines,
            None if lines is None else find_vanishing(lines, size),
            masks.get("drivable_mask"),
            masks.get("bank_mask"),
        )

    def arrays(self) -> list[Array]:
        """Its content, for a Trainer to tell one data set from another."""
        boxes = () if self.boxes is None else astuple(self.boxes)
        labels = *boxes, self.lines, self.vanishing, self.road, self.banks
        return [self.image().bgr, *(np.empty(0) if part is None else part for part in labels)]


def map_size(size: Size) -> Size:
    return MAP_WIDTH, max(round(MAP_WIDTH * size[1] / size[0]), 1)


def _read_mask(file: Path, size: Size) -> Array:
    return np.asarray(read_image(file).resized(map_size(size)).max(axis=2))


def paint(lanes: Sequence[Array], size: Size) -> Array:
    mask = np.zeros(map_size(size)[::-1], np.uint8)
    sixteenths = [(16 * (lane * MAP_WIDTH / size[0] - 0.5)).astype(np.int32) for lane in lanes]
    return cv2.polylines(mask, sixteenths, False, [255], 1, cv2.LINE_AA, 4)


def ridges(mask: Array) -> Array:
    """Lines of any thickness as soft ridges, which peak in the middle at the mask's certainty."""
    soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), LINE_SIGMA)
    near = np.ones((7, 7), np.uint8)
    certainty = (1.25 * cv2.dilate(mask, near)).clip(0, 255)
    return np.asarray(certainty * soft / (cv2.dilate(soft, near) + 1), np.uint8)


def find_vanishing(lines: Array, size: Size) -> Array | None:
    """The pixel where a lane's two edges meet, if both are clear."""
    straight = cv2.HoughLines((lines > 190).astype(np.uint8), 1, np.pi / 120, 14)
    found = np.empty((0, 2)) if straight is None else straight.reshape(-1, 2)
    # OpenCV gives the angle of each line's normal, and the best supported lines first.
    degrees = np.degrees(found[:, 1])
    sides = found[(degrees > 8) & (degrees < 76)], found[(degrees > 104) & (degrees < 172)]
    if not all(map(len, sides)):
        return None
    distances, angles = np.array([side[0] for side in sides]).T
    crossing = np.linalg.solve(np.column_stack([np.cos(angles), np.sin(angles)]), distances)
    heat = cv2.resize(lines, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) / np.float32(255)
    detection = trace_lane(heat, crossing * size[0] / MAP_WIDTH, Intrinsics.guessed(size))
    confident = all(
        edge and edge.confidence > MIN_EDGE_CONFIDENCE for edge in (detection.left, detection.right)
    )
    return detection.vanishing if confident else None
